"""Which operations on a tape update a weight, and how they fall into steps.

An update adds to a value something that was computed from that value by way of an error: an
operation in which what depends on the value meets what does not, as in `h - y`.
"""

import re
from bisect import bisect
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from manual_bp.gradcheck import (
    ENTRY_BITS,
    PRODUCTS,
    Node,
    Site,
    ancestors,
    descendants,
    in_order,
    unmoved,
)
from manual_bp.primitives import Array

Term = tuple[int, Node]  # a sign, and what is added with it
Path = tuple[int, ...]  # from an update down to the old weight: which operand, at each operation


@dataclass(eq=False)
class Update:
    """`new` is `old` plus the terms; or, with no `chain`, a gradient that is never applied."""

    new: Node
    old: Node
    terms: list[Term]
    chain: list[Node]  # the operations from `new` down to `old`
    place: str = ""  # where the program keeps this weight, such as net.layers[0].W

    @cached_property
    def addresses(self) -> Array:
        return self.old.origin()

    @cached_property
    def sources(self) -> list[int]:
        """The indices of the nodes that computed the old weight."""
        return sorted(set((self.addresses >> ENTRY_BITS).ravel().tolist()))

    @property
    def name(self) -> str:
        return (self.new.name if self.chain else "") or self.old.name or "a weight"


def error_operands(node: Node, moving: Collection[Node]) -> tuple[Node, Any] | None:
    """The output and its target, if they meet here: h − y, y − h, −y + h, p[y] − 1 or y / h."""
    is_negated = node.kind == "add" and node.site.span.negates
    if not (node.kind in ("sub", "truediv") or is_negated) or len(node.arguments) != 2:
        return None
    a, b = node.arguments
    first, second = (type(x) is Node and x in moving for x in (a, b))
    if is_negated:
        return (b, -getattr(a, "value", a)) if second and not first else None
    if first and not second and node.kind == "sub":
        return a, b
    if second and not first:
        if node.kind == "truediv" and not _is_probability(b, a):
            return None
        written = node.site.span.literals[:1] == (True,)
        if not written or (a != 1 if node.kind == "sub" else b.is_move):  # not 1 − a, 1 / (1 + e)
            return b, a
    return None


def _is_probability(divisor: Node, target: Any) -> bool:
    """Not so in α / √v, nor where one number is divided by a whole array."""
    roots = (n.kind in ("sqrt", "pow", "norm") for n in (divisor, *divisor.parents))
    is_alike = getattr(target, "size", 1) == divisor.size or divisor.is_move
    return is_alike and not any(roots)


class UpdateFinder:
    """Shown each node as it is recorded, it counts the steps that have been completed."""

    def __init__(self, nodes: list[Node]) -> None:
        self.nodes, self.completed = nodes, 0
        self.paths: dict[Site, Path] = {}
        self._errors: set[Site] = set()
        self._tries = Counter[Site]()
        self._step: _Group | None = None

    def see(self, node: Node) -> None:
        if node.kind != "add" and node.kind != "sub":
            return
        if node.site not in self.paths:
            tries = self._tries[node.site] = self._tries[node.site] + 1
            if tries & (tries - 1):  # the 1st, 2nd, 4th, ... time: a dead unit may hide an update
                return
            self._classify(node)
        if update := self._update(node):
            if self._step is None or self._step.is_ended_by(update):
                self.completed += self._step is not None
                self._step = _Group()
            self._step.append(update)

    def steps(self) -> list[list[Update]]:
        """The updates of each step. The last step may have been cut short."""
        updates = [update for node in self.nodes if (update := self._update(node))]
        continued = {node for update in updates for node in update.chain[1:]}
        errors = [node.index for node in self.nodes if node.site in self._errors]
        groups = [_Group()]
        for update in (update for update in updates if update.new not in continued):
            if (group := groups[-1]).is_ended_by(update):
                # An update that follows the same error belongs here, though its weight is older.
                error = errors[bisect(errors, update.new.index) - 1]
                cut = bisect([u.new.index for u in group], error) or len(group)
                groups.append(_Group(group[cut:]))
                del group[cut:]
            groups[-1].append(update)
        return [list(group) for group in groups if group]

    def _update(self, node: Node) -> Update | None:
        path = self.paths.get(node.site) if node.kind in ("add", "sub") else None
        return None if path is None else _follow(node, path)

    def _classify(self, node: Node) -> None:
        for path in _paths(node):
            update = _follow(node, path)
            if (
                update
                and not _is_of_a_layer(update)
                and (errors := self._errors_on_the_way(update))
            ):
                self.paths[node.site] = path
                self._errors.update(error.site for error in errors)
                return

    def _errors_on_the_way(self, update: Update) -> list[Node]:
        oldest = update.sources[0]

        def since(node: Node) -> list[Node]:
            ended = node.index <= oldest or (node.site in self.paths and node not in update.chain)
            return [] if ended else node.parents

        sources = {self.nodes[index] for index in update.sources}
        between = in_order(ancestors([term for _, term in update.terms], since))
        others = {n for n in between if n.site in self.paths and n not in update.chain}
        moving = descendants(sources, between, others)
        met = ((n, error_operands(n, moving)) for n in between if n in moving and n not in sources)
        # A running mean, m − k (m − x), meets its target with no forward pass between.
        return [node for node, pair in met if pair and unmoved(pair[0]) not in sources]


