"""A network and its data, with each derivative found three ways."""

from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from manual_bp.core.functions import trace
from manual_bp.core.network import Network
from manual_bp.core.tracing import quantities
from manual_bp.core.validation import checked_targets
from manual_bp.primitives import Array
from manual_bp_reference import autodiff, differences, forward


class ThreeWays(NamedTuple):
    hand: float
    jax: float | None = None
    differences: float | None = None


class LayerCheck(NamedTuple):
    """One layer's gradient: its largest entry, and how far the whole is from JAX's."""

    l: int
    entry: tuple[int, int]
    values: ThreeWays
    relative_difference: float


class Example:
    """Everything is worked out in float64, so that the three ways can be told apart."""

    WIDEST, DEEPEST = 6, 5  # what a diagram can show
    STEPPED, LISTED = 8, 200  # the examples that can be stepped through, and that are listed

    def __init__(
        self, net: Network, X: Array, Y: Array, lam: float, classes: Sequence[Any] | None = None
    ) -> None:
        self.net = Network([theta.astype(np.float64) for theta in net.thetas], *net.variant)
        self.X, self.Y = np.asarray(X, np.float64), checked_targets(net, Y, len(X)).astype(float)
        if net.output == "softmax":  # rows that sum to 1 in float32 need not in float64
            self.Y /= self.Y.sum(axis=1, keepdims=True)
        self.lam, self.classes, self.m, self.L = lam, classes, len(X), len(net.sizes)
        with np.errstate(all="ignore"):
            self.trace = trace(self.net, self.X, self.Y, lam)
        finite = all(np.isfinite(array.values).all() for array in quantities(self.trace))
        if not (finite and np.isfinite(self.trace.cost)):
            raise ValueError("This network overflows on this data; scale the inputs or weights.")
        self._difference = cache(self._central)  # each example's walk asks for the same sums
        problem = self.net.thetas, self.X, self.Y
        self._jax = autodiff.differentiate(*problem, lam, net.variant)
        self._jax_unpenalised = autodiff.differentiate(*problem, 0, net.variant)

    @property
    def drawable(self) -> bool:
        return max(self.net.sizes) <= self.WIDEST and self.L <= self.DEEPEST

    @property
    def at_kink(self) -> bool:
        """Whether a finite difference may straddle a ReLU's corner."""
        hidden = (self.trace.z[l] for l in range(2, self.L))
        return self.net.hidden == "relu" and any(abs(z).min() < 1e-2 for z in hidden)

    def cost(self) -> ThreeWays:
        return ThreeWays(self.trace.cost, self._jax.cost)

    def delta(self, l: int, n: int, j: int) -> ThreeWays:
        slope = self._difference(l - 1, j, 0, lam=0, n=n)  # a bias moves its z
        return ThreeWays(self.trace.delta[l][n, j], self._jax.deltas[l - 2][n, j], slope)

    def Delta(self, l: int, i: int, j: int) -> ThreeWays:
        means = self._jax_unpenalised.grads[l - 1][i, j], self._difference(l, i, j, lam=0)
        return ThreeWays(self.trace.Delta[l][i, j], *(self.m * mean for mean in means))

    def grad(self, l: int, i: int, j: int) -> ThreeWays:
        slope = self._difference(l, i, j, self.lam)
        return ThreeWays(self.trace.grad[l][i, j], self._jax.grads[l - 1][i, j], slope)

    def layer_checks(self) -> list[LayerCheck]:
        checks = []
        for l, grad in self.trace.grad.items():
            i, j = divmod(int(abs(grad).argmax()), grad.shape[1])
            apart = differences.relative_difference(grad, self._jax.grads[l - 1])
            checks.append(LayerCheck(l, (i + 1, j), self.grad(l, i, j), apart))
        return checks

    def _central(self, l: int, i: int, j: int, lam: float, n: int | None = None) -> float:
        """The cost's central difference in one weight, on example n or on them all."""
        rows = slice(None) if n is None else slice(n, n + 1)
        thetas = [theta.copy() for theta in self.net.thetas]

        def cost(weight: Array) -> float:
            thetas[l - 1][i, j] = weight[0]
            return forward.cost(thetas, self.X[rows], self.Y[rows], lam, self.net.variant)

        return differences.central(cost, self.net.Theta[l][i, [j]], step=1e-4)[0]


def default_example() -> Example:
    """Round numbers, with unequal widths, m > 1 and λ > 0, so that no mistake can hide."""
    Theta1 = [[0.1, 0.8, -0.4], [-0.3, 0.5, 0.9], [0.2, -0.7, 0.6]]
    Theta2 = [[-0.2, 1.2, -0.5, 0.3], [0.4, -0.6, 0.7, -1.1]]
    X, Y = np.array([[1, 0.5], [-0.5, 2]]), np.array([[1, 0], [0, 1]])
    return Example(Network([Theta1, Theta2]), X, Y, lam=0.1)
