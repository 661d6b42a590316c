"""A network with its data, λ and α: all that a worked example starts from."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from manual_bp.core.functions import cost, trace
from manual_bp.core.network import Network
from manual_bp.core.tracing import quantities
from manual_bp.core.validation import checked_targets
from manual_bp.equations import descend
from manual_bp.primitives import Array


class Example:
    """Everything is worked out in float64, whatever it was saved in."""

    WIDEST, DEEPEST = 6, 5  # what a diagram can show
    MOST_WEIGHTS = 200  # each has three lines of working
    STEPPED, LISTED = 12, 200  # the examples whose steps are written out, and that are listed

    def __init__(
        self,
        net: Network,
        X: Array,
        Y: Array,
        lam: float,
        classes: Sequence[Any] | None = None,
        *,
        alpha: float = 0.5,
        origin: str = "",
    ) -> None:
        """`origin` says, in a sentence or two, where the numbers come from."""
        self.net = Network([theta.astype(np.float64) for theta in net.thetas], *net.variant)
        self.X, self.Y = np.asarray(X, np.float64), checked_targets(net, Y, len(X)).astype(float)
        if net.output == "softmax":  # rows that sum to 1 in float32 need not in float64
            self.Y /= self.Y.sum(axis=1, keepdims=True)
        self.lam, self.alpha, self.m, self.L = lam, alpha, len(X), len(net.sizes)
        self.classes, self.origin = classes, origin
        with np.errstate(all="ignore"):
            self.trace = trace(self.net, self.X, self.Y, lam)
            self.updated = {
                l: descend(theta, self.trace.grad[l], alpha) for l, theta in self.net.Theta.items()
            }
        arrays = [array.values for array in quantities(self.trace)]
        arrays += [*self.updated.values(), np.array(self.trace.cost)]
        if not all(np.isfinite(array).all() for array in arrays):
            raise ValueError("This network overflows on this data; scale the inputs or weights.")

    @property
    def drawable(self) -> bool:
        return max(self.net.sizes) <= self.WIDEST and self.L <= self.DEEPEST

    @property
    def workable(self) -> bool:
        """Whether its steps are few enough to write out."""
        return self.net.n_params <= self.MOST_WEIGHTS

    def next_cost(self) -> float:
        """J after one step of descent."""
        with np.errstate(all="ignore"):
            return cost(Network(self.updated.values(), *self.net.variant), self.X, self.Y, self.lam)


def default_example() -> Example:
    """Round numbers, with unequal widths, m > 1 and λ > 0, so that no mistake can hide."""
    Theta1 = [[0.1, 0.8, -0.4], [-0.3, 0.5, 0.9], [0.2, -0.7, 0.6]]
    Theta2 = [[-0.2, 1.2, -0.5, 0.3], [0.4, -0.6, 0.7, -1.1]]
    X, Y = np.array([[1, 0.5], [-0.5, 2]]), np.array([[1, 0], [0, 1]])
    return Example(Network([Theta1, Theta2]), X, Y, lam=0.1)
