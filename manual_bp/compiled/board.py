"""Sharing numbered tasks among threads that are all inside compiled code.

Waking a sleeping thread takes longer than a small gradient does. So between jobs the helpers watch
a board for a moment, yielding the processor, before they go back to Python to sleep. The thread
that posts a job works on it too, and finishes it alone if no helper comes.
"""

import ctypes
import sys
from typing import Any

import llvmlite.binding
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from manual_bp.compiled.lanes import call
from manual_bp.compiled.structs import subroutine

# A board is an int64 array with these slots. Each counter has a cache line to itself.
_JOB, _KIND, _UNCLAIMED, _FINISHED, _FAILED = 0, 1, 8, 16, 24
SLOTS = 32
SUM, FINISH, PRODUCT = range(3)  # the kinds of job
_PATIENCE = 2000  # looks at an empty board: about half a millisecond

if sys.platform == "win32":
    _yield_function = ctypes.windll.kernel32.SwitchToThread
else:
    _yield_function = ctypes.CDLL(None).sched_yield
llvmlite.binding.add_symbol("manual_bp_yield", ctypes.cast(_yield_function, ctypes.c_void_p).value)


def new_board() -> Any:
    return np.zeros(SLOTS, np.int64)


@subroutine
def post(board: Any, kind: int, address: int, count: int) -> None:
    """Offer the tasks 0..count − 1 of the job at `address`, which must outlive them."""
    board[_KIND], board[_JOB], board[_FINISHED], board[_FAILED] = kind, address, 0, 0
    _add(board, _UNCLAIMED, count)


@subroutine
def claim(board: Any, patient: bool) -> int:
    """The highest task that nobody has yet, or −1 if there is none."""
    for _ in range(_PATIENCE if patient else 1):
        unclaimed = _read(board, _UNCLAIMED)
        while unclaimed > 0:
            if _swap(board, _UNCLAIMED, unclaimed, unclaimed - 1):
                return unclaimed - 1
            unclaimed = _read(board, _UNCLAIMED)
        if patient:
            _yield()
    return -1


@subroutine
def kind(board: Any) -> int:
    return _read(board, _KIND)


@subroutine
def posted(board: Any, like_job: Any) -> Any:
    """The job that a claimed task belongs to."""
    return _load(_read(board, _JOB), like_job)


@subroutine
def part(count: int, index: int, parts: int) -> tuple[int, int]:
    """Where one of nearly equal parts of range(count) starts and stops."""
    return count * index // parts, count * (index + 1) // parts


@subroutine
def finish(board: Any, succeeded: bool) -> None:
    if not succeeded:
        _add(board, _FAILED, 1)
    _add(board, _FINISHED, 1)


@subroutine
def wait(board: Any, count: int) -> bool:
    """Return once `count` tasks are finished: True if none of them failed."""
    while _read(board, _FINISHED) < count:
        _yield()
    return _read(board, _FAILED) == 0


def _slot(context: Any, builder: ir.IRBuilder, board: Any, values: Any) -> ir.Value:
    return builder.gep(context.make_array(board)(context, builder, values[0]).data, [values[1]])


@intrinsic
def _read(_: Any, board: Any, slot: Any) -> Any:
    def emit(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> Any:
        return builder.load_atomic(_slot(context, builder, board, values), "seq_cst", 8)

    return types.int64(board, types.intp), emit


@intrinsic
def _add(_: Any, board: Any, slot: Any, amount: Any) -> Any:
    def emit(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> Any:
        return builder.atomic_rmw(
            "add", _slot(context, builder, board, values), values[2], "seq_cst"
        )

    return types.int64(board, types.intp, types.int64), emit


@intrinsic
def _swap(_: Any, board: Any, slot: Any, old: Any, new: Any) -> Any:
    def emit(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> Any:
        outcome = builder.cmpxchg(_slot(context, builder, board, values), *values[2:], "seq_cst")
        return builder.extract_value(outcome, 1)

    return types.boolean(board, types.intp, types.int64, types.int64), emit


@intrinsic
def address_of(_: Any, job: Any) -> Any:
    """Where a copy of `job` lies, until the calling function returns."""

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> Any:
        return builder.ptrtoint(cgutils.alloca_once_value(builder, values[0]), cgutils.intp_t)

    return types.intp(job), emit


@intrinsic
def _load(_: Any, address: Any, like_job: Any) -> Any:
    def emit(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> Any:
        return builder.load(builder.inttoptr(values[0], values[1].type.as_pointer()))

    return like_job(types.intp, like_job), emit


@intrinsic
def _yield(_: Any) -> Any:
    return types.int32(), lambda _, builder, *__: call(builder, "manual_bp_yield", cgutils.int32_t)
