"""When two results count as the same."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from manual_bp.checker.recognise.exchange import Problem
from manual_bp.checker.recognise.judging.model import Result
from manual_bp.primitives import Array

EXACT = 1e-10  # float64 code is held to this, relative to each layer's largest entry
BLOCKS = {"bias": np.s_[:, :1], "weights": np.s_[:, 1:]}

Function = Callable[[Problem], Result]


class Tolerance(NamedTuple):
    cost: float = EXACT
    gradient: float = EXACT


def size(values: Any) -> float:
    """What errors are measured against. The floor is for a layer whose units are all off."""
    return max(float(np.abs(values).max()), 1e-4)


def gap(actual: Any, expected: Any, scale: float | None = None) -> float:
    """The largest difference, relative to `scale`. NaN is infinitely far from everything."""
    distance = float(np.abs(np.subtract(actual, expected)).max()) / (scale or size(expected))
    return distance if math.isfinite(distance) else math.inf


def cost_gap(actual: Result, expected: Result) -> float:
    if actual.cost is None:
        return 0.0
    return np.inf if expected.cost is None else gap(actual.cost, expected.cost)


def layer_gaps(actual: Result, expected: Result) -> list[float]:
    if actual.grads is None or expected.grads is None:
        return [np.inf]
    return list(map(gap, actual.grads, expected.grads))


def agree(actual: Result, expected: Result, tolerance: Tolerance) -> bool:
    return (
        cost_gap(actual, expected) <= tolerance.cost
        and max(layer_gaps(actual, expected)) <= tolerance.gradient
    )


def measure_tolerance(f: Function, problems: list[Problem], rng: Generator) -> Tolerance:
    """Loosen the tolerance only for code whose own rounding shows.

    Moving the inputs by a millionth redraws every float32 rounding, but changes a mistake, however
    small, smoothly. So the second difference along that move is rounding and nothing else.
    """
    costs: list[Array] = []
    grads: list[Array] = []
    for problem in problems:
        direction = [rng.uniform(-1, 1, theta.shape) * theta for theta in problem.thetas]
        shift = rng.uniform(-1, 1, problem.X.shape)
        results = [
            f(replace(moved(problem, direction, t), X=problem.X + t * shift))
            for t in (-1e-6, 0, 1e-6)
        ]
        if all(result.cost is not None for result in results):
            costs.append(np.array([result.cost for result in results]))
        if all(result.grads for result in results):
            grads += map(np.array, zip(*(result.grads or [] for result in results), strict=True))
    # Roundings average out in the cost, so the gradient may be the only one to show them.
    noises = (max(_noise(costs), _noise(grads)), _noise(grads))
    return Tolerance(*(EXACT if noise < 1e-9 else 300 * noise for noise in noises))


def _noise(triples: list[Array]) -> float:
    triples = [t for t in triples if np.isfinite(t).all() and t.any()]
    if not triples:
        return 0.0
    noise = max(gap(t[0] + t[2], 2 * t[1], size(t)) for t in triples)
    # Coarse rounding can hide from so small a move, but it shows in the digits.
    values = np.concatenate([t.ravel() for t in triples])
    if len(np.unique(values)) > 1:
        with np.errstate(all="ignore"):
            steps: list[Any] = [
                np.finfo(t).eps for t in (np.float16, np.float32) if (t(values) == values).all()
            ]
        steps += [10.0**-d / size(values) for d in range(10) if (values.round(d) == values).all()]
        noise = max([noise, *map(float, steps)])
    return noise


def self_consistent(f: Function, problem: Problem, rng: Generator) -> bool:
    """Whether the gradient is the derivative of the code's own cost, as finite differences ask."""
    grads = f(problem).grads
    for l, grad in enumerate(grads or []):
        direction = [rng.uniform(-1, 1, t.shape) * (i == l) for i, t in enumerate(problem.thetas)]
        below, above = (f(moved(problem, direction, t)).cost for t in (-1e-6, 1e-6))
        if below is None or above is None:
            return False
        if gap((above - below) / 2e-6, np.sum(grad * direction[l]), size(grad)) > 1e-4:
            return False
    return bool(grads)


def moved(problem: Problem, direction: list[Array], t: float) -> Problem:
    pairs = zip(problem.thetas, direction, strict=True)
    return replace(problem, thetas=[theta + t * step for theta, step in pairs])
