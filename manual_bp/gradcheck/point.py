"""The point under test, and the straight lines through it."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from manual_bp.gradcheck.comparing import DOUBLE, HALF, SINGLE
from manual_bp.gradcheck.fitting import SPARSE, Fit, Stencil, norm
from manual_bp.gradcheck.problem import Claim
from manual_bp.primitives import Array

Index = slice | Array  # some entries of the flat vector

FINEST = 2.0**-47  # a shorter step would hardly move x


class Point:
    def __init__(self, problem: Claim, x: Array, value: float, gradient: Array) -> None:
        self.problem, self.x, self.value, self.gradient = problem, x, value, gradient
        self.rng = np.random.default_rng(0)
        # Nothing says whether a small entry is small by nature or by chance, so there are two
        # guesses at the scale on which each entry matters.
        sizes = np.abs(x)
        self.wide = np.maximum(sizes, 1)
        self.narrow = np.where(sizes > 0, sizes, min(sizes.max(), 1) or 1)

    def random(self, scales: Array) -> Array:
        """A direction that moves each entry by nearly its scale, up or down."""
        draws = self.rng.uniform(-0.3, 0.3, len(scales))
        return scales * (draws + np.copysign(0.7, draws))

    @cached_property
    def leeway(self) -> float:
        if self.problem.halved:
            return HALF
        return SINGLE if self.problem.narrow or self._is_single else DOUBLE

    @cached_property
    def residue(self) -> float:
        """What rounding may leave in a slope where terms as large as any in grad have cancelled."""
        terms = np.abs(self.gradient * self.narrow)
        largest = float(terms.max(where=np.isfinite(terms), initial=0))
        return largest * (5e-7 if self._is_single else 1e-15)

    @cached_property
    def _is_single(self) -> bool:
        """Whether grad's values fill a float32 and no more. Small whole numbers do not fill it."""
        nearby = self.problem.gradient(self.x + 2.0**-20 * self.random(self.narrow))
        digits = np.frexp(nearby[np.isfinite(nearby)])[0]
        return bool(np.any(digits * 2**16 % 1) and not np.any(digits * 2**24 % 1))

    @cached_property
    def grain(self) -> float:
        """The noise in f, as the jumps that it makes while all entries move at once."""
        return Line(self, slice(None), self.random(self.narrow)).jump(2.0**-13)


@dataclass(frozen=True, eq=False)
class Line:
    """x + t · direction, where only the entries at `index` move."""

    point: Point
    index: Index
    direction: Array

    @cached_property
    def claim(self) -> float:
        """The slope of f at t = 0, according to grad."""
        return float(self.point.gradient[self.index] @ self.direction)

    @cached_property
    def size(self) -> float:
        """What an error in the claim is relative to, even if its terms happen to cancel."""
        return max(abs(self.claim), norm(self.point.gradient[self.index] * self.direction))

    @property
    def leeway(self) -> float:
        return self.point.leeway * self.size

    def at(self, t: float) -> Array:
        x = self.point.x.copy()
        x[self.index] += t * self.direction
        return x

    def value(self, t: float) -> float:
        return self.point.problem.value(self.at(t))

    def fit(self, step: float, stencil: Stencil = SPARSE) -> Fit:
        values = [self.point.value]
        for t in step * stencil.nodes[1:]:
            values.append(self.value(t))
            if not math.isfinite(values[-1]):
                return Fit(stencil, step)
        fit = stencil.fit(np.array(values), step)
        if fit.change == 0 and float(single := np.float32(values[0])) == values[0] != 0:
            digit = float(np.spacing(abs(single)))  # even a round number may be a rounded one
            return replace(fit, error=max(fit.error, digit / abs(step) * 4), rounding=digit / 3)
        return fit

    def jump(self, step: float) -> float:
        """The height of a break in f within ±step, or of its noise; near 0 if f is continuous.

        Halving towards the steeper half keeps hold of a jump, while all that is smooth fades.
        """
        heights = [0.0]
        for sign in 1, -1:
            a, b = -0.93 * step, step
            low, high = self.value(a), self.value(b)
            pole = 100 * max(abs(low), abs(high), abs(self.point.value))  # no jump is this high
            while b - a > FINEST * max(1, step) and math.isfinite(high - low):
                t = (a + b) / 2
                middle = self.value(t)
                bend = (middle - low) - (high - middle)
                if b - a < 8 * FINEST * max(1, step) and abs(bend) < pole:
                    heights.append(abs(bend))
                a, b, low, high = (a, t, low, middle) if sign * bend > 0 else (t, b, middle, high)
        return max(heights)
