"""Memory for the matrices of a block: handed out in order, and taken back all at once.

Numba's own arrays count their references with atomic instructions, which would take more time
than a small network's arithmetic. These own nothing, so they must not outlive the scratch space.
"""

from typing import Any

import numpy as np
from numba import carray, types
from numba.extending import intrinsic

from manual_bp.compiled.structs import subroutine

# An arena is a pointer to these words, at the start of its scratch space.
CURSOR, END = 0, 1  # the next free address, and the limit
SPARE_START, SPARE_END = 2, 3  # memory elsewhere, for `empty_from_spare`
BOARD, THREADS = 4, 5  # who can help with a large product
_CACHE_LINE = 64


@subroutine
def arena_in(scratch: Any) -> Any:
    """The arena in `scratch`, as it was left."""
    return pointer(address(scratch), np.int64(0))


@subroutine
def new_arena(scratch: Any) -> Any:
    arena = arena_in(scratch)
    arena[CURSOR], arena[END] = address(scratch) + _CACHE_LINE, address(scratch) + scratch.nbytes
    arena[SPARE_START], arena[SPARE_END], arena[BOARD], arena[THREADS] = 0, 0, 0, 1
    return arena


@subroutine
def empty(arena: Any, rows: int, columns: int, like: Any) -> Any:
    """A matrix that starts on a cache line, so that no register straddles two."""
    start = -(-arena[CURSOR] // _CACHE_LINE) * _CACHE_LINE
    arena[CURSOR] = start + rows * columns * like.itemsize
    if arena[CURSOR] > arena[END]:
        raise MemoryError
    return view(start, rows, columns, like)


@subroutine
def empty_from_spare(arena: Any, rows: int, columns: int, like: Any) -> Any:
    """A matrix off the end of the spare memory, while that lasts."""
    start = arena[SPARE_END] - rows * columns * like.itemsize
    if start < arena[SPARE_START]:
        return empty(arena, rows, columns, like)
    arena[SPARE_END] = start
    return view(start, rows, columns, like)


@subroutine
def view(start: int, rows: int, columns: int, like: Any) -> Any:
    return carray(pointer(start, like.dtype.type(0)), (rows, columns))


@intrinsic
def address(_: Any, array: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = context.make_array(array)(context, builder, values[0]).data
        return builder.ptrtoint(data, context.get_value_type(types.int64))

    return types.int64(array), emit


@intrinsic
def borrowed(_: Any, array: Any) -> Any:
    """The same array, uncounted. Whoever passed it to the kernel keeps it alive."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        copy = context.make_array(array)(context, builder, values[0])
        copy.meminfo = copy.meminfo.type(None)
        return copy._getvalue()

    return array(array), emit


@intrinsic
def pointer(_: Any, start: Any, example: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.inttoptr(values[0], context.get_value_type(signature.return_type))

    return types.CPointer(example)(types.int64, example), emit
