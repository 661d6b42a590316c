"""The cost and its gradient as a fast function of the unrolled weights."""

from itertools import pairwise
from math import isfinite
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from manual_bp.compiled.blas_threads import single_threaded_blas
from manual_bp.compiled.board import new_board
from manual_bp.compiled.schedule import Schedule, schedule_for, scratch_shape
from manual_bp.compiled.team import team
from manual_bp.core.arrays import require_finite, working_dtype
from manual_bp.core.network import Network, parameter_vector
from manual_bp.core.validation import checked_problem
from manual_bp.primitives import Array
from manual_bp.variants import UNITS

_ALL_ROWS = np.zeros(0, np.int64)
_CONVERT_AT_ONCE = 32 * 2**20  # bytes
_SUM_AT_ONCE = 2**18  # rows; a longer sum of float32 would drift
_UNTHREADED_BLAS = 2**18  # multiply-adds in a product, up to which OpenBLAS uses one thread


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
        with single_threaded_blas():  # once woken, its threads would spin in the way of ours
            X, Y, self._lam = checked_problem(net, X, Y, lam)
        self.dtype = working_dtype(net.dtype, X.dtype)
        self._net = net
        self._schedule = schedule or schedule_for(net, len(X), self.dtype.itemsize)
        if min(self._schedule[:3]) < 1:
            raise ValueError(f"Each part of {self._schedule} must be at least 1.")
        convertible = max(_CONVERT_AT_ONCE // (self.dtype.itemsize * (X.shape[1] + Y.shape[1])), 1)
        self._X, self._Y = (
            self._native(a) if a.size * self.dtype.itemsize <= _CONVERT_AT_ONCE else a
            for a in (X, Y)
        )
        self._in_place = all(
            a.dtype == self.dtype and a.flags.c_contiguous and a.flags.aligned
            for a in (self._X, self._Y)
        )
        self._piece = _SUM_AT_ONCE if self._in_place else min(convertible, _SUM_AT_ONCE)
        self._shape = (net.n_params,)
        self._plan = np.array(
            [list(UNITS).index(net.variant), self._schedule.block, *net.sizes], np.int64
        )
        largest = max(n * units for n, units in pairwise(net.sizes))
        self._alone = min(2 * self._schedule.share, _UNTHREADED_BLAS / largest)  # rows, at most
        self._scratch_shape = scratch_shape(net, self._schedule)
        self._spare: list[tuple[Array, Array]] = []  # a workspace for each call under way at once
        self._team = team(self.dtype)

    def __call__(self, flat: ArrayLike, rows: ArrayLike | None = None) -> tuple[float, Array]:
        """With `rows`, a mini-batch: the mean loss of those examples, and the usual penalty."""
        if not (
            type(flat) is np.ndarray
            and flat.shape == self._shape
            and flat.dtype is self.dtype
            and flat.flags.carray
        ):
            flat = self._native(parameter_vector(self._net, flat))
        rows = _ALL_ROWS if rows is None else self._checked_rows(rows)
        if self._in_place and (len(rows) or len(self._X)) <= self._piece:
            J, grad = self._evaluate(flat, self._X, self._Y, rows)
        else:
            J, grad = self._piece_by_piece(flat, rows)
        if not isfinite(J):
            require_finite(flat, "flat")
        return J, grad

    def __reduce__(self) -> tuple[Any, ...]:
        return Objective, (self._net, self._X, self._Y, self._lam)

    def _evaluate(self, flat: Array, X: Array, Y: Array, rows: Array) -> tuple[float, Array]:
        count = len(rows) or len(X)
        lam = self._lam * (count / len(self._X))
        grad = np.empty(self._shape, self.dtype)
        try:
            board, scratch = workspace = self._spare.pop()
        except IndexError:
            board, scratch = workspace = new_board(), np.empty(self._scratch_shape, self.dtype)
        if count < self._alone:
            J = self._team.evaluate(board, 1, 1, self._plan, X, Y, rows, flat, lam, grad, scratch)
        else:
            arguments = self._plan, X, Y, rows, flat, lam, grad, scratch
            with single_threaded_blas():
                J = self._team.evaluate_together(board, *self._schedule.split(count), *arguments)
        self._spare.append(workspace)
        return J, grad

    def _piece_by_piece(self, flat: Array, rows: Array) -> tuple[float, Array]:
        """Sum in float64, and convert large data of another type or layout as it is needed."""
        count = len(rows) or len(self._X)
        J, grad = 0.0, np.zeros(self._shape)
        for start in range(0, count, self._piece):
            span = slice(start, start + self._piece)
            X, Y = (self._native(a[rows[span] if len(rows) else span]) for a in (self._X, self._Y))
            J_piece, grad_piece = self._evaluate(flat, X, Y, _ALL_ROWS)
            J += len(X) / count * J_piece
            grad += len(X) / count * grad_piece
        return J, grad.astype(self.dtype, copy=False)

    def _native(self, array: Array) -> Array:
        return np.require(array, self.dtype, ["C", "A"])

    def _checked_rows(self, rows: ArrayLike) -> Array:
        chosen, m = np.asarray(rows), len(self._X)
        if chosen.ndim == 1 and chosen.size and chosen.dtype.kind in "iu":
            chosen = chosen.astype(np.int64)  # our own copy: the kernel does not check bounds
            if np.maximum.reduce(chosen.view(np.uint64)) < m:
                return chosen
        raise ValueError(f"rows must list one or more row numbers, each from 0 to {m - 1}.")
