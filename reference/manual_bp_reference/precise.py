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
    z = _weighted_inputs(weights, _affine(weights[0], X), variant[0])[-1]
    return float((_loss(z, Y, *variant[1:]) + lam / 2 * sum(map(_squares, weights))) / len(X))


def directional(
    thetas: Thetas, X: Array, Y: Array, lam: float, variant: Variant, directions: Thetas
) -> list[Estimate]:
    """For each layer alone, the slope of J along its direction, by one very short step."""
    X, Y, *weights = _converted(X, Y, *thetas)
    hidden, m = variant[0], len(X)
    zs = _weighted_inputs(weights, _affine(weights[0], X), hidden)
    loss = _loss(zs[-1], Y, *variant[1:])
    J = (loss + lam / 2 * sum(map(_squares, weights))) / m
    estimates = []
    for i, direction in enumerate(_converted(*directions)):
        moved = weights[i] + direction * _STEP
        z = _affine(moved, _activate(zs[i - 1], hidden, zs[i - 1]) if i else X)
        z = _weighted_inputs(weights[i:], z, hidden, sides=zs[i:])[-1]
        rise = _loss(z, Y, *variant[1:]) - loss + lam / 2 * (_squares(moved) - _squares(weights[i]))
        slope = float(rise / m / _STEP)
        estimates.append(Estimate(slope, math.ulp(slope) + _RESOLUTION * float(1 + J)))
    return estimates


def _converted(*arrays: Array) -> list[Array]:
    return [_exact(np.asarray(array, dtype=np.float64)) for array in arrays]


def _sigmoid(z: Array) -> Array:
    return 1 / (1 + _exp(-z))


def _affine(theta: Array, a: Array) -> Array:
    return np.array([[unit[0] + mp.fdot(unit[1:], row) for unit in theta] for row in a])


def _activate(z: Array, hidden: str, side: Array) -> Array:
    if hidden == "relu":
        return np.where(side > 0, z, mp.zero)
    return _sigmoid(z) if hidden == "sigmoid" else _tanh(z)


def _weighted_inputs(
    thetas: Thetas, z: Array, hidden: str, sides: list[Array] | None = None
) -> list[Array]:
    """z, which the first Θ gave, and each after it. With `sides`, each ReLU keeps its side."""
    zs = [z]
    for i, theta in enumerate(thetas[1:]):
        zs.append(_affine(theta, _activate(zs[i], hidden, (sides or zs)[i])))
    return zs


def _loss(z: Array, Y: Array, output: str, loss: str) -> Any:
    if loss == "squared":
        return (((_sigmoid(z) if output == "sigmoid" else z) - Y) ** 2 / 2).sum()
    if output == "softmax":
        e = _exp(z)
        return (-Y * _log(e / e.sum(axis=1, keepdims=True))).sum()
    return (-Y * _log(_sigmoid(z)) - (1 - Y) * _log(_sigmoid(-z))).sum()  # 1 − g(z) = g(−z)


def _squares(theta: Array) -> Any:
    return mp.fsum(theta[:, 1:].flat, squared=True)
