"""python -m benchmarks.programs FOLDER [--part PART] [verdicts | planted | timing]"""

import argparse
import json
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from benchmarks.programs.corpus import PARTS, PublicProgram, faults, programs

LARGE = Path(__file__).parent / "large"


@dataclass(frozen=True)
class CheckAnswer:
    verdict: str
    message: str
    line: int | None  # the likeliest faulty line, if it is in the file that was checked
    mended: bool
    seconds: float

    def show(self, name: str, expected: str, met: bool) -> None:
        said = f"{self.verdict} {self.line or ''}{' fix' * self.mended}"
        reason = "" if met else " ".join(self.message.split())[:100]
        print(
            f"{' ' if met else '!'} {name[:44]:44} {expected[:44]:44} {said:14}",
            f"{self.seconds:5.1f} s  {reason}",
            flush=True,
        )


def check(file: Path) -> CheckAnswer:
    """What the command says of the file, timed from outside so that start-up counts."""
    command = [sys.executable, "-m", "manual_bp", "check", str(file), "--json"]
    start = time.perf_counter()
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    seconds = time.perf_counter() - start
    try:
        report = json.loads(done.stdout)
    except json.JSONDecodeError:
        return CheckAnswer("no report", done.stderr[-100:], None, False, seconds)
    located = report.get("lines") and file.name in report["source"]
    line = report["lines"][0] if located else None
    return CheckAnswer(report["verdict"], report["message"], line, bool(report.get("fix")), seconds)


def share(title: str, outcomes: list[bool]) -> None:
    print(f"{title:44} {sum(outcomes)} of {len(outcomes)} ({statistics.mean(outcomes):.0%})")


def seconds(answers: list[CheckAnswer]) -> None:
    times = [answer.seconds for answer in answers]
    print(f"{'seconds':44} median {statistics.median(times):.2f}, longest {max(times):.1f}")


def verdicts(listed: list[PublicProgram]) -> None:
    results = []
    for program in listed:
        answer = check(program.file)
        label = " ".join(map(str, [program.verdict, *program.lines]))
        state = "trains" if program.trains else "runs" if program.runs else "cannot run"
        answer.show(program.repository, f"{state}: {label}", answer.verdict == program.verdict)
        results.append((program, answer))
    print()
    share("right, among those that run", [a.verdict == p.verdict for p, a in results if p.runs])
    share("right, among those that train", [a.verdict == p.verdict for p, a in results if p.trains])
    share("false correct", [a.verdict == "correct" for p, a in results if p.verdict != "correct"])
    share("false wrong", [a.verdict == "wrong" for p, a in results if p.verdict == "correct"])
    share("a faulty line first", [a.line in p.lines for p, a in results if p.runs and p.lines])
    seconds([answer for _, answer in results])


def planted(name: str, files: dict[str, Path]) -> None:
    results = []
    for fault in faults(name, files):
        with fault.planted() as copy:
            answer = check(copy)
        where = f"{fault.file.parent.name}/{fault.file.name}"
        answer.show(where, f"{fault.line}: {fault.mistake}", answer.line == fault.line)
        results.append((fault, answer))
    print()
    share("caught", [a.verdict == "wrong" for _, a in results])
    share("false correct", [a.verdict == "correct" for _, a in results])
    share("exact line first", [a.line == f.line for f, a in results])
    share("tested fix", [a.mended for _, a in results])
    seconds([answer for _, answer in results])


def timing() -> None:
    files = {file.stem: file for file in sorted(LARGE.glob("*.py"))}
    for file in files.values():
        answer = check(file)
        answer.show(f"large/{file.name}", "correct", answer.verdict == "correct")
    planted("large", files)


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("folder", type=Path, help="holds OWNER+NAME/PATH; timing does not read it")
    parser.add_argument("job", nargs="?", choices=["verdicts", "planted", "timing"])
    parser.add_argument("--part", choices=PARTS, default="development")
    args = parser.parse_intermixed_args()
    if args.job == "timing":
        return timing()
    listed = programs(args.folder, args.part)
    if absent := [program.file for program in listed if not program.file.is_file()]:
        parser.error(f"{len(absent)} of the {len(listed)} files are absent, such as {absent[0]}")
    if args.job == "planted":
        return planted(args.part, {program.repository: program.file for program in listed})
    return verdicts(listed)


if __name__ == "__main__":
    main()
