"""Numbers that record what is done to them.

Run on arrays of these, equations.py leaves a list of operations on single numbers. The page
replays that list with the learner's numbers, and so needs no backprop of its own.
"""

import operator
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np

from manual_bp.primitives import Array

# A sum this much smaller than its terms is only rounding. On paper 0.1 + 0.2 − 0.3 is 0, and a
# ReLU there has no slope.
_CANCELLED = 1e-14


def _add(u: float, v: float) -> float:
    return 0.0 if abs(u + v) < _CANCELLED * abs(u) else u + v


OPERATIONS: dict[str, Callable[..., Any]] = {
    "+": _add,
    "−": lambda u, v: _add(u, -v),
    "×": operator.mul,
    "/": np.divide,
    "^": np.power,
    ">": operator.gt,
    "max": np.maximum,
    "minus": operator.neg,
    "abs": abs,
    "exp": np.exp,
    "ln": np.log,
    "ln1p": np.log1p,
    "tanh": np.tanh,
    "quote": lambda u: u,  # marks a number that a working prints
}


@np.errstate(all="ignore")
def operate(operation: str, *values: float) -> float:
    return float(OPERATIONS[operation](*values))


def _method(operation: str, reflected: bool = False) -> Callable[..., Any]:
    def method(*operands: Any) -> Any:
        if isinstance(operands[-1], np.ndarray):
            return NotImplemented  # the array applies it to each entry
        return operands[0].record.apply(operation, *operands[:: -1 if reflected else 1])

    return method


class Number:
    """Entry `index` of a record: a "given" value, a "constant", or one of OPERATIONS."""

    def __init__(
        self, record: "Arithmetic", operation: str, value: float, operands: tuple["Number", ...]
    ) -> None:
        self.record, self.index = record, len(record.numbers)
        self.operation, self.value, self.operands = operation, value, operands
        record.numbers.append(self)

    __add__, __radd__ = _method("+"), _method("+", reflected=True)
    __sub__, __rsub__ = _method("−"), _method("−", reflected=True)
    __mul__, __rmul__ = _method("×"), _method("×", reflected=True)
    __truediv__, __rtruediv__ = _method("/"), _method("/", reflected=True)
    __pow__, __gt__, __neg__, __abs__ = map(_method, ["^", ">", "minus", "abs"])
    exp, log, log1p, tanh = map(_method, ["exp", "ln", "ln1p", "tanh"])  # np.exp calls .exp()
    max, quote = _method("max"), _method("quote")

    def __bool__(self) -> bool:
        raise TypeError("A branch on a number cannot be recorded: it might change in the page.")


class Numbers(np.ndarray):
    """An array of Number. A plain array would turn the results of `>` into True and False."""

    def __gt__(self, other: Any) -> Any:
        return np.greater(self, other, dtype=object)


class Arithmetic:
    """The record. An operation that is done twice on the same numbers is kept once."""

    def __init__(self) -> None:
        self.numbers: list[Number] = []
        self._known: dict[Any, Number] = {}

    def given(self, values: Any) -> Any:
        """A number or an array that the page may change."""
        each = np.frompyfunc(lambda value: Number(self, "given", float(value), ()), 1, 1)
        return each(np.asarray(values, float).view(Numbers)) if np.ndim(values) else each(values)

    def apply(self, operation: str, *operands: Any) -> Number:
        numbers = tuple(map(self.number, operands))
        if (key := (operation, *numbers)) not in self._known:
            value = operate(operation, *(number.value for number in numbers))
            self._known[key] = Number(self, operation, value, numbers)
        return self._known[key]

    def number(self, x: Any) -> Number:
        if isinstance(x, Number):
            return x
        if x not in self._known:
            self._known[x] = Number(self, "constant", float(x), ())
        return self._known[x]

    def program(self) -> list[Any]:
        """For the page: each entry is a value, or an operation and the indices of its operands."""
        return [
            [number.operation, *(operand.index for operand in number.operands)]
            if number.operands
            else number.value
            for number in self.numbers
        ]


def _row_max(values: Array) -> Array:
    return np.array([[reduce(Number.max, row)] for row in values])


# The primitives that NumPy cannot do on objects without asking which of two is larger.
PRIMITIVES = {
    "maximum": np.frompyfunc(Number.max, 2, 1),
    "row_max": _row_max,
    "total": lambda values: np.asarray(values).sum(),  # a Number, not an array of one
}
