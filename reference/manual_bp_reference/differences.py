"""Derivatives from nothing but values of the cost."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from manual_bp_reference import Array, Thetas, Variant, forward

_STEPS = np.array([1, 1 / 2, 1 / 4, 1 / 8])
STENCIL = np.concatenate([_STEPS, -_STEPS])
_NOISE_GAIN = 14  # Σ |weight| of the eighth-order formula is 13.6, in units of 1 / step
_SMOOTH = 0.1  # how far a z may move; the activations' nearest poles are π/2 away
_ATTEMPTS = 4


class Estimate(NamedTuple):
    value: float
    error: float


def central(f: Callable[[Array], float], x: Array, step: float = 1e-4) -> Array:
    """The course's check: (f(x + step e_i) − f(x − step e_i)) / (2 step) for each entry i.

    >>> central(lambda x: x @ x, np.array([1.0, 2.0])).round(9)
    array([2., 4.])
    """
    slopes = np.empty(np.shape(x))
    for index in np.ndindex(slopes.shape):
        nudge = np.zeros(slopes.shape)
        nudge[index] = step
        slopes[index] = (f(x + nudge) - f(x - nudge)) / (2 * step)
    return slopes


def relative_difference(a: Array, b: Array) -> float:
    """The course's measure, ‖a − b‖ / ‖a + b‖."""
    apart, together = float(np.linalg.norm(a - b)), float(np.linalg.norm(a + b))
    return apart / together if together else math.inf if apart else 0.0


def extrapolate(values: Array, step: float, noise: float) -> Estimate:
    """f′(0) to eighth order, from f at `step * STENCIL`, each value known to within `noise`.

    Richardson's method: each round cancels one more even power of the step. The last round's
    correction is the error of the round before, and so an ample estimate of its own.
    """
    slopes = (values[:4] - values[4:]) / (2 * step * _STEPS)
    for factor in (4, 16, 64):
        previous, slopes = slopes, (factor * slopes[1:] - slopes[:-1]) / (factor - 1)
    return Estimate(slopes[0], abs(slopes[0] - previous[0]) + _NOISE_GAIN * noise / step)


def directional(
    thetas: Thetas,
    X: Array,
    Y: Array,
    lam: float,
    variant: Variant,
    directions: Thetas,
    noise: float,
) -> list[Estimate | None]:
    """For each layer alone, the slope of J along its direction. `noise` bounds the error of J.

    The step is shortened until no z moves far, and ReLUs are held on their side of the kink,
    so J is smooth across the stencil however large the weights are. Where z is so large that
    its rounding alone moves it too far, there is no estimate.
    """
    base = forward.weighted_inputs(thetas, X, variant[0])
    J = forward.cost_from(base[-1], thetas, Y, lam, variant)

    def estimate(i: int) -> Estimate | None:
        step, moved = 1 / 256, list(thetas)
        for _ in range(_ATTEMPTS):
            moved[i] = thetas[i] + step * STENCIL[:, None, None] * directions[i]
            zs = forward.weighted_inputs(moved, X, variant[0], sides=base)
            movement = max(abs(z - z0).max() for z, z0 in zip(zs[i:], base[i:], strict=True))
            if movement <= _SMOOTH:
                values = forward.cost_from(zs[-1], moved, Y, lam, variant)
                # Away from the centre J may be larger, and so is its rounding.
                growth = 64 * np.finfo(np.float64).eps * abs(values - J).max()
                return extrapolate(values, step, noise + growth)
            step *= _SMOOTH / movement / 2
        return None

    return [estimate(i) for i in range(len(thetas))]
