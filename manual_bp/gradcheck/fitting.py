"""The slope of a function of one variable, from a polynomial fitted to some of its values.

Whatever the polynomial misses, be it rounding, noise, a kink or a step too long, shows in the
residuals. So one formula bounds the slope's error, whichever of them is at work.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from manual_bp.primitives import Array

STEP = 2.0**-16  # about the cube root of float64's spacing, where truncation meets rounding
_RETRIES = 4  # each with a step 16 times shorter; after them, rounding leaves few digits
_SETTLED = 1e-7  # a slope with this relative error bound is not worth a retry


class Estimate(NamedTuple):
    """The true value lies within ±error. Both are numbers, or arrays of one shape."""

    value: Any
    error: Any


def slope(f: Callable[[float], ArrayLike], step: float = STEP) -> Estimate:
    """The derivative at 0 of a float64 function, whose values are numbers or arrays.

    Scale t so that 1 is a large change. A smooth f is called six times, first at 0. A kink or
    the edge of the domain within ±step costs five more calls for each shorter step. The error is
    infinite where f is not finite or no step is short enough, as on a kink.

    >>> value, error = slope(lambda t: np.exp(2 * t))
    >>> bool(abs(value - 2) < error < 1e-8)
    True
    """
    at_zero = np.array(f(0.0), np.float64)

    def fit(step: float) -> Fit:
        values = [at_zero, *(np.array(f(t), np.float64) for t in step * QUICK.nodes[1:])]
        return QUICK.fit(np.array(values), step)

    with np.errstate(all="ignore"):
        last = fit(step)
        value, error = last.slope, last.error
        settled = last.is_smooth | (error < _SETTLED * abs(value)) | ~np.isfinite(at_zero)
        for _ in range(_RETRIES):
            if settled.all():
                break
            longer, last = last, fit(last.step / 16)
            # What a kink or a curve leaves in the residuals shrinks with the step. Noise stays.
            noisy = np.isfinite(last.scatter) & (last.scatter > longer.scatter / 4)
            better = ~settled & ~noisy & (last.error < error)
            value, error = np.where(better, last.slope, value), np.where(better, last.error, error)
            error = np.where(~settled & noisy, np.maximum(error, last.error / 16), error)
            settled = settled | noisy | last.is_smooth | (error < _SETTLED * abs(value))
    return Estimate(value[()], np.where(settled, error, math.inf)[()])


@dataclass(frozen=True)
class Fit:
    """Each field after `step` is a number, or an array with the shape of the function's values."""

    stencil: "Stencil"
    step: float
    slope: Any = math.nan
    error: Any = math.inf  # a bound on the slope's error; infinite where f is undefined
    scatter: Any = math.inf  # of the values about the polynomial
    rounding: Any = 0.0  # the part of that scatter which their own last digit explains
    change: Any = 0.0  # the farthest that any value lies from the one at 0
    choice: Any = -1  # which of the stencil's degrees served best

    @property
    def is_smooth(self) -> Any:
        """Whether the polynomial misses no more than the last few bits of the values."""
        return self.scatter <= 8 * self.rounding


