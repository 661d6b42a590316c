"""The cost in NumPy, forward only. A Θ may be a stack of matrices; then so is each result."""

from typing import Any

import numpy as np
from scipy.special import expit, log_expit

from manual_bp_reference import Array, Thetas, Variant


def weighted_inputs(
    thetas: Thetas, X: Array, hidden: str, sides: list[Array] | None = None
) -> list[Array]:
    """z for layers 2..L. Given `sides`, each ReLU keeps the side of its kink that it has there."""
    zs: list[Array] = []
    a = X
    for i, theta in enumerate(thetas):
        if i > 0:
            a = activate(zs[-1], hidden, (sides or zs)[i - 1])
        zs.append(theta[..., None, :, 0] + a @ theta[..., 1:].mT)
    return zs


def activate(z: Array, kind: str, side: Array) -> Array:
    if kind == "relu":
        return z * (side > 0)
    if kind == "softmax":
        return np.exp(_log_softmax(z))
    return expit(z) if kind == "sigmoid" else np.tanh(z) if kind == "tanh" else z


def losses(z: Array, Y: Array, output: str, loss: str) -> Array:
    """Each output's share of each example's loss."""
    if loss == "squared":
        return np.square(activate(z, output, z) - Y) / 2
    if output == "softmax":
        return -Y * _log_softmax(z)
    return -Y * log_expit(z) - (1 - Y) * log_expit(-z)


def cost_from(z: Array, thetas: Thetas, Y: Array, lam: float, variant: Variant) -> Any:
    """J, given the last layer's z."""
    squares = sum(np.square(theta[..., 1:]).sum((-2, -1)) for theta in thetas) if lam else 0
    return (losses(z, Y, *variant[1:]).sum((-2, -1)) + lam / 2 * squares) / len(Y)


def cost(thetas: Thetas, X: Array, Y: Array, lam: float, variant: Variant) -> Any:
    return cost_from(weighted_inputs(thetas, X, variant[0])[-1], thetas, Y, lam, variant)


def _log_softmax(z: Array) -> Array:
    shifted = z - z.max(-1, keepdims=True)
    return shifted - np.logaddexp.reduce(shifted, axis=-1, keepdims=True)
