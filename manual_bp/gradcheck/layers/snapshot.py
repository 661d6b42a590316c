"""The state that a layer can reach, saved so that it can be compared and put back."""

import sys
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from operator import is_
from types import (
    CodeType,
    FunctionType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
    SimpleNamespace,
)
from typing import Any, NamedTuple

import numpy as np

from manual_bp.gradcheck.arrays import bits, is_array, is_instance, is_tensor, to_numbers

_LONGEST = 1000  # a container with more items holds data, and is not searched for state
_DEFINED_IN_PYTHON = 1 << 9  # the flag of a heap type
_OF_MODULES = "_parameters", "_buffers", "_modules"
_LIBRARIES = {"jax", "manual_bp", "numpy", "scipy", "torch", *sys.stdlib_module_names}


class Attribute(str):
    """A key that follows a dot."""


class Place(NamedTuple):
    """The way from a root to a value. The first key names the root."""

    keys: tuple[Any, ...]

    def __str__(self) -> str:
        root, *keys = self.keys
        return root + "".join(f".{k}" if isinstance(k, Attribute) else f"[{k!r}]" for k in keys)

    def get(self, roots: dict[str, Any]) -> Any:
        """What is there now, or None."""
        node = roots
        with suppress(AttributeError, LookupError, TypeError):
            for key in self.keys:
                node = getattr(node, key) if isinstance(key, Attribute) else node[key]
            return node
        return None

    def set(self, roots: dict[str, Any], value: Any) -> None:
        holder, key = Place(self.keys[:-1]).get(roots), self.keys[-1]
        if isinstance(key, Attribute):
            object.__setattr__(holder, key, value)
        elif not isinstance(holder, tuple):
            holder[key] = value


