"""What a tape holds: a node for each value that was computed, with its place in the source."""

import math
import operator
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np

from manual_bp.primitives import Array

ENTRY_BITS = 32  # an entry's address is its node's index, then its place in that node's value


@dataclass(frozen=True, eq=False)
class Span:
    """An expression in the source."""

    file: str
    line: int
    statement: int  # the first line of its statement
    columns: tuple[int, int] = (0, 0)  # where it starts, and where on its last line it ends
    name: str = ""  # what its value is assigned to
    literals: tuple[bool, ...] = ()  # which of its operands are numbers written out
    negates: bool = False  # whether its first operand is written with a minus, as in -y + h


@dataclass(eq=False)
class Site:
    """An expression, reached through one chain of calls."""

    span: Span
    caller: "Site | None" = None
    inner: dict[Span, "Site"] = field(default_factory=dict)

    def at(self, span: Span) -> "Site":
        if span not in self.inner:
            self.inner[span] = Site(span, self)
        return self.inner[span]


class Node:
    """`value` is `function(*arguments)`, with each node among them standing for its value.

    An input has no function. `kind` is the operation's plain name, such as "add" or "tanh".
    """

    __slots__ = (
        "arguments",
        "function",
        "index",
        "kind",
        "named",
        "parents",
        "site",
        "stored",
        "value",
    )

    def __init__(
        self,
        index: Any,
        value: Any,
        site: Site,
        kind: str,
        function: Callable[..., Any] | None = None,
        arguments: tuple[Any, ...] = (),
    ) -> None:
        self.index, self.value, self.site, self.kind = index, value, site, kind
        self.function, self.arguments = function, arguments
        self.parents = [a for a in arguments if type(a) is Node] if function else []
        self.named = site  # where it was first given a name, perhaps by a caller
        self.stored = site  # where it was last assigned to something

    @property
    def name(self) -> str:
        return self.named.span.name

    @property
    def shape(self) -> tuple[int, ...]:
        return getattr(self.value, "shape", ())

    @property
    def size(self) -> int:
        return getattr(self.value, "size", 1)

    @property
    def is_real(self) -> bool:
        value = self.value
        return isinstance(value, float) or (hasattr(value, "dtype") and value.dtype.kind == "f")

    @property
    def is_move(self) -> bool:
        """Whether it only copies or rearranges entries."""
        return self.kind in _MOVES and bool(self.parents) and (
            self.kind == "gather"
            or (type(first := self.arguments[0]) is Node and _is_numeric(first.value))
        )  # fmt: skip

    def addresses(self) -> Array:
        return _addresses(self.index, self.shape)

    def origin(self, since: int = 0) -> Array:
        """Where each of its entries was computed. Nodes before `since` count as computed."""
        if self.index < since or not self.is_move:
            return self.addresses()
        assert self.function
        if self.kind == "gather":
            return self.function(*(parent.origin(since) for parent in self.parents))
        first, *rest = self.arguments
        if self.kind in _CONVERSIONS:
            return first.origin(since).reshape(self.shape)
        rest = [argument.value if type(argument) is Node else argument for argument in rest]
        addresses = first.origin(since)
        if isinstance(first.value, np.matrix):
            addresses = addresses.view(np.matrix)
        return np.asarray(self.function(addresses, *rest)).reshape(self.shape)


_CONVERSIONS = {"array", "asarray", "astype", "copy", "deepcopy", "float", "float64", "item",
                "asmatrix", "matrix", "atleast_1d", "atleast_2d", "round", "float32",
                "float16"}  # fmt: skip
_MOVES = _CONVERSIONS | {"gather", "getitem", "T", "transpose", "swapaxes", "reshape", "ravel",
                         "flatten", "squeeze", "expand_dims"}  # fmt: skip
PRODUCTS = {"mul", "matmul", "outer", "einsum", "tensordot", "inner", "convolve", "correlate",
            "convolve2d", "correlate2d", "fftconvolve"}  # fmt: skip
_KINDS = {"subtract": "sub", "multiply": "mul", "divide": "truediv", "true_divide": "truediv",
          "power": "pow", "dot": "matmul", "negative": "neg", "absolute": "abs", "fabs": "abs",
          "around": "round", "fsum": "sum"}  # fmt: skip


def kind_of(function: Any) -> str:
    """One name for `a - b`, `np.subtract(a, b)` and the like."""
    name = getattr(function, "__name__", "call")
    return _KINDS.get(name, name)


@lru_cache(16)  # a loop over an array's entries asks for the same ones again and again
def _addresses(index: int, shape: tuple[int, ...]) -> Array:
    return (np.arange(math.prod(shape)) + (index << ENTRY_BITS)).reshape(shape)


def _is_numeric(value: Any) -> bool:
    return isinstance(value, float) or (hasattr(value, "dtype") and value.dtype.kind in "biuf")


def unmoved(node: Node, since: int = 0) -> Node:
    """The node whose entries these are, if they come from just one."""
    while node.index >= since and node.is_move:
        if node.kind == "gather" and len(node.parents) > 1:
            break
        node = node.parents[0]
    return node


def ancestors(
    nodes: Iterable[Node],
    parents: Callable[[Node], Iterable[Node]] = operator.attrgetter("parents"),
) -> set[Node]:
    """These nodes and all that they were computed from."""
    found = set(nodes)
    pending = list(found)
    while pending:
        for parent in parents(pending.pop()):
            if parent not in found:
                found.add(parent)
                pending.append(parent)
    return found


def descendants(
    nodes: Iterable[Node], among: Iterable[Node], barred: Collection[Node] = ()
) -> set[Node]:
    """These nodes and those computed from them, not through `barred`. `among` is in tape order."""
    found = set(nodes)
    for node in among:
        if not found.isdisjoint(node.parents) and node not in barred:
            found.add(node)
    return found


def joined(values: Iterable[Any]) -> Array:
    """All their entries in one plain vector, which np.matrix would not give."""
    return np.concatenate([np.asarray(value) for value in values], axis=None)


def in_order(nodes: Iterable[Node]) -> list[Node]:
    return sorted(nodes, key=operator.attrgetter("index"))
