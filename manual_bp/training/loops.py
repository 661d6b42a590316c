"""Two loops that NumPy would take several passes over, compiled."""

import math
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba
import numpy as np

from manual_bp.primitives import Array

_BETA1, _BETA2, _EPSILON = 0.9, 0.999, 1e-8  # Kingma and Ba's values


def _compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    compiled: Any = numba.njit(function, error_model="numpy")
    with suppress(RuntimeError):  # there is no folder that we may write to
        compiled.enable_caching()
    return compiled


@_compiled
def adam_step(flat: Array, grad: Array, mean: Array, square: Array, alpha: float, t: int) -> None:
    """In place. Both averages start at zero, and dividing by 1 − β^t takes that bias out."""
    rate, unbias = alpha / (1 - _BETA1**t), 1 / (1 - _BETA2**t)
    for i in range(len(flat)):
        mean[i] = _BETA1 * mean[i] + (1 - _BETA1) * grad[i]
        square[i] = _BETA2 * square[i] + (1 - _BETA2) * grad[i] ** 2
        flat[i] -= rate * mean[i] / (math.sqrt(unbias * square[i]) + _EPSILON)


@_compiled
def column_statistics(values: Array) -> tuple[Array, Array, Array, Array]:
    """Each column's least, greatest, mean and variance.

    The sums are of distances from the first row, so that a large offset costs no digits.
    """
    m, n = values.shape
    first = values[0].astype(np.float64)
    low, high, total, squares = first.copy(), first.copy(), np.zeros(n), np.zeros(n)
    for i in range(m):
        for j in range(n):
            low[j] = min(low[j], values[i, j])
            high[j] = max(high[j], values[i, j])
        for j in range(n):
            distance = values[i, j] - first[j]
            total[j] += distance
            squares[j] += distance * distance
    return low, high, first + total / m, squares / m - (total / m) ** 2
