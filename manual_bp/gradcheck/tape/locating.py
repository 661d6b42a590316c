"""Where a backward pass leaves the truth.

Every forward value has a true δ, the slope of the loss in it. Walking back from a wrong gradient,
the last values that are proportional to a true δ are right, and the fault lies after them.
"""

from bisect import bisect
from collections import Counter, defaultdict
from functools import cache
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from manual_bp.gradcheck.comparing import common_factor
from manual_bp.gradcheck.fitting import Estimate
from manual_bp.gradcheck.tape.graph import Node, Site, ancestors, in_order
from manual_bp.gradcheck.tape.replay import Call, Measure, Replay, Values
from manual_bp.primitives import Array

_CLOSE = 1e-4  # a match is no accident at this relative distance, and an ε does not spoil it
_BUDGET = 60_000  # operations to replay for the δs of one size, which is a second or so
_SHOWN = 3  # entries


class Divergence(NamedTuple):
    wrong: Node  # the first value that is no true δ
    right: Node | None  # the last one before it that is
    of: Node | None  # the forward value whose δ that is
    suspects: list[Site]  # where the fault may be, the likeliest first


class Locator:
    """`loss` reads the `outputs`. `seeds` start the backward pass, whose nodes are `backward`.

    `points` are the given values of a few replays, which make up a value's signature.
    """

    def __init__(
        self,
        replay: Replay,
        points: list[Values],
        loss: Measure,
        outputs: list[Node],
        seeds: set[Node],
        backward: set[Node],
    ) -> None:
        self.forward = replay.ancestors(outputs)
        self.loss, self.seeds, self.backward = loss, seeds, backward
        self.uses, calls = _each_use(replay, self.forward)
        self.replay = Replay([*replay.nodes, *calls.keys() - replay.calls], replay.calls | calls)
        self.parents = replay.parents
        self.needed = self.replay.needed(outputs)
        self.points = [self.replay.run(point) for point in points]
        self._true = cache(self._true_deltas)
        self._matches: dict[Node, Node | None] = {}
        self._right: dict[Node, bool] = {}
        self._partial: set[Node] = set()  # δs through only some of a value's uses

    def divergence(self, gradient: Node) -> Divergence:
        def unexplained(node: Node) -> list[Node]:
            return [p for p in self._before(node) if not self._match(p) and p not in self.seeds]

        between = in_order(ancestors([gradient], unexplained))
        for node in between:  # a sum, a copy or a multiple of right values is right
            self._right[node] = self._is_linear(node) and all(
                map(self._is_right, self._before(node))
            )
        doubted = [node for node in between if not self._right[node]] or [gradient]
        first = self._end_of_statement(doubted[0], between)
        earlier = ancestors([doubted[0]], lambda n: () if self._matches.get(n) else self._before(n))
        right = max(filter(self._matches.get, earlier), key=lambda n: n.index, default=None)
        of = right and self._matches[right]
        path = in_order(ancestors([gradient], self._before))
        start = [n for n in doubted if _together(n, first)]
        suspects = self._with_factors([*start, *filter(None, [right]), *doubted, *path[::-1]])
        sites = [first.site, *(node.site for node in suspects)]
        if right and of and right in self._partial:
            while len(before := self._before(right)) == 1 and self._match(before[0]) is of:
                right = before[0]  # it was only scaled here
            # A path is missing from it or, if it is one example's gradient, the other examples are.
            is_weight = not self.parents(of)
            sites.insert(0, right.stored if is_weight else right.site)
            first, right, of = right, None, None
        return Divergence(first, right, of, list(dict.fromkeys(sites)))

    def entries(self, node: Node, places: Array) -> Array:
        """The true δ of a forward value, at the first point."""
        slopes = []
        for place in places[:_SHOWN]:
            unit = (np.arange(node.size) == place).reshape(node.shape)
            slopes.append(self._slope(self.points[0], node, unit).value)
        return np.array(slopes)

    def _before(self, node: Node) -> list[Node]:
        return [] if node in self.seeds else [p for p in self.parents(node) if p in self.backward]

    def _is_right(self, node: Node) -> bool:
        return node in self.seeds or bool(self._matches.get(node)) or self._right.get(node, False)

    def _is_linear(self, node: Node) -> bool:
        others = [p for p in self.parents(node) if p not in self.backward]
        if node.kind in ("mul", "truediv"):
            alone = len(self._before(node)) == 1
            return alone and all(
                p.size == 1 and p not in self.forward and self._is_fixed(p) for p in others
            )
        if node.kind == "add":
            return all(self._is_fixed(p) for p in others)
        return node.is_move or node.kind in ("neg", "list", "part", "clip")

    def _is_fixed(self, node: Node) -> bool:
        return all(np.array_equal(point[node], self.points[0][node]) for point in self.points[1:])

    def _end_of_statement(self, node: Node, later: list[Node]) -> Node:
        """The value that the statement of `node` goes on to compute from it."""
        for other in later:
            if not node.name and node in self.parents(other) and _together(node, other):
                node = other
        return node

    def _with_factors(self, nodes: list[Node]) -> list[Node]:
        """Each node, then what the backward pass works out for it from forward values."""

        def factors(node: Node) -> list[Node]:
            fresh = (p for p in self.parents(node) if p.function)
            return [p for p in fresh if p not in self.forward and p not in self.backward]

        return [n for node in nodes for n in in_order(ancestors([node], factors))[::-1]]

    def _match(self, node: Node) -> Node | None:
        """The forward value whose true δ, or a part of it, this is a multiple of."""
        if node not in self._matches:
            self._matches[node] = self._search(node) if node.is_real else None
        return self._matches[node]

    def _search(self, node: Node) -> Node | None:
        owners, slopes, errors = self._true(node.size)
        if not owners:
            return None
        for turn in (np.asarray, np.transpose)[: 1 + (len(node.shape) == 2)]:
            values = [np.ravel(turn(point[node])) for point in self.points]
            claims = (np.array(values) * _directions(node.size)[: len(values)]).sum(axis=1)
            scaled = slopes * (slopes @ claims / (slopes**2).sum(axis=1))[:, None]
            rows = np.flatnonzero(np.isclose(scaled, claims, 100 * _CLOSE, 0).all(axis=1))
            for row in sorted(rows, key=lambda row: not owners[row].name):  # z, rather than -z
                enough = np.count_nonzero(claims) > 1
                if enough and common_factor(claims, Estimate(slopes[row], errors[row]), _CLOSE):
                    if row and owners[row - 1] is owners[row]:
                        self._partial.add(node)
                    return owners[row]
        return None

    def _true_deltas(self, size: int) -> tuple[list[Node], Array, Array]:
        """For each forward value of this size, the slope along one direction at each point.

        A value with several uses has its whole δ first, then a part for each use, and for the
        first and the last few together.
        """
        owners: list[Node] = []
        rows: list[Array] = []
        budget, seen = _BUDGET, Counter[Site]()
        copying = len(self.needed) // 50  # each slope starts from a copy of the point
        for node in in_order(n for n in self.forward if n.is_real and n.size == size)[::-1]:
            uses = self.uses.get(node, [node])
            cost = len(uses) * (len(self._after(node)) + copying)
            seen[node.site] += 1
            if cost > budget or (seen[node.site] > 2 and cost > budget / 50):
                continue
            budget -= cost
            along = [*zip(self.points, _directions(size).reshape(-1, *node.shape), strict=False)]
            parts = [np.array([self._slope(p, use, d) for p, d in along]) for use in uses]
            sums = [*accumulate(parts)][::-1] + [*accumulate(parts[::-1]), *parts] * bool(parts[1:])
            owners += [node] * len(sums)
            rows += sums
        table = np.array(rows).reshape(len(rows), len(self.points), 2)
        return owners, table[..., 0], table[..., 1]

    def _slope(self, point: Values, node: Node, direction: Array) -> Estimate:
        change = direction if node.shape else float(direction)
        return self.replay.slope(point, {node: change}, self.loss, self._after(node))

    def _after(self, node: Node) -> list[Node]:
        return self.needed[bisect(self.needed, node.index, key=lambda n: n.index) :]


def _each_use(
    replay: Replay, forward: set[Node]
) -> tuple[dict[Node, list[Node]], dict[Node, Call]]:
    """A node of its own for each use of a value that has several, and the calls that read them."""
    readers = defaultdict(list)
    for node in in_order(forward):
        for parent in dict.fromkeys(replay.parents(node)):
            readers[parent].append(node)
    uses: dict[Node, list[Node]] = defaultdict(list)
    calls: dict[Node, Call] = {}
    for node, users in readers.items():
        for user in users if node.is_real and 1 < len(users) <= 64 else ():
            use = Node(user.index - 0.25, node.value, node.site, "copy", _same, (node,))
            function, arguments = calls.get(user) or replay.calls[user]
            calls[user] = function, tuple(use if a is node else a for a in arguments)
            calls[use] = _same, (node,)
            uses[node].append(use)
    return dict(uses), calls


def _same(value: Array) -> Array:
    return value


def _together(one: Node, other: Node) -> bool:
    return (
        one.site.caller is other.site.caller
        and one.site.span.statement == other.site.span.statement
    )


@cache
def _directions(size: int) -> Array:
    """One for each point."""
    return np.random.default_rng(size).standard_normal((8, size))
