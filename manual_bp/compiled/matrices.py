"""The little of NumPy's notation that the equations use, defined for compiled code.

A Matrix is a contiguous array, a flag that says whether it stands for its transpose, and the arena
that results are put in. `@` only notes its two factors: the product is made where its use is
known, straight into the right place.
"""

import math
import operator
from typing import Any

from numba.extending import overload_attribute

from manual_bp.compiled import loops
from manual_bp.compiled.arena import empty, empty_from_spare
from manual_bp.compiled.elementary import maximum
from manual_bp.compiled.products import multiply
from manual_bp.compiled.structs import INTERNAL, Struct, define, struct, subroutine

Matrix = struct("Matrix", "array", "flipped", "arena")
Product = struct("Product", "left", "right")
Squares = struct("Squares", "array")

_add_squares, _add_up = loops.add_up(lambda x: x * x), loops.add_up(lambda x: x)
_largest = loops.fold(lambda x: x, maximum, -math.inf)
_times, _set_to_one = loops.store(operator.mul), loops.store(lambda x: x.like(1))


@subroutine
def blank(like: Any, rows: int, columns: int) -> Any:
    return Matrix((empty(like.arena, rows, columns, like.array), False, like.arena))


@subroutine
def _ones(like: Any, rows: int, columns: int) -> Any:
    ones = blank(like, rows, columns)
    _set_to_one((ones.array, ones.array), 0)
    return ones


@subroutine
def _shape(matrix: Any) -> tuple[int, int]:
    return matrix.array.shape[::-1] if matrix.flipped else matrix.array.shape


@subroutine
def _require_alike(first: Any, second: Any) -> None:
    if first.array.shape != second.array.shape or first.flipped != second.flipped:
        raise ValueError("An entrywise operation needs matrices of one shape.")


@overload_attribute(Struct, "T", jit_options=INTERNAL, strict=False)
def _transpose(matrix: Any) -> Any:
    return lambda matrix: Matrix((matrix.array, not matrix.flipped, matrix.arena))


@define(operator.getitem, "Matrix", "UniTuple")
def _columns(matrix: Any, index: Any) -> Any:
    """Theta[:, 1:]. An unrolled Θ lies column by column, so it is always flipped."""
    return Matrix((matrix.array[index[1].start : index[1].stop], True, matrix.arena))


@define(operator.getitem, "Matrix", "Tuple")
def _column(matrix: Any, index: Any) -> Any:
    """Theta[:, 0]"""
    return matrix.array[index[1]]


define(operator.matmul, "Matrix", "Matrix")(lambda left, right: Product((left, right)))


@define(operator.add, "Product", "Array")
def _product_plus_row(product: Any, row: Any) -> Any:
    left, rows, columns = product.left, _shape(product.left)[0], _shape(product.right)[1]
    out, bias = blank(left, rows, columns), Matrix((row[None, :], False, left.arena))
    multiply(_ones(left, rows, 1), bias, out.array, False)
    multiply(left, product.right, out.array, True)
    return out


@define(operator.mul, "Product", "Matrix")
def _product_times_matrix(product: Any, factor: Any) -> Any:
    out = blank(factor, _shape(product.left)[0], _shape(product.right)[1])
    _require_alike(out, factor)
    multiply(product.left, product.right, out.array, False)
    _times((out.array, out.array, factor.array), 0)
    return out


@subroutine
def hstack(parts: Any) -> Any:
    """A column beside a product, laid out column by column like Θ."""
    column, product = parts
    rows, columns = _shape(product.left)[0], _shape(product.right)[1]
    arena = product.left.arena
    out = Matrix((empty_from_spare(arena, 1 + columns, rows, column.array), False, arena))
    for i in range(rows):
        out.array[0, i] = column.array[i, 0]
    multiply(product.right.T, product.left.T, out.array[1:], False)
    return out.T


@define(operator.pow, "Matrix", None)
def _squares(matrix: Any, power: Any) -> Any:
    if power != 2:
        raise ValueError("The only power of a whole matrix is its square.")
    return Squares((matrix.array,))


def total(values: Any) -> float:
    """The sum of all entries."""
    raise TypeError("total exists in compiled code only")


define(total, "Matrix")(lambda values: _add_up((values.array,)))
define(total, "Squares")(lambda values: _add_squares((values.array,)))


@subroutine
def row_sum(matrix: Any) -> Any:
    rows, columns = _shape(matrix)
    sums = blank(matrix, rows, 1)
    multiply(_ones(matrix, 1, columns), matrix.T, sums.array.reshape(1, rows), False)
    return sums


@subroutine
def row_max(matrix: Any) -> Any:
    values, out = matrix.array, blank(matrix, len(matrix.array), 1)
    for i in range(len(values)):
        out.array[i, 0] = _largest((values[i],))
    return out


@subroutine
def _broadcast(matrix: Any, other: Any) -> Any:
    """A column repeated to the width of `other`. Any other matrix stays as it is."""
    rows, columns = other.array.shape
    if matrix.array.shape != (rows, 1) or columns == 1:
        return matrix
    out = blank(matrix, rows, columns)
    multiply(matrix, _ones(matrix, 1, columns), out.array, False)
    return out


def entrywise(name: str, *formulas: loops.Formula | None) -> Any:
    """A compiled `f(choice, *matrices)` that applies one of the formulas to one or two matrices."""
    loop = loops.store(*formulas)

    def on_matrices(choice: int, *matrices: Any) -> Any:
        first, last = matrices[0], matrices[-1]
        _require_alike(first, last)
        out = empty(first.arena, first.array.shape[0], first.array.shape[1], first.array)
        if len(matrices) == 1:
            loop((out, first.array), choice)
        else:
            loop((out, first.array, last.array), choice)
        return Matrix((out, first.flipped, first.arena))

    on_matrices.__qualname__ = name
    return subroutine(on_matrices)


_ARITHMETIC = (operator.add, operator.sub, operator.mul, operator.truediv)
_arithmetic = entrywise("arithmetic", *_ARITHMETIC)


def _define_arithmetic(choice: int) -> None:
    define(_ARITHMETIC[choice], "Matrix", "Matrix")(
        lambda a, b: _arithmetic(choice, _broadcast(a, b), _broadcast(b, a))
    )


for _choice in range(len(_ARITHMETIC)):
    _define_arithmetic(_choice)
