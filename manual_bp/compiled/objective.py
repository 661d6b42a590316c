"""The cost and its gradient as a fast function of the unrolled weights."""

from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from math import isfinite
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from manual_bp.compiled.schedule import Schedule, schedule_for
from manual_bp.core.arrays import require_finite, working_dtype
from manual_bp.core.functions import unchecked_cost_and_gradient
from manual_bp.core.network import Network, parameter_vector, unroll
from manual_bp.core.validation import checked_problem
from manual_bp.primitives import Array

Evaluate = Callable[[Array, Array, Array], tuple[float, Array]]  # flat, X, Y

_CONVERT_AT_ONCE = 32 * 2**20  # bytes
_SUM_AT_ONCE = 2**18  # rows; a longer sum of float32 would drift
_BATCH_SIZES = 8  # whose plans are kept


def can_compile() -> bool:
    """llvmlite is not built for every machine."""
    return find_spec("llvmlite") is not None


class Objective:
    """`objective(flat)` gives J and its unrolled gradient, as `minimize(jac=True)` wants them.

    The examples are checked once, and then read in place: do not change them while it is in use.

    >>> objective = Objective(Network([[[0, 0]]]), X=[[1], [3]], Y=[1, 0])
    >>> objective([0, 0])
    (0.6931471805599453, array([0. , 0.5]))
    """

    def __init__(
        self,
        net: Network,
        X: ArrayLike,
        Y: ArrayLike,
        lam: float = 0.0,
        *,
        schedule: Schedule | None = None,
    ) -> None:
        X, Y, self._lam = checked_problem(net, X, Y, lam)
        self.dtype = working_dtype(net.dtype, X.dtype)
        if schedule and min(schedule.block, schedule.threads) < 1:
            raise ValueError(f"{schedule} needs at least one row and one thread.")
        self._net, self._schedule, self._shape = net, schedule, (net.n_params,)
        self._X, self._Y = (
            self._native(a) if a.size * self.dtype.itemsize <= _CONVERT_AT_ONCE else a
            for a in (X.view(), Y.view())  # whose shapes are ours alone
        )
        self._in_place = all(
            a.dtype == self.dtype and a.flags.c_contiguous and a.flags.aligned
            for a in (self._X, self._Y)
        )
        self._whole = self._in_place and len(X) <= _SUM_AT_ONCE
        convertible = max(_CONVERT_AT_ONCE // (self.dtype.itemsize * (X.shape[1] + Y.shape[1])), 1)
        self._piece = min(convertible, _SUM_AT_ONCE)
        self._idle: dict[int, list[Evaluate]] = {}  # for a number of rows, the plans not in use

    def __call__(self, flat: ArrayLike, rows: ArrayLike | None = None) -> tuple[float, Array]:
        """With `rows`, a mini-batch: the mean loss of those examples, and the usual penalty."""
        if not (
            type(flat) is np.ndarray
            and flat.shape == self._shape
            and flat.dtype is self.dtype
            and flat.flags.carray
        ):
            flat = self._native(parameter_vector(self._net, flat))
        if rows is None and self._whole:
            J, grad = self._evaluate(flat, self._X, self._Y)
        else:
            J, grad = self._piece_by_piece(flat, None if rows is None else self._checked(rows))
        if not isfinite(J):
            require_finite(flat, "flat")
        return J, grad

    def __reduce__(self) -> tuple[Any, ...]:
        return Objective, (self._net, self._X, self._Y, self._lam)

    def _evaluate(self, flat: Array, X: Array, Y: Array) -> tuple[float, Array]:
        if len(X) not in self._idle and len(self._idle) >= _BATCH_SIZES:
            self._idle = {}
        idle = self._idle.setdefault(len(X), [])
        try:
            plan = idle.pop()
        except IndexError:
            plan = self._plan(len(X))
        result = plan(flat, X, Y)
        idle.append(plan)
        return result

    def _plan(self, m: int) -> Evaluate:
        lam = self._lam * (m / len(self._X))
        if not can_compile():
            return partial(_in_numpy, self._net, lam)
        from manual_bp.compiled.plan import Plan

        schedule = self._schedule or schedule_for(self._net, m, self.dtype.itemsize)
        return Plan(self._net, self.dtype, m, lam, schedule)

    def _piece_by_piece(self, flat: Array, rows: Array | None) -> tuple[float, Array]:
        """Sum in float64, and gather or convert the examples as they are needed."""
        count = len(self._X if rows is None else rows)
        if rows is not None and count <= self._piece:
            return self._evaluate(flat, *self._examples(rows))
        J, grad = 0.0, np.zeros(self._shape)
        for start in range(0, count, self._piece):
            span = slice(start, start + self._piece)
            X, Y = self._examples(span if rows is None else rows[span])
            J_piece, grad_piece = self._evaluate(flat, X, Y)
            J += len(X) / count * J_piece
            grad += len(X) / count * grad_piece
        return J, grad.astype(self.dtype, copy=False)

    def _examples(self, rows: Array | slice) -> tuple[Array, Array]:
        if self._in_place and not isinstance(rows, slice):  # quicker than indexing
            return self._X.take(rows, 0), self._Y.take(rows, 0)
        return self._native(self._X[rows]), self._native(self._Y[rows])

    def _native(self, array: Array) -> Array:
        return np.require(array, self.dtype, ["C", "A"])

    def _checked(self, rows: ArrayLike) -> Array:
        chosen, m = np.asarray(rows), len(self._X)
        if chosen.ndim == 1 and chosen.size and chosen.dtype.kind in "iu":
            chosen = chosen.astype(np.int64, copy=False)
            if np.maximum.reduce(chosen.view(np.uint64)) < m:  # a negative one counts as huge
                return chosen
        raise ValueError(f"rows must list one or more row numbers, each from 0 to {m - 1}.")


@np.errstate(all="ignore")  # as quiet as machine code is
def _in_numpy(net: Network, lam: float, flat: Array, X: Array, Y: Array) -> tuple[float, Array]:
    require_finite(flat, "flat")
    J, grads = unchecked_cost_and_gradient(net.with_params(flat), X, Y, lam)
    return J, unroll(grads)
