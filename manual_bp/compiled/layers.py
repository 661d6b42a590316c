"""`Layers`, a matrix for each layer number, in compiled code: a linked list in the arena.

Numba's own dict or list would cost more than a small network's arithmetic.
"""

import operator
from typing import Any

import numpy as np
from numba import carray

from manual_bp.compiled.arena import address, empty, pointer
from manual_bp.compiled.matrices import Matrix
from manual_bp.compiled.structs import define, struct, subroutine

_Layers = struct("Layers", "head", "zero")  # the newest node's address, and the highest number
_NODE = 7  # words


@subroutine
def new_layers(zero: float) -> Any:
    """No layers yet, for matrices of the type of `zero`."""
    return _Layers((np.zeros(2, np.int64), zero))


@define(operator.setitem, "Layers", None, "Matrix")
def _put(layers: Any, l: int, matrix: Any) -> None:
    head, array, arena = layers.head, matrix.array, matrix.arena
    node = empty(arena, 1, _NODE, head)[0]
    node[0], node[1], node[2], node[3] = head[0], l, address(array), matrix.flipped
    node[4], node[5], node[6] = array.shape[0], array.shape[1], address(carray(arena, 1))
    head[0], head[1] = address(node), max(head[1], l)


@define(operator.getitem, "Layers", None)
def _get(layers: Any, l: int) -> Any:
    at = layers.head[0]
    while at:
        node = pointer(at, at)
        if node[1] == l:
            array = carray(pointer(node[2], layers.zero), (node[4], node[5]))
            return Matrix((array, node[3] != 0, pointer(node[6], at)))
        at = node[0]
    raise KeyError("There is no such layer.")


define(len, "Layers")(lambda layers: layers.head[1])
