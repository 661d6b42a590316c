"""python -m benchmarks.checker [faults | timing]"""

import statistics
import subprocess
import sys
import time
from collections import Counter
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import manual_bp as mb
from benchmarks.checker.cases import cases, harness
from benchmarks.checker.templates import TEMPLATES
from manual_bp.checker.options import Options
from manual_bp.checker.recognise import judge
from manual_bp.checker.recognise.judging.calibration import calibrate
from manual_bp.checker.recognise.judging.model import COST
from manual_bp.checker.recognise.judging.survey import Survey
from manual_bp.checker.recognise.octave import octave_file
from manual_bp.terminal import progress_bar
from manual_bp_reference import forward

EXAMPLES = Path(__file__).parents[2] / "examples" / "submissions"


def as_functions(submission):
    """f, grad and x for the peers, on a small network with λ > 0 where any fault shows.

    Code that returns no cost is given the true one.
    """
    rng = np.random.default_rng(0)
    survey = Survey(calibrate(submission, Options(), rng), Options(), rng)
    subject, variant = survey.subject, survey.model.variant
    problem = min(
        survey.samples,
        key=lambda s: (not survey.wrong_parts(s), not s.problem.lam, sum(s.problem.sizes)),
    ).problem
    net = mb.Network(problem.thetas)

    def at(x):
        return replace(problem, thetas=list(net.with_params(x).thetas))

    def f(x):
        if subject.cost:
            return subject(at(x)).parts[COST].item()
        return float(forward.cost(at(x).thetas, problem.X, problem.Y, problem.lam, variant))

    def grad(x):
        return mb.unroll([part for l, part in subject(at(x)).parts.items() if l != COST])

    return f, grad, net.unroll()


def faults():
    from benchmarks.checker.peers import PEERS

    every = [case for style in TEMPLATES for case in cases(style, 1, right=8, repeats=1, pairs=8)]
    ours, theirs, compared = Counter(), Counter(), Counter()
    unseen = []
    with TemporaryDirectory() as scratch, progress_bar() as bar:
        for case in bar.track(every, description="Checking"):
            path = case.write(Path(scratch))
            faulty = bool(case.planted)
            with TemporaryDirectory() as folder, _opened(path, Path(folder)) as submission:
                report = judge(submission, path.name, Options())
                functions = as_functions(submission)
                objecting = [name for name, objects in PEERS.items() if objects(*functions)]
            named = {mistake.id for mistake in report.mistakes}
            ours["faulty" if faulty else "right"] += 1
            ours["two"] += len(case.planted) == 2
            ours["false alarms"] += not faulty and report.verdict != "correct"
            ours["caught"] += faulty and report.verdict == "wrong"
            ours["named exactly"] += faulty and named == case.planted
            ours["misnamed"] += bool(named - case.planted)
            if "mutates-input" in case.planted:  # no gradient checker claims to look for it
                continue
            compared[faulty] += 1
            theirs["manual-bp check", faulty] += report.verdict != "correct"
            theirs.update((name, faulty) for name in objecting)
            if faulty and not objecting:
                unseen.append(f"{' + '.join(sorted(case.planted))} ({case.style})")

    print(f"{ours['right']} right submissions: {ours['false alarms']} false alarms")
    counts = ", ".join(f"{ours[key]} {key}" for key in ("caught", "named exactly", "misnamed"))
    print(f"{ours['faulty']} faulty ones, {ours['two']} with two faults: {counts}\n")
    print(f"| Checker | Caught, of {compared[True]} | False alarms, of {compared[False]} |")
    print("| --- | --- | --- |")
    for name in ("manual-bp check", *PEERS):
        print(f"| {name} | {theirs[name, True]} | {theirs[name, False]} |")
    print("\nPassed by all four peers:", *unseen, sep="\n  ")


def _opened(path, folder):
    if path.suffix == ".m":
        return octave_file(path, folder, Options())
    return nullcontext(harness(path.read_text(encoding="utf-8")))


def timing():
    print("| Whole command | Seconds |\n| --- | --- |")
    for path in sorted(filter(Path.is_file, EXAMPLES.iterdir())):
        print(f"| {path.name} | {statistics.median(_seconds(path) for _ in range(5)):.1f} |")


def _seconds(path):
    start = time.perf_counter()
    done = subprocess.run([sys.executable, "-m", "manual_bp", "check", path], capture_output=True)
    assert done.returncode < 2, done
    return time.perf_counter() - start


if __name__ == "__main__":
    for part in sys.argv[1:] or ["faults", "timing"]:
        {"faults": faults, "timing": timing}[part]()
        print()
