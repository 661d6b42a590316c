"""Checking that examples fit a network, and naming the likely cause when they do not.

Arrays come back in the type they were given in, uncopied, so that they may be memory-mapped.
"""

import numpy as np
from numpy.typing import ArrayLike

from manual_bp.core.arrays import first_entry, non_negative, real_array, require_finite
from manual_bp.core.network import Network
from manual_bp.primitives import Array

_USE_ONE_HOT = "If Y holds class labels, convert them with one_hot(y, classes)."
_ROWS_AT_A_TIME = 8192


def checked_problem(
    net: Network, X: ArrayLike, Y: ArrayLike, lam: float
) -> tuple[Array, Array, float]:
    X = checked_inputs(net, X)
    return X, checked_targets(net, Y, len(X)), non_negative(lam, "lam")


def checked_inputs(net: Network, X: ArrayLike) -> Array:
    """X as an (m, s_1) array of finite numbers."""
    if not isinstance(net, Network):
        raise ValueError(f"net is a {type(net).__name__}; make a network with mb.Network(thetas).")
    X = real_array(X, "X")
    inputs = net.sizes[0]
    if X.shape[:1] == (0,):
        raise ValueError(f"X has shape {X.shape}: there are no examples.")
    if X.ndim != 2 or X.shape[1] != inputs:
        raise ValueError(
            f"X has shape {X.shape}, but the network takes (m, {inputs}), one example to a row. "
            + _cure_for_inputs(X, inputs)
        )
    require_finite(X, "X")
    return X


def checked_targets(net: Network, Y: ArrayLike, m: int) -> Array:
    """Y as an (m, K) array of targets that the network's loss is defined on."""
    try:
        Y = real_array(Y, "Y")
    except ValueError as error:
        raise ValueError(f"{error} {_USE_ONE_HOT}") from None
    K = net.sizes[-1]
    if K == 1 and Y.shape == (m,):
        Y = Y[:, None]
    if Y.shape != (m, K):
        raise ValueError(
            f"Y has shape {Y.shape}, but {m} examples and {K} outputs need ({m}, {K}). "
            + _cure_for_targets(Y, m, K)
        )
    if net.output == "linear":
        require_finite(Y, "Y")
    elif not (np.minimum.reduce(Y, None) >= 0 and np.maximum.reduce(Y, None) <= 1):
        require_finite(Y, "Y")
        raise ValueError(
            f"{first_entry(Y, (Y < 0) | (Y > 1), 'Y')}, but a {net.output} output needs targets "
            f"from 0 to 1. {_USE_ONE_HOT} To fit other numbers, use output='linear'."
        )
    if net.output == "softmax":
        _require_distributions(Y)
    return Y


def _cure_for_inputs(X: Array, inputs: int) -> str:
    if X.ndim < 2:
        return "Use X.reshape(1, -1) for one example, or X.reshape(-1, 1) for one feature."
    if X.ndim > 2:
        return "Flatten each example with X.reshape(len(X), -1)."
    if X.shape[1] == inputs + 1 and (X[:, 0] == 1).all():
        return "It already has the column of ones; pass X[:, 1:]."
    if len(X) == inputs:
        return "It looks transposed; pass X.T."
    if X.shape[1] == inputs + 1:
        return "Is the label or an index among its columns?"
    return f"Theta1 has {inputs + 1} columns: the bias, and one for each column of X."


def _cure_for_targets(Y: Array, m: int, K: int) -> str:
    if Y.shape == (K, m):
        return "It looks transposed; pass Y.T."
    if Y.shape in ((m,), (m, 1), (1, m)):
        return _USE_ONE_HOT
    if Y.ndim == 2 and len(Y) == m:
        return "It needs a column for each row of the last Theta."
    return "It needs a row for each row of X."


def _require_distributions(Y: Array) -> None:
    """δ = a − y is the softmax's derivative only where y sums to 1, to within rounding."""
    rounding = Y.shape[1] * np.finfo(Y.dtype if Y.dtype.kind == "f" else np.float64).eps
    for start in range(0, len(Y), _ROWS_AT_A_TIME):
        sums = np.einsum("ij->i", np.asarray(Y[start : start + _ROWS_AT_A_TIME], np.float64))
        if np.count_nonzero(off := abs(sums - 1) > 2 * rounding):
            raise ValueError(
                f"Row {start + off.argmax()} of Y sums to {sums[off][0]}, but a softmax output "
                "needs each row to sum to 1. Divide each row by its sum or, for several labels "
                "at once, use output='sigmoid'."
            )
