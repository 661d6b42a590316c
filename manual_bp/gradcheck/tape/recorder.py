"""The hooks that instrumented code calls. Each does the real operation, and puts it on the tape."""

import math
import operator
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, islice, repeat
from types import FunctionType, MethodType
from typing import Any

import numpy as np

from manual_bp.gradcheck.tape.graph import Node, Site, Span, kind_of
from manual_bp.gradcheck.tape.memory import Tape
from manual_bp.primitives import Array

_ITERATING = {zip, enumerate, reversed, list, tuple, iter, map, sorted}
_REDUCING = {sum, max, min, math.fsum, math.prod}
_NUMERIC = {*_REDUCING, abs, pow, round, float, int, bool}
_NUMERIC_PACKAGES = {"numpy", "scipy", "math", "_operator", "copy", "statistics", "sklearn"}
_NOT_PURE = ("random", "scipy.optimize", "sklearn.model_selection", "sklearn.utils")
_MUTATING = {"fill", "at", "copyto", "fill_diagonal", "put", "putmask", "place", "put_along_axis"}
_SHAPED_LIKE = {"zeros_like", "ones_like", "empty_like", "full_like", "shape", "size", "ndim"}
_PLAIN = (int, np.generic, list, tuple)  # results that are kept, though not followed
_LONGEST_LIST = 5000  # a longer one is data, not values to follow one by one


