"""The slope of a function of one variable, from a polynomial fitted to some of its values.

Whatever the polynomial misses, be it rounding, noise, a kink or a step too long, shows in the
residuals. So one formula bounds the slope's error, whichever of them is at work.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.polynomial import chebyshev

from manual_bp.primitives import Array


@dataclass(frozen=True)
class Fit:
    stencil: "Stencil"
    step: float
    slope: float = math.nan
    error: float = math.inf  # a bound on the slope's error; infinite where f is undefined
    scatter: float = math.inf  # of the values about the polynomial
    rounding: float = 0.0  # the part of that scatter which their own last digit explains
    change: float = 0.0  # the farthest that any value lies from the one at 0
    choice: int = -1  # which of the stencil's degrees served best


class Stencil:
    """Where to sample in [−1, 1], starting at 0, and the degrees of polynomial to choose from.

    An error bound is `margin` standard errors: the fewer the residuals, the more it takes.
    """

    def __init__(self, nodes: Array, degrees: list[int], margin: float) -> None:
        self.nodes, self.margin = nodes, margin
        slopes, misfits = [], []
        for degree in degrees:
            basis = chebyshev.chebvander(nodes, degree)
            slopes.append(_slope_weights(basis))
            misfits.append(np.linalg.qr(basis, mode="complete").Q[:, degree + 1 :].T)
        self._slopes, self._misfits = np.array(slopes), np.vstack(misfits)
        self._gains = margin * np.linalg.norm(self._slopes, axis=1)
        self._freedom = np.array([len(misfit) for misfit in misfits])
        self._first_rows = np.cumsum(self._freedom) - self._freedom
        antiderivative = chebyshev.chebint(np.linalg.pinv(basis))
        self._integrals = chebyshev.chebvander(nodes, degrees[-1] + 1) @ antiderivative

    def fit(self, values: Array, step: float) -> Fit:
        """The slope at 0, given a function's values at `step * nodes`."""
        rises = values - values[0]
        change = float(np.abs(rises).max())
        if not math.isfinite(change):
            return Fit(self, step)
        digit = _last_digit(values)
        rounding = digit / math.sqrt(12)
        squares = np.add.reduceat((self._misfits @ (rises / (change or 1))) ** 2, self._first_rows)
        scatters = np.maximum(change * np.sqrt(squares / self._freedom), rounding)
        slopes = self._slopes @ rises
        errors = np.maximum(self._gains * scatters, 2 * digit)  # rounding need not average out
        errors[:-1] += np.abs(slopes[1:] - slopes[:-1])
        best = int(errors.argmin())
        slope, error = float(slopes[best]) / step, float(errors[best]) / abs(step)
        return Fit(self, step, slope, error, float(scatters[-1]), rounding, change, best)

    def bias(self, fit: Fit, slopes: Array) -> float:
        """How far `fit` would err on a noiseless function with these slopes at the nodes."""
        return abs(float(self._slopes[fit.choice] @ self._integrals @ (slopes - slopes[0])))

    def scatter(self, values: Array) -> float:
        """The scatter of values about a polynomial; of several columns of them, its norm."""
        misfits = self._misfits[self._first_rows[-1] :] @ (values - values[0])
        return norm(misfits) / math.sqrt(len(misfits))


def _slope_weights(basis: Array) -> Array:
    """Weights on the values that give the fitted slope at 0, refined once to shed pinv's error."""
    exact = chebyshev.chebval(0, chebyshev.chebder(np.eye(basis.shape[1])))
    inverse = np.linalg.pinv(basis)
    weights = exact @ inverse
    return weights + (exact - weights @ basis) @ inverse


# The nodes are uneven and lopsided, so that no period divides them all and their mirror image is
# a fresh sample, and out of order, so that a function which drifts between calls gains no slope.
SPARSE = Stencil(
    np.array([0, 0.6173, -0.9659, 0.1931, -0.4523, 1, -0.2269, -0.7937,
              0.9043, 0.4099, -0.6421, -0.8861, 0.7649, -0.0971, 0.9533]),
    degrees=[2, 4, 6, 8], margin=12,
)  # fmt: skip
DENSE = Stencil(np.sin(np.arange(120) * math.pi * math.sqrt(2)), [2, 4, 8, 12, 16, 24], margin=7)


def norm(array: Array) -> float:
    """The Euclidean norm, safe from overflow and underflow."""
    largest = float(np.abs(array).max())
    return largest * float(np.linalg.norm(array / largest)) if 0 < largest < math.inf else largest


def _last_digit(values: Array) -> float:
    """The spacing of floats here. Values that all fit float32 were surely computed in it."""
    largest = np.abs(values).max()
    single = 0 < largest < 1e38 and (values.astype(np.float32) == values).all()
    return max(float(np.spacing(np.float32(largest) if single else largest)), 1e-320)
