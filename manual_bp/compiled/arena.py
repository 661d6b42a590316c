"""Memory for the matrices of a block: handed out in order, and taken back all at once.

Numba's own arrays count their references with atomic instructions, which would take more time
than a small network's arithmetic. These own nothing, so they must not outlive the scratch space.
"""

from typing import Any

import numpy as np
from numba import carray, types
from numba.extending import intrinsic

from manual_bp.compiled.structs import struct, subroutine

Arena = struct("Arena", "cursor", "end")  # a pointer to the next free address, and the limit
_CACHE_LINE = 64


@subroutine
def arena_in(scratch: Any, cleared: bool) -> Any:
    """The arena that keeps its cursor at the start of `scratch`: cleared, or as it was left."""
    cursor = pointer(address(scratch), np.int64(0))
    if cleared:
        cursor[0] = address(scratch) + _CACHE_LINE
    return Arena((cursor, address(scratch) + scratch.nbytes))


@subroutine
def empty(arena: Any, rows: int, columns: int, like: Any) -> Any:
    """A matrix that starts on a cache line, so that no register straddles two."""
    start = -(-arena.cursor[0] // _CACHE_LINE) * _CACHE_LINE
    arena.cursor[0] = start + rows * columns * like.itemsize
    if arena.cursor[0] > arena.end:
        raise MemoryError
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
