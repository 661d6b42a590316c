"""The public functions. Each checks its input, then calls equations.py."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from manual_bp import equations
from manual_bp.core.arrays import non_negative, working_dtype
from manual_bp.core.labels import as_labels, checked_classes, winning_outputs
from manual_bp.core.network import Network
from manual_bp.core.tracing import Trace
from manual_bp.core.validation import checked_inputs, checked_problem
from manual_bp.equations import Layers
from manual_bp.primitives import Array
from manual_bp.variants import linear

_BLOCK = 64_000  # bytes of one layer's array; C libraries reuse the memory of arrays this small
_FEWEST_ROWS, _MOST_ROWS = 256, 4096
_ROWS_AN_INPUT = 4  # rows for each input of a unit, which repay reading Θ and adding to Δ


def forward(net: Network, X: ArrayLike) -> Array:
    """h, of shape (m, K), for X of shape (m, s_1) with no column of ones (E1, E2)."""
    return np.concatenate([net.units.output(z) for (z,) in _logits(net, checked_inputs(net, X))])


def logits(net: Network, X: ArrayLike) -> Array:
    """z^(L), of shape (m, K): what the output units are given."""
    return np.concatenate([z for (z,) in _logits(net, checked_inputs(net, X))])


def predict(net: Network, X: ArrayLike, classes: Iterable[Any] | None = None) -> Array:
    """Each example's class: the index of its largest output, or that entry of `classes` (E10)."""
    blocks, K = _logits(net, checked_inputs(net, X)), net.sizes[-1]
    winners = np.concatenate([winning_outputs(z, net.units) for (z,) in blocks])
    if classes is None:
        return winners
    labels = checked_classes(classes)
    if len(labels) != max(K, 2):
        raise ValueError(f"The network tells {max(K, 2)} classes apart, not {len(labels)}.")
    return as_labels(winners, labels)


def cost(net: Network, X: ArrayLike, Y: ArrayLike, lam: float = 0.0) -> float:
    """J, for targets Y of shape (m, K) and the regularisation strength λ (E3)."""
    X, Y, lam = checked_problem(net, X, Y, lam)
    loss = sum(float(net.units.loss(z, y).sum()) for z, y in _logits(net, X, Y))
    return float(equations.cost(loss, _Theta(net, X), lam, len(X)))


def cost_and_gradient(
    net: Network, X: ArrayLike, Y: ArrayLike, lam: float = 0.0
) -> tuple[float, list[Array]]:
    """J, and ∂J/∂Θ for each of `net.thetas`, in its shape (E1 to E8)."""
    return unchecked_cost_and_gradient(net, *checked_problem(net, X, Y, lam))


def unchecked_cost_and_gradient(
    net: Network, X: Array, Y: Array, lam: float
) -> tuple[float, list[Array]]:
    Theta, m = _Theta(net, X), len(X)
    dtype = Theta[1].dtype
    if m <= _FEWEST_ROWS:
        X, Y = np.asarray(X, dtype), np.asarray(Y, dtype)
        J, grad = equations.cost_and_gradient(Theta, X, Y, lam, net.units)
        return float(J), list(grad.values())
    sums = (equations.backprop(Theta, x, y, net.units) for x, y in row_blocks(net, X, Y))
    loss, Delta = next(sums)
    for more_loss, more in sums:  # in float64, or a long sum of float32 would drift
        loss = float(loss) + float(more_loss)
        Delta = {l: np.add(Delta[l], more[l], dtype=np.float64) for l in Theta}
    grads = [equations.gradient(Delta[l], Theta[l], lam, m) for l in Theta]
    J = equations.cost(float(loss), Theta, lam, m)
    return float(J), [grad.astype(dtype, copy=False) for grad in grads]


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
    X, Y, lam = checked_problem(net, X, Y, lam)
    Theta = _Theta(net, X)
    X, Y = X.astype(Theta[1].dtype), Y.astype(Theta[1].dtype)
    z, a = equations.forward(Theta, X, net.units)
    delta, Delta = equations.backward(Theta, a, Y, net.units)
    J, grad = equations.cost_and_gradient(Theta, X, Y, lam, net.units)
    return Trace(float(J), z, a, dict(sorted(delta.items())), dict(sorted(Delta.items())), grad)


def row_blocks(net: Network, X: Array, *more: Array) -> Iterator[list[Array]]:
    """The examples in blocks of rows, so that each layer's arrays stay in cache."""
    dtype = working_dtype(net.dtype, X.dtype)
    in_cache = _BLOCK // (dtype.itemsize * max(net.sizes[1:]))
    enough = _ROWS_AN_INPUT * net.n_params // sum(net.sizes[1:])
    rows = min(max(in_cache, enough, _FEWEST_ROWS), _MOST_ROWS)
    for start in range(0, len(X), rows):
        yield [array[start : start + rows].astype(dtype, copy=False) for array in (X, *more)]


def _Theta(net: Network, X: Array) -> Layers:
    if X.dtype == net.dtype:
        return net.Theta
    dtype = working_dtype(net.dtype, X.dtype)
    return {l: theta.astype(dtype, copy=False) for l, theta in net.Theta.items()}


def _logits(net: Network, X: Array, *more: Array) -> Iterator[list[Array]]:
    """For each block: z^(L), and its rows of `more`."""
    Theta, L = _Theta(net, X), len(net.sizes)
    units = net.units._replace(output=linear)
    for block, *rest in row_blocks(net, X, *more):
        yield [equations.forward(Theta, block, units)[0][L], *rest]
