"""Where the units and the weights of a network go in its picture."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from manual_bp.core.network import Network

_DOWN, _MARGIN = 100, 44
_TO_LABEL = 50  # from the centre of a unit, across to the labels of its edges
_MOST_LABELLED = 4  # with more edges out of a unit, their labels would overlap


class Position(NamedTuple):
    x: float
    y: float


class Edge(NamedTuple):
    """The weight Θ^(l)[i, j], where j = 0 comes from the bias unit."""

    l: int
    i: int
    j: int
    start: Position
    end: Position
    label: Position | None


class Diagram:
    def __init__(self, net: Network) -> None:
        self.net = net
        self._rows = [size + 1 for size in net.sizes[:-1]] + [net.sizes[-1]]
        self._across = _TO_LABEL * (_MOST_LABELLED + (_MOST_LABELLED in net.sizes[1:]))
        self.width = (len(net.sizes) - 1) * self._across + 2 * _MARGIN
        self.height = (max(self._rows) - 1) * _DOWN + 2 * _MARGIN + 44

    def unit(self, l: int, j: int) -> Position:
        """Unit j of layer l, where j = 0 is the bias unit."""
        row = j if l < len(self._rows) else j - 1
        centred = row + (max(self._rows) - self._rows[l - 1]) / 2
        return Position(_MARGIN + (l - 1) * self._across, _MARGIN + 30 + centred * _DOWN)

    def edges(self) -> Iterator[Edge]:
        for l, theta in self.net.Theta.items():
            # This far along, the edges are evenly spaced, and none have crossed yet.
            along = 1 / (max(len(theta), 2) + 1)
            for i, j in np.ndindex(theta.shape):
                start, end = self.unit(l, j), self.unit(l + 1, i + 1)
                label = Position(
                    *(round(a + along * (b - a), 1) for a, b in zip(start, end, strict=True))
                )
                yield Edge(l, i, j, start, end, label if len(theta) <= _MOST_LABELLED else None)
