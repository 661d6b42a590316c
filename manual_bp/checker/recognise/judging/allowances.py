"""Differences from the equations that are no mistake: a common factor, an ε, and clipping."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from numpy.linalg import norm

from manual_bp.checker.recognise.judging.comparison import (
    CLOSE,
    Tolerance,
    factor,
    gap,
    size,
    wrong_parts,
)
from manual_bp.checker.recognise.judging.model import COST, Fault, Hypothesis, Pass, Sample, Step
from manual_bp.equations import Layers
from manual_bp.primitives import Array

NEGATED = Fault(
    "", "gradient", lambda step, run, *x: -step(*x), "It returns minus the gradient, and adds it."
)
_MAX_EPSILON = 1.1e-3  # a larger one changes what is learnt
_PLACES = ((1, 1), (0, 1), (1, 0), (1, -1))  # how many ε are added to h, and how many to 1 − h
_CLIPPED: dict[str, Callable[[Array, Layers], Any]] = {
    "each entry": lambda g, grad: abs(g),
    "each layer's norm": lambda g, grad: norm(g),
    "each array's norm": lambda g, grad: np.r_[norm(g[:, 0]), [norm(g[:, 1:])] * len(g[0, 1:])],
    "the whole norm": lambda g, grad: norm([norm(layer) for layer in grad.values()]),
}


def scaled(model: Hypothesis, samples: list[Sample], free_half: bool) -> Hypothesis:
    """With a factor k m^p / K^q, if cost and gradient share it or it is the squared error's own."""
    plain = [s for s in samples if not s.problem.lam and s.ran]
    if not plain:
        return model
    if "update-climbs" in plain[0].answer.flaws and _fits(model.plus(NEGATED), plain, np.sign):
        model = model.plus(NEGATED)
    telling = [(s, COST if COST in s.parts else s.last) for s in plain]
    theirs = [abs(s.parts[l]) for s, l in telling]
    ours = [(abs(model(s.problem)[l]), s.problem.m, s.problem.sizes[-1]) for s, l in telling]
    fits = []
    for p, q in product((0, 1), (0, 1)):
        units = [x * m**p / K**q for x, m, K in ours]
        if k := factor(theirs, units, [CLOSE * size(x) for x in theirs]):
            fits.append((float(f"{k:.2g}"), p, q))
    k, p, q = min(fits, key=lambda fit: abs(np.log(fit[0])), default=(1, 0, 0))
    does = {f"multiplies by {k:g}": k != 1, "sums over the examples": p, "averages the outputs": q}
    words = " and ".join(what for what in does if does[what])
    squared = model.variant[2] == "squared" and k in (1, 2) and not p

    def times(step: Step, run: Pass, *arguments: Any) -> Any:
        return k * run.m**p / run.Y.shape[1] ** q * step(*arguments)

    if words and squared and free_half:
        detail = f"Its squared error {words}, against ½ ‖h − y‖²; that is a matter of taste."
        own = model.plus(Fault("", "delta", times, detail), Fault("", "loss", times))
    else:
        own = model
    detail = f"It {words} throughout, which only changes the size of a step."
    whole = model.plus(Fault("", "gradient", times, detail), Fault("", "cost", times))
    return whole if words and (free_half or not squared) and _fits(whole, samples, abs) else own


def _fits(model: Hypothesis, samples: list[Sample], view: Step) -> bool:
    """Whether the cost and the last layer's weights do, which mistakes below cannot reach."""
    pairs = ((s.parts, model(s.problem), s.last) for s in samples)
    return all(
        gap(view(theirs[l][:, -1]), view(ours[l][:, -1]), size(ours[l])) < CLOSE
        for theirs, ours, last in pairs
        for l in {COST, last} & theirs.keys()
    )


def guarded(
    model: Hypothesis, samples: list[Sample], tolerance: Tolerance, clips: bool
) -> Hypothesis:
    """With the ε that explains the cost, and the ε or clipping that explains the gradient."""

    def failing(trial: Hypothesis, samples: list[Sample], cost: bool) -> list[Sample]:
        wrong = ((s, wrong_parts(s.parts, trial(s.problem), tolerance)) for s in samples)
        return [s for s, parts in wrong if any((l == COST) == cost for l in parts)]

    for cost in (True, False):
        plain = [s for s in samples if not s.problem.lam]  # the penalty may have its own mistake
        asked = plain if failing(model, plain, cost) else samples
        if wrong := failing(model, asked, cost):
            faults = list(_clippings(wrong)) if clips and not cost else []
            faults += filter(
                None, (_fitted(model, g, wrong[0], cost) for g in _guards(model, cost))
            )
            model = next((m for m in map(model.plus, faults) if not failing(m, asked, cost)), model)
    return model


def _clippings(samples: list[Sample]) -> Iterator[Fault]:
    """Each way of clipping, at the limit that these gradients suggest."""
    grads = [{l: g for l, g in s.parts.items() if l != COST} for s in samples]
    for words, measure in _CLIPPED.items():
        limit = max(np.max(measure(g, grad)) for grad in grads for g in grad.values())
        detail = f"It clips the gradient, {words} to {limit:.3g}; the comparison allows for that."
        if 0 < limit < np.inf:
            yield Fault("", "cost_and_gradient", partial(_clip, measure, limit), detail)


def _clip(measure: Step, limit: float, step: Step, run: Pass, *arguments: Any) -> Any:
    J, grad = step(*arguments)
    return J, {l: g * limit / np.maximum(measure(g, grad), limit) for l, g in grad.items()}


def _guards(model: Hypothesis, cost: bool) -> list[Step]:
    """Each place for an ε that guards a logarithm or its derivative, as f(ε, h, y)."""
    if model.variant[2] != "cross_entropy":
        return []
    if model.variant[1] == "softmax":
        return [lambda e, h, y: -y * np.log(h + e)] if cost else [_softmax_division, _shifted]
    if cost:
        return [partial(_logs, *place) for place in _PLACES]
    return [*(partial(_divisions, *place) for place in _PLACES), _shifted, _one_division]


def _fitted(model: Hypothesis, guard: Step, sample: Sample, cost: bool) -> Fault | None:
    """Newton's method for the ε that gives this sample."""
    where = "inside the cost's logarithm" if cost else "on the way to δ at the output"

    def fault(e: float) -> Fault:
        detail = f"An ε of about {e:.0e} is added {where}; the comparison allows for it."
        step = "loss" if cost else "delta"
        return Fault("", step, lambda _, run, x, y: guard(e, run.a[run.L], y), detail)

    l, e, nudge = COST if cost else sample.last, 0.0, 1e-8
    for _ in range(4):
        here, there = (model.plus(fault(x))(sample.problem)[l] for x in (e, e + nudge))
        e += nudge * np.vdot(there - here, sample.parts[l] - here) / norm(there - here) ** 2
        if not 0 < e < _MAX_EPSILON:
            return None
    return fault(e)


def _logs(i: int, j: int, e: float, h: Array, y: Array) -> Any:
    return -y * np.log(h + i * e) - (1 - y) * np.log(1 - h + j * e)


def _divisions(i: int, j: int, e: float, h: Array, y: Array) -> Any:
    return h * (1 - h) * ((1 - y) / (1 - h + j * e) - y / (h + i * e))


def _softmax_division(e: float, h: Array, y: Array) -> Any:
    return h * (y * h / (h + e)).sum(axis=1, keepdims=True) - y * h / (h + e)


def _shifted(e: float, h: Array, y: Array) -> Any:
    return h + e - y


def _one_division(e: float, h: Array, y: Array) -> Any:
    return (h - y) * h * (1 - h) / (h * (1 - h) + e)
