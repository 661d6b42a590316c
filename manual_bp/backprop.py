"""The public functions. Each checks its input, then calls equations.py."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from manual_bp import equations
from manual_bp.arrays import non_negative, working_dtype
from manual_bp.equations import Layers
from manual_bp.labels import checked_classes
from manual_bp.network import Network
from manual_bp.primitives import Array
from manual_bp.tracing import Trace
from manual_bp.validation import checked_inputs, checked_targets


def forward(net: Network, X: ArrayLike) -> Array:
    """h, of shape (m, K), for X of shape (m, s_1) with no column of ones (E1, E2)."""
    _, a = equations.forward(*_inputs(net, X), net.units)
    return a[len(net.sizes)]


def predict(net: Network, X: ArrayLike, classes: Iterable[Any] | None = None) -> Array:
    """Each example's class: the index of its largest output, or that entry of `classes` (E10)."""
    z, a = equations.forward(*_inputs(net, X), net.units)
    L, K = len(net.sizes), net.sizes[-1]
    # z ranks the outputs as h does, and still tells apart those that round to h = 1.
    winners = equations.predict(z[L] if K > 1 else a[L])
    if classes is None:
        return winners
    labels = checked_classes(classes)
    if len(labels) != max(K, 2):
        raise ValueError(f"The network tells {max(K, 2)} classes apart, not {len(labels)}.")
    return np.array(labels, dtype=object if len(set(map(type, labels))) > 1 else None)[winners]


def cost(net: Network, X: ArrayLike, Y: ArrayLike, lam: float = 0.0) -> float:
    """J, for targets Y of shape (m, K) and the regularisation strength λ (E3)."""
    Theta, X, Y, lam = _problem(net, X, Y, lam)
    z, _ = equations.forward(Theta, X, net.units)
    loss = net.units.loss(z[len(net.sizes)], Y).sum()
    return float(equations.cost(loss, Theta, lam, len(X)))


def cost_and_gradient(
    net: Network, X: ArrayLike, Y: ArrayLike, lam: float = 0.0
) -> tuple[float, list[Array]]:
    """J, and ∂J/∂Θ for each of `net.thetas`, in its shape (E1 to E8)."""
    J, grad = equations.cost_and_gradient(*_problem(net, X, Y, lam), net.units)
    return float(J), list(grad.values())


def gradient_step(
    net: Network, X: ArrayLike, Y: ArrayLike, alpha: float, lam: float = 0.0
) -> Network:
    """The network after one step of gradient descent at the learning rate α (E9)."""
    alpha = non_negative(alpha, "alpha")
    _, grads = cost_and_gradient(net, X, Y, lam)
    thetas = [equations.descend(*pair, alpha) for pair in zip(net.thetas, grads, strict=True)]
    return Network(thetas, *net.variant)


def trace(net: Network, X: ArrayLike, Y: ArrayLike, lam: float = 0.0) -> Trace:
    """Every value on the way to the gradient, to compare with a calculation of your own."""
    Theta, X, Y, lam = _problem(net, X, Y, lam)
    z, a = equations.forward(Theta, X.copy(), net.units)
    delta, Delta = equations.backward(Theta, a, Y, net.units)
    J, grad = equations.cost_and_gradient(Theta, X, Y, lam, net.units)
    return Trace(float(J), z, a, dict(sorted(delta.items())), dict(sorted(Delta.items())), grad)


def _inputs(net: Network, X: ArrayLike) -> tuple[Layers, Array]:
    X = checked_inputs(net, X)
    dtype = working_dtype(net.dtype, X.dtype)
    Theta = {l: theta.astype(dtype, copy=False) for l, theta in net.Theta.items()}
    return Theta, X.astype(dtype, copy=False)


def _problem(
    net: Network, X: ArrayLike, Y: ArrayLike, lam: float
) -> tuple[Layers, Array, Array, float]:
    Theta, X = _inputs(net, X)
    Y = checked_targets(net, Y, len(X)).astype(X.dtype, copy=False)
    return Theta, X, Y, non_negative(lam, "lam")
