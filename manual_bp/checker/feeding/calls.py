"""Ways to start a program's training, as Python: the likeliest first."""

import ast
import inspect
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, product
from typing import Any

from manual_bp.checker.feeding.data import EXAMPLES, HIDDEN, INPUTS, OUTPUTS, Examples, examples
from manual_bp.checker.feeding.roles import role
from manual_bp.checker.running.program import Feed, Program

_STAGES = {
    "start": r"init|create|build|make|crear",
    "update": r"update|apply|actualiz|^step$",
    "backward": r"back|grad|retro|bwd|lossfun",
    "train": r"train|fit|sgd|learn|entren|trein|descen|optimi|model$|^__call__$",
    "forward": r"forw|feed|propag|predict|fwd|run|think",
}
_SETTINGS = {"rate": "0.1", "batch": "3", "epochs": "3", "penalty": "0.0", "quiet": "1000"}


@dataclass(frozen=True)
class Callee:
    """A function or a method, and what it returns if those are plain names."""

    name: str
    parameters: list[inspect.Parameter]
    returns: list[str]

    @property
    def stage(self) -> str:
        short = self.name.rpartition(".")[2]
        if re.search(r"grad\w*_?descen|descenso", short, re.I):
            return "train"
        return next((s for s, pattern in _STAGES.items() if re.search(pattern, short, re.I)), "")


def feeds(program: Program, only_updates: bool) -> Iterator[list[Feed]]:
    """Each list is one way to call the program, with the examples in each layout."""
    trees = [node for source in program.sources.values() for node in source.statements()]
    numbers = _numbers(trees)
    yield from _for_absent_data(program, numbers) if not only_updates else ()
    returns = {
        f.name: _returned(f) for t in trees for f in ast.walk(t) if isinstance(f, ast.FunctionDef)
    }
    own = {k: v for k, v in program.namespace.items() if _is_own(v, program)}
    functions = [_callee(k, f, returns) for k, f in own.items() if inspect.isfunction(f)]
    classes = {k: c for k, c in own.items() if inspect.isclass(c)}
    plans = [("", None, plan) for plan in _plans(functions)]
    for name, kind in reversed(classes.items()):
        methods = [
            _callee(f"net.{key}", method, returns, skip=1)
            for key, method in inspect.getmembers(kind, inspect.isfunction)
            if not key.startswith("_") or key == "__call__"
        ]
        takers = [f for f in functions if f.stage == "train" and len(f.parameters) > 2]
        plans += [(name, kind, plan) for plan in chain(_plans(methods), ([f] for f in takers))]
    plans.sort(key=lambda plan: (plan[2][-1].stage != "train", not plan[2][-1].stage, not plan[0]))
    for name, kind, plan in plans:
        if only_updates and plan[-1].stage not in ("train", "update"):
            continue
        for n, K in _sizes(numbers):
            for start in _constructions(name, kind, program, n, K) if kind else [""]:
                for pairs in (False, True):
                    found = [_feed(start, plan, data, pairs) for data in examples(n, K)]
                    yield [feed for feed in found if feed]


def _for_absent_data(program: Program, numbers: list[int]) -> Iterator[list[Feed]]:
    """The program's own statements, with our examples under the names that it could not fill."""
    lost = {name: role(name) for slip in program.slips for name in slip.names}
    lost = {
        name: "X" if r == "data" else r
        for name, r in lost.items()
        if r in ("X", "y", "data", "count")
    }
    if not {"X", "y"} <= set(lost.values()):
        return
    for n, K in _sizes(numbers):
        found = []
        for data in (data for data in examples(n, K) if not data.layout.is_single):
            values = {"X": data.layout.X, "y": data.y, "count": "len(rows)"}
            text = f"{', '.join(lost)} = {', '.join(values[r] for r in lost.values())}"
            found.append(Feed(data.text + text, "", frozenset(lost), data.words))
        yield found


def _plans(callees: list[Callee]) -> Iterator[list[Callee]]:
    """A function that trains; or backward, with whatever has to come before and after it."""
    staged = {stage: [c for c in callees if c.stage == stage][::-1] for stage in (*_STAGES, "")}
    for stage in staged.values():  # the one that takes the data is the whole pass, not a layer's
        stage.sort(key=lambda c: -sum(role(p.name) in ("X", "y", "data") for p in c.parameters))
    start, update = staged["start"][:1], staged["update"][:1]
    for trainer in staged["train"][:3]:
        yield [trainer]
        yield from ([*start, trainer] for _ in start)
    for backward in staged["backward"][:2]:
        for forward in [*([f] for f in staged["forward"][:2]), []]:
            for before, after in product(
                [start, []] if start else [[]], [update, []] if update else [[]]
            ):
                yield [*before, *forward, backward, *after]
    yield from ([callee] for callee in staged["update"] + staged[""] if len(callee.parameters) > 1)


