"""Backpropagation, equation by equation, in the notation of Andrew Ng's course.

Layers run 1..L, and layer l has s_l units, not counting its bias unit. The equations speak of
one example, as a column. The code takes all m at once, one to a row, so Θ a is `a @ Theta.T`.

    X         (m, s_1)             the inputs
    Y         (m, s_L)             the targets
    Theta[l]  (s_{l+1}, s_l + 1)   Θ^(l), from layer l to layer l + 1; column 0 is the bias
    z[l]      (m, s_l)             the weighted inputs
    a[l]      (m, s_l)             the activations
    delta[l]  (m, s_l)             δ^(l), by the recursion E5 and E6
    Delta[l]  like Theta[l]        Δ^(l), by E7

`manual-bp prove` shows, for every depth and width, that delta[l] is the derivative of each
example's loss by z^(l), and that `cost_and_gradient` returns J and its gradient.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from manual_bp.primitives import Array, exp, hstack, log1p, maximum, row_sum, total, zero_bias

Layers = dict[int, Array]  # one array for each layer, under the layer's own number


class Units(NamedTuple):
    """What the units compute. This file has the course's choice; variants.py has the others."""

    g: Callable[[Array], Array]  # sigmoid
    slope: Callable[[Array], Array]  # sigmoid_slope
    output: Callable[[Array], Array]  # sigmoid
    loss: Callable[[Array, Array], Array]  # cross_entropy
    delta: Callable[[Array, Array], Array]  # output_delta


# Forward: from the inputs to the cost


def affine(Theta: Array, a: Array) -> Array:
    """E1   z^(l+1) = Θ^(l) [1; a^(l)]"""
    return a @ tilde(Theta).T + Theta[:, 0]


def tilde(Theta: Array) -> Array:
    """Θ̃ is Θ without its bias column."""
    return Theta[:, 1:]


def sigmoid(z: Array) -> Array:
    """E2   g(z) = 1 / (1 + e^(−z))"""
    return 1 / (1 + exp(-z))


def forward(Theta: Layers, X: Array, units: Units) -> tuple[Layers, Layers]:
    """E1 and E2, from a^(1) = x up to h = a^(L)."""
    L = len(Theta) + 1
    z, a = Layers(), Layers()
    a[1] = X
    for l in range(2, L + 1):
        z[l] = affine(Theta[l - 1], a[l - 1])
        a[l] = units.g(z[l]) if l < L else units.output(z[l])
    return z, a


def softplus(z: Array) -> Array:
    """log(1 + e^z), arranged so that the exponential is never above 1."""
    return maximum(z, 0) + log1p(exp(-abs(z)))


def cross_entropy(z: Array, y: Array) -> Array:
    """E3   loss = −y log h − (1 − y) log(1 − h), where h = g(z)

    It starts from z, because h rounds to 0 or 1 long before the loss is large:
    −log h = softplus(−z), and −log(1 − h) = softplus(z).
    """
    return y * softplus(-z) + (1 - y) * softplus(z)


def penalty(Theta: Array, lam: float) -> Any:
    """E3   penalty = (λ/2) ‖Θ̃^(l)‖²"""
    return lam * total(tilde(Theta) ** 2) / 2


def cost(loss: Any, Theta: Layers, lam: float, m: int) -> Any:
    """E3   J = (1/m) (Σ_i Σ_k loss + Σ_l penalty)"""
    for l in range(1, len(Theta) + 1):
        loss = loss + penalty(Theta[l], lam)
    return loss / m


# Backward: from the cost to its gradient


def sigmoid_slope(a: Array) -> Array:
    """E4   g′(z) = g(z) (1 − g(z)), and the forward pass has kept a = g(z)"""
    return a * (1 - a)


def output_delta(a: Array, y: Array) -> Array:
    """E5   δ^(L) = a^(L) − y, as ∂loss/∂a = (a − y) / (a (1 − a)) cancels against E4"""
    return a - y


def hidden_delta(Theta: Array, next_delta: Array, slope: Array) -> Array:
    """E6   δ^(l) = (Θ̃^(l))ᵀ δ^(l+1) ⊙ g′(z^(l))"""
    return (next_delta @ tilde(Theta)) * slope


def accumulate(next_delta: Array, a: Array) -> Array:
    """E7   Δ^(l) = Σ_i δ^(l+1) [1; a^(l)]ᵀ, where the matrix product is the sum over examples"""
    return hstack((row_sum(next_delta.T), next_delta.T @ a))


def backward(Theta: Layers, a: Layers, Y: Array, units: Units) -> tuple[Layers, Layers]:
    """E5 at the output, then E7 and E6 on the way down. The input layer has no δ."""
    L = len(Theta) + 1
    delta, Delta = Layers(), Layers()
    delta[L] = units.delta(a[L], Y)
    for l in range(L - 1, 0, -1):
        Delta[l] = accumulate(delta[l + 1], a[l])
        if l > 1:
            delta[l] = hidden_delta(Theta[l], delta[l + 1], units.slope(a[l]))
    return delta, Delta


def gradient(Delta: Array, Theta: Array, lam: float, m: int) -> Array:
    """E8   ∂J/∂Θ_ij = Δ_ij / m + (λ/m) Θ_ij, without the second term for the bias, j = 0"""
    return (Delta + lam * zero_bias(Theta)) / m


# There and back


def backprop(Theta: Layers, X: Array, Y: Array, units: Units) -> tuple[Any, Layers]:
    """The loss and Δ. Both are sums over examples, so batches of examples simply add."""
    z, a = forward(Theta, X, units)
    _, Delta = backward(Theta, a, Y, units)
    return total(units.loss(z[len(Theta) + 1], Y)), Delta


def cost_and_gradient(
    Theta: Layers, X: Array, Y: Array, lam: float, units: Units
) -> tuple[Any, Layers]:
    """J, and ∂J/∂Θ^(l) for each l."""
    m = len(X)
    loss, Delta = backprop(Theta, X, Y, units)
    return cost(loss, Theta, lam, m), {l: gradient(Delta[l], Theta[l], lam, m) for l in Theta}


# Learning and predicting


def descend(Theta: Array, grad: Array, alpha: float) -> Array:
    """E9   Θ ← Θ − α ∂J/∂Θ"""
    return Theta - alpha * grad


def predict(h: Array) -> Array:
    """E10   argmax_k h_k; with one output, 1 if h ≥ 0.5, else 0"""
    return h.argmax(axis=1) if h.shape[1] > 1 else (h[:, 0] >= 0.5).astype(int)
