"""Claimed numbers beside estimates of them: equal, proportional, or in the wrong places?

`rounding` is how far, relatively, a right claim may be off. An estimate with an infinite error
agrees with any finite claim, and a claim that is not finite agrees with nothing.
"""

import math
from collections.abc import Callable, Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from manual_bp.gradcheck.fitting import Estimate
from manual_bp.primitives import Array

# How far a right gradient may stray, relatively, when it is computed in 64, 32 or 16 bits.
DOUBLE, SINGLE, HALF = 1e-10, 2e-6, 5e-3
VAGUE = 1e-2  # what is known less sharply than this, relatively, is still in doubt


class Pattern(NamedTuple):
    """The form of an error."""

    name: str
    words: str
    factor: float | None = None  # claim ÷ truth, if that is constant


def agrees(claimed: ArrayLike, estimate: Estimate, rounding: float = DOUBLE) -> bool:
    """Whether no entry differs from its estimate by more than the error bound and rounding."""
    claims, values, errors = _measured(claimed, estimate)
    within = np.abs(claims - values) <= errors + rounding * np.abs(values)
    return bool(np.isfinite(claimed).all() and within.all())


def common_factor(claimed: ArrayLike, estimate: Estimate, rounding: float = DOUBLE) -> float | None:
    """The c for which claimed = c × truth, or None if there is none or it is not known to 1%.

    It is exactly 1 or −1 if that fits, and 0 for a claim of zeros where the truth is not.

    >>> common_factor([3, 6], Estimate(np.array([1.0, 2.0]), 1e-9))
    3.0
    """
    claims, values, errors = _measured(claimed, estimate)
    errors = errors + rounding * np.abs(values)
    zero, nonzero = claims == 0, np.abs(values) > errors
    if not (np.isfinite(claimed).all() and nonzero.any()):
        return None
    if np.any(zero & nonzero):
        return 0.0 if zero.all() else None
    with np.errstate(over="ignore"):  # each entry confines 1/c to an interval
        ends = np.array([values - errors, values + errors])[:, ~zero] / claims[~zero]
    low, high = float(ends.min(axis=0).max()), float(ends.max(axis=0).min())
    if not 0 <= high - low < VAGUE * abs(high + low):
        return None
    middle = 2 / (low + high)
    plain = (math.copysign(1, middle), float(f"{middle:.12g}"))
    return next((c for c in plain if low <= 1 / c <= high), middle)


def find_pattern(
    claimed: ArrayLike,
    estimate: Estimate,
    rounding: float = DOUBLE,
    measure: Callable[[Array], ArrayLike] = np.ravel,
) -> Pattern | None:
    """The sign, factor or rearrangement that turned the truth into a claim that disagrees with it.

    The estimate is of each entry or, given a linear function `measure`, of `measure(truth)`.

    >>> find_pattern([[1, 3], [2, 4]], Estimate(np.array([[1, 2], [3, 4]]), 0)).name
    'transpose'
    """
    claims = np.asarray(claimed, np.float64)
    if measure is np.ravel and claims.shape != np.shape(estimate.value):
        transposed = claims.T.shape == np.shape(estimate.value)
        return _TRANSPOSE if transposed and agrees(claims.T, estimate, rounding) else None
    if agrees(measure(claims), estimate, rounding):
        return None
    if not claims.any():
        return Pattern("zero", "is zero for this whole block")
    factor = common_factor(measure(claims), estimate, rounding)
    if factor == -1:
        return Pattern("sign", "has the wrong sign", factor)
    for pattern, repaired in _rearrangements(claims):
        if agrees(measure(repaired), estimate, rounding):
            return pattern
    if factor:
        return Pattern("factor", f"is {_in_words(factor)} the true gradient", factor)
    return None


_TRANSPOSE = Pattern("transpose", "is the transpose of the true gradient")
_ORDER = Pattern("order", "has the right numbers, reshaped in the wrong order (C or F)")


def _rearrangements(claims: Array) -> Iterator[tuple[Pattern, Array]]:
    """Ways to put the right numbers in the wrong places, each with what the truth would be."""
    if claims.ndim > 1:
        if claims.shape == claims.T.shape:
            yield _TRANSPOSE, claims.T
        yield _ORDER, claims.ravel().reshape(claims.shape, order="F")
        yield _ORDER, claims.ravel(order="F").reshape(claims.shape)
    for axes in combinations(range(claims.ndim), 2):  # as from a flipped convolution kernel
        words = f"is reversed along axes {axes[0]} and {axes[1]}"
        if min(claims.shape[axis] for axis in axes) > 1:
            yield Pattern("reversed", words), np.flip(claims, axes)
    for axis in range(claims.ndim):
        if claims.shape[axis] > 2:
            yield Pattern("reversed", f"is reversed along axis {axis}"), np.flip(claims, axis)
            shifted = Pattern("shifted", f"is shifted by one place along axis {axis}")
            yield shifted, np.roll(claims, 1, axis)
            yield shifted, np.roll(claims, -1, axis)


def _measured(claimed: ArrayLike, estimate: Estimate) -> tuple[Array, Array, Array]:
    """The claims, values and errors of those entries that have an estimate."""
    values, errors = (part.ravel() for part in np.broadcast_arrays(*estimate))
    known = np.isfinite(values) & np.isfinite(errors)
    return np.ravel(claimed)[known], values[known], errors[known]


def _in_words(factor: float) -> str:
    if abs(factor - 1) < 1e-3:
        return f"1 {'+' if factor > 1 else '−'} {abs(factor - 1):.2g} times"
    if abs(factor) < 0.9 and abs(1 / factor - round(1 / factor)) < 1e-3:
        return f"{'−' if factor < 0 else ''}1/{abs(round(1 / factor))} of"
    return f"{factor:.5g} times"
