"""The cost in mpmath, as the textbook writes it, for networks too saturated for float64.

Its numbers have 180 digits and an unbounded exponent, so e^(10^9) is no trouble.
"""

import math
from typing import Any

import mpmath
import numpy as np

from manual_bp_reference import Array, Thetas, Variant
from manual_bp_reference.differences import Estimate

mp = mpmath.mp.clone()  # a context of our own: the caller's precision stays as it is
mp.dps = 180
# The step is short even for a network that magnifies it by 1e100, and leaves 50 digits of J.
_STEP, _RESOLUTION = mp.mpf("1e-130"), 1e-45
_exact, _exp, _log, _tanh = (np.frompyfunc(f, 1, 1) for f in (mp.mpf, mp.exp, mp.log, mp.tanh))


def cost(thetas: Thetas, X: Array, Y: Array, lam: float, variant: Variant) -> float:
    X, Y, *weights = _converted(X, Y, *thetas)
    return float(_cost(weights, X, Y, lam, variant, sides={}))


def directional(
    thetas: Thetas, X: Array, Y: Array, lam: float, variant: Variant, directions: Thetas
) -> list[Estimate]:
    """For each layer alone, the slope of J along its direction, by one very short step."""
    X, Y, *weights = _converted(X, Y, *thetas)
    sides: dict[int, Array] = {}  # the first pass records the side of its kink that each ReLU keeps
    J = _cost(weights, X, Y, lam, variant, sides)
    estimates = []
    for i, direction in enumerate(_converted(*directions)):
        moved = [*weights[:i], weights[i] + direction * _STEP, *weights[i + 1 :]]
        slope = float((_cost(moved, X, Y, lam, variant, sides) - J) / _STEP)
        estimates.append(Estimate(slope, math.ulp(slope) + _RESOLUTION * float(1 + J)))
    return estimates


def _converted(*arrays: Array) -> list[Array]:
    return [_exact(np.asarray(array, dtype=np.float64)) for array in arrays]


def _sigmoid(z: Array) -> Array:
    return 1 / (1 + _exp(-z))


def _cost(
    thetas: Thetas, X: Array, Y: Array, lam: float, variant: Variant, sides: dict[int, Array]
) -> Any:
    hidden, output, loss = variant
    z = X @ thetas[0][:, 1:].T + thetas[0][:, 0]
    for i, theta in enumerate(thetas[1:]):
        if hidden == "relu":
            a = np.where(sides.setdefault(i, z > 0), z, 0)
        else:
            a = _sigmoid(z) if hidden == "sigmoid" else _tanh(z)
        z = a @ theta[:, 1:].T + theta[:, 0]
    if loss == "squared":
        losses = ((_sigmoid(z) if output == "sigmoid" else z) - Y) ** 2 / 2
    elif output == "softmax":
        losses = -Y * _log(_exp(z) / _exp(z).sum(axis=1, keepdims=True))
    else:
        losses = -Y * _log(_sigmoid(z)) - (1 - Y) * _log(_sigmoid(-z))  # 1 − g(z) = g(−z)
    return (losses.sum() + lam / 2 * sum((theta[:, 1:] ** 2).sum() for theta in thetas)) / len(X)
