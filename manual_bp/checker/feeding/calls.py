"""Ways to call a program's functions, one after another, so that they take a training step."""

import inspect
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

from manual_bp.checker.feeding.data import setting
from manual_bp.checker.feeding.roles import role, stage

_OURS = ("X", "y", "k", "net", "rows", "tokens", "labels", "hot")
PACKINGS = ("", "list(zip(X, y))", "(X, y)")  # how one argument may hold both


@dataclass(frozen=True)
class Callee:
    """A function or a method, and the names of what it returns."""

    name: str
    parameters: list[inspect.Parameter]
    returns: list[str]

    @property
    def stage(self) -> str:
        return stage(self.name)


def parameters(function: Any, only_required: bool = False) -> list[inspect.Parameter]:
    found = (
        p
        for p in inspect.signature(function).parameters.values()
        if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)
    )
    return [p for p in found if p.name != "self" and (p.default is p.empty or not only_required)]


def plans(callees: list[Callee]) -> Iterator[list[Callee]]:
    """A function that trains; or backward, with whatever has to come before and after it."""

    def at(name: str) -> list[Callee]:
        """One that takes the data is the whole pass, not a layer's."""
        found = [callee for callee in reversed(callees) if callee.stage == name]
        return sorted(found, key=lambda c: -sum(role(p.name) in ("X", "y") for p in c.parameters))

    def optional(name: str, most: int = 1) -> list[list[Callee]]:
        return [*([callee] for callee in at(name)[:most]), []]

    for trainer, start in product(at("train")[:3], optional("start")[::-1]):
        yield [*start, trainer]
    stages = at("backward")[:2], optional("forward", 2), optional("start"), optional("update")
    for backward, forward, start, update in product(*stages):
        yield [*start, *forward, backward, *update]
    yield from ([callee] for callee in at("update") + at("") if callee.parameters)


def lines(plan: list[Callee], start: str, packing: str, n: int, K: int) -> list[str] | None:
    """A statement for each callee, or None if they would not be given both X and y.

    An argument gets the result of the same name, or what its name asks for, or what is left over.
    """
    bound, unused = {"net"} if start else set[str](), ["X", "y"]
    written, packed = [], False
    for callee in plan:
        takes_data = callee.stage not in ("start", "update") or len(plan) == 1
        first = [p for p in callee.parameters[:2] if role(p.name) in ("X", "y")]
        wanted = [p for p in callee.parameters if p.default is p.empty or p in first]
        roles = [role(p.name) for p in wanted]
        spare = [name for name in unused if name not in roles and takes_data]
        spare = spare[: 1 if callee.stage == "forward" else 2]
        arguments: list[str] = []
        for parameter, kind in zip(wanted, roles, strict=True):
            if _plainly(parameter.name) in bound:
                value = _plainly(parameter.name)
            elif start and (kind == "net" or not (arguments or callee.name.startswith("net."))):
                value = "net"
            elif packing and not packed and kind in ("data", "X", ""):
                value, packed, spare, unused = packing, True, [], []
            elif kind in ("X", "y"):
                value = kind
            elif kind in ("output", "") and "result" in bound and (kind or not spare):
                value = "result"
            elif kind in ("data", "output", "") and spare:
                value = spare.pop(0)
            else:
                value = setting(kind, n, K) or "3"
            unused = [name for name in unused if name != value]
            arguments.append(
                value if parameter.default is parameter.empty else f"{parameter.name}={value}"
            )
        results = [f"{r}_" if r in _OURS else _plainly(r) for r in callee.returns]
        targets = ["result", *[", ".join(results)] * bool(results)]
        written.append(f"{' = '.join(targets)} = {callee.name}({', '.join(arguments)})")
        bound |= {"result", *results}
    has_its_own = len(unused) == 2 and plan[-1].stage == "train"  # it takes only settings
    is_fed = not unused or "(X" in start or has_its_own
    return written if packed == bool(packing) and is_fed else None


def _plainly(name: str) -> str:
    return re.sub(r"^(param|grad)(s|eters|ients)$", r"\1s", name)