class Recorder:
    """With no `tape`, the program runs untouched. `on_node` may raise, to end the run.

    `sizes` cuts a large run down: each length, axis or whole number that is among its keys
    becomes that key's value.
    """

    def __init__(self) -> None:
        self.tape: Tape | None = None
        self.files: set[str] = set()  # whose code is instrumented
        self.sizes: dict[int, int] = {}
        self.loops: dict[object, int] = {}  # the lengths of those now running
        self.on_node: Callable[[Node], None] = lambda node: None
        self.site = Site(Span("", 0, 0))

    # Hooks

    def number(self, span: Span, value: float) -> float:
        """Python shares equal literals, but two weights that start equal are still two."""
        if type(value) is int or self.tape is None:
            return self.sizes.get(value, value)  # type: ignore[call-overload]
        value = float(repr(self.sizes.get(value, value)))  # type: ignore[call-overload]
        self.tape.bind(value, self.tape.add(value, self.site.at(span), "input"))
        return value

    def named(self, span: Span, value: Any) -> Any:
        """In `self.bias = bias`, a value that has no name yet gets one."""
        if self.tape and (node := self.tape.known.get(id(value))) and span.name:
            node.stored = self.site.at(span)
            node.named = node.named if node.name else node.stored
        return value

    def binary(self, span: Span, function: Any, a: Any, b: Any) -> Any:
        if self.tape is None or not (_is_value(a) or _is_value(b)):
            if hasattr(a, "__dict__") or hasattr(b, "__dict__") or _is_ragged(a) or _is_ragged(b):
                return self._enter(span, function, a, b)
            return self._cut(function(a, b)) if self.sizes else function(a, b)
        if _is_ragged(a) or _is_ragged(b) or self._is_own(type(a)) or self._is_own(type(b)):
            return self._enter(span, function, a, b)
        return self._record(span, function, (a, b))

    def update(self, span: Span, function: Any, a: Any, b: Any) -> Any:
        """`a += b`, and the like."""
        in_place = getattr(operator, f"i{function.__name__.rstrip('_')}")
        if self.tape is not None and _is_array(a):
            self._overwrite(span, a, function, (a, b), partial(in_place, a, b))
            return a
        if isinstance(a, int | float | np.number):
            return self.binary(span, function, a, b)
        return self._enter(span, in_place, a, b)

    def update_item(self, span: Span, function: Any, whole: Any, index: Any, b: Any) -> None:
        part = self.item(span, whole, index)
        if self.tape is not None and _is_array(whole):
            self.store(span, whole, index, self.binary(span, function, part, b))
        else:
            whole[index] = self.update(span, function, part, b)

    def item(self, span: Span, whole: Any, index: Any) -> Any:
        if self.tape is None or not (_is_array(whole) or type(whole).__name__[1:] == "Class"):
            part = self._cut(whole[index])
            if span.name and self.tape and _is_array(part):  # as in W1 = parameters["W1"]
                self.tape.read(part, self.site.at(span))
            return self.named(span, part)
        if not _is_array(whole) or not _is_basic(index):  # np.r_ and np.c_ are of such a class
            return self._record(span, operator.getitem, (whole, index))
        if id(whole) in self.tape.known or not self.tape.is_partly_written(whole):
            return self._record(span, operator.getitem, (whole, index))
        part = whole[index]
        if not isinstance(part, np.ndarray):
            self.tape.read_entry(part, whole[_as_view(index)], self.site.at(span))
        return part

    def target(self, span: Span, whole: Any) -> Any:
        """What `whole[index] = value` assigns to."""
        return _Target(self, span, whole) if self.tape is not None and _is_array(whole) else whole

    def store(self, span: Span, whole: Array, index: Any, value: Any) -> None:
        assert self.tape
        if not _is_basic(index):
            write = partial(operator.setitem, whole, index, value)
            return self._overwrite(span, whole, _written, (whole, index, value), write)
        site, part = self.site.at(span), whole[_as_view(index)]
        node = self._operand(value, site)
        if type(node) is not Node or node.kind == "list" or _is_lossy(node, whole):
            node = self._operand(self._record(span, np.array, (value, whole.dtype)), site)
        self.tape.before_write(part, site)
        whole[index] = value
        if part.size:
            self.tape.after_write(part, node)

    def attribute(self, span: Span, owner: Any, name: str) -> Any:
        if self.tape is None or not _is_value(owner):
            return getattr(owner, name)
        function = np.transpose if name == "T" else np.ravel if name == "A1" else np.asarray
        if name == "mT":
            return self._record(span, np.swapaxes, (owner, -1, -2))
        return self._record(span, function, (owner,), partial(getattr, owner, name))

    def entries(self, span: Span, value: Any, nesting: tuple = ()) -> Any:
        """Iterating over an array is indexing it. `nesting` says which parts are unpacked too."""
        items = value
        if self.tape is not None and _is_array(value) and value.ndim:
            items = (self.item(span, value, i) for i in range(len(value)))
        if not any(nesting):
            return items
        pairs = zip(items, chain(nesting, repeat(None)), strict=False)
        return [self.entries(span, item, inner) if inner else item for item, inner in pairs]

    def loop(self, span: Span, iterable: Iterable[Any], nesting: tuple | None) -> Iterator[Any]:
        items = iter(self.entries(span, iterable))
        length = operator.length_hint(iterable)
        if length in self.sizes:
            items = islice(items, self.sizes[length])
        if nesting:
            items = (self.entries(span, item, nesting) for item in items)
        return self._counted(items, length)

    def call(self, span: Span, function: Any, /, *arguments: Any, **keywords: Any) -> Any:
        if self.tape is None:
            return function(*arguments, **keywords)
        name, owner = getattr(function, "__name__", ""), getattr(function, "__self__", None)
        if function is len or self._is_own(function):
            return self._enter(span, function, *arguments, **keywords)
        if _among(function, _ITERATING):
            rows = [self.entries(span, argument) for argument in arguments]
            lazy = function is reversed and rows[0] is not arguments[0]
            return self._enter(span, function, *([list(rows[0])] if lazy else rows), **keywords)
        if _is_value(owner) and hasattr(type(owner), name):
            function, arguments = getattr(type(owner), name), (owner, *arguments)
        elif _among(function, _REDUCING) and arguments and isinstance(arguments[0], Iterator):
            arguments = (list(arguments[0]), *arguments[1:])
        elif not _is_pure(function):
            return self._outside(span, function, arguments, keywords)
        run = partial(function, *arguments, **keywords)
        out = keywords.pop("out", None)
        if isinstance(function, np.ufunc) and len(arguments) > function.nin:
            out, arguments = arguments[function.nin], arguments[: function.nin]
        kind = kind_of(function)
        if keywords:
            function = _with_keywords(function, kind, tuple(keywords))
            arguments = (*arguments, *keywords.values())
        if name in _MUTATING and _is_array(arguments[0]):
            return self._overwrite(span, arguments[0], partial(_on_copy, function), arguments, run)
        if _is_array(out):
            return self._overwrite(span, out, function, arguments, run)
        return self._record(span, function, arguments, run)

    # What the hooks share

    def _is_own(self, function: Any) -> bool:
        """Whether it is a function, a class or an object of the program's."""
        if isinstance(function, MethodType):
            function = function.__func__
        if isinstance(function, type):
            function = function.__init__  # type: ignore[misc]
        return isinstance(function, FunctionType) and function.__code__.co_filename in self.files

    def _enter(self, span: Span, function: Any, /, *arguments: Any, **keywords: Any) -> Any:
        """Call code that records its own operations."""
        caller = self.site
        self.site = caller.at(span)
        try:
            result = function(*arguments, **keywords)
        finally:
            self.site = caller
        return self.named(span, result)

    def _outside(self, span: Span, function: Any, arguments: tuple, keywords: dict) -> Any:
        """Call what cannot be run again, such as a random draw. Its result is an input."""
        tape, site = self.tape, self.site.at(span)
        assert tape
        if getattr(function, "__name__", "") == "shuffle" and _is_array(arguments[0]):
            tape.before_write(arguments[0], site)
            tape.forget(arguments[0])
        given = tuple(
            filter(None, (tape.known.get(id(a)) for a in (*arguments, *keywords.values())))
        )
        result = self._cut(self._enter(span, function, *arguments, **keywords))
        if _is_value(result) and id(result) not in tape.known:
            kind = "random" if "random" in _package(function) else "outside"
            self.on_node(tape.bind(result, tape.add(result, site, kind, None, given)))
        return result

    def _record(self, span: Span, function: Any, arguments: tuple, run: Any = None) -> Any:
        tape, site = self.tape, self.site.at(span)
        assert tape
        operands = self._operands(span, site, arguments)
        self.tape = None  # a library may call back into the program
        try:
            result = run() if run else function(*arguments)
        finally:
            self.tape = tape
        if self.sizes:
            result = self._cut(result)
        kind = kind_of(function)
        if kind in _SHAPED_LIKE or Node not in map(type, operands):
            if _is_value(result) and id(result) not in tape.known:
                self.on_node(tape.bind(result, tape.add(result, site, kind, None, operands)))
        elif kind in ("max", "min") and function in _REDUCING and _is_value(result):
            result = float(repr(float(result))) if np.ndim(result) == 0 else result
            self._bind(result, tape.add(result, site, kind, function, operands))
        elif id(result) not in tape.known and (_is_value(result) or isinstance(result, _PLAIN)):
            self._bind(result, tape.add(_frozen(result), site, kind, function, operands))
        return result

    def _bind(self, result: Any, node: Node) -> None:
        assert self.tape
        if _is_value(result):
            self.tape.bind(result, node)
        elif isinstance(result, list | tuple) and len(result) <= _LONGEST_LIST:
            for i, part in enumerate(result):
                if _is_value(part) or isinstance(part, list | tuple):
                    call = operator.getitem, (node, i)
                    self._bind(part, self.tape.add(_frozen(part), node.site, "part", *call))
        self.on_node(node)

    def _overwrite(
        self, span: Span, array: Array, function: Any, arguments: tuple, run: Any
    ) -> Any:
        """`run` changes `array` in place to what `function(*arguments)` would return."""
        tape, site = self.tape, self.site.at(span)
        assert tape
        operands = self._operands(span, site, arguments)
        tape.before_write(array, site)
        result = run()
        node = tape.add(array.copy(order="K"), site, kind_of(function), function, operands)
        if array.size:
            tape.after_write(array, node)
        self.on_node(node)
        return result

    def _operands(self, span: Span, site: Site, arguments: tuple) -> tuple:
        literals = span.literals if len(span.literals) == len(arguments) else ()
        return tuple([
            value if literals and literals[i] and type(value) in (int, float)
            else self._operand(value, site)
            for i, value in enumerate(arguments)
        ])  # fmt: skip

    def _operand(self, value: Any, site: Site) -> Any:
        """A node for whatever holds numbers to follow, and anything else as it is."""
        assert self.tape
        if node := self.tape.known.get(id(value)):
            return node
        if _is_value(value):
            return self.tape.read(value, site)
        if type(value) in (list, tuple) and len(value) <= _LONGEST_LIST:
            parts = tuple([self._operand(part, site) for part in value])
            if Node in map(type, parts):
                return self.tape.add(_frozen(value), site, "list", _PACK[type(value)], parts)
            return type(value)(parts)
        return value

    def _counted(self, items: Iterator[Any], length: int) -> Iterator[Any]:
        self.loops[items] = length
        try:
            yield from items
        finally:
            del self.loops[items]

    def _cut(self, value: Any) -> Any:
        if not self.sizes:
            return value
        if type(value) is int:
            return self.sizes.get(value, value)
        if type(value) is tuple:
            return tuple(map(self._cut, value))
        if type(value) is list and len(value) in self.sizes:
            return value[: self.sizes[len(value)]]
        if isinstance(value, np.ndarray) and not self.sizes.keys().isdisjoint(value.shape):
            return value[tuple(slice(self.sizes.get(n)) for n in value.shape)].copy()
        return value


