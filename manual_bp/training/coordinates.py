"""Coordinates in which a sigmoid network is easier to optimise.

g(z) = (1 + tanh(z/2)) / 2, so a sigmoid network is a tanh network with other weights. tanh is
centred on 0 and has slope 1 there, which makes the valleys of J rounder. The cost and its minima
are the same in either set of weights, but L-BFGS needs about half as many steps in tanh's.
"""

import numpy as np

from manual_bp.core.network import Network
from manual_bp.primitives import Array
from manual_bp.training.optimisers import Objective


class Coordinates:
    """The weights as they are."""

    def weights(self, point: Array) -> Array:
        return point

    def of(self, objective: Objective) -> Objective:
        return objective


class TanhCoordinates(Coordinates):
    """A linear map from a tanh network's unrolled weights to those of its sigmoid twin."""

    def __init__(self, net: Network) -> None:
        ends = np.cumsum([theta.size for theta in net.thetas])
        self._spans = [
            (slice(end - theta.size, end), len(theta))
            for end, theta in zip(ends[1:], net.thetas[1:], strict=True)
        ]
        self._gain = np.ones(net.n_params)
        self._gain[: -net.thetas[-1].size] = 2  # a hidden unit needs twice the z
        for layer in self._above_hidden(self._gain):
            layer[1:] *= 2  # and passes on half the swing

    def weights(self, point: Array) -> Array:
        flat = point * self._gain
        for layer in self._above_hidden(flat):
            layer[0] -= layer[1:].sum(axis=0) / 2  # the bias takes out the ½ that each input adds
        return flat

    def of(self, objective: Objective) -> Objective:
        """The same cost, and its gradient by the chain rule: the transpose of `weights`."""

        def at(point: Array, rows: Array | None = None) -> tuple[float, Array]:
            J, grad = objective(self.weights(point), rows)
            for layer in self._above_hidden(grad):
                layer[1:] -= layer[0] / 2
            return J, grad * self._gain

        return at

    def _above_hidden(self, flat: Array) -> list[Array]:
        """Views of Θᵀ, with the bias in row 0, for the layers that hidden units feed."""
        return [flat[span].reshape(-1, units) for span, units in self._spans]


def lbfgs_coordinates(net: Network) -> Coordinates:
    return TanhCoordinates(net) if net.hidden == "sigmoid" else Coordinates()
