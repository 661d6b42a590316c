"""The functions and classes on offer, whether in a file or alive in a notebook."""

import ast
import dis
import inspect
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from types import CodeType
from typing import Any

from manual_bp.checker.loading.module import LazyModule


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


def from_file(path: Path, adapter: Path | None = None) -> Program:
    module = LazyModule(path.absolute(), adapter)
    constants = {}
    for statement in module.statements:
        match statement.node:
            case ast.Assign(targets=[ast.Name(name)], value=value):
                with suppress(ValueError, TypeError):
                    constants[name] = ast.literal_eval(value)
    return Program(_defined_in(module), module.get, module.namespace, constants)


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


def _defined_in(module: LazyModule, helper: bool = False) -> dict[str, Definition]:
    found: dict[str, Definition] = {}
    for statement in module.statements:
        new = []
        match statement.node:
            case ast.FunctionDef() | ast.ClassDef() as node:
                new = [_written(node.name, node, helper, found)]
            case ast.Assign(targets=[ast.Name(name)], value=ast.Lambda() as node):
                new = [_written(name, node, helper, found)]
            case ast.ImportFrom(names=[alias]) as node if not helper and not alias.asname:
                with suppress(ValueError, OSError):
                    if source := module.source_of(node):
                        offered = _defined_in(source, helper=True).values()
                        new = [d for d in offered if alias.name in ("*", d.name)]
        for definition in new:
            found.pop(definition.name, None)
            found[definition.name] = definition
    return found


def _written(
    name: str,
    node: ast.FunctionDef | ast.ClassDef | ast.Lambda,
    helper: bool,
    earlier: dict[str, Definition],
    skip: int = 0,
) -> Definition:
    if isinstance(node, ast.ClassDef):
        methods: dict[str, Definition] = {}
        for base in filter(None, (earlier.get(ast.unparse(base)) for base in node.bases)):
            methods |= base.methods
        for item in node.body:
            if isinstance(item, ast.FunctionDef):
                static = "staticmethod" in map(ast.unparse, item.decorator_list)
                methods[item.name] = _written(item.name, item, helper, earlier, int(not static))
        return _class(name, methods, helper)
    names = [argument.arg for argument in node.args.posonlyargs + node.args.args][skip:]
    keywords = [argument.arg for argument in node.args.kwonlyargs]
    code = None
    with suppress(SyntaxError), warnings.catch_warnings(action="ignore"):
        statement = ast.copy_location(ast.Expr(node), node) if isinstance(node, ast.expr) else node
        code = compile(ast.Module([statement], []), name, "exec")
    if node.args.vararg and len(names) == 1 and code:
        names += _unpacked(next(c for c in code.co_consts if isinstance(c, CodeType)))
    required = len(names) - len(node.args.defaults)
    return Definition(name, (*names, *keywords), required, code, helper=helper)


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
