"""A list of calls of kernels, and the scratch memory that they need."""

import struct
from collections.abc import Callable
from typing import Any

from manual_bp.compiled.native import loops, products
from manual_bp.compiled.native.code import CACHE_LINE
from manual_bp.compiled.native.jit import Target
from manual_bp.compiled.native.products import TILE_ROWS
from manual_bp.compiled.native.tasks import Field
from manual_bp.compiled.views import Rows, View

PANEL = 32 * 1024  # bytes of B that a product keeps in the nearest cache
_SLAB = 448 * 1024  # bytes of A that it keeps in the next
_ALIASING = 1024  # rows that are a multiple of this many bytes apart crowd a few sets of a cache
_FEW_ROWS = 24  # of A, for which B is read in place
_NEAR = 512  # bytes between rows of B, up to which they are as good as a panel
_STREAMS = 16  # rows further apart than that, which the processor can fetch ahead at once
# In multiply-adds: what these cost for a register, and reading one weight against the grain of Θ.
_COPY, _TRANSPOSE, _ENTRYWISE, _STRIDED = 2, 6, 20, 8

Argument = int | tuple[Field, int]


class KernelCalls:
    """Every kernel runs along rows. To run it down the columns, give it the transposes."""

    def __init__(self, target: Target) -> None:
        self.target = target
        self.calls: list[list[int]] = []
        self.scratch = 0  # bytes
        self._transposed: dict[View, View] = {}

    def allocate(self, rows: int, columns: int) -> View:
        down = _round_up(columns * self.target.itemsize, CACHE_LINE)
        down += CACHE_LINE * (down % _ALIASING == 0)
        view = View(Field.SCRATCH, self.scratch, (rows, columns), (down, self.target.itemsize))
        self.scratch += rows * down
        return view

    def product_cost(self, A: View, B: View, to_be_transposed: bool) -> int:
        """Roughly, with what will then be done to the result. It only chooses between layouts."""
        (rows, depth), lanes = A.shape, self.target.lanes
        panel = depth * _COPY * self._is_copied(A, B)
        if not self._by_rows(B):
            panel = _round_up(depth, lanes) * _TRANSPOSE
        later = rows * _ENTRYWISE + to_be_transposed * _round_up(rows, lanes) * _TRANSPOSE
        terms = _round_up(rows, _tile_rows(rows)) * depth
        strided = A.base == Field.WEIGHTS and A.strides[1] > _NEAR
        registers = -(-B.shape[1] // lanes)
        return registers * (terms + panel + later) + strided * _STRIDED * terms

    def multiply(self, C: View, A: View, B: View, adding: Argument = 0) -> None:
        (rows, depth), columns, copied = A.shape, B.shape[1], self._is_copied(A, B)
        size, lanes = self.target.itemsize, self.target.lanes
        width = even_piece(columns, products.tile_registers(self.target) * lanes, lanes)
        streamed = not copied and B.strides[0] > _NEAR
        reach = even_piece(depth, _STREAMS if streamed else PANEL // (width * size), lanes)
        height = even_piece(rows, _SLAB // (reach * size), _tile_rows(rows))
        self._call(
            products.product(self.target, _tile_rows(rows), width // lanes),
            *(rows, columns, depth, height, reach, copied, adding),
            *(C.address, C.strides[0], A.address, *A.strides),
            *(B.address, B.strides[0], size if columns == 1 else B.strides[1]),
        )

    def loop(
        self, kernel: Callable[..., int], operations: Any, operands: list[View], *more: Argument
    ) -> None:
        """One of the kernels of loops.py. Operands of one row or column are broadcast."""
        rows, columns = map(max, zip(*(view.shape for view in operands), strict=True))
        formula = loops.Formula(tuple(view.shape[1] < columns for view in operands), operations)
        places = [word for view in operands for word in place(self._with_contiguous_rows(view))]
        self._call(kernel(self.target, formula), rows, columns, *places, *more)

    def _is_copied(self, A: View, B: View) -> bool:
        """Whether B must go into a panel, or will be read often enough to repay that."""
        padded = B.base == Field.SCRATCH and B.strides[1] == self.target.itemsize
        if not (self._by_rows(B) and (padded or self.target.masks)):
            return True
        return A.shape[0] > _FEW_ROWS and not (padded and B.strides[0] <= _NEAR)

    def _by_rows(self, view: View) -> bool:
        return view.strides[1] == self.target.itemsize or view.shape[1] == 1

    def _with_contiguous_rows(self, view: View) -> View:
        if self._by_rows(view):
            return view
        if view not in self._transposed:
            copy = self._transposed[view] = self.allocate(*view.shape)
            kernel = products.transposition(self.target)
            self._call(kernel, *view.shape, *place(copy), view.address, view.strides[1])
        return self._transposed[view]

    def _call(self, kernel: int, *arguments: Argument) -> None:
        words = [kernel, 2 + 2 * len(arguments)]
        for x in arguments:
            words += x if isinstance(x, tuple) else (Field.ROWS, 0) if type(x) is Rows else (0, x)
        self.calls.append(words)


def place(view: View) -> tuple[Argument, int]:
    """A matrix as a loop takes it. A single row stands for every row."""
    return view.address, view.strides[0] if view.shape[0] > 1 else 0


def float_as_word(number: float) -> int:
    return int(struct.unpack("q", struct.pack("d", number))[0])


def even_piece(size: int, most: int, multiple: int) -> int:
    """The length of the fewest nearly equal pieces of `size`, as a multiple, within `most`."""
    pieces = -(-size // max(most // multiple * multiple, multiple))
    return _round_up(-(-size // pieces), multiple)


def _tile_rows(rows: int) -> int:
    return min(_round_up(rows, 2), TILE_ROWS)


def _round_up(number: int, multiple: int) -> int:
    return -(-number // multiple) * multiple
