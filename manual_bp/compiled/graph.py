"""The little of NumPy's notation that the equations use, on matrices that only record it.

Running equations.py on these leaves a graph of its operations, which fusion.py then translates.
"""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from manual_bp.compiled.native import elementary
from manual_bp.compiled.views import View
from manual_bp.substitution import substitute

Graph = dict[tuple[Any, ...], "Matrix"]  # in order of making; what is asked twice is made once
GIVEN, TRANSPOSE, PRODUCT, FOLD = "given", "transpose", "product", "fold"


def _entrywise(function: Callable[..., Any], reverse: bool = False) -> Callable[..., "Matrix"]:
    def record(matrix: "Matrix", other: Any = None) -> "Matrix":
        if other is None:
            return matrix.made(matrix.shape, function, matrix)
        shape = matrix.shape
        if not isinstance(other, Matrix):
            other = repr(float(other))  # as text, so that a formula can tell it from an index
        elif other.shape != shape:
            shape = tuple(map(_broadcast, shape, other.shape))
        return matrix.made(shape, function, *((other, matrix) if reverse else (matrix, other)))

    return record


def _broadcast(first: int, second: int) -> int:
    if first != second and 1 not in (first, second):
        raise ValueError("The shapes of an entrywise operation do not match.")
    return max(first, second)


class Matrix:
    """`operation` is an entrywise function, or one of GIVEN, TRANSPOSE, PRODUCT and FOLD."""

    def __init__(self, graph: Graph, shape: Any, operation: Any, *operands: Any) -> None:
        self.graph, self.shape, self.operation, self.operands = graph, shape, operation, operands
        self.inputs = [operand for operand in operands if type(operand) is Matrix]

    def made(self, shape: Any, *recipe: Any) -> "Matrix":
        return self.graph.setdefault(recipe, Matrix(self.graph, shape, *recipe))

    __add__, __radd__ = _entrywise(operator.add), _entrywise(operator.add, True)
    __sub__, __rsub__ = _entrywise(operator.sub), _entrywise(operator.sub, True)
    __mul__, __rmul__ = _entrywise(operator.mul), _entrywise(operator.mul, True)
    _divided, __rtruediv__ = _entrywise(operator.truediv), _entrywise(operator.truediv, True)
    __neg__, __abs__, __gt__ = _entrywise(operator.neg), _entrywise(abs), _entrywise(operator.gt)

    def __truediv__(self, other: Any) -> "Matrix":
        by_one_number = isinstance(other, Matrix) and other.shape == (1, 1) != self.shape
        return self * (1 / other) if by_one_number else self._divided(other)

    def __pow__(self, power: int) -> "Matrix":
        return self if power == 1 else self * self ** (power - 1)

    def __matmul__(self, other: "Matrix") -> "Matrix":
        if self.shape[1] != other.shape[0]:
            raise ValueError("The shapes of a matrix product do not chain.")
        return self.made((self.shape[0], other.shape[1]), PRODUCT, self, other)

    @property
    def T(self) -> "Matrix":
        return self.made(self.shape[::-1], TRANSPOSE, self)

    def __getitem__(self, index: tuple[slice, slice | int]) -> "Matrix":
        """Some columns of a given matrix, or one of them as a vector, which broadcasts as a row."""
        (view,), (_, chosen) = self.operands, index
        if isinstance(chosen, int):
            return given(self.graph, view.columns(chosen, chosen + 1).T)
        return given(self.graph, view.columns(*chosen.indices(self.shape[1])[:2]))


def given(graph: Graph, view: View) -> Matrix:
    return Matrix(graph, view.shape, GIVEN, view)


@dataclass(frozen=True)
class Total:
    """A number: the sum of some matrices' entries, each matrix with a factor."""

    terms: tuple[tuple[float, Matrix], ...] = ()

    def __add__(self, other: "Total") -> "Total":
        return Total(self.terms + other.terms)

    def __mul__(self, number: float) -> "Total":
        return Total(tuple((factor * number, matrix) for factor, matrix in self.terms))

    __rmul__ = __mul__

    def __truediv__(self, number: float) -> "Total":
        return self * (1 / number)


def total(values: Matrix) -> Total:
    return Total(((1.0, values),))


def _fold(combine: Callable[..., Any]) -> Callable[[Matrix], Matrix]:
    return lambda values: values.made((values.shape[0], 1), FOLD, values, combine)


recording = substitute(
    **{
        name: _entrywise(getattr(elementary, name))
        for name in ("exp", "log", "log1p", "maximum", "tanh")
    },
    row_sum=_fold(operator.add),
    row_max=_fold(elementary.maximum),
    total=total,
    hstack=tuple,  # Δ stays in its two parts, the bias column and the rest
    zero_bias=lambda weights: weights,  # E8 is given a run of weights with no bias among them,
)
on_biases = substitute(zero_bias=lambda biases: 0.0)  # or a run of biases alone