class _Target:
    def __init__(self, recorder: Recorder, span: Span, whole: Array) -> None:
        self.store = partial(recorder.store, span, whole)

    def __setitem__(self, index: Any, value: Any) -> None:
        self.store(index, value)


_PACK: dict[type, Callable[..., Any]] = {
    list: lambda *parts: list(parts),
    tuple: lambda *parts: parts,
}


def _is_array(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.dtype.kind in "biuf"


def _is_ragged(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.dtype.kind == "O"


def _is_value(value: Any) -> bool:
    """Whether it is followed. A whole number or a truth value is not: it stays as it was."""
    return isinstance(value, float | np.floating) or _is_array(value) or _is_series(value)


def _is_series(value: Any) -> bool:
    return type(value).__name__ in ("Series", "DataFrame")


def _is_basic(index: Any) -> bool:
    parts = index if type(index) is tuple else (index,)
    return all(p is None or p is ... or isinstance(p, int | np.integer | slice) for p in parts)


def _as_view(index: Any) -> tuple:
    """The same index, but such that even one entry is given as a view."""
    parts = index if type(index) is tuple else (index,)
    return parts if ... in parts else (*parts, ...)


def _is_lossy(node: Node, array: Array) -> bool:
    return node.is_real and array.dtype.kind != "f"


def _among(function: Any, functions: set[Any]) -> bool:
    return getattr(function, "__module__", "") in ("builtins", "math") and function in functions


def _package(function: Any) -> str:
    owner = getattr(function, "__self__", None)
    return (
        getattr(function, "__module__", None)
        or type(function if owner is None else owner).__module__
    )


def _is_pure(function: Any) -> bool:
    """Whether it only computes, so that it can be run again."""
    package = _package(function).lower()
    if isinstance(function, np.ufunc | np.vectorize) or _among(function, _NUMERIC):
        return True
    return package.split(".")[0] in _NUMERIC_PACKAGES and not any(x in package for x in _NOT_PURE)


def _frozen(value: Any) -> Any:
    """A list as it is now, since the program may go on to change it."""
    return [_frozen(part) for part in value] if type(value) is list else value


def _with_keywords(function: Any, kind: str, keywords: tuple[str, ...]) -> Any:
    """The function with its keyword arguments last, by position."""

    def call(*arguments: Any) -> Any:
        count = len(arguments) - len(keywords)
        return function(*arguments[:count], **dict(zip(keywords, arguments[count:], strict=True)))

    call.__name__ = kind
    return call


def _on_copy(mutate: Any, array: Array, *arguments: Any) -> Array:
    mutate(array := array.copy(), *arguments)
    return array


def _written(array: Array, index: Any, value: Any) -> Array:
    return _on_copy(operator.setitem, array, index, value)
