"""The array operations that the equations are written in, as NumPy does them.

The proofs swap these for SymPy's and the compiled objective for its own; see substitution.py.
"""

from typing import Any

import numpy as np
from numpy import log, log1p, maximum, tanh
from numpy.typing import NDArray

__all__ = [
    "Array", "exp", "hstack", "log", "log1p", "maximum", "row_max", "row_sum", "tanh", "total",
    "zero_bias",
]  # fmt: skip

Array = NDArray[Any]


@np.errstate(over="ignore", under="ignore")
def exp(z: Array) -> Array:
    """e^z. Past the range of floats it is 0 or ∞, which gives the sigmoid its exact limits."""
    return np.exp(z)


def total(values: Array) -> Any:
    return np.add.reduce(values, None)  # `sum`, without its wrapper in Python


def hstack(matrices: tuple[Array, ...]) -> Array:
    return np.concatenate(matrices, 1)


def row_sum(values: Array) -> Array:
    """As a column. On short or strided rows a product is several times as fast as `sum`."""
    ones = np.empty((values.shape[1], 1), values.dtype)
    ones.fill(1)
    return values.dot(ones)


def row_max(values: Array) -> Array:
    """As a column. NumPy is slow along short rows unless they are strided."""
    return np.maximum.reduce(np.asfortranarray(values), 1, keepdims=True)


def zero_bias(Theta: Array) -> Array:
    """A copy of Θ with zeros in column 0."""
    result = Theta.copy()
    result[:, 0] = 0
    return result
