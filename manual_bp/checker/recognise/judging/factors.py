"""A block that is right but for a factor: finding the factor, and naming its cause."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from manual_bp.checker.recognise.judging.comparison import BLOCKS, gap
from manual_bp.checker.recognise.judging.faults import Step
from manual_bp.checker.recognise.judging.model import Fault, Run
from manual_bp.primitives import Array


class Factor(NamedTuple):
    """k m^power"""

    k: float = 1.0
    power: int = 0

    def at(self, m: int) -> float:
        return self.k * float(m) ** self.power

    def __str__(self) -> str:
        k = f"{self.k:.4g}" if abs(self.k - 1) > 1e-3 else f"1 + {self.k - 1:.2g}"
        of_m = {0: "", 1: "m", 2: "m²", -1: "1/m", -2: "1/m²"}.get(self.power, f"m^{self.power}")
        return of_m if self.k == 1 and of_m else f"{k} × {of_m}" if of_m else k.replace("+ -", "− ")


class Observation(NamedTuple):
    """`actual` should be `unit` times a factor, give or take `allowed`."""

    actual: Any
    unit: Any
    m: int
    allowed: float


def fit(observations: Sequence[Observation]) -> Factor | None:
    """The plainest factor that fits every observation, if any does."""

    def fits(factor: Factor) -> bool:
        return all(gap(o.actual, factor.at(o.m) * o.unit, o.allowed) <= 1 for o in observations)

    for plain in (Factor(), Factor(0.0)):
        if fits(plain):
            return plain
    found = []
    for power in (0, 1, -1, 2, -2, 3, -3, -4):
        pairs = [(o.unit * o.m**power / o.allowed, o.actual / o.allowed) for o in observations]
        with np.errstate(all="ignore"):
            k = float(sum(np.vdot(u, a) for u, a in pairs) / sum(np.vdot(u, u) for u, _ in pairs))
        rounded = [Factor(float(f"{k:.{digits}g}"), power) for digits in (1, 2, 3, 17)]
        found += [factor for factor in rounded if fits(factor)][:1]
    # If m never varied, every power fits.
    return min(found, key=lambda factor: abs(np.log(abs(factor.k))), default=None)


def data_faults(
    factor: Factor, sizes: tuple[int, ...], layer: int | None = None, block: str = ""
) -> Iterator[Fault]:
    """Name a factor on the cost's data term or, given a layer, on a block of its gradient."""
    k, power = factor
    parts = []
    if k == 0:
        parts.append(("missing-bias-gradient", factor, ""))
    elif power == 1 and (count := _dimension(abs(k), sizes)):
        parts.append(("missing-mean", Factor(abs(k), 1), f"It is divided by {count}, not by m."))
    else:
        if power:
            parts.append(("missing-mean" if power > 0 else "mean-twice", Factor(1, power), ""))
        if abs(k) != 1:
            parts.append(("wrong-scale", Factor(abs(k)), f"The factor is {Factor(abs(k))}."))
    if k < 0:
        parts.append(("wrong-sign", Factor(-1), ""))
    for id, part, detail in parts:
        if layer is None:
            yield Fault(id, "cost", _scaled_loss(part), detail)
        else:
            yield Fault(id, "gradient", _scaled_block(part, block), detail, (layer,), block)


def penalty_fault(factor: Factor, data: Factor, layer: int | None = None) -> Fault:
    """Name a factor on the penalty. One that it shares with the data term is named already."""
    shared = factor.power in (0, data.power) and any(
        np.isclose(factor.k, k, rtol=1e-4 * (k != 1), atol=0)
        for k in (1, data.k, abs(data.k), np.sign(data.k))
    )
    id = "missing-regularisation" if not factor.k else "" if shared else "regularisation-scale"
    detail = f"It is {factor} times what it should be." if id == "regularisation-scale" else ""

    def scaled(step: Step, run: Run, *arguments: Any) -> Any:
        at = 1 if layer is None else 2  # where λ is among the step's arguments
        lam = arguments[at] * factor.at(run.problem.m)
        return step(*arguments[:at], lam, *arguments[at + 1 :])

    if layer is None:
        return Fault(id, "penalty", scaled, detail)
    return Fault(id, "gradient", scaled, detail, (layer,))


def _dimension(k: float, sizes: tuple[int, ...]) -> str:
    counts = [n for size in sizes for n in (size, size + 1) if n > 2 and np.isclose(k * n, 1)]
    return f"a layer's width ({counts[0]})" if counts else ""


def _scaled_loss(factor: Factor) -> Step:
    return lambda step, run, loss, Theta, lam, m: step(loss * factor.at(m), Theta, lam, m)


def _scaled_block(factor: Factor, block: str) -> Step:
    def gradient(step: Step, run: Run, Delta: Array, Theta: Array, lam: float, m: int) -> Array:
        Delta = Delta.copy()
        Delta[BLOCKS[block]] *= factor.at(m)
        return step(Delta, Theta, lam, m)

    return gradient