class Stencil:
    """Where to sample in [−1, 1], starting at 0, and the degrees of polynomial to choose from.

    An error bound is `margin` standard errors: the fewer the residuals, the more it takes.
    """

    def __init__(self, nodes: ArrayLike, degrees: list[int], margin: float) -> None:
        self.nodes, self.degrees, self.margin = np.array(nodes), degrees, margin

    def fit(self, values: Array, step: float) -> Fit:
        """The slope at 0, given a function's values at `step * nodes` along the first axis."""
        columns = values.reshape(len(values), -1)
        rises = columns - columns[0]
        change = np.abs(rises).max(axis=0)
        defined = np.isfinite(change)
        digit = _last_digit(columns, change)
        rounding = digit / math.sqrt(12)
        residuals, averages = self._residuals
        squares = averages @ (residuals @ (rises / np.where(change > 0, change, 1))) ** 2
        scatters = np.maximum(change * np.sqrt(squares), rounding)
        slopes = self._slopes @ rises
        errors = np.maximum(self._gains * scatters, 2 * digit)  # rounding need not average out
        errors[:-1] += np.abs(slopes[1:] - slopes[:-1])
        best = errors.argmin(axis=0)
        fields = (
            np.where(defined, slopes[best, np.arange(len(best))] / step, math.nan),
            np.where(defined, errors.min(axis=0) / abs(step), math.inf),
            np.where(defined, scatters[-1], math.inf),
            np.where(defined, rounding, 0),
            np.where(defined, change, 0),
            best,
        )
        return Fit(self, step, *(field.reshape(values.shape[1:])[()] for field in fields))

    def bias(self, fit: Fit, slopes: Array) -> float:
        """How far `fit` would err on a noiseless function with these slopes at the nodes."""
        return abs(float(self._slopes[fit.choice] @ self._integrals @ (slopes - slopes[0])))

    def scatter(self, values: Array) -> float:
        """The scatter of values about a polynomial; of several columns of them, its norm."""
        residuals, averages = self._residuals
        last = residuals[averages[-1] > 0]
        return norm(last @ (values - values[0])) / math.sqrt(len(last))

    def _basis(self, degree: int) -> Array:
        return np.polynomial.chebyshev.chebvander(self.nodes, degree)

    @cached_property
    def _slopes(self) -> Array:
        """For each degree, the weights on the values that give the fitted slope at 0."""
        rows = []
        for basis in map(self._basis, self.degrees):
            k = np.arange(basis.shape[1])
            exact = k * np.round(np.sin(k * math.pi / 2))  # the Chebyshev polynomials' slopes at 0
            inverse = np.linalg.pinv(basis)
            weights = exact @ inverse
            rows.append(weights + (exact - weights @ basis) @ inverse)  # sheds pinv's own error
        return np.array(rows)

    @cached_property
    def _gains(self) -> Array:
        return self.margin * np.linalg.norm(self._slopes, axis=1, keepdims=True)

    @cached_property
    def _residuals(self) -> tuple[Array, Array]:
        """Rows that give every degree's independent residuals, and rows that average each's."""
        parts = [np.linalg.qr(self._basis(d), "complete").Q[:, d + 1 :].T for d in self.degrees]
        counts = np.array([len(part) for part in parts])
        return np.vstack(parts), np.repeat(np.diag(1 / counts), counts, axis=1)

    @cached_property
    def _integrals(self) -> Array:
        """From a function's slopes at the nodes to its values there."""
        degree = self.degrees[-1]
        antiderivative = np.polynomial.chebyshev.chebint(np.linalg.pinv(self._basis(degree)))
        return self._basis(degree + 1) @ antiderivative


# The nodes are uneven and lopsided, so that no period divides them all and their mirror image is
# a fresh sample, and out of order, so that a function which drifts between calls gains no slope.
QUICK = Stencil([0, 0.6173, -0.9659, 0.9871, -0.4523, 0.2731], degrees=[2], margin=60)
SPARSE = Stencil(
    [0, 0.6173, -0.9659, 0.1931, -0.4523, 0.9997, -0.2269, -0.7937,
     0.9043, 0.4099, -0.6421, -0.8861, 0.7649, -0.0971, 0.9533],
    degrees=[2, 4, 6, 8], margin=12,
)  # fmt: skip
DENSE = Stencil(np.sin(np.arange(120) * math.pi * math.sqrt(2)), [2, 4, 8, 12, 16, 24], margin=7)


def norm(array: Array) -> float:
    """The Euclidean norm, safe from overflow and underflow."""
    largest = float(np.abs(array).max())
    return largest * float(np.linalg.norm(array / largest)) if 0 < largest < math.inf else largest


def _last_digit(columns: Array, change: Array) -> Array:
    """The place of the last bit in use, which shows float32 and cancellation in float64 values."""
    spacing = np.spacing(np.abs(columns).max(axis=0))
    with np.errstate(invalid="ignore"):
        bits = np.bitwise_or.reduce((columns / spacing).astype(np.int64))
    unused = bits & -bits
    exact = (change == 0) & (unused > 2**40)  # a constant such as 1 or 2.5
    return np.maximum(spacing * np.where(exact, 1, unused), 1e-320)
