"""How far a right implementation can stray from the exact values, entry by entry.

A running error analysis, with u the unit roundoff (2⁻⁵³ in float64, 2⁻²⁴ in float32):

- a sum of n products, in any order, errs by at most n u times the sum of their magnitudes;
- exp, log, tanh and the sigmoid err by at most 4 ulp, which is 8 u;
- a result may underflow, which costs at most the smallest normal number;
- each error is carried on by the largest slope within its reach.

A name that starts with `e_` bounds the absolute error of what it names.
"""

import numpy as np
from numpy.typing import DTypeLike

from manual_bp_reference import Array, Derivatives, Thetas, Variant, forward

_FUNCTION = 8


def bounds(
    thetas: Thetas,
    X: Array,
    Y: Array,
    lam: float,
    variant: Variant,
    deltas: list[Array],
    dtype: DTypeLike = np.float64,
) -> Derivatives:
    """Bounds on the errors of J, the gradients and each δ, when computed in `dtype`.

    `deltas` come from an oracle, and only their magnitudes are used.
    """
    info = np.finfo(np.dtype(dtype).name)
    u, tiny = float(info.eps) / 2, float(info.tiny)
    hidden, output, loss = variant
    m = len(X)
    tiny *= m  # an implementation may carry δ / m, which underflows sooner
    zs = forward.weighted_inputs(thetas, X, hidden)
    sizes = [abs(theta) for theta in thetas]

    inputs, e_inputs, slopes = [], [], []
    a, e_a = X, np.zeros_like(X)
    for i, (size, z) in enumerate(zip(sizes, zs, strict=True)):
        inputs.append(abs(a))
        e_inputs.append(e_a)
        terms = inputs[-1] @ size[:, 1:].T + size[:, 0]
        e_z = e_a @ size[:, 1:].T + size.shape[1] * (u * terms + tiny * (terms > 0))
        kind = hidden if i < len(zs) - 1 else output
        a = forward.activate(z, kind, z)
        e_a = _activation_error(kind, z, e_z, a, u, tiny)
        slopes.append(_slope_and_error(kind, z, e_z, a, e_a, u))

    # Beside the subtraction, there may be roundings to carry δ / m and to scale it back.
    e_residual = e_a + 4 * u * (abs(a) + abs(Y) if loss == "cross_entropy" else abs(a - Y))
    if output == "softmax":  # a − y takes the targets' sum to be exactly 1
        e_residual += a * (abs(Y.sum(axis=1, keepdims=True) - 1) + Y.shape[1] * u)
    e_deltas = [e_residual + tiny]
    if (output, loss) == ("sigmoid", "squared"):
        e_deltas = [_product_error(abs(a - Y), e_residual, *slopes[-1], u) + tiny]
    for i in range(len(zs) - 1, 0, -1):
        terms = abs(deltas[i]) @ sizes[i][:, 1:]
        e_sum = e_deltas[0] @ sizes[i][:, 1:] + len(sizes[i]) * (u * terms + tiny)
        e_deltas.insert(0, _product_error(terms, e_sum, *slopes[i - 1], u) + tiny)

    e_grads = []
    for size, delta, e_delta, x, e_x in zip(sizes, deltas, e_deltas, inputs, e_inputs, strict=True):
        e_factor = e_delta + (m + 4) * u * abs(delta)
        e_weights = e_factor.T @ (x + e_x) + abs(delta).T @ e_x + 5 * u * lam * size[:, 1:]
        e_grads.append(np.column_stack([e_factor.sum(axis=0), e_weights]) / m + 2 * tiny)

    if loss == "squared":
        e_losses = (abs(a - Y) + e_residual) * e_residual
    else:  # the loss has the slope a − y in z; a softmax's logarithm errs by (K + 8) u outright
        e_losses = (abs(a - Y) + e_a) * e_z + (output == "softmax") * Y * (Y.shape[1] + 8) * u
    count = Y.size + sum(size.size for size in sizes) + 3 * _FUNCTION
    J = forward.cost_from(z, thetas, Y, lam, variant)
    return Derivatives(e_losses.sum() / m + count * (u * J + tiny), e_grads, e_deltas)


def _activation_error(kind: str, z: Array, e_z: Array, a: Array, u: float, tiny: float) -> Array:
    if kind == "linear":
        return e_z
    if kind == "relu":
        return e_z * (z > -e_z)
    if kind == "softmax":
        shifted = z - z.max(axis=1, keepdims=True)
        reach = 2 * e_z.max(axis=1, keepdims=True) + u * (abs(shifted) + z.shape[1] + 3 * _FUNCTION)
        # a can grow by the factor e^reach at most, and stays below e^(shifted + reach).
        return np.exp(np.minimum(shifted + reach, 0)) * np.minimum(reach, 1) + tiny
    nearest = np.maximum(abs(z) - e_z, 0)  # to z = 0, where the slope is largest
    decay = np.exp(-nearest if kind == "sigmoid" else -2 * nearest)
    steepest = (1 if kind == "sigmoid" else 4) * decay / (1 + decay) ** 2
    return np.minimum(steepest * e_z, 2) + _FUNCTION * u * abs(a) + tiny


def _slope_and_error(
    kind: str, z: Array, e_z: Array, a: Array, e_a: Array, u: float
) -> tuple[Array, Array]:
    """g′, and its error when it is computed from a. Near a = 1 that is absolute, not relative."""
    if kind == "sigmoid":
        return a * (1 - a), e_a * (abs(1 - 2 * a) + e_a) + 2 * u * a * (1 - a)
    if kind == "tanh":
        return 1 - a * a, e_a * (2 * abs(a) + e_a) + 2 * u
    return 1.0 * (z > 0), 1.0 * (
        abs(z) < e_z
    )  # a ReLU within rounding of its kink may go either way


def _product_error(x: Array, e_x: Array, y: Array, e_y: Array, u: float) -> Array:
    return e_x * (y + e_y) + x * (e_y + 3 * u * y)
