"""The little of NumPy's notation that the equations use, defined for compiled code.

A Matrix is a contiguous array, and a flag that says whether it stands for its transpose. `@` only
notes its two factors. The product is made where its use is known, straight into the right place.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from numba.extending import overload_attribute, overload_method

from manual_bp.compiled import blas, loops
from manual_bp.compiled.structs import INTERNAL, Struct, define, internal, struct

Matrix = struct("Matrix", "array", "flipped")
Product = struct("Product", "left", "right")
Squares = struct("Squares", "array")

_add_squares = loops.add_up(lambda x: x * x)
_add_up = loops.add_up(lambda x: x)
_multiply = loops.store(operator.mul)


def entrywise(name: str, *formulas: loops.Formula | None) -> Any:
    """A compiled `f(choice, *matrices)` that applies one of the formulas."""
    loop = loops.store(*formulas)

    def on_matrices(choice: int, *matrices: Any) -> Any:
        first, last = matrices[0], matrices[-1]
        _require_alike(first, last)
        out = blas.empty(first.array.shape[0], first.array.shape[1], first.array)
        if len(matrices) == 1:
            loop((out, first.array), choice)
        else:
            loop((out, first.array, last.array), choice)
        return Matrix((out, first.flipped))

    on_matrices.__qualname__ = name  # cached code is linked by name
    return internal(on_matrices)


@internal
def _require_alike(first: Any, second: Any) -> None:
    if first.array.shape != second.array.shape or first.flipped != second.flipped:
        raise ValueError("An entrywise operation needs matrices of one shape.")


@overload_attribute(Struct, "T", jit_options=INTERNAL)
def _transpose(matrix):  # type: ignore[no-untyped-def]
    return lambda matrix: Matrix((matrix.array, not matrix.flipped))


@define(operator.getitem, "Matrix", "UniTuple")
def _columns(matrix: Any, index: Any) -> Any:
    """Theta[:, 1:]. An unrolled Θ lies column by column, so it is always flipped."""
    return Matrix((matrix.array[index[1].start : index[1].stop], True))


@define(operator.getitem, "Matrix", "Tuple")
def _column(matrix: Any, index: Any) -> Any:
    """Theta[:, 0]"""
    return matrix.array[index[1]]


@overload_method(Struct, "sum", jit_options=INTERNAL)
def _column_sums(matrix, axis):  # type: ignore[no-untyped-def]
    def by_blas(matrix, axis):  # type: ignore[no-untyped-def]
        rows, columns = matrix.array.shape
        sums = np.empty((1, columns), matrix.array.dtype)
        blas.multiply(
            np.ones((1, rows), sums.dtype), False, matrix.array, matrix.flipped, sums, False
        )
        return sums[0]

    return by_blas


@define(operator.matmul, "Matrix", "Matrix")
def _product(left: Any, right: Any) -> Any:
    return Product((left, right))


@internal
def _shape(product: Any) -> tuple[int, int]:
    left, right = product.left, product.right
    return left.array.shape[1 if left.flipped else 0], right.array.shape[0 if right.flipped else 1]


@define(operator.add, "Product", "Array")
def _product_plus_row(product: Any, row: Any) -> Any:
    (rows, columns), left, right = _shape(product), product.left, product.right
    out = blas.empty(rows, columns, row)
    blas.multiply(np.ones((rows, 1), row.dtype), False, row.reshape(1, len(row)), False, out, False)
    blas.multiply(left.array, left.flipped, right.array, right.flipped, out, True)
    return Matrix((out, False))


@define(operator.mul, "Product", "Matrix")
def _product_times_matrix(product: Any, factor: Any) -> Any:
    (rows, columns), left, right = _shape(product), product.left, product.right
    out = blas.empty(rows, columns, factor.array)
    blas.multiply(left.array, left.flipped, right.array, right.flipped, out, False)
    _require_alike(Matrix((out, False)), factor)
    _multiply((out, out, factor.array), 0)
    return Matrix((out, False))


@internal
def hstack(parts: Any) -> Any:
    """A column beside a product, laid out column by column like Θ."""
    column, product = parts
    (rows, columns), left, right = _shape(product), product.left, product.right
    out = blas.empty(1 + columns, rows, column)
    for i in range(rows):
        out[0, i] = column[i, 0]
    blas.multiply(right.array, not right.flipped, left.array, not left.flipped, out[1:], False)
    return Matrix((out, True))


@define(operator.pow, "Matrix", None)
def _squares(matrix: Any, power: Any) -> Any:
    if power != 2:
        raise ValueError("The only power of a whole matrix is its square.")
    return Squares((matrix.array,))


def total(values: Any) -> float:
    """The sum of all entries."""
    raise NotImplementedError("total exists in compiled code only")


define(total, "Matrix")(lambda values: _add_up((values.array,)))
define(total, "Squares")(lambda values: _add_squares((values.array,)))


def along_rows(combine: Callable[[Any, Any], Any]) -> Any:
    """Each row reduced to one number, which then fills the row, as broadcasting would."""

    def reduce(matrix: Any) -> Any:
        values = matrix.array
        rows, columns = values.shape
        out = blas.empty(rows, columns, values)
        for i in range(rows):
            result = values[i, 0]
            for j in range(1, columns):
                result = combine(result, values[i, j])
            for j in range(columns):
                out[i, j] = result
        return Matrix((out, False))

    reduce.__qualname__ = f"row_{combine.__name__}"
    return internal(reduce)


_ARITHMETIC = (operator.add, operator.sub, operator.mul, operator.truediv)
_arithmetic = entrywise("arithmetic", *_ARITHMETIC)


def _define_arithmetic(choice: int) -> None:
    define(_ARITHMETIC[choice], "Matrix", "Matrix")(lambda a, b: _arithmetic(np.intp(choice), a, b))


for _choice in range(len(_ARITHMETIC)):
    _define_arithmetic(_choice)
