"""The losses that a step may be descending: the program's own, and the usual ones."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from manual_bp.checker.judging.updates import error_operands
from manual_bp.gradcheck import ENTRY_BITS, Node, Site, Values, in_order, joined, unmoved
from manual_bp.primitives import Array

_USUAL: dict[str, Callable[[Array, Array], Array]] = {
    "squared error": lambda h, y: (h - y) ** 2 / 2,
    "cross-entropy": lambda h, y: -y * np.log(h) - (1 - y) * np.log1p(-h),
    "categorical cross-entropy": lambda h, y: -y * np.log(h),
    "absolute error": lambda h, y: abs(h - y),
}
# For an output from `tanh` or `exp`, the loss under which δ is h − y.
_MATCHING: dict[str, tuple[str, Callable[[Array, Array], Array]]] = {
    "tanh": ("bipolar cross-entropy", lambda h, y: -(1 + y) * np.log1p(h) - (1 - y) * np.log1p(-h)),
    "exp": ("Poisson loss", lambda h, y: h - y * np.log(h)),
}
UNUSUAL = [words for words, _ in _MATCHING.values()]
COST = re.compile(r"loss|cost|err|mse|perte|p[eé]rdida|\b[JEL]\b", re.I)
_MOST = 6  # places of each kind to try


@dataclass(frozen=True, eq=False)
class Loss:
    kind: str  # empty for a number of the program's own
    words: str
    outputs: list[Node]  # what it reads
    errors: list[Node]  # where the backward pass begins; none for a number of the program's own
    function: Callable[[Values], Any]

    @property
    def is_own(self) -> bool:
        return not self.errors


def usual_losses(errors: list[Node], moving: set[Node], nodes: list[Node]) -> Iterator[Loss]:
    """For each place where an output meets a target, the last first, and for all differences."""
    by_site: dict[Site, list[Node]] = defaultdict(list)
    for error in errors:
        by_site[error.site].append(error)
    groups = sorted(by_site.values(), key=lambda group: not has_target(group[0]))[:_MOST]
    differences = [error for error in errors if error.kind != "truediv" and has_target(error)]
    for group in [differences] * (bool(differences) and differences not in groups) + groups:
        yield from _against_targets(group, moving, nodes)


def has_target(error: Node) -> bool:
    """Whether it reads a target or a label, and not just a number written in the source."""
    return not any(error.site.span.literals) or any(parent.is_move for parent in error.parents)


def own_losses(moving: set[Node], backward: set[Node]) -> Iterator[Loss]:
    """The numbers that the step computes from its weights and then only reports."""
    numbers = [node for node in in_order(moving - backward) if node.is_real and node.size == 1]
    read = {parent for node in numbers for parent in node.parents}
    read |= {p for n in moving if n.kind == "list" or n.size > 1 for p in n.parents}
    by_site: dict[Site, list[Node]] = defaultdict(list)
    for node in numbers:
        if node not in read:
            by_site[node.site].append(node)
    for group in list(by_site.values())[:_MOST]:
        name = group[-1].name or f"the number computed on line {group[-1].site.span.line}"
        yield Loss("", name, group, [], _total(group))


def _total(nodes: list[Node]) -> Callable[[Values], Any]:
    return lambda values: float(np.sum([np.asarray(values[node]).item() for node in nodes]))


def _against_targets(errors: list[Node], moving: set[Node], nodes: list[Node]) -> Iterator[Loss]:
    targets: dict[Node, Array] = {}
    for error in errors:
        pair = error_operands(error, moving)
        assert pair
        output, target = pair
        y = np.asarray(target.value if type(target) is Node else target, float)
        y = abs(y) if error.kind == "truediv" else y
        origin = output.origin()
        whole = nodes[int(origin.flat[0]) >> ENTRY_BITS]
        if y.size == 1 and y == 1 and any(error.site.span.literals) and whole in moving:
            for address in origin.flat:  # p[label] − 1: the target is one-hot
                whole = nodes[address >> ENTRY_BITS]
                targets.setdefault(whole, np.zeros(whole.shape)).flat[address % 2**ENTRY_BITS] = 1
        elif not any(_is_same(origin, other) for other in list(targets)[-8:]):
            targets[output] = y
    outputs = list(targets)
    pairs = [np.broadcast_arrays(np.asarray(n.value), y) for n, y in targets.items()]
    y = joined(target for _, target in pairs)
    spread = [target.shape for _, target in pairs]

    def gathered(values: Values) -> Array:
        parts = (
            np.broadcast_to(values[n], shape) for n, shape in zip(outputs, spread, strict=True)
        )
        if any(spread):
            return joined(parts)
        return np.array([values[node] for node in outputs])

    name = outputs[-1].name or unmoved(outputs[-1]).name or "the output"
    matching = _MATCHING.get(unmoved(outputs[-1]).kind)
    for words, formula in [*_USUAL.items(), *filter(None, [matching])]:
        yield Loss(
            words,
            f"the {words} of {name}",
            outputs,
            errors,
            lambda values, f=formula: f(gathered(values), y).sum(),  # type: ignore[misc]
        )


def _is_same(origin: Array, node: Node) -> bool:
    return np.array_equal(origin, node.origin())
