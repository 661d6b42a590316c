"""The smallest failing network, in round numbers, as a test in the code's own language."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from manual_bp.checker.recognise.exchange import Problem
from manual_bp.checker.recognise.judging.comparison import (
    Function,
    Tolerance,
    agree,
    cost_gap,
    layer_gaps,
)
from manual_bp.checker.recognise.judging.diagnosis import Diagnosis
from manual_bp.checker.recognise.judging.model import Result
from manual_bp.checker.recognise.judging.problems import Shape, fair, rounded
from manual_bp.checker.recognise.judging.subject import Subject
from manual_bp.checker.recognise.styles.octave import translated
from manual_bp.checker.report import Counterexample

_VISIBLE = 0.02
_LONGEST_TEST = 4000  # characters


class Setting(NamedTuple):
    subject: Subject
    reference: Function
    tolerance: Tolerance


def smallest(
    setting: Setting, diagnosis: Diagnosis, failing: Problem, shape: Shape, rng: Generator
) -> Problem:
    """A problem that fails for the same reasons as `failing`; at worst, that one."""
    subject, reference, tolerance = setting
    known = _distance(subject(failing), reference(failing))
    for problem in _small_problems(failing, shape, diagnosis.complete, rng):
        expected = reference(problem)
        if diagnosis.complete and not _shows_each_mistake(diagnosis, problem, known):
            continue
        actual = subject(problem)
        if actual.grads is None or actual.answer.failure:
            continue
        if diagnosis.complete and not agree(
            actual, diagnosis.predict(problem), diagnosis.tolerance
        ):
            continue
        if actual.answer.mutated and not diagnosis.ids and diagnosis.complete:
            return problem
        visible = _distance(actual, expected) >= min(known / 3, _VISIBLE)
        if visible and not agree(actual, expected, tolerance):
            return problem
    return failing


def _small_problems(
    failing: Problem, shape: Shape, explained: bool, rng: Generator
) -> Iterator[Problem]:
    """Sizes of 1 can upset right code too, so they need a diagnosis that vouches for them."""
    depth, K = len(failing.thetas), shape.outputs or 2
    sizes = [(1,) * depth + (K,)] * explained + [(2,) * depth + (K,)]
    sizes = [shape.fixed] if shape.fixed else [*sizes, (2, *[K] * depth), failing.sizes]
    for size in dict.fromkeys(sizes):
        fewest = max(size[-1], 2)  # for every class to occur
        counts = (
            [shape.m] if shape.m else sorted({1 if explained else fewest, 2, fewest, fewest + 1})
        )
        lams = (0.0, 1.0) if failing.lam else (0.0,)
        for m, lam in product((m for m in counts if explained or m >= fewest), lams):
            corner = 3 if max(size) > 10 else None
            problems = (rounded(rng, size, m, lam, failing.variant, corner) for _ in range(12))
            yield from [problem for problem in problems if corner or fair(problem)][:3]


def _shows_each_mistake(diagnosis: Diagnosis, problem: Problem, known: float) -> bool:
    for side in diagnosis:
        for id in {fault.id for fault in side.mistakes}:
            cured = replace(side.model, faults=tuple(f for f in side.model.faults if f.id != id))
            if _distance(side.model(problem), cured(problem)) < min(known / 3, _VISIBLE) / 10:
                return False
    return True


def _distance(actual: Result, expected: Result) -> float:
    return max(cost_gap(actual, expected), *layer_gaps(actual, expected))


def describe(setting: Setting, problem: Problem) -> Counterexample:
    """Expected beside actual for the last layer that is wrong, since errors travel backwards."""
    subject, reference, tolerance = setting
    result, right = subject(problem, script=True), reference(problem)
    answer, octave = result.answer, subject.gradient.candidate.language == "octave"
    wrong = [l for l, g in enumerate(layer_gaps(result, right)) if g > tolerance.gradient]
    if wrong and result.grads and right.grads:
        l = wrong[-1]
        at = _window(result.grads[l] - right.grads[l])
        actual, expected = result.grads[l][at], right.grads[l][at]
        name, expression = f"∂J/∂Θ{l + 1}", answer.layers[subject.gradient.key][l]
        if actual.shape != right.grads[l].shape:
            index = "[{}:{}, {}:{}]".format(*(n for part in at for n in (part.start, part.stop)))
            name += index
            bounds = ", ".join(f"{part.start + 1}:{part.stop}" for part in at)
            expression += f"({bounds})" if octave else index
    elif subject.cost and cost_gap(result, right) > tolerance.cost:
        actual, expected = np.array([[result.cost]]), np.array([[right.cost]])
        name, expression = "J", subject.cost.key
        expression = translated(expression) if octave else expression
        answer = subject.cost_script(problem) or answer
    else:
        other = subject.cost_script(problem)
        answer = other if other and other.mutated else answer
        test = _joined([*answer.script, answer.unchanged.strip()])
        return Counterexample(problem.sizes, problem.m, problem.lam, "", [], [], 0, test)

    error = np.nan_to_num(np.abs(actual - expected), nan=1, posinf=1).max()
    digits = int(np.clip(2 - np.floor(np.log10(error)), 4, 14))
    shown = expected.round(digits)
    if octave:
        literal = f"[{'; '.join(' '.join(f'{x:.{digits}f}' for x in row) for row in shown)}]"
        check = [f"actual = {expression};", f"assert(actual, {literal}, 1e-{digits})"]
    else:
        literal = str(shown.item() if name == "J" else shown.tolist())
        check = [
            f"actual = {expression}",
            f"np.testing.assert_allclose(actual, {literal}, rtol=0, atol=1e-{digits})",
        ]
    test = _joined([*answer.script, *check])
    return Counterexample(
        problem.sizes,
        problem.m,
        problem.lam,
        name,
        expected.tolist(),
        actual.tolist(),
        digits,
        test,
    )


def _window(difference: np.ndarray) -> tuple[slice, ...]:
    """At most 3 × 4 entries, with the worst among them."""
    worst = np.unravel_index(np.abs(difference).argmax(), difference.shape)
    return tuple(
        slice(start := max(int(i) - most + 1, 0), min(start + most, n))
        for i, most, n in zip(worst, (3, 4), difference.shape, strict=True)
    )


def _joined(lines: list[str]) -> str:
    test = "\n".join(lines)
    return test if len(test) <= _LONGEST_TEST else ""