def _feed(start: str, plan: list[Callee], data: Examples, pairs: bool) -> Feed | None:
    if pairs and (data.layout.is_single or "T" in data.layout.X):
        return None
    lines, bound, used = [start] * bool(start), {"net"} if start else set(), set()
    once = len(lines) + (plan[0].stage == "start" and len(plan) > 1)
    for callee in plan:
        arguments = []
        wanted = (
            ["X", "y"] if callee.stage in ("train", "backward", "") or len(plan) == 1 else ["X"]
        )
        if callee.stage in ("start", "update") and len(plan) > 1:
            wanted = []
        required = [
            p
            for p in callee.parameters
            if p.default is p.empty or (role(p.name) in ("X", "y") and p in callee.parameters[:2])
        ]
        named = {role(p.name) for p in required}
        wanted = [
            name
            for name in wanted
            if name not in named and not (name == "X" and "X" in used and "y" in named)
        ]
        for place, parameter in enumerate(required):
            name, kind = parameter.name, role(parameter.name)
            if name in bound:
                value = name
            elif start and place == 0 and not callee.name.startswith("net."):
                value = "net"
            elif pairs and kind in ("data", "X", "") and "pairs" not in used:
                value, wanted = "list(zip(X, y))", []
                used |= {"pairs", "X", "y"}
            elif kind in ("X", "y"):
                value = kind
            elif (
                kind in ("data", "output", "")
                and wanted
                and not (kind == "output" and "result" in bound)
            ):
                value = wanted.pop(0)
            elif kind in ("output", "") and "result" in bound and callee.stage != "train":
                value = "result"
            else:
                value = _setting(kind, data.inputs, data.outputs) or "3"
            used.add(value)
            arguments.append(value if parameter.default is parameter.empty else f"{name}={value}")
        results = callee.returns or ["result"]
        results = [f"{name}_" if name in ("X", "y", "k", "net") else name for name in results]
        lines.append(f"{', '.join(results)} = {callee.name}({', '.join(arguments)})")
        bound |= {*results} if callee is not plan[-1] or callee.stage != "train" else set()
        if len(results) == 1 and "result" not in results:
            lines[-1] = "result = " + lines[-1]
            bound.add("result")
    if ("pairs" in used) != pairs or not ({"X", "y"} <= used or "X" in start):
        return None
    given = f"X, y = {data.layout.X}, {data.y}"
    body = [given, *lines[once:]]
    calls = [
        f"k = 0\n{given}",
        *lines[:once],
        f"for k in range({EXAMPLES}):",
        *(f"    {line}" for line in body),
    ]
    shown = "; ".join(line.rpartition(" = ")[2] for line in lines)
    return Feed(data.text, "\n".join(calls), words=f"{shown}, on {data.words}")


def _constructions(name: str, kind: type, program: Program, n: int, K: int) -> Iterator[str]:
    """An instance that the program made itself, then ours."""
    made = [key for key, value in program.namespace.items() if type(value) is kind]
    yield from (f"net = __import__('copy').deepcopy({key})" for key in made[:1])
    parameters = list(inspect.signature(kind).parameters.values())
    sizes = [n, *HIDDEN, K]
    if any(p.kind is p.VAR_POSITIONAL for p in parameters):
        yield f"net = {name}(*{sizes})"
    parameters = [p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    sized = ("n_in", "n_out")
    required = [p for p in parameters if p.default is p.empty or role(p.name) in sized]
    kinds = [role(p.name) for p in required]
    unknown = [
        p
        for p, kind_ in zip(required, kinds, strict=True)
        if kind_ in ("", "count", "X", "y", "output")
    ]
    widths = [[n, HIDDEN[0], K], [n, K], sizes][{2: 1, 4: 2}.get(len(unknown), 0)]
    counts = [
        width
        for width, kind_ in zip([n, HIDDEN[0], K], ["n_in", "n_hidden", "n_out"], strict=True)
        if kind_ not in kinds
    ]
    options: list[list[str]] = []
    for p, kind_ in zip(required, kinds, strict=True):
        if p in unknown:
            place = unknown.index(p)
            choices = [
                *(counts if len(counts) < 3 else widths)[place : place + 1],
                *[sizes] * (not place),
            ]
            options.append([kind_] * (kind_ in ("X", "y")) + list(map(str, choices)) or ["0.1"])
        elif kind_ in ("sizes", "n_hidden"):
            hidden = [str(HIDDEN[0]), str(list(HIDDEN))]
            options.append(
                [str(sizes), *hidden] if kind_ == "sizes" and "n_in" not in kinds else hidden
            )
        else:
            options.append([_setting(kind_, n, K) or "None"])
    for values in list(product(*options))[:6]:
        given = (
            v if p.default is p.empty else f"{p.name}={v}"
            for p, v in zip(required, values, strict=True)
        )
        yield f"net = {name}({', '.join(given)})"


def _setting(kind: str, n: int, K: int) -> str | None:
    sizes = {
        "n_in": n,
        "n_hidden": HIDDEN[0],
        "n_out": K,
        "sizes": [n, *HIDDEN, K],
        "count": EXAMPLES,
    }
    return str(sizes[kind]) if kind in sizes else _SETTINGS.get(kind)


def _sizes(numbers: list[int]) -> list[tuple[int, int]]:
    """Inputs and outputs: ours, then those that the program may have fixed."""
    fixed = [(784, 10)] if 784 in numbers or 28 in numbers else []
    fixed += [(2, 1), *((n, K) for n in numbers[:4] for K in (1, *numbers[:4]) if K <= 26)]
    return list(dict.fromkeys([(INPUTS, OUTPUTS), (INPUTS, 1), *fixed]))[:12]


def _numbers(trees: list[ast.stmt]) -> list[int]:
    """The whole numbers that look like sizes, in the order written."""
    nodes = [n for tree in trees for n in ast.walk(tree) if isinstance(n, ast.Constant)]
    nodes.sort(key=lambda node: (node.lineno, node.col_offset))
    return list(
        dict.fromkeys(n.value for n in nodes if type(n.value) is int and 1 < n.value < 1000)
    )


def _callee(name: str, function: Any, returns: dict[str, list[str]], skip: int = 0) -> Callee:
    parameters = list(inspect.signature(function).parameters.values())[skip:]
    plain = [p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    return Callee(name, plain, returns.get(function.__name__, []))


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