class _Group(list[Update]):
    def is_ended_by(self, update: Update) -> bool:
        """Whether it updates a weight that this step has made, or an array for the second time."""
        if not self or update.sources[-1] >= self[0].new.index:
            return bool(self)
        same = (u.old is update.old and u.new.site is update.new.site for u in self[:64])
        return update.old.size > 1 and any(same)


def _is_of_a_layer(update: Update) -> bool:
    """Whether it adds to a layer's output, as a penalty on z does in δ + z."""
    old = unmoved(update.old)
    made = [old, *old.parents] if old.kind == "add" else [old]
    return old.site is not update.new.site and any(node.kind == "matmul" for node in made)


def _paths(node: Node, depth: int = 3) -> Iterator[Path]:
    """The operands that may be the old weight: in W − a, (1 − k) W − a, or W − a − b."""
    for place, operand in enumerate(node.arguments[: 1 if node.kind == "sub" else 2]):
        if type(operand) is not Node or not operand.is_real:
            continue
        if operand.kind == "mul" and (decayed := _decayed(operand)) is not None:
            yield place, decayed
        yield (place,)
        if depth > 1 and operand.kind in ("add", "sub") and _is_same_assignment(operand, node):
            yield from ((place, *path) for path in _paths(operand, depth - 1))


def _decayed(product: Node) -> int | None:
    """Which operand is multiplied by a number just below 1."""
    for place, factor in enumerate(product.arguments[:2]):
        value = factor.value if type(factor) is Node else factor
        subtracted = type(factor) is Node and factor.kind == "sub"
        if isinstance(value, float) and (0.9 < value < 1 or (subtracted and 0.5 < value <= 1)):
            return 1 - place
    return None


def _is_same_assignment(earlier: Node, later: Node) -> bool:
    one, other = earlier.site.span, later.site.span
    same = one.name == other.name if one.name else one.statement == other.statement
    return same and one is not other and earlier.site.caller is later.site.caller


def _follow(new: Node, path: Path) -> Update | None:
    node, terms, chain = new, [], []
    for place in path:
        if node.kind not in ("add", "sub", "mul") or type(node.arguments[place]) is not Node:
            return None
        other = node.arguments[1 - place]
        if node.kind != "mul" and type(other) is Node:
            terms.append((-1 if node.kind == "sub" else 1, other))
        chain.append(node)
        node = node.arguments[place]
    return Update(new, node, terms, chain) if node.is_real else None


def unapplied_gradients(nodes: list[Node]) -> list[Update]:
    """In a run that updates nothing: the arrays that were computed last, and named as gradients."""
    read = {parent for node in nodes for parent in node.parents}
    products = [n for n in nodes if n.kind in PRODUCTS and sum(p.size > 1 for p in n.parents) > 1]
    computed = descendants(products, nodes)
    found: dict[Node, Update] = {}
    for gradient in (n for n in in_order(computed - read) if n.is_real and n.shape):
        before = ancestors([gradient])
        read_there = {parent for node in before & computed for parent in node.parents} - computed
        given = [
            n
            for n in in_order(set(map(unmoved, read_there)))
            if n.is_real and n.shape == gradient.shape
        ]
        if weight := _weight_of(gradient, given):
            moving = descendants([weight], in_order(before))
            if any(error_operands(node, moving) for node in moving):
                found.setdefault(weight, Update(gradient, weight, [(-1, gradient)], []))
    return list(found.values())


def _weight_of(gradient: Node, given: list[Node]) -> Node | None:
    """`np.zeros_like(W)` and the name `dW` both say whose gradient an array is."""
    total = gradient
    while total.kind in ("add", "sub") and total.parents:
        total = total.parents[0]
    if total.kind == "zeros_like" and type(like := total.arguments[0]) is Node:
        return like
    letters = _letters(gradient.name)
    for weight in given:
        name = _letters(weight.name)
        if name and re.fullmatch(f"(d|grads?d?|gradient|nabla|d[lje]d){name}|{name}grad", letters):
            return weight
    is_named = re.search("grad|^deltaw", letters)
    return given[0] if is_named and len(given) == 1 and given[0].size > 1 else None


def _letters(name: str) -> str:
    return re.sub(r"^self\.|param(eter)?s|[\W_]", "", name).lower()
