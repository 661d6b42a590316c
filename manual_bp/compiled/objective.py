"""The cost and gradient as a function of the unrolled weights."""

import numpy as np
from numpy.typing import ArrayLike

from manual_bp.arrays import non_negative, working_dtype
from manual_bp.backprop import cost_and_gradient
from manual_bp.network import Network, unroll
from manual_bp.primitives import Array
from manual_bp.validation import checked_inputs, checked_targets


class Objective:
    """`objective(flat)` gives J and its gradient; `rows` picks a mini-batch."""

    def __init__(self, net: Network, X: ArrayLike, Y: ArrayLike, lam: float = 0.0) -> None:
        self._net = net
        self._X = checked_inputs(net, X)
        self._Y = checked_targets(net, Y, len(self._X))
        self._lam = non_negative(lam, "lam")
        self.dtype = working_dtype(net.dtype, self._X.dtype)

    def __call__(self, flat: ArrayLike, rows: ArrayLike | None = None) -> tuple[float, Array]:
        net = self._net.with_params(np.asarray(flat, dtype=self.dtype))
        batch = slice(None) if rows is None else np.asarray(rows)
        X, Y = self._X[batch], self._Y[batch]
        J, grads = cost_and_gradient(net, X, Y, self._lam * len(X) / len(self._X))
        return J, unroll(grads)
