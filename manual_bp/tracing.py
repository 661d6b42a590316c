"""The record of one pass forward and back."""

from dataclasses import dataclass

from manual_bp.equations import Layers


@dataclass(frozen=True, eq=False)
class Trace:
    """Each array is under its layer's number l, with an example to a row and no bias unit."""

    cost: float
    z: Layers  # l = 2..L
    a: Layers  # l = 1..L
    delta: Layers  # l = 2..L
    Delta: Layers  # l = 1..L−1
    grad: Layers  # l = 1..L−1
