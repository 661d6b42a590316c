"""Swapping the code of functions that already exist, between plain and instrumented."""

import ast
import gc
import linecache
import sysconfig
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from types import CellType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from manual_bp.gradcheck.tape.instrument import instrumented
from manual_bp.gradcheck.tape.recorder import Recorder

_LIBRARIES = (
    str(Path(__file__).parents[2]),
    *(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")),
    "<frozen",
)
_HOLDERS = (
    tuple,
    list,
    set,
    dict,
    MethodType,
    CellType,
    partial,
    property,
    staticmethod,
    classmethod,
)
_COMPREHENSIONS = ("<listcomp>", "<dictcomp>", "<setcomp>", "<genexpr>")


def is_library(file: str) -> bool:
    return file.startswith(_LIBRARIES) or "site-packages" in file or "dist-packages" in file


def reachable(root: object) -> list[Any]:
    """The objects that `root` leads to by way of the user's own code and plain containers."""
    found, pending = {id(root): root}, [root]
    while pending:
        for part in _parts(pending.pop()):
            if id(part) not in found and not isinstance(part, str | int | float):
                found[id(part)] = part
                pending.append(part)
    return list(found.values())


def own_functions(objects: Iterable[object]) -> list[FunctionType]:
    return [
        f for f in objects if type(f) is FunctionType and not is_library(f.__code__.co_filename)
    ]


def swap(functions: Iterable[FunctionType], modules: Iterable[tuple[CodeType, CodeType]]) -> None:
    """Give each function, if it is in the first of a pair of modules, its code in the second."""
    pairs = (zip(_nested(old), _nested(new), strict=False) for old, new in modules)
    twins = {_identity(old): new for pair in pairs for old, new in pair}
    for function in functions:
        twin = twins.get(_identity(function.__code__), function.__code__)
        if twin.co_freevars == function.__code__.co_freevars:
            function.__code__ = twin


@contextmanager
def recording(
    recorder: Recorder, functions: list[FunctionType], edited: Mapping[str, str] | None = None
) -> Iterator[None]:
    """In the block, the functions are instrumented, if their source can be had."""
    originals = {function: function.__code__ for function in functions}
    modules = []
    for file in {code.co_filename for code in originals.values()}:
        with suppress(SyntaxError, ValueError), warnings.catch_warnings(action="ignore"):
            if text := source_of(file):
                new = instrumented(ast.parse((edited or {}).get(file, text)), file, recorder)
                modules.append((compile(text, file, "exec", dont_inherit=True), new))
                recorder.files.add(file)
    try:
        swap(originals, modules)
        yield
    finally:
        recorder.tape = None
        for function, code in originals.items():
            function.__code__ = code


def source_of(file: str) -> str:
    """The text of a file, or of a notebook's cell."""
    return "".join(linecache.getlines(file))


def _parts(value: Any) -> Iterable[Any]:
    if isinstance(value, FunctionType):
        inner = [*(value.__closure__ or ()), value.__defaults__, value.__kwdefaults__, vars(value)]
        if is_library(value.__code__.co_filename):
            return inner
        names = {
            name
            for code in (value.__code__, *_all_nested(value.__code__))
            for name in code.co_names
        }
        return [*inner, *(value.__globals__[name] for name in names & value.__globals__.keys())]
    if isinstance(value, ModuleType):
        own = not is_library(vars(value).get("__file__") or "<frozen")
        return [part for name, part in vars(value).items() if own and not name.startswith("__")]
    if isinstance(value, type):
        return [*vars(value).values(), *value.__bases__] if _is_own(value) else ()
    if isinstance(value, np.ndarray):
        return value.flat if value.dtype == object else ()
    if isinstance(value, np.vectorize):
        return [value.pyfunc]
    if (
        isinstance(value, _HOLDERS)
        or _is_own(type(value))
        or type(value).__name__ == "SimpleNamespace"
    ):
        return [getattr(value, "__dict__", None), *gc.get_referents(value)]
    return ()


def _is_own(kind: type) -> bool:
    if methods := [
        m for base in kind.__mro__ for m in vars(base).values() if type(m) is FunctionType
    ]:
        return bool(own_functions(methods)) or kind.__module__ == "__main__"
    return kind.__module__ == "__main__"


def _all_nested(code: CodeType) -> Iterator[CodeType]:
    for constant in code.co_consts:
        if type(constant) is CodeType:
            yield constant
            yield from _all_nested(constant)


def _nested(code: CodeType) -> list[CodeType]:
    named = (inner for inner in _all_nested(code) if inner.co_name not in _COMPREHENSIONS)
    return sorted(named, key=lambda inner: inner.co_firstlineno)


def _identity(code: CodeType) -> tuple[object, ...]:
    """What plain and instrumented code share. Lambdas on one line differ in where they end."""
    ends = [(line, end) for _, line, _, end in code.co_positions() if line and end]
    end = max(ends, default=()) if code.co_name == "<lambda>" else ()
    return code.co_filename, code.co_firstlineno, code.co_qualname, end
