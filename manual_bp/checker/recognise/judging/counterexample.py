"""The smallest failing network, in round numbers, as a test in the code's own language."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from manual_bp.checker.recognise.exchange import Problem
from manual_bp.checker.recognise.judging.comparison import gap
from manual_bp.checker.recognise.judging.model import COST, Sample
from manual_bp.checker.recognise.judging.problems import Shape, fair
from manual_bp.checker.recognise.judging.survey import Survey
from manual_bp.checker.recognise.octave.style import translated
from manual_bp.checker.report import Counterexample

_VISIBLE = 0.02  # of the layer's largest entry
_LONGEST_TEST = 4000  # characters
_WINDOW = (3, 4)  # the most rows and columns to show


def smallest(survey: Survey, failing: Sample) -> Counterexample | None:
    """On a problem that is visibly wrong in the same parts as `failing`; at worst, on that one."""
    ours, wrong = survey.model(failing.problem), survey.wrong_parts(failing)
    if not (wrong or failing.answer.flaws):
        return None
    least = {l: min(gap(failing.parts[l], ours[l]) / 3, _VISIBLE) for l in wrong}
    shrinks = failing not in survey.edges or failing.problem.calls > 1
    for problem in _small_problems(failing.problem, survey.shape, survey.rng) if shrinks else ():
        sample, ours = survey.subject(problem), survey.model(problem)
        if (
            sample.ran
            and sample.answer.flaws.keys() == failing.answer.flaws.keys()
            and survey.wrong_parts(sample) == wrong
            and all(gap(sample.parts[l], ours[l]) > least[l] for l in wrong)
        ):
            return _described(survey, problem)
    return _described(survey, failing.problem)


def _small_problems(like: Problem, shape: Shape, rng: Generator) -> Iterator[Problem]:
    """Each has every class, since code may need that to be right."""
    depth, K = len(like.thetas), shape.outputs or 2
    small = [(1,) * depth + (K,), (2,) * depth + (K,), (2, *[K] * depth), like.sizes]
    for sizes in [shape.fixed] if shape.fixed else dict.fromkeys(small):
        for m in [shape.m] if shape.m else [max(sizes[-1], 2), max(sizes[-1], 2) + 1]:
            problems = [shape.rounded(rng, like, sizes, m) for _ in range(2 if shape.fixed else 12)]
            yield from [replace(p, calls=like.calls) for p in problems if shape.fixed or fair(p)][
                :3
            ]


def _described(survey: Survey, problem: Problem) -> Counterexample:
    """Expected beside actual for the last layer that is wrong, since errors travel backwards."""
    subject = survey.subject
    sample, ours = subject(problem, script=True), survey.model(problem)
    answer, octave = sample.answer, survey.candidate.language == "octave"
    l = max(survey.wrong_parts(sample), default=None)
    if not l and subject.separate:
        other = subject.ask(subject.separate, problem, script=True)
        answer = other if l == COST or other.flaws else answer
    if l is None:
        test = _test(answer.script, next(iter(answer.flaws.values()), ""))
        return Counterexample(problem.sizes, problem.m, problem.lam, "", [], [], 0, test)
    name, text = "J", subject.cost.key if subject.cost else ""
    if l != COST:
        name, text = f"∂J/∂Θ{l}", answer.layers[subject.gradient.key][l - 1]
    worst = np.unravel_index(abs(sample.parts[l] - ours[l]).argmax(), ours[l].shape)
    starts = np.maximum(np.subtract(worst, _WINDOW) + 1, 0)
    (a, c), (b, d) = starts, np.minimum(starts + _WINDOW, ours[l].shape)
    actual, expected = sample.parts[l][a:b, c:d], ours[l][a:b, c:d]
    index = f"[{a}:{b}, {c}:{d}]" if actual.shape != ours[l].shape else ""
    error = np.nan_to_num(abs(actual - expected), nan=1, posinf=1).max()
    digits = int(np.clip(2 - np.floor(np.log10(error)), 4, 14))
    shown = expected.round(digits)
    if octave:
        literal = "; ".join(" ".join(f"{x:.{digits}f}" for x in row) for row in shown)
        check = f"actual = {translated(text + index)};\nassert(actual, [{literal}], 1e-{digits})"
    else:
        literal = str(shown.item() if l == COST else shown.tolist())
        check = f"actual = {text}{index}\nnp.testing.assert_allclose(actual, {literal}, "
        check += f"rtol=0, atol=1e-{digits})"
    numbers = (expected.tolist(), actual.tolist(), digits, _test(answer.script, check))
    return Counterexample(problem.sizes, problem.m, problem.lam, name + index, *numbers)


def _test(script: list[str], check: str) -> str:
    test = "\n".join([*script, check])
    return test if check and len(test) <= _LONGEST_TEST else ""
