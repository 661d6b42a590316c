"""The point under test, and the straight lines through it."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from manual_bp.gradcheck.comparing import DOUBLE, HALF, SINGLE
from manual_bp.gradcheck.fitting import QUICK, SPARSE, Fit, Stencil, norm
from manual_bp.gradcheck.scalar.function import FlatFunction
from manual_bp.primitives import Array

Index = slice | Array  # some entries of the flat vector

FINEST = 2.0**-47  # a shorter step would hardly move x
_PAST_FLOAT32 = 2.0**-19  # a step that changes the last few bits of a float32
_NOISE_STEP = 2.0**-13  # long enough to cross the jumps that float32 and most cancellation leave
_LOUDEST_ROUNDING = 1e-4  # of grad's largest entry; a rougher entry has a kink, not rounding


class Point:
    def __init__(self, function: FlatFunction, x: Array, value: float, gradient: Array) -> None:
        self.function, self.x, self.value, self.gradient = function, x, value, gradient
        self.terms = function.terms
        self.rng = np.random.default_rng(0)
        # Nothing says whether a small entry is small by nature or by chance, so there are two
        # guesses at the scale on which each entry matters.
        sizes = np.abs(x)
        self.wide = np.maximum(sizes, 1)
        self.narrow = np.where(sizes > 0, sizes, min(sizes.max(), 1) or 1)

    def moved_to(self, x: Array) -> "Point | None":
        """Another point, if the function and its gradient are finite there."""
        gradient = self.function.gradient(x)
        value = self.function.value(x.copy()) if np.isfinite(gradient).all() else math.nan
        return Point(self.function, x, value, gradient) if math.isfinite(value) else None

    def random(self, scales: Array) -> Array:
        """A direction that moves each entry by 0.7 to 1 of its scale, up or down."""
        draws = self.rng.uniform(-0.3, 0.3, len(scales))
        return scales * (draws + np.copysign(0.7, draws))

    @cached_property
    def rounding(self) -> float:
        """How far a right gradient may stray, relatively, in the floats that this one uses."""
        if self.function.halved:
            return HALF
        return SINGLE if self.function.is_short or self._is_single else DOUBLE

    @cached_property
    def epsilon(self) -> float:
        """Four last digits of the floats in which grad is computed, relatively."""
        if self.function.halved:
            return 2.0**-5
        unwidened = self.function.is_short and not self.function.widened
        return 2.0**-21 if unwidened or self._is_single else 2.0**-50

    @cached_property
    def cancellation(self) -> float:
        """What rounding may leave in a slope where terms as large as any in grad have cancelled."""
        terms = np.abs(self.gradient * self.narrow)
        return self.epsilon * float(terms.max(where=np.isfinite(terms), initial=0))

    @cached_property
    def noise(self) -> float:
        """The noise in f, as the jumps that it makes while all entries move at once."""
        return Line(self, slice(None), self.random(self.narrow)).jump(_NOISE_STEP)

    @cached_property
    def gradient_noise(self) -> Array:
        """The noise in each entry of grad, which shows float32 whatever type it is returned in."""
        line = Line(self, slice(None), self.random(self.narrow))
        scatter = QUICK.fit(line.gradients(_PAST_FLOAT32, QUICK), _PAST_FLOAT32).scatter
        for leaf in self.function.leaves:
            loudest = _LOUDEST_ROUNDING * np.abs(self.gradient[leaf.span]).max(initial=0)
            scatter[leaf.span][~(scatter[leaf.span] <= loudest)] = 0
        # An entry that hardly changes hides its rounding, which is then like that of the others.
        sizes = np.nan_to_num(np.abs(self.gradient), posinf=0)
        relative = scatter[sizes > 0] / sizes[sizes > 0]
        return np.maximum(scatter, sizes * np.median(relative)) if relative.size else scatter

    @cached_property
    def _is_single(self) -> bool:
        """Whether grad's values fill a float32 and no more. Small whole numbers do not fill it."""
        nearby = self.function.gradient(self.x + _PAST_FLOAT32 * self.random(self.narrow))
        digits = np.frexp(nearby[np.isfinite(nearby)])[0]
        return bool(np.any(digits * 2**16 % 1) and not np.any(digits * 2**24 % 1))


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
    def rounding(self) -> float:
        return self.point.rounding * self.size

    def at(self, t: float) -> Array:
        x = self.point.x.copy()
        x[self.index] += t * self.direction
        return x

    def value(self, t: float) -> float:
        return self.point.function.value(self.at(t))

    def gradients(self, step: float, stencil: Stencil) -> Array:
        """grad's moving entries, in a row for each of the stencil's nodes."""
        others = (self.point.function.gradient(self.at(t)) for t in step * stencil.nodes[1:])
        return np.array([gradient[self.index] for gradient in (self.point.gradient, *others)])

    def fit(self, step: float, stencil: Stencil = SPARSE) -> Fit:
        values = [self.point.value]
        for t in step * stencil.nodes[1:]:
            values.append(self.value(t))
            if not math.isfinite(values[-1]):
                return Fit(stencil, step)
        fit = stencil.fit(np.array(values), step)
        if fit.change == 0 and float(single := np.float32(values[0])) == values[0] != 0:
            digit = float(np.spacing(abs(single)))  # even a round number may be a rounded one
            error, rounding = 2 * digit / abs(step), digit / math.sqrt(12)
            return replace(fit, error=max(fit.error, error), scatter=rounding, rounding=rounding)
        return fit

    def jump(self, step: float) -> float:
        """The height of a break in f within ±step, or of its noise; near 0 if f is continuous.

        Halving towards the steeper half keeps hold of a jump, while all that is smooth fades.
        """
        heights, finest = [0.0], FINEST * max(1, step)
        for sign in 1, -1:
            a, b = -0.93 * step, step  # lopsided, so that x itself is no midpoint
            low, high = self.value(a), self.value(b)
            pole = 100 * max(abs(low), abs(high), abs(self.point.value))  # no jump is this high
            while b - a > finest and math.isfinite(high - low):
                t = (a + b) / 2
                middle = self.value(t)
                bend = (middle - low) - (high - middle)
                if b - a < 8 * finest and abs(bend) < pole:  # the last three halvings
                    heights.append(abs(bend))
                a, b, low, high = (a, t, low, middle) if sign * bend > 0 else (t, b, middle, high)
        return max(heights)
