"""The other activations and losses. E1, E6, E7 and E8 hold for all of them unchanged."""

from collections.abc import Callable

from manual_bp.equations import Units, cross_entropy, output_delta, sigmoid, sigmoid_slope
from manual_bp.primitives import Array, exp, log, maximum, row_max, row_sum, tanh


def tanh_slope(a: Array) -> Array:
    """g′(z) = 1 − tanh² z, from a = tanh z"""
    return 1 - a * a


def relu(z: Array) -> Array:
    """g(z) = max(z, 0)"""
    return maximum(z, 0)


def relu_slope(a: Array) -> Array:
    """g′(z) = 1 where z > 0, else 0, also at the kink"""
    return a > 0


def linear(z: Array) -> Array:
    """h = z"""
    return z


def softmax(z: Array) -> Array:
    """h_k = e^(z_k) / Σ_j e^(z_j), which a shift of all z leaves as it is"""
    e = exp(z - row_max(z))
    return e / row_sum(e)


def softmax_cross_entropy(z: Array, y: Array) -> Array:
    """loss = −y_k log h_k, where h = softmax(z)"""
    shifted = z - row_max(z)
    return y * (log(row_sum(exp(shifted))) - shifted)


def squared(h: Array, y: Array) -> Array:
    """loss = ½ (h − y)²"""
    return (h - y) ** 2 / 2


def sigmoid_squared(z: Array, y: Array) -> Array:
    """loss = ½ (h − y)², where h = g(z)"""
    return squared(sigmoid(z), y)


def sigmoid_squared_delta(a: Array, y: Array) -> Array:
    """δ^(L) = (a − y) ⊙ g′(z): under squared error nothing cancels g′"""
    return (a - y) * sigmoid_slope(a)


HIDDEN: dict[str, tuple[Callable[..., Array], ...]] = {
    "sigmoid": (sigmoid, sigmoid_slope),
    "tanh": (tanh, tanh_slope),
    "relu": (relu, relu_slope),
}

# An output's first row names its default loss.
OUTPUTS: dict[tuple[str, str], tuple[Callable[..., Array], ...]] = {
    ("sigmoid", "cross_entropy"): (sigmoid, cross_entropy, output_delta),
    ("softmax", "cross_entropy"): (softmax, softmax_cross_entropy, output_delta),
    ("sigmoid", "squared"): (sigmoid, sigmoid_squared, sigmoid_squared_delta),
    ("linear", "squared"): (linear, squared, output_delta),
}

UNITS = {
    (hidden, *output): Units(*HIDDEN[hidden], *OUTPUTS[output])
    for hidden in HIDDEN
    for output in OUTPUTS
}
