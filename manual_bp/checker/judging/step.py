"""One training step as a function of its weights.

The optimiser is taken out: momentum, Adam's scaling, clipping and weight decay. What is left of
each weight's change should be a negative multiple of the gradient.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from manual_bp.checker.judging.losses import COST, Loss, has_target, own_losses, usual_losses
from manual_bp.checker.judging.optimiser import Optimiser
from manual_bp.checker.judging.updates import Update, error_operands
from manual_bp.gradcheck import (
    ENTRY_BITS,
    PRODUCTS,
    Call,
    Node,
    Replay,
    Site,
    Values,
    ancestors,
    descendants,
    in_order,
    unmoved,
)

_EPSILON = 1e-4  # a smaller number added to a value only guards a division or a logarithm
_LARGE = 10_000  # operations; each slope then takes a good part of a second
_FEW = 4  # more updates from one line than this are judged a layer at a time
_SUMS = {"sum", "mean", "norm", "matmul", "vdot"}
_CLIPS = {"clip", "minimum", "maximum", "min", "max", "_written"}
_GUARDED = {"log", "log2", "log10", "truediv", "sqrt", "pow"}  # what an ε keeps from zero


@dataclass(frozen=True, eq=False)
class WeightBlock:
    """Weights that are judged together: an array, or the single numbers of one layer."""

    name: str
    updates: list[Update]
    layer: int

    @property
    def size(self) -> int:
        return sum(update.old.size for update in self.updates)


class Step:
    """`nodes[start:end]` holds the step. `earlier` are the nodes that depend on earlier weights."""

    def __init__(
        self, nodes: list[Node], updates: list[Update], start: int, end: int, earlier: set[Node]
    ) -> None:
        self.nodes, self.updates, self.start, self.earlier = nodes, updates, start, earlier
        self.weights = {nodes[index] for update in updates for index in update.sources}
        self.applied = {update.new for update in updates if update.chain}
        self.changes = {update: _change(update) for update in updates}
        # A weight may have been reshaped or copied as soon as it was updated.
        moves = (n for n in nodes[in_order(self.weights)[0].index : start] if n.is_move)
        self._carried = descendants(self.weights, moves) - self.weights
        during = in_order([*self._carried, *nodes[start:end], *self.changes.values()])
        self.feeding = ancestors(self.changes.values(), self._parents)
        self.moving = descendants(self.weights, during, self.applied - self.feeding)
        self.errors = list(self._errors())
        self.usual = list(usual_losses(self.errors, self.moving, nodes))
        # A subtraction on the way to another is part of the forward pass.
        real = [error for error in self.errors if has_target(error)] or self.errors[-1:]
        outputs = [pair[0] for error in real if (pair := error_operands(error, self.moving))]
        outputs += [n for loss in self.usual if loss.errors[0] in real for n in loss.outputs]
        self.forward = ancestors(outputs, self._parents)
        self.seeds = set(self.errors) - self.forward
        self.seeds = set(filter(has_target, self.seeds)) or self.seeds  # not a (a − 1)
        self.backward = descendants(self.seeds, during) & self.feeding
        self.own = list(own_losses(self.moving - self.forward, self.feeding))
        read = {parent for node in self.feeding - self.forward for parent in self._parents(node)}
        self.state = {n for n in read & earlier - self.moving if n.index < start and n.is_real}
        self.carries_state = any(n.index < start for n in self.forward & earlier - self.moving)
        self.state -= self.forward | self.weights

    @property
    def losses(self) -> list[Loss]:
        return [*self.own, *self.usual]

    @property
    def reported(self) -> list[Loss]:
        """The program's own numbers that are named like a loss."""
        return [loss for loss in self.own if COST.search(loss.words)]

    @property
    def unfollowed(self) -> list[Node]:
        """Values that may depend on the weights in a way that the tape does not show."""
        inputs = (n for n in self.feeding if not n.function and n.index >= self.start)
        return in_order(
            node
            for node in inputs
            if (node.kind in ("random", "outside") and not self.moving.isdisjoint(node.arguments))
            or (node.kind == "input" and isinstance(node.value, np.floating) and self.start)
        )

    @property
    def is_large(self) -> bool:
        return len(self.feeding) > _LARGE

    @property
    def learning(self) -> int:
        """How many entries it updates."""
        return sum(block.size for block in self.blocks)

    @property
    def repeats_itself(self) -> bool:
        """Whether most of its errors recur, as when a whole training run is taken for one step."""
        distinct = {(error.site, np.asarray(error.value).tobytes()) for error in self.seeds}
        return len(distinct) < len(self.seeds) / 2

    @property
    def task(self) -> set[str]:
        """The names of the outputs and targets that meet."""
        return {unmoved(p).name for error in self.seeds if has_target(error) for p in error.parents}

    @cached_property
    def replay(self) -> Replay:
        """With no weight decay."""
        return self.replayed(self.plain_calls | self.penalties)

    @cached_property
    def plain_calls(self) -> dict[Node, Call]:
        """Calls in place of the optimiser's. An update leaves its weight as it was."""
        calls = {
            u.new: (_same, (u.old,)) for u in self.updates if u.chain and u.new in self.feeding
        }
        for node, call in self.optimiser.calls.items():
            if not (len(call[1]) == 1 and self._defines_the_loss(node, call[1][0])):
                calls.setdefault(node, call)
        return dict(self._without_epsilons()) | calls

    @cached_property
    def optimiser(self) -> Optimiser:
        """It comes after the outputs' errors. A derivative may subtract too, as in (z − c)³."""
        outputs = {
            e: unmoved(pair[0]) for e in self.seeds if (pair := error_operands(e, self.moving))
        }
        hidden = ancestors((p for n in outputs.values() for p in n.parents), self._parents)
        deltas = descendants(
            (e for e in outputs if outputs[e] not in hidden), in_order(self.backward)
        )
        given = (self.moving | {node for node in self.forward if node.size > 1}) - deltas
        return Optimiser(deltas, given, self.state, self._stateful)

    @cached_property
    def _stateful(self) -> set[Node]:
        return descendants(self.state, in_order(self.feeding)) - self.state

    def replayed(self, calls: dict[Node, Call]) -> Replay:
        """The step with these calls in place, and with no momentum from earlier steps."""
        varying = (self.moving | self._stateful | set(self.changes.values())) - self.weights
        wanted = [*self.changes.values(), *self._own_outputs, *self.decisions]
        wanted += [update.old for update in self.updates]
        replay = Replay(ancestors(wanted, lambda n: n.parents * (n in varying)) & varying, calls)
        replay.fixed |= {node: np.zeros_like(node.value, float)[()] for node in self.state}
        return replay

    @cached_property
    def decisions(self) -> set[Node]:
        """Truth values and whole numbers that depend on the weights, and that a replay keeps."""
        last = max(update.new.index for update in self.updates)
        single = (n for n in self.moving if isinstance(n.value, int | np.integer | np.bool_))
        return {n for n in single if n.index < last}

    @cached_property
    def blocks(self) -> list[WeightBlock]:
        """From the output's end of the network to the input's."""
        by_site: dict[Site, list[Update]] = defaultdict(list)
        for update in self.updates:
            by_site[update.new.site].append(update)
        groups: dict[object, list[Update]] = defaultdict(list)
        for site, updates in by_site.items():
            small = len(updates) > _FEW and len(updates[0].old.shape) < 2
            for update in updates:
                groups[(site, self._layer(update)) if small else update].append(update)
        ordered = sorted(groups.values(), key=lambda group: self._layer(group[0]))
        names = [group[0].name for group in ordered]
        kept = [group[0].place if len(group) == 1 else "" for group in ordered]
        names = [k if k and names.count(n) > 1 else n for n, k in zip(names, kept, strict=True)]
        numbered = (_numbered(names, i) for i in range(len(names)))
        return [
            WeightBlock(n, g, self._layer(g[0])) for n, g in zip(numbered, ordered, strict=True)
        ][::-1]

    def direction(self, block: WeightBlock, rng: np.random.Generator) -> tuple[Values, list[Any]]:
        """A random direction in the block: by the nodes that hold it, and by its updates."""
        by_node: Values = {}
        by_update = []
        for update in block.updates:
            part = rng.standard_normal(update.old.shape)
            owners, places = np.divmod(update.addresses, 2**ENTRY_BITS)
            for index in update.sources:
                node, here = self.nodes[index], owners == index
                by_node.setdefault(node, np.zeros(node.shape)).flat[places[here]] = part[here]
            by_update.append(part)
        return {
            node: part if node.shape else float(part) for node, part in by_node.items()
        }, by_update

    def without_penalty(self, loss: Loss) -> dict[Node, Call]:
        """Calls that leave out the terms of a loss that are sums over arrays of weights alone."""

        def is_penalty(term: Node) -> bool:
            parts = ancestors([term], self._parents)
            no_data = all(node in self.moving or node.size == 1 for node in parts)
            return (
                no_data
                and any(node.size > 1 for node in parts & self.weights)
                and any(n.kind in _SUMS for n in parts)
            )

        sums = ancestors(loss.outputs, self._parents) - self.forward
        return dict(self._without_terms(sums, is_penalty)) if loss in self.reported else {}

    def _parents(self, node: Node) -> list[Node]:
        is_within = node.index >= self.start or node in self._carried
        return node.parents if is_within and node not in self.weights else []

    def _errors(self) -> Iterator[Node]:
        """Where an output meets a target. An optimiser subtracts too, as in μ v − α g, but that
        is from a weight itself, or after an error and for one weight alone."""
        nodes = in_order(self.feeding & self.moving - self.weights)
        met = {node: pair[0] for node in nodes if (pair := error_operands(node, self.moving))}
        met = {node: output for node, output in met.items() if unmoved(output) not in self.weights}
        later = descendants(filter(has_target, met), nodes)
        serves: dict[Node, Node | None] = {change: change for change in self.changes.values()}
        for node in nodes[::-1]:  # None stands for several changes
            for parent in node.parents:
                own = serves.get(node)
                serves[parent] = own if serves.get(parent, own) is own else None
        return (node for node, output in met.items() if not (output in later and serves[node]))

    @property
    def _own_outputs(self) -> list[Node]:
        return [node for loss in self.own for node in loss.outputs]

    def _without_epsilons(self) -> Iterator[tuple[Node, Call]]:
        guarded = (p for node in self.moving if node.kind in _GUARDED for p in node.parents)
        for node in {p for p in guarded if p in self.moving and p.kind in ("add", "sub")}:
            fixed = (a for a in node.arguments if type(a) is not Node or a not in self.moving)
            epsilon = next((a for a in fixed if _is_epsilon(getattr(a, "value", a))), None)
            if epsilon and node.function and node not in self.seeds | self.applied:
                yield (
                    node,
                    (node.function, tuple(0.0 if a is epsilon else a for a in node.arguments)),
                )

    def _defines_the_loss(self, node: Node, source: Node) -> bool:
        """A function of the error itself is the loss's slope, if there is a loss to hold it to."""
        is_held = node.kind == "sign" or (self.reported and node.kind not in _CLIPS)
        near = [source, *source.parents] if source.kind not in _SUMS else []
        return bool(is_held) and not self.seeds.isdisjoint(near)

    def _without_terms(
        self, sums: set[Node], is_penalty: Callable[[Node], bool] = bool
    ) -> Iterator[tuple[Node, Call]]:
        """A term that comes from weights alone, not by way of the forward pass, is set to zero."""
        for node in sums & self.from_outputs:
            if node.kind in ("add", "sub", "change") and node.function:
                alone = (p for p in node.parents if p in self.moving and p not in self.from_outputs)
                if zeros := {p: np.zeros(p.shape)[()] for p in alone if is_penalty(p)}:
                    arguments = (zeros.get(a, a) if type(a) is Node else a for a in node.arguments)
                    yield node, (node.function, tuple(arguments))

    @cached_property
    def penalties(self) -> dict[Node, Call]:
        """The sums in the backward pass that have a term for weight decay, and calls without it."""
        return dict(self._without_terms(self.backward - self.applied - self.seeds))

    @property
    def has_momentum_in_weights(self) -> bool:
        """Whether what looks like decay is a weight less its own earlier value."""
        terms = (p for node in self.penalties for p in node.parents if p not in self.from_outputs)
        return any(p in self.moving and p in self._stateful for p in terms)

    @cached_property
    def from_outputs(self) -> set[Node]:
        """What depends on the weights by way of the forward pass."""
        return descendants((self.forward & self.moving) - self._copies, in_order(self.moving))

    @cached_property
    def _copies(self) -> set[Node]:
        """The weights, and views of them."""
        return descendants(self.weights, (n for n in in_order(self.moving) if n.is_move))

    @cached_property
    def _first_uses(self) -> dict[Node, int]:
        """For each weight, how many products with weights come before its first use."""
        depth: dict[Node, int] = defaultdict(int)
        found: dict[Node, int] = {}
        for node in in_order(self.forward & self.moving - self._copies):
            used = [parent for parent in node.parents if parent in self._copies]
            product = bool(used) and node.kind in PRODUCTS
            depth[node] = max(depth[parent] for parent in node.parents) + product
            for weight in ancestors(used, self._parents) & self.weights:
                found.setdefault(weight, depth[node])
        return found

    def _layer(self, update: Update) -> int:
        return self._first_uses.get(self.nodes[update.sources[0]], 0)


