"""Differences from the equations that are no mistake."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from manual_bp.checker.recognise.exchange import Variant
from manual_bp.checker.recognise.judging.faults import Step
from manual_bp.checker.recognise.judging.model import Fault, Hypothesis, Run
from manual_bp.primitives import Array

MAX_EPSILON = 1.1e-3

# The squared error's ½ is a matter of taste, so long as cost and gradient agree.
_WEIGHTS: dict[str, Callable[[int], float]] = {
    "without the ½": lambda K: 2,
    "averaged over the outputs, without the ½": lambda K: 2 / K,
    "averaged over the outputs": lambda K: 1 / K,
}

# How many ε are added to h, and how many to 1 − h.
_PLACES = ((1, 1), (0, 1), (1, 0), (1, -1))


def readings(variant: Variant, strict: bool) -> Iterator[Hypothesis]:
    """The right ways to compute this variant."""
    yield Hypothesis(variant)
    if variant[2] == "squared" and not strict:
        for words, weight in _WEIGHTS.items():
            weighted = partial(_weighted, weight)
            yield Hypothesis(
                variant, tuple(Fault("", s, weighted, words) for s in ("loss", "delta"))
            )


def _weighted(weight: Callable[[int], float], step: Step, run: Run, x: Array, y: Array) -> Array:
    return weight(y.shape[1]) * step(x, y)


def epsilons(variant: Variant, step: str) -> list[Callable[[float], Fault]]:
    """Each place for an ε that guards a logarithm ("loss") or its derivative ("delta")."""
    if variant[2] != "cross_entropy":
        return []
    places = _PLACES if variant[1] == "sigmoid" else _PLACES[:1]
    guards: list[Step] = [partial(_logs if step == "loss" else _divisions, p) for p in places]
    if step == "delta":
        guards += [_shifted, _one_division]
    where = "inside the cost's logarithm" if step == "loss" else "on the way to δ at the output"
    return [partial(_with_epsilon, step, guard, where) for guard in guards]


def _with_epsilon(step: str, guard: Step, where: str, epsilon: float) -> Fault:
    detail = f"An ε of about {epsilon:.0e} is added {where}; the comparison allows for it."
    return Fault("", step, lambda _, run, x, y: guard(epsilon, run, y), detail)


def _logs(place: tuple[int, int], epsilon: float, run: Run, y: Array) -> Array:
    h = run.a[run.L]
    loss = -y * np.log(h + place[0] * epsilon)
    if run.units.output is run.steps.sigmoid:
        loss -= (1 - y) * np.log(1 - h + place[1] * epsilon)
    return loss


def _divisions(place: tuple[int, int], epsilon: float, run: Run, y: Array) -> Array:
    h = run.a[run.L]
    pull = y * h / (h + place[0] * epsilon)
    if run.units.output is run.steps.sigmoid:
        return (1 - y) * h * (1 - h) / (1 - h + place[1] * epsilon) - pull * (1 - h)
    return h * pull.sum(axis=1, keepdims=True) - pull


def _shifted(epsilon: float, run: Run, y: Array) -> Array:
    return run.a[run.L] + epsilon - y


def _one_division(epsilon: float, run: Run, y: Array) -> Array:
    h = run.a[run.L]
    return (h - y) * h * (1 - h) / (h * (1 - h) + epsilon)
