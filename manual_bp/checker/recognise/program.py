"""The functions and classes on offer, as live objects."""

import dis
import inspect
import re
import sysconfig
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any

_LIBRARIES = (
    str(Path(__file__).parents[2]),
    *(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")),
    *("<frozen", "numpy/"),
)


@dataclass(frozen=True, eq=False)
class Definition:
    """A function, a method, or a class with the arguments of its constructor."""

    name: str
    parameters: tuple[str, ...]
    required: int  # how many of them have no default
    code: CodeType | None = None
    methods: dict[str, "Definition"] = field(default_factory=dict)
    helper: bool = False  # only beside the code under test: imported, or not the one named

    def codes(self) -> Iterator[CodeType]:
        pending = [self.code, *(method.code for method in self.methods.values())]
        while pending:
            if isinstance(code := pending.pop(), CodeType):
                yield code
                pending += code.co_consts


@dataclass(frozen=True)
class Program:
    definitions: dict[str, Definition]  # in the order of their last definition
    get: Callable[[str], Any]
    namespace: dict[str, Any] = field(default_factory=dict)
    constants: dict[str, Any] = field(default_factory=dict)

    def reach(self, definition: Definition) -> list[CodeType]:
        """The code of `definition` and of all that it calls."""
        codes, seen = list(definition.codes()), {definition.name}
        for code in codes:
            for name in set(code.co_names) & self.definitions.keys() - seen:
                seen.add(name)
                codes += self.definitions[name].codes()
        return codes

    def globals_read(self, definition: Definition) -> set[str]:
        return {
            instruction.argval
            for code in self.reach(definition)
            for instruction in dis.get_instructions(code)
            if instruction.opname == "LOAD_GLOBAL"
        } - self.definitions.keys()

    @contextmanager
    def globals_set(self, values: dict[str, Any]) -> Iterator[None]:
        """Lend the code some globals, and leave a live notebook as it was."""
        before = {name: self.namespace[name] for name in values if name in self.namespace}
        self.namespace.update(values)
        try:
            yield
        finally:
            for name in values:
                self.namespace.pop(name, None)
            self.namespace.update(before)


def from_namespace(namespace: dict[str, Any]) -> Program:
    """The program that running a file has left in its globals."""
    found = {name: value for name, value in namespace.items() if _users_functions(value)}
    definitions = {}
    for name in sorted(found, key=lambda name: _position(found[name])):
        own = any(f.__globals__ is namespace for f in _users_functions(found[name]))
        with suppress(ValueError, TypeError):  # it has no signature
            definitions[name] = _live(name, found[name], helper=not own)
    return Program(definitions, found.__getitem__, namespace, dict(namespace))


def from_object(target: Callable[..., Any]) -> tuple[Program, str]:
    """The program around a live function or class, and the name that `target` has in it."""
    owner = getattr(target, "__self__", target)
    if any(hasattr(owner, method) for method in ("backprop", "loss")):
        target = owner if inspect.isclass(owner) else type(owner)
    if not callable(target):
        raise ValueError(f"Pass a function, a class or a path, not a {type(target).__name__}.")
    inside = [target, *(vars(target).values() if inspect.isclass(target) else ())]
    functions = [f for f in map(inspect.unwrap, inside) if inspect.isfunction(f)]
    namespace = functions[0].__globals__ if functions else {}
    name = getattr(target, "__name__", "")
    name = name if name.isidentifier() else "function"
    objects: dict[str, Any] = {
        key: value for key, value in namespace.items() if inspect.isfunction(value)
    }
    objects[name] = target
    definitions = {key: _live(key, value, key != name) for key, value in objects.items()}
    return Program(definitions, objects.__getitem__, namespace, dict(namespace)), name


def is_library(file: str) -> bool:
    return file.startswith(_LIBRARIES)


def _users_functions(value: Any) -> list[FunctionType]:
    """The user's own functions that `value` is, wraps or has as methods."""
    if inspect.isclass(value):
        members = [getattr(m, "__func__", m) for c in value.__mro__ for m in vars(c).values()]
    else:
        members = [value.func if isinstance(value, partial) else value]
    functions = [inspect.unwrap(member) for member in members if callable(member)]
    return [
        f for f in functions if inspect.isfunction(f) and not is_library(f.__code__.co_filename)
    ]


def _position(value: Any) -> list[int]:
    """Its cell, in a notebook, and its line."""
    code = _users_functions(value)[0].__code__
    return [*map(int, re.findall(r"cell (\d+)$", code.co_filename)), code.co_firstlineno]


def _live(name: str, value: Any, helper: bool, skip: int = 0) -> Definition:
    if inspect.isclass(value):
        methods = {
            key: _live(key, f, helper, inspect.isfunction(inspect.getattr_static(value, key)))
            for key, f in inspect.getmembers(value, inspect.isfunction)
        }
        return _class(name, methods, helper)
    parameters = [
        parameter
        for parameter in list(inspect.signature(value).parameters.values())[skip:]
        if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
    ]
    required = sum(parameter.default is parameter.empty for parameter in parameters)
    code = getattr(inspect.unwrap(value), "__code__", None)
    names = [parameter.name for parameter in parameters]
    if code and code.co_flags & inspect.CO_VARARGS and len(names) == 1:
        names += _unpacked(code)
        required = len(names)
    return Definition(name, tuple(names), required, code, helper=helper)


def _unpacked(code: CodeType) -> list[str]:
    """The names that `def f(params, *args)` gives to its args, as SciPy's users write it."""
    start = code.co_argcount + code.co_kwonlyargcount + 1
    unpackings = [i.argval for i in dis.get_instructions(code) if i.opname == "UNPACK_SEQUENCE"]
    return list(code.co_varnames[start : start + unpackings[0]]) if unpackings else []


def _class(name: str, methods: dict[str, Definition], helper: bool) -> Definition:
    constructor = methods.get("__init__", Definition(name, (), 0))
    return Definition(name, constructor.parameters, constructor.required, None, methods, helper)
