"""Towards the faulty line: in Python a call for the earlier stages to run, in Octave the line."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from manual_bp.checker.recognise.exchange import Assignment, Problem
from manual_bp.checker.recognise.judging.comparison import size
from manual_bp.checker.recognise.judging.model import COST, Sample
from manual_bp.checker.recognise.judging.survey import Survey
from manual_bp.checker.report import FaultyLine, Report
from manual_bp.primitives import Array

_M = 3  # copies of one example, so that each δ is the gradient of a layer's biases
_LARGEST = 50_000  # entries of X, past which a call is too large to write out or to trace


class FailingCall(NamedTuple):
    script: str  # Python that uses `np` and `mb`
    gradients: list[str]  # after it, an expression for each ∂J/∂Θ
    thetas: list[Array]
    lam: float


def located(report: Report, survey: Survey, failing: Sample) -> Report:
    problem = failing.problem
    if problem.X.size > _LARGEST:
        return report
    if survey.candidate.language == "python":
        answer = survey.subject(problem, script=True).answer
        gradients = answer.layers.get(survey.subject.gradient.key, [])
        call = FailingCall("\n".join(answer.script), gradients, problem.thetas, problem.lam)
        return replace(report, call=call if gradients else None)
    if failing in survey.edges or not (at := _first_wrong_assignment(survey, problem)):
        return report
    fault = FaultyLine(
        at.where, at.text, [], wrong="This line is the first to hold a wrong result."
    )
    return replace(report, where=at.where, lines=[at.line], faults=[fault])


def _first_wrong_assignment(survey: Survey, like: Problem) -> Assignment | None:
    """Right values that lack only 1/m, or their order, are put down to the last line with them."""
    X, Y = np.tile(like.X[0], (_M, 1)), np.tile(np.eye(like.sizes[-1])[-1], (_M, 1))
    for lam in dict.fromkeys((0.0, like.lam)):
        sample = survey.subject(replace(like, X=X, Y=Y, lam=lam), script=True)
        if not (wrong := survey.wrong_parts(sample)):
            continue
        theirs, ours = sample.parts[wrong[-1]], survey.model(sample.problem)[wrong[-1]]
        differs = abs(theirs - ours) > survey.tolerance.of(wrong[-1]) * size(ours)
        if not lam and differs[:, 0].any():
            differs[:, 1:] = False
        values, assigned = theirs[differs], sample.answer.assigned
        if not values.any() or (COST in wrong[:-1] and not lam):
            return None  # zeros are everywhere, and nothing of the forward pass comes back
        if _holds(ours, values):
            assigned = assigned[::-1]
        elif _holds(_M * ours, values):  # unrolling is not where it was lost
            assigned = [a for a in assigned[::-1] if a.value.size < sum(map(np.size, like.thetas))]
        found = (a for a in assigned if _holds(a.value, values) or _holds(a.value / _M, values))
        return next(found, None)
    return None


def _holds(array: Array, values: Array) -> bool:
    """Whether the values are all among the array's entries; twenty are enough to tell."""
    return bool(np.isclose(array.reshape(-1, 1), values[:20], rtol=1e-9, atol=0).any(axis=0).all())
