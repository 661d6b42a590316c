"""Recording a run until it has taken a few training steps."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from manual_bp.checker.judging.updates import Update, UpdateFinder, unapplied_gradients
from manual_bp.gradcheck import PRODUCTS, Node, Recorder, Site, Span, Tape, own_functions
from manual_bp.primitives import Array

STEPS = 5  # enough for each of XOR's examples to have its turn
_LONG = 12_000  # operations; after this many, two steps will do
_MOST_OPERATIONS = 150_000  # without two whole steps: about a second, and 100 MB
_MOST_ENTRIES = 3_000_000  # in a product's operand; each step would then take too long to replay
_HEAVY, _MOST_WORK = 15_000_000, 50_000_000  # the same two limits, in entries that stay in memory
_FEW = 40  # a longer list holds data, not layers
_SHORT = 16  # a loop or an axis no longer than this is never cut


class Enough(BaseException):
    """The run is ended from inside. It is no Exception, so that the program does not catch it."""


@dataclass(eq=False)
class Run:
    """One tape. If the run was too large to record, `too_long` is the length to blame."""

    steps: int = STEPS
    limit: int = _MOST_OPERATIONS
    tape: Tape = field(default_factory=Tape)
    stopped: bool = False
    failed: bool = False  # the program raised while it computed
    too_long: int = 0
    statement: int = 0  # how many of the script's statements it took

    def __post_init__(self) -> None:
        self.finder, self._work = UpdateFinder(self.tape.nodes), 0

    @classmethod
    def like(cls, other: "Run | None", steps: int) -> "Run":
        """An edit that stops all learning must not cost a much longer run."""
        return cls(steps, 3 * len(other.tape.nodes) + 2000) if other else cls(steps)

    def start(self, recorder: Recorder) -> None:
        recorder.tape, recorder.site = self.tape, Site(Span("", 0, 0))
        recorder.on_node = lambda node: self._see(node, recorder)

    @cached_property
    def groups(self) -> list[list[Update]]:
        """The updates of each complete step or, failing those, the gradients."""
        groups = self.finder.steps()
        if groups:
            # An update that broadcasts is often why the next step failed.
            grew = self.failed and any(u.new.size > u.old.size > 1 for u in groups[-1])
            return groups[:-1] if (self.stopped or self.failed) and not grew else groups
        gradients = (
            [] if self.too_long or self.failed else unapplied_gradients(self.tape.nodes[:_LONG])
        )
        return [gradients] if gradients else []

    def claim(self, thetas: Sequence[Array], gradients: Sequence[Array], site: Site) -> None:
        """Take these as the gradients of weights that the run was given, found by their values."""
        arrays = [
            n for n in self.tape.nodes if n.shape and n.is_real and n.kind in ("array", "matrix")
        ]
        addresses: dict[float, int] = {}
        for node in arrays[::-1]:
            addresses.update(zip(np.ravel(node.value).tolist(), node.addresses().flat, strict=True))
        updates = []
        for l, (theta, gradient) in enumerate(zip(thetas, gradients, strict=True), start=1):
            claimed = self.tape.read(gradient, site)
            found = np.vectorize(addresses.__getitem__)(theta)
            weight = self.tape.gather(theta, found, site)
            weight.named = site.at(Span("", 0, 0, name=f"Θ{l}"))
            updates.append(Update(claimed, weight, [(-1, claimed)], []))
        self.groups = [updates]

    def name_weights(self, namespace: dict[str, Any]) -> None:
        """Name arrays by where the program keeps them, since one line may update many."""
        places = {self.tape.known.get(id(array)): place for place, array in _arrays(namespace)}
        for node, place in places.items():
            if node and not node.name:
                node.named = Site(Span("", 0, 0, name=place))
        last = self.finder.steps()[-1:] if self.stopped else []
        for update in (update for group in [*self.groups, *last][::-1] for update in group):
            update.place = places.setdefault(update.old, places.get(update.new, ""))

    @property
    def trains(self) -> bool:
        return bool(self.finder.paths) and len(self.groups) > 1

    def _see(self, node: Node, recorder: Recorder) -> None:
        self.finder.see(node)
        done, count = self.finder.completed, node.index
        if node.function and node.shape:
            self._work += node.size * (node.size <= _MOST_ENTRIES)  # a larger one is the data
            if node.kind in PRODUCTS and node.kind != "mul" and done < 2:
                largest = max(node.parents, key=lambda parent: parent.size)
                if (
                    largest.size > _MOST_ENTRIES
                    and max(largest.shape) not in recorder.sizes.values()
                ):
                    self.too_long = max(largest.shape)
        if done < 2 and (count > self.limit or self._work > _MOST_WORK):
            self.too_long = max([*recorder.loops.values(), _SHORT])
        heavy = count > _LONG or self._work > _HEAVY
        if self.too_long or self.stopped or done >= (min(2, self.steps) if heavy else self.steps):
            self.stopped = True
            raise Enough


def _arrays(namespace: dict[str, Any]) -> Iterator[tuple[str, Array]]:
    """The arrays in attributes, lists and dictionaries, each with an expression for it."""
    pending = deque((name, value, 0) for name, value in namespace.items() if name[0] != "_")
    while pending:
        place, value, depth = pending.popleft()
        parts: list[tuple[str, Any]] = []
        if isinstance(value, np.ndarray):
            yield place, value
        elif isinstance(value, list | tuple | dict) and len(value) < _FEW:
            items = value.items() if isinstance(value, dict) else enumerate(value)
            parts = [(f"{place}[{key!r}]", part) for key, part in items]
        elif own_functions(vars(type(value)).values()):
            parts = [
                (f"{place}.{key}", part) for key, part in getattr(value, "__dict__", {}).items()
            ]
        pending.extend((*part, depth + 1) for part in parts if depth < 4)
