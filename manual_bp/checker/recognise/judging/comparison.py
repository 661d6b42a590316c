"""When two results count as the same, and which of their blocks do."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from manual_bp.checker.recognise.exchange import Problem
from manual_bp.checker.recognise.judging.model import COST, Hypothesis, Parts, Sample
from manual_bp.gradcheck import Estimate, agrees, common_factor, slope
from manual_bp.primitives import Array

EXACT = 1e-10  # float64 code is held to this, relative to each layer's largest entry
CLOSE = 1e-3  # enough to tell which network is meant, whatever its ε or rounding
_LEAST_SIZE = 1e-4  # for a layer whose units are all off
_MARGIN = 300  # how far rounding may go beyond the little of it that was seen

Function = Callable[[Problem], Sample]


class Tolerance(NamedTuple):
    cost: float = EXACT
    gradient: float = EXACT

    def of(self, part: int) -> float:
        return self.cost if part == COST else self.gradient


def blocks(part: int) -> dict[str, Any]:
    return {"data": np.s_[:]} if part == COST else {"bias": np.s_[:, :1], "weights": np.s_[:, 1:]}


def size(values: Any) -> float:
    """What errors are measured against."""
    return max(float(np.abs(values).max()), _LEAST_SIZE)


def gap(actual: Any, expected: Any, scale: float | None = None) -> float:
    """The largest difference, relative to `scale`. NaN is infinitely far from everything."""
    distance = float(np.abs(np.subtract(actual, expected)).max()) / (scale or size(expected))
    return distance if np.isfinite(distance) else np.inf


def parallel(theirs: Array, ours: Array, tolerance: float) -> bool:
    """Whether their weights' gradient is a multiple of ours: a quick test, before any fitting."""
    a, b = theirs[:, 1:], ours[:, 1:]
    return not a.size or gap(a * np.vdot(b, b) / np.vdot(a, b), b, size(ours)) <= tolerance


def wrong_parts(theirs: Parts, ours: Parts, tolerance: Tolerance) -> list[int]:
    return [l for l in theirs if gap(theirs[l], ours[l]) > tolerance.of(l)]


def factor(theirs: Sequence[Any], ours: Sequence[Any], allowed: Sequence[float]) -> float | None:
    """The c for which each of theirs is c times ours, to within what is allowed for it."""
    values, units = (np.concatenate([np.ravel(x) for x in side]) for side in (theirs, ours))
    estimate = Estimate(values, np.repeat(allowed, list(map(np.size, theirs))))
    if not np.isfinite(values).all():
        return None
    if plain := [c for c in (1.0, 0.0) if agrees(c * units, estimate)]:
        return plain[0]
    inverse = common_factor(units, estimate)
    return 1 / inverse if inverse else None


def right_blocks(
    samples: list[Sample], model: Hypothesis, tolerance: Tolerance
) -> dict[str, dict[str, bool]]:
    """True for each block that is right. The penalty's is what λ adds to the sample before."""
    found: dict[str, dict[str, bool]] = {}
    for before, sample in zip(samples[:1] + samples, samples, strict=False):
        ours, base = model(sample.problem), model(before.problem)
        for l, theirs in sample.parts.items():
            pairs = {name: (theirs[at], ours[l][at]) for name, at in blocks(l).items()}
            if sample.problem.lam:
                pairs = {"penalty": (theirs - before.parts.get(l, np.nan), ours[l] - base[l])}
            right = found.setdefault("cost" if l == COST else f"Θ{l}", {})
            for name, pair in pairs.items():
                scale = max(size(ours[l]), size(theirs) * (name == "penalty"))
                right[name] = right.get(name, True) and gap(*pair, scale) <= tolerance.of(l)
    return found


def measure_tolerance(f: Function, problems: list[Problem], rng: Generator) -> Tolerance:
    """Loosen the tolerance only for code whose own rounding shows.

    Moving the inputs by a millionth redraws every float32 rounding, but changes a mistake, however
    small, smoothly. So the second difference along that move is rounding and nothing else.
    """
    triples: dict[bool, list[Array]] = {False: [], True: []}
    for problem in problems:
        moves = [rng.uniform(-1, 1, theta.shape) * theta for theta in problem.thetas]
        shift = rng.uniform(-1, 1, problem.X.shape)
        near = (
            replace(_moved(problem, moves, t), X=problem.X + t * shift) for t in (-1e-6, 0, 1e-6)
        )
        three = [f(p).parts for p in near]
        for l in three[0].keys() & three[1] & three[2].keys():
            triples[l == COST].append(np.array([parts[l] for parts in three]))
    # Roundings average out in the cost, so the gradient may be the only one to show them.
    gradient = _noise(triples[False])
    noises = (max(_noise(triples[True]), gradient), gradient)
    return Tolerance(*(EXACT if noise < 10 * EXACT else _MARGIN * noise for noise in noises))


def _noise(triples: list[Array]) -> float:
    triples = [t for t in triples if np.isfinite(t).all() and t.any()]
    noises: list[Any] = [gap(t[0] + t[2], 2 * t[1], size(t)) for t in triples]
    # Coarse rounding can hide from so small a move, but it shows in the digits.
    if len(values := np.unique(np.concatenate([[], *map(np.ravel, triples)]))) > 1:
        noises += [np.finfo(t).eps for t in (np.float16, np.float32) if (t(values) == values).all()]
        noises += [10.0**-d / size(values) for d in range(10) if (values.round(d) == values).all()]
    return float(max(noises, default=0))


def contradicts_itself(f: Function, problem: Problem, rng: Generator) -> bool:
    """Whether the gradient is no positive multiple of the slope of the code's own cost."""

    def cost(moves: list[Array], t: float) -> Any:
        return np.sum(f(_moved(problem, moves, t)).parts.get(COST, np.nan))

    parts, claims, slopes = f(problem).parts, [], []
    for l in 2 * [l for l in parts if l != COST]:
        moves = [rng.uniform(-1, 1, t.shape) * (i == l) for i, t in enumerate(problem.thetas, 1)]
        claims.append(np.vdot(parts[l], moves[l - 1]))
        slopes.append(slope(partial(cost, moves)))
    values, errors = np.array(slopes).T
    measured = errors.max() < CLOSE * size(values)
    return measured and (factor([values], [claims], [CLOSE * size(values)]) or 0) <= 0


def _moved(problem: Problem, moves: list[Array], t: float) -> Problem:
    pairs = zip(problem.thetas, moves, strict=True)
    return replace(problem, thetas=[theta + t * move for theta, move in pairs])
