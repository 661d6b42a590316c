"""The functions and classes on offer, as live objects."""

import dis
import inspect
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from types import CodeType, FunctionType
from typing import Any

from manual_bp.gradcheck import is_library


@dataclass(frozen=True, eq=False)
class Definition:
    """A function, a method, or a class with the arguments of its constructor."""

    name: str
    parameters: tuple[str, ...]
    required: int  # how many of them have no default
    words: frozenset[Any]  # the names and constants in it; Python may leave out small integers
    keywords: tuple[str, ...] = ()  # the parameters that cannot go by position
    codes: tuple[CodeType, ...] = ()
    methods: dict[str, "Definition"] = field(default_factory=dict)
    helper: bool = False  # only beside the code under test: imported, or not the one named


@dataclass(frozen=True)
class Definitions:
    definitions: dict[str, Definition]  # in the order in which they are written
    objects: dict[str, Any]
    namespace: dict[str, Any] = field(default_factory=dict)

    def reach(self, definition: Definition) -> list[Definition]:
        """`definition`, and all that it calls."""
        found = [definition]
        for caller in found:
            found += [
                d for n, d in self.definitions.items() if n in caller.words and d not in found
            ]
        return found

    def globals_read(self, definition: Definition) -> set[str]:
        codes = (code for reached in self.reach(definition) for code in reached.codes)
        steps = (step for code in codes for step in dis.get_instructions(code))
        return {step.argval for step in steps if step.opname == "LOAD_GLOBAL"}


def from_namespace(namespace: dict[str, Any]) -> Definitions:
    """The program that running a file has left in its globals."""
    found = {name: fs for name, value in namespace.items() if (fs := _users_functions(value))}
    definitions = {}
    for name in sorted(found, key=lambda name: _position(found[name][0].__code__)):
        own = any(f.__globals__ is namespace for f in found[name])
        with suppress(ValueError, TypeError):  # it has no signature
            definitions[name] = replace(_defined(name, namespace[name]), helper=not own)
    return Definitions(definitions, dict(namespace), namespace)


def from_object(target: Callable[..., Any]) -> tuple[Definitions, str]:
    """The program around a function, class or instance, and the name that `target` has in it."""
    owner = getattr(target, "__self__", target)
    if hasattr(owner, "backprop") or hasattr(owner, "loss") or not callable(target):
        target = owner if inspect.isclass(owner) else type(owner)
        if not _users_functions(target):
            raise ValueError(f"Pass a function, a class or a path, not a {target.__name__}.")
    name = getattr(target, "__name__", "")
    name = name if name.isidentifier() else "function"
    around = from_namespace(next((f.__globals__ for f in _users_functions(target)), {}))
    helpers = {k: replace(d, helper=True) for k, d in around.definitions.items() if not d.methods}
    definitions = helpers | {name: _defined(name, target)}
    return Definitions(definitions, around.objects | {name: target}, around.namespace), name


def _users_functions(value: Any) -> list[FunctionType]:
    """The user's own functions that `value` is, wraps or has as methods."""
    members = [value.func if isinstance(value, partial) else value]
    if inspect.isclass(value):
        members = [member for base in value.__mro__ for member in vars(base).values()]
    with suppress(Exception):  # an object that makes up its attributes
        inner = (inspect.unwrap(getattr(m, "__func__", m)) for m in members if callable(m))
        functions = filter(inspect.isfunction, inner)
        return [f for f in functions if not is_library(f.__code__.co_filename)]
    return []


def _position(code: CodeType) -> list[int]:
    return [*map(int, re.findall(r"cell (\d+)$", code.co_filename)), code.co_firstlineno]


def _defined(name: str, value: Any, skip: int = 0) -> Definition:
    codes = [f.__code__ for f in _users_functions(value)]
    for code in codes:
        codes += [constant for constant in code.co_consts if isinstance(constant, CodeType)]
    words = frozenset(word for code in codes for word in code.co_names + code.co_consts)
    if inspect.isclass(value):
        methods = {
            key: _defined(key, f, skip=inspect.isfunction(inspect.getattr_static(value, key)))
            for key, f in inspect.getmembers(value, inspect.isfunction)
        }
        constructor = methods.get("__init__", Definition(name, (), 0, words))
        return replace(constructor, name=name, words=words, codes=tuple(codes), methods=methods)
    every = list(inspect.signature(value).parameters.values())[skip:]
    named = [p for p in every if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    extra = _unpacked(codes[0]) if codes and len(named) == 1 else []
    required = sum(p.default is p.empty for p in named) + len(extra)
    keywords = tuple(p.name for p in named if p.kind == p.KEYWORD_ONLY)
    names = (*(p.name for p in named), *extra)
    return Definition(name, names, required, words, keywords, tuple(codes))


def _unpacked(code: CodeType) -> list[str]:
    """The names that `def f(params, *args)` gives to its args, as SciPy's users write it."""
    if not code.co_flags & inspect.CO_VARARGS:
        return []
    counts = (i.argval for i in dis.get_instructions(code) if i.opname == "UNPACK_SEQUENCE")
    return list(code.co_varnames[code.co_argcount + 1 :][: next(counts, 0)])
