"""Ways to start a program's training, as Python: the likeliest first."""

import ast
import inspect
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import product, zip_longest
from typing import Any

from manual_bp.checker.feeding.building import constructions, layer_list
from manual_bp.checker.feeding.calls import PACKINGS, Callee, lines, parameters, plans
from manual_bp.checker.feeding.data import EXAMPLES, INPUTS, OUTPUTS, Examples, examples
from manual_bp.checker.feeding.files import absent_files
from manual_bp.checker.feeding.roles import role, stage
from manual_bp.checker.running.program import Feed, Program

_MOST_SIZES = 12
_THROUGH_LAYERS = """out = X
    for layer in net: out = layer.{0}(out)
    error = out - y
    for layer in net[::-1]: error = layer.{1}(error{2})"""


def feeds(program: Program, only_updates: bool) -> Iterator[list[Feed]]:
    """Each list is one way to call the program, with the examples in each layout."""
    nodes = [n for s in program.sources.values() for tree in s.statements() for n in ast.walk(tree)]
    returns = {node.name: _returned(node) for node in nodes if isinstance(node, ast.FunctionDef)}
    sizes = _sizes(nodes)
    if not only_updates:
        with_files = ([feed] for feed in absent_files(program, nodes, sizes))
        for pair in zip_longest(with_files, _for_absent_data(program, sizes)):
            yield from filter(None, pair)

    def callee(name: str, function: Any) -> Callee:
        return Callee(name, parameters(function), returns.get(function.__name__, []))

    own = {k: v for k, v in program.namespace.items() if _is_own(v, program)}
    functions = [callee(k, f) for k, f in own.items() if inspect.isfunction(f)]
    classes = {k: c for k, c in own.items() if inspect.isclass(c)}
    takers = [[f] for f in functions if f.stage == "train" and len(f.parameters) > 2]
    ways = [("", plan) for plan in plans(functions)]
    for name, kind in reversed(classes.items()):
        members = inspect.getmembers(kind, inspect.isfunction)
        methods = [callee(f"net.{k}", f) for k, f in members if k[0] != "_" or k == "__call__"]
        ways += [(name, plan) for plan in [*plans(methods), *takers]]
    ways = [way for way in ways if not only_updates or way[1][-1].stage in ("train", "update")]
    ways.sort(key=lambda way: (way[1][-1].stage != "train", not way[1][-1].stage, not way[0]))
    for some in (sizes[:3], sizes[3:]):
        for (name, plan), (n, K) in product(ways, some):
            layers = layer_list(classes, n, K)
            starts = constructions(name, program.namespace, n, K, layers) if name else [""]
            if not name and layers and "net" in (role(p.name) for p in plan[0].parameters[:1]):
                starts = [f"net = {layers}", ""]
            for start, packing in product(starts, PACKINGS):
                if body := lines(plan, start, packing, n, K):
                    once = [start, *body[: plan[0].stage == "start"]]
                    yield _layouts(once, body[len(once) - 1 :], n, K, bool(packing))
        yield from _for_layers(classes) if not only_updates else ()


def _layouts(once: list[str], body: list[str], n: int, K: int, packed: bool = False) -> list[Feed]:
    shown = "; ".join(line.rpartition(" = ")[2] for line in [*once, *body] if line)

    def feed(data: Examples) -> Feed:
        given = f"X, y = {data.layout.X}, {data.y}"
        loop = [f"for k in range({EXAMPLES}):", *(f"    {line}" for line in [given, *body])]
        calls = "\n".join(["k = 0", given, *once, *loop])
        return Feed(data.text, calls, words=f"{shown} on {data.words}")

    found = [feed(data) for data in examples(n, K) if not (packed and data.layout.is_single)]
    return found if re.search(r"\bX\b", shown) else [replace(found[0], words=shown)]


def _for_absent_data(program: Program, sizes: list[tuple[int, int]]) -> Iterator[list[Feed]]:
    """The program's own statements, with our examples under the names that it could not fill."""
    roles = {name: role(name) for failure in program.failures for name in sorted(failure.names)}
    lost = {name: r for name, r in roles.items() if r in ("X", "y", "data", "count")}

    def feed(data: Examples) -> Feed:
        values = {"X": data.layout.X, "data": data.layout.X, "y": data.y, "count": "len(rows)"}
        given = f"{', '.join(lost)}, = {', '.join(values[r] for r in lost.values())},"
        return Feed(data.text + given, "", frozenset(lost), f"it is, on {data.words}")

    if "y" in lost.values():
        for n, K in sizes:
            yield [feed(data) for data in examples(n, K) if not data.layout.is_single]


def _for_layers(classes: dict[str, type]) -> Iterator[list[Feed]]:
    """Layers with nothing that chains them."""
    if layers := layer_list(classes, INPUTS, OUTPUTS):
        dense = classes[layers[1:].partition("(")[0]]
        passes = [[m for m in dir(dense) if stage(m) == name] for name in ("forward", "backward")]
        for forward, backward, rate in product(*passes, ("", ", 0.1")):
            body = _THROUGH_LAYERS.format(forward, backward, rate)
            found = _layouts([f"net = {layers}"], [body], INPUTS, OUTPUTS)
            words = f"{layers}, forward and back from squared error on made-up examples"
            yield [replace(feed, words=words) for feed in found]


def _sizes(nodes: list[ast.AST]) -> list[tuple[int, int]]:
    """Inputs and outputs: ours, then whole numbers that the program may have fixed them at."""
    constants = sorted((n for n in nodes if isinstance(n, ast.Constant)), key=lambda n: n.lineno)
    numbers = [
        *dict.fromkeys(n.value for n in constants if type(n.value) is int and 1 < n.value < 1000)
    ]
    images = [(784, 10)] * (784 in numbers or 28 in numbers)
    fixed = [(n, K) for n in numbers[:4] for K in (1, *numbers[:4]) if K <= 26]
    return [*dict.fromkeys([(INPUTS, OUTPUTS), (INPUTS, 1), *images, (2, 1), *fixed])][:_MOST_SIZES]


def _returned(function: ast.FunctionDef) -> list[str]:
    match function.body[-1]:
        case ast.Return(ast.Name(name)):
            return [name]
        case ast.Return(ast.Tuple(parts)):
            return [getattr(part, "id", getattr(part, "attr", "_")) for part in parts]
    return []


def _is_own(value: Any, program: Program) -> bool:
    members = vars(value).values() if inspect.isclass(value) else [value]
    return any(inspect.isfunction(f) and f.__code__.co_filename in program.sources for f in members)