class Snapshot:
    """Everything in some named roots: their items and attributes and, if `through_code`, the
    variables that their functions close over or name. Libraries' objects are not opened."""

    def __init__(self, roots: dict[str, Any], through_code: bool = False) -> None:
        self.values: dict[Place, Any] = {}
        self._copies: dict[int, tuple[Any, Any]] = {}  # each mutable array, and its contents
        self._undo: list[Callable[[], Any]] = []
        layer = roots.get("self")
        self._packages = set(map(_package, layer if type(layer) is tuple else [layer])) - _LIBRARIES
        self._through_code = through_code
        self.objects: dict[int, Any] = {}  # by id; variables of one name share a place
        queue = deque((Place((name,)), root) for name, root in roots.items())
        while queue:  # breadth first, so that a value's first place is its shortest
            place, node = queue.popleft()
            self.values[place] = node
            if id(node) not in self.objects:
                self.objects[id(node)] = node
                queue += ((Place((*place.keys, key)), v) for key, v in self._open(node))
                queue += ((Place((name,)), v) for name, v in self._open_code(node))
        self._changing: list[tuple[Any, Any]] | None = None

    def restore(self) -> None:
        """Put back whatever has changed. Nothing else is written to."""
        for undo in self._undo:
            undo()
        for array, saved in self._changed() if self._changing is None else self._changing:
            (array.data if is_tensor(array) else array)[...] = saved

    def watch_only_changed(self) -> None:
        """From now on, spare `restore` a look at the arrays that are still as they were."""
        self._changing = self._changed()

    def changes(self, later: "Snapshot") -> list[Place]:
        """Where a later snapshot holds other floats, or a new array."""
        return [
            place
            for place, value in later.values.items()
            if (bits(value) and not is_same(self.contents(place), later.contents(place)))
            or (place not in self.values and is_array(value))
        ]

    def overwritten(self) -> list[Place]:
        """The places of arrays whose own memory has changed since."""
        changed = {id(array) for array, _ in self._changed()}
        return [place for place, value in self.values.items() if id(value) in changed]

    def contents(self, place: Place) -> Any:
        """The value as it was."""
        value = self.values.get(place)
        return self._copies[id(value)][1] if id(value) in self._copies else value

    def _changed(self) -> list[tuple[Any, Any]]:
        return [pair for pair in self._copies.values() if not is_same(*pair)]

    def _open(self, node: Any) -> Iterator[tuple[Any, Any]]:
        """Save a node, and give its children."""
        if is_tensor(node):
            if "strided" in str(node.layout):
                self._copies[id(node)] = node, node.detach().clone()
        elif isinstance(node, np.ndarray):
            if node.flags.writeable and not isinstance(node, np.memmap):
                self._copies[id(node)] = node, node.copy()
        elif isinstance(node, dict | list | tuple | set | deque):
            if not isinstance(node, tuple):
                self._save(node)
            if len(node) <= _LONGEST and not isinstance(node, set):
                yield from node.items() if isinstance(node, dict) else enumerate(node)
        elif is_instance(node, "torch.nn", "Module"):  # which files some attributes in dicts
            for holder in vars(node), node._parameters, node._buffers, node._modules:
                self._save(holder)
                yield from ((Attribute(k), v) for k, v in holder.items() if k not in _OF_MODULES)
        elif self._is_open(node):
            if hasattr(node, "__dict__"):
                self._save(vars(node))
                yield from ((Attribute(name), value) for name, value in vars(node).items())
            for name, member in _members(type(node)):
                is_slot = isinstance(member, MemberDescriptorType) and not name.startswith("__")
                if is_slot and hasattr(node, name):
                    self._undo.append(partial(member.__set__, node, getattr(node, name)))
                    yield Attribute(name), getattr(node, name)

    def _open_code(self, node: Any) -> Iterator[tuple[str, Any]]:
        """Save the variables that a node's code uses, and give them by name."""
        if not self._through_code:
            return
        if isinstance(node, MethodType):
            yield from [("self", node.__self__), (node.__name__, node.__func__)]
        elif isinstance(node, partial):
            yield from [("partial", node.func), ("args", node.args), *node.keywords.items()]
        elif isinstance(node, staticmethod | classmethod):
            yield "function", node.__func__
        elif isinstance(node, FunctionType) and self._is_users(node):
            yield from self._open_function(node)
        elif isinstance(node, type) and self._is_users(node):
            for base in filter(self._is_users, node.__mro__):
                yield from (
                    (f"{base.__name__}.{k}", v)
                    for k, v in vars(base).items()
                    if k[:2] != "__" or callable(v)
                )
        elif self._is_open(node):
            yield type(node).__name__, type(node)

    def _open_function(self, function: FunctionType) -> Iterator[tuple[str, Any]]:
        code = function.__code__
        yield f"{code.co_name}.__defaults__", function.__defaults__
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            with suppress(ValueError):  # an empty cell
                self._undo.append(partial(setattr, cell, "cell_contents", cell.cell_contents))
                yield name, cell.cell_contents
        names = set(_names(code))
        used = (function.__globals__.get(name) for name in names)
        modules = [vars(m) for m in used if isinstance(m, ModuleType) and self._is_users(m)]
        for namespace in function.__globals__, vars(function), *modules:
            variables = {name: namespace[name] for name in sorted(names & namespace.keys())}
            self._undo.append(partial(namespace.update, variables))
            yield from variables.items()

    def _save(self, container: Any) -> None:
        saved = dict(container) if isinstance(container, dict) else list(container)
        self._undo.append(partial(_refill, container, saved))

    def _is_open(self, node: Any) -> bool:
        """Whether this is an object whose attributes are the layer's own state."""
        if isinstance(node, SimpleNamespace) or is_instance(node, "torch.nn", "Module"):
            return True
        return not isinstance(node, type) and self._is_users(type(node))

    def _is_users(self, code: Any) -> bool:
        """Whether a function, class or module is of the layer's package, or of none installed."""
        package = _package(code)
        file = getattr(sys.modules.get(package), "__file__", None) or ""
        return package in self._packages or not (package in _LIBRARIES or "-packages" in file)


def is_same(a: Any, b: Any) -> bool:
    """Whether two numbers or arrays are equal, NaN for NaN."""
    if isinstance(a, np.ndarray) and isinstance(b, np.ndarray):
        return a.dtype.hasobject or np.array_equal(a, b, equal_nan=bool(bits(a) and bits(b)))
    if bits(a) and bits(b):
        return np.array_equal(to_numbers(a, "a"), to_numbers(b, "b"), equal_nan=True)
    return is_tensor(a) and is_tensor(b) and a.equal(b)


def _refill(container: Any, saved: Any) -> None:
    same = len(container) == len(saved) and all(map(is_, container, saved))
    if same and isinstance(saved, dict):
        same = all(map(is_, container.values(), saved.values()))
    if not same:
        container.clear()
        (container.extend if isinstance(container, list | deque) else container.update)(saved)


def _package(code: Any) -> str:
    """Code run by `exec` may have no module, and is then the user's like any script."""
    name = getattr(code, "__name__" if isinstance(code, ModuleType) else "__module__", "builtins")
    by_exec = isinstance(code, FunctionType | type) and name in (None, "builtins")
    builtin = isinstance(code, type) and not code.__flags__ & _DEFINED_IN_PYTHON
    return "__main__" if by_exec and not builtin else str(name).partition(".")[0]


def _members(cls: type) -> list[tuple[str, Any]]:
    return [item for base in cls.__mro__ for item in vars(base).items()]


def _names(code: CodeType) -> Iterator[str]:
    """The global and attribute names in a function, and in those nested in it."""
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)
