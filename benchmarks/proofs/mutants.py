"""Copies of equations.py and variants.py with one small change each, and what Coq says of them."""

import ast
import importlib.util
import inspect
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType
from typing import NamedTuple
from unittest.mock import patch

from manual_bp import equations, variants
from manual_bp.proofs.any_depth import ABOUT_THE_CODE, check
from manual_bp.proofs.translation import translate

MODULES = (equations, variants)
NOT_IN_THE_THEOREM = ("descend", "predict")

OTHER_OPERATORS = {
    ast.Add: [ast.Sub, ast.Mult], ast.Sub: [ast.Add, ast.Mult], ast.Mult: [ast.Add, ast.Div],
    ast.Div: [ast.Mult, ast.Sub], ast.Pow: [ast.Mult], ast.MatMult: [ast.Mult],
}  # fmt: skip
COMPARISONS = [ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.Eq, ast.NotEq]
# Names that are easily taken for each other.
CONFUSED = [
    ("z", "a"), ("l", "L"), ("delta", "Delta"), ("X", "Y"), ("row_max", "row_sum"),
    ("log", "log1p"), ("sigmoid", "linear"), ("tanh_slope", "sigmoid_slope"), ("relu", "tanh"),
    ("output_delta", "sigmoid_squared_delta"), ("squared", "cross_entropy"),
]  # fmt: skip


class Mutant(NamedTuple):
    module: ModuleType
    place: str  # the function or table
    right: str
    wrong: str
    source: str  # of the whole module

    def __str__(self) -> str:
        return f"{self.place}: {self.right}  →  {self.wrong}"


def edited(module: ModuleType, place: str, right: str, wrong: str) -> Mutant:
    source = inspect.getsource(module)
    assert source.count(right) == 1, right
    return Mutant(module, place, right, wrong, source.replace(right, wrong))


def only_in_large_networks() -> list[Mutant]:
    """No test on small networks could find these."""
    delta = "hidden_delta(Theta[l], delta[l + 1], units.slope(a[l]))"
    product = "(next_delta @ tilde(Theta)) * slope"
    return [
        edited(equations, "backward", delta, f"{delta} * (2 if L >= 9 else 1)"),
        edited(equations, "backward", delta, f"{delta} * (2 if l == 40 else 1)"),
        edited(equations, "hidden_delta", product, f"{product} * (2 if len(Theta) > 300 else 1)"),
        edited(equations, "cost", "loss / m", "loss / (m if m < 1000 else 1000)"),
    ]


def small_changes() -> Iterator[Mutant]:
    for module in MODULES:
        source = inspect.getsource(module)
        for statement in ast.parse(source).body:
            match statement:
                case ast.FunctionDef(place, body=parts) if place not in NOT_IN_THE_THEOREM:
                    names = {node.id for node in ast.walk(statement) if isinstance(node, ast.Name)}
                case ast.AnnAssign(ast.Name(place), value=table):
                    parts, names = [table], set()
                case _:
                    continue
            for node in (node for part in parts for node in ast.walk(part)):
                for wrong in _in_place_of(node, names | set(vars(module))):
                    yield _replaced(module, source, place, node, ast.unparse(wrong))


def _in_place_of(node: ast.AST, names: set[str]) -> Iterator[ast.AST]:
    match node:
        case ast.BinOp(x, op, y):
            yield from (ast.BinOp(x, other(), y) for other in OTHER_OPERATORS[type(op)])
            yield x
            if not isinstance(op, ast.Add | ast.Mult):
                yield ast.BinOp(y, op, x)
        case ast.UnaryOp(_, x) | ast.Attribute(x, "T"):
            yield x
        case ast.Call(ast.Name("abs" | "exp" | "tilde" | "zero_bias"), [x]):
            yield x
        case ast.Constant(int(n)):
            yield from (ast.Constant(n + 1), ast.Constant(n - 1))
        case ast.Compare(x, [op], [y]):
            yield from (ast.Compare(x, [c()], [y]) for c in COMPARISONS if c is not type(op))
        case ast.IfExp(test, yes, no):
            yield from (yes, no, ast.IfExp(test, no, yes))
        case ast.Subscript(x, ast.Tuple([rows, columns])):
            yield ast.Subscript(x, ast.Tuple([columns, rows]))
            yield ast.Subscript(x, ast.Tuple([rows, ast.Slice(upper=ast.Constant(-1))]))
        case ast.Subscript(x, ast.Name() as l, ast.Load()):
            for op in (ast.Add(), ast.Sub()):
                yield ast.Subscript(x, ast.BinOp(l, op, ast.Constant(1)))
        case ast.Name(name, ast.Load()):
            for pair in CONFUSED:
                if name in pair and set(pair) <= names:
                    yield ast.Name(pair[name == pair[0]])


def _replaced(module: ModuleType, source: str, place: str, node: ast.expr, wrong: str) -> Mutant:
    lines = source.encode().splitlines(keepends=True)  # ast counts columns in bytes
    line = lines[node.lineno - 1]
    changed = line[: node.col_offset] + f"({wrong})".encode() + line[node.end_col_offset :]
    lines[node.lineno - 1] = changed
    right, wrong = line.decode().strip(), changed.decode().strip()
    return Mutant(module, place, right, wrong, b"".join(lines).decode())


def load(mutant: Mutant, folder: Path) -> list[ModuleType]:
    """Both modules, imported from copies in the folder, one of them changed."""
    loaded = []
    with patch.dict(sys.modules):
        for module in MODULES:
            file = folder / Path(inspect.getfile(module)).name
            source = mutant.source if module is mutant.module else inspect.getsource(module)
            file.write_text(source, encoding="utf-8")
            spec = importlib.util.spec_from_file_location(module.__name__, file)
            sys.modules[module.__name__] = copy = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(copy)
            loaded.append(copy)
    return loaded


def prove(modules: list[ModuleType], mathematics: Path) -> None:
    """Raise if the proof fails. The folder has the compiled files that need no code."""
    with TemporaryDirectory() as name:
        shutil.copytree(mathematics, name, dirs_exist_ok=True)
        check(Path(name), ABOUT_THE_CODE, translate(*modules))
