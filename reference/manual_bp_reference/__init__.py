"""The oracles that manual_bp is checked against. They share no code with it.

autodiff      the cost in JAX, forward only, differentiated by jax.grad
embedding     the same for small networks of any shape, with one compilation
forward       the cost in NumPy, for finite differences
differences   central differences, and high-order ones with an error estimate
precise       the cost in mpmath, differentiated numerically at high precision
rounding      how far floating point can stray from the exact values

Only the first two need JAX.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from numpy.typing import NDArray

Array = NDArray[Any]
Thetas = Sequence[Array]
Variant = tuple[str, str, str]  # hidden activation, output, loss

LAYERS, WIDTH, ROWS = 12, 12, 12  # at most, in a small network


class Derivatives(NamedTuple):
    cost: float
    grads: list[Array]  # for Θ^(1)..Θ^(L−1)
    deltas: list[Array]  # for layers 2..L, an example to a row
