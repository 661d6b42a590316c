"""What each top-level statement would define, told without running it."""

import ast
import copy
import re
from collections.abc import Iterator
from dataclasses import dataclass

from manual_bp.checker.loading.source import Cell, parse

_WORK = re.compile(
    r"load|read|open|fetch|download|input$|fit|train|minimi[sz]e|fmin|descent|plot|show|genfromtxt",
    re.IGNORECASE,
)
_DEFINITIONS = (ast.FunctionDef, ast.ClassDef, ast.Import, ast.ImportFrom)


@dataclass(frozen=True, eq=False)
class Statement:
    node: ast.stmt
    file: str
    binds: frozenset[str]  # "*" for `from ... import *`
    alters: str | None  # the name in `name[key] = ...`, `name.key = ...` or `name.append(...)`

    @property
    def defines(self) -> bool:
        return isinstance(self.node, _DEFINITIONS)

    @property
    def works(self) -> bool:
        """Whether it loads data, trains or plots."""
        calls = [node for node in _outside_functions(self.node) if isinstance(node, ast.Call)]
        return any(_WORK.search(ast.unparse(call.func)) for call in calls)

    def replaces_function(self, name: str) -> bool:
        """True of `f = lambda ...` and `f = wrap(f)`, but not of `cost = cost(theta)`."""
        value = getattr(self.node, "value", None)
        if isinstance(value, ast.Call):
            return any(isinstance(given, ast.Name) and given.id == name for given in value.args)
        return value is None or isinstance(value, ast.Lambda | ast.Name | ast.Attribute)


def statements(cells: list[Cell]) -> list[Statement]:
    return [
        Statement(node, cell.name, frozenset(_bound(node)), _altered(node))
        for cell in cells
        for node in _flattened(parse(cell))
    ]


def _flattened(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    """One name to an import, and the body of `if __name__ == "__main__"` in line."""
    for node in body:
        if isinstance(node, ast.If) and "__name__" in ast.unparse(node.test):
            yield from _flattened(node.body)
        elif isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                single = copy.copy(node)
                single.names = [alias]
                yield single
        else:
            yield node


def _bound(statement: ast.stmt) -> Iterator[str]:
    if isinstance(statement, ast.For | ast.While | ast.With | ast.Expr):
        return
    for node in _outside_functions(statement):
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            yield node.name
        elif isinstance(node, ast.alias):
            yield node.asname or node.name.partition(".")[0]
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            yield node.id


def _altered(node: ast.stmt) -> str | None:
    match node:
        case ast.Assign(targets=[ast.Subscript(value=ast.Name(name))]):
            return name
        case ast.Assign(targets=[ast.Attribute(value=ast.Name(name))]):
            return name
        case ast.Expr(ast.Call(ast.Attribute(ast.Name(name), "append" | "extend" | "update"))):
            return name
    return None


def _outside_functions(node: ast.AST) -> Iterator[ast.AST]:
    yield node
    if not isinstance(node, ast.FunctionDef | ast.ClassDef | ast.Lambda):
        for child in ast.iter_child_nodes(node):
            if not (isinstance(node, ast.comprehension) and child is node.target):
                yield from _outside_functions(child)