class Steps:
    """The steps of a run, each worked out when it is first wanted."""

    def __init__(self, nodes: list[Node], groups: list[list[Update]]) -> None:
        self.nodes, self.groups = nodes, groups
        self.ends = [0, *(group[-1].new.index + 1 for group in groups), len(nodes)]
        first = {nodes[i] for group in groups[:1] for update in group for i in update.sources}
        self.trained = descendants(first, nodes) if groups[1:] else set()
        self._made: dict[int, Step] = {}

    def __len__(self) -> int:
        return len(self.groups)

    def __getitem__(self, k: int) -> Step:
        """It reaches into the next step, since a loss may be reported after the update."""
        if k not in self._made:
            start, end = self.ends[k], self.ends[k + 2]
            self._made[k] = Step(self.nodes, self.groups[k], start, end, self.trained)
        return self._made[k]

    def is_whole(self, k: int) -> bool:
        """Weights that start as one shared number cannot be told apart in the first step."""
        if k or len(self) == 1:
            return True
        first, second = self.groups[:2]
        addresses = np.concatenate([update.addresses for update in first], axis=None)
        spreads = any(update.new.size > update.old.size == 1 for update in first)
        is_distinct = len(np.unique(addresses)) == len(addresses) and not spreads
        return is_distinct and len(first) >= len(second)


def _change(update: Update) -> Node:
    """A node for what the update adds to its weight."""
    signs, shape = [sign for sign, _ in update.terms], update.old.shape

    def change(*terms: Any) -> Any:
        total = sum(sign * np.asarray(term) for sign, term in zip(signs, terms, strict=True))
        if np.size(total) == update.old.size:
            return np.reshape(total, shape)
        return (
            np.broadcast_to(total, shape) if np.size(total) < update.old.size else np.zeros(shape)
        )

    terms = tuple(term for _, term in update.terms)
    value = change(*(term.value for term in terms))
    node = Node(update.new.index + 0.5, value, update.new.site, "change", change, terms)
    node.named = update.new.named
    return node


def _numbered(names: list[str], i: int) -> str:
    name = names[i]
    if names.count(name) == 1:
        return name
    return f"{name} ({names[: i + 1].count(name)} of {names.count(name)})"


def _same(value: Any) -> Any:
    return value


def _is_epsilon(value: Any) -> bool:
    return isinstance(value, float) and 0 < value <= _EPSILON
