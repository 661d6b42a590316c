"""Each block's change beside the slope of each loss, at a few random values of the weights."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np

from manual_bp.checker.judging.losses import Loss
from manual_bp.checker.judging.step import Step, WeightBlock
from manual_bp.checker.judging.updates import Update
from manual_bp.gradcheck import (
    Estimate,
    Node,
    Replay,
    Values,
    agrees,
    common_factor,
    in_order,
    joined,
)
from manual_bp.primitives import Array

# Relative to a block's gradient. An ε in a formula, or 2.71828 for e, stays below the first.
# Between the two lies a coarser constant or a very small mistake, and nothing is decided.
TOLERANCE, MISTAKE = 1e-5, 1e-3
_POINTS = 3
_SHARP = 100  # a slope counts as measured if it is this many times its error bound
_SATURATED = 12  # beyond this, e^z leaves few digits of a slope
_TRIES = 12  # for all the points together
_OFFERS = 8  # blocks whose factor is tried on the others


class Status(Enum):
    RIGHT = "a multiple of the gradient, by the factor that the other blocks have"
    UNSEEN = "the gradient is zero here, or could not be measured"
    CLOSE = "too near to be wrong, and too far to be right"
    SCALED = "a multiple of the gradient, by a factor of its own"
    WRONG = "no multiple of the gradient"


_MULTIPLES = (Status.RIGHT, Status.SCALED, Status.CLOSE)


@dataclass(frozen=True)
class Match:
    """How well a step's changes fit one loss. A block's factor is its change over its gradient."""

    loss: Loss
    factor: float | None
    statuses: dict[WeightBlock, Status]
    factors: dict[WeightBlock, float | None]

    def having(self, *statuses: Status) -> list[WeightBlock]:
        return [block for block, status in self.statuses.items() if status in statuses]

    @property
    def fits(self) -> bool:
        return bool(self.factor) and not self.having(Status.CLOSE, Status.SCALED, Status.WRONG)

    @property
    def is_measured(self) -> bool:
        return len(self.having(Status.UNSEEN)) < len(self.statuses)

    @property
    def rank(self) -> tuple[Any, ...]:
        """The loss that is meant is the one that the last layer descends."""
        fitting = Counter[int]()
        for block in self.having(*_MULTIPLES):
            fitting[block.layer] += block.size
        layers = sorted({block.layer for block in self.statuses}, reverse=True)
        return self.fits, [fitting[layer] for layer in layers], len(self.having(Status.RIGHT))


class Comparison:
    """At fresh random weights or, with `near`, as far from the run's own as its branches allow."""

    def __init__(self, step: Step, rng: np.random.Generator, near: bool = False) -> None:
        self.step, self.rng = step, rng
        self.points = list(islice(self._points(near), _POINTS))
        self.directions = {b: [step.direction(b, rng) for _ in self.points] for b in step.blocks}

    @property
    def left_its_branches(self) -> bool:
        return not all(map(self._same_decisions, self.points))

    def given(self, point: Values) -> Values:
        return {weight: point[weight] for weight in self.step.weights}

    @cached_property
    def slopes(self) -> dict[WeightBlock, Array]:
        """For each block: the slope and its error bound, by point and by loss."""
        step, losses = self.step, self.step.losses
        needed = step.replay.needed(node for loss in losses for node in loss.outputs)

        def measure(values: Values) -> Array:
            return np.array([loss.function(values) for loss in losses])

        def along(block: WeightBlock) -> Iterator[Estimate]:
            for point, (direction, _) in zip(self.points, self.directions[block], strict=True):
                size = np.sqrt(np.mean(joined(point[n] for n in direction) ** 2))
                scale = min(max(size, 1e-3), 1)
                scaled = {node: scale * part for node, part in direction.items()}
                value, error = step.replay.slope(point, scaled, measure, needed)
                yield Estimate(value / scale, error / scale)

        return {block: np.array(list(along(block))).swapaxes(0, 1) for block in step.blocks}

    def matches(self, with_decay: bool = False) -> list[Match]:
        """One for each loss."""
        step, points, change = self.step, self.points, self._plain_change
        if with_decay:
            replay, change = step.replayed(step.plain_calls), self._decayed_change
            points = [replay.run(self.given(point)) for point in points]
        claims = {block: self._claims(block, points, change) for block in step.blocks}
        return [self._match(k, claims) for k in range(len(step.losses))]

    def matches_of(self, edited: Step) -> list[Match]:
        """The same for a step that differs only in its backward pass."""
        own, theirs = in_order(self.step.weights), in_order(edited.weights)
        if [n.shape for n in own] != [n.shape for n in theirs]:
            return []
        points = [
            edited.replay.run({b: p[a] for a, b in zip(own, theirs, strict=True)})
            for p in self.points
        ]
        twins = dict(zip(self.step.updates, edited.updates, strict=True))
        claims = {
            b: self._claims(b, points, lambda p, u: p[edited.changes[twins[u]]])
            for b in self.step.blocks
        }
        return [self._match(k, claims) for k in range(len(self.step.losses))]

    def is_own_loss(self, loss: Loss) -> bool:
        """Whether the program computes this loss, up to a factor."""
        own = self.step.own
        return loss.is_own or any(self._is_proportional(loss, o) for o in own)

    def differs_by_penalty(self, own: Loss, usual: Loss) -> bool:
        """Whether the program's loss is the usual one, once its penalty is left out."""
        step = self.step
        data = step.replayed(step.plain_calls | step.without_penalty(own))
        needed = data.needed(own.outputs)
        k, claims, slopes = step.losses.index(usual), [], []
        for i, point in enumerate(self.points):
            values = data.run(self.given(point))
            for block in step.blocks:
                slopes.append(
                    data.slope(values, self.directions[block][i][0], own.function, needed)
                )
                claims.append(self.slopes[block][0, i, k])
        return bool(common_factor(claims, Estimate(*np.transpose(slopes)), MISTAKE))

    def is_level(self, blocks: list[WeightBlock]) -> bool:
        """Whether some of these blocks move no loss at all."""
        return any(not np.nan_to_num(self.slopes[block][0]).any() for block in blocks)

    def partly_updated(self, loss: Loss) -> str:
        """The name of an array with entries that move the loss, and that no update changes."""
        step = self.step
        if sum(weight.size for weight in step.weights) <= step.learning:
            return ""
        updated = np.concatenate([update.addresses for update in step.updates], axis=None)
        needed = step.replay.needed(loss.outputs)
        for weight in in_order(w for w in step.weights if w.size > 1):
            rest = ~np.isin(weight.origin(), updated) * self.rng.standard_normal(weight.shape)
            value, error = step.replay.slope(self.points[0], {weight: rest}, loss.function, needed)
            if abs(value) > _SHARP * error:
                return weight.name or "a weight"
        return ""

    def not_shrinking(self) -> list[WeightBlock]:
        """The blocks whose decay does not point towards zero, as that of any penalty does."""
        step, plain = self.step, self.points[0]
        if not step.penalties or step.has_momentum_in_weights:
            return []
        point = step.replayed(step.plain_calls).run(self.given(plain))

        def shrinks(block: WeightBlock) -> bool:
            changes = [step.changes[update] for update in block.updates]
            decay = joined(point[change] - plain[change] for change in changes)
            weights = joined(point[update.old] for update in block.updates)
            noise = TOLERANCE * abs(joined(plain[c] for c in changes)).max()
            return bool(np.all(decay * np.sign(weights) <= noise))

        return [block for block in step.blocks if not shrinks(block)]

    def _is_proportional(self, one: Loss, other: Loss) -> bool:
        blocks = self.step.blocks
        i, k = map(self.step.losses.index, (one, other))
        slopes = np.array([self.slopes[block][:, 0] for block in blocks])
        truth = Estimate(slopes[:, 0, k], slopes[:, 1, k])
        ratios = [self.slopes[blocks[0]][0, :, i] / self.slopes[blocks[0]][0, :, k]]
        steady = np.allclose(ratios, np.ravel(ratios)[0], MISTAKE, 0)
        return steady and bool(common_factor(slopes[:, 0, i], truth, MISTAKE))

    def _plain_change(self, point: Values, update: Update) -> Any:
        return point[self.step.changes[update]]

    def _decayed_change(self, point: Values, update: Update) -> Any:
        shrink = [
            a for n in update.chain if n.kind == "mul" for a in n.arguments if a is not update.old
        ]
        factor = np.prod([a.value if type(a) is Node else a for a in shrink])
        return point[self.step.changes[update]] + (factor - 1) * np.asarray(point[update.old])

    def _claims(
        self, block: WeightBlock, points: list[Values], change: Callable[..., Any]
    ) -> Array:
        """At each point, the block's change along its direction, and the size of that change."""
        rows = []
        for point, (_, parts) in zip(points, self.directions[block], strict=True):
            changes = joined(change(point, update) for update in block.updates)
            rows.append((changes @ joined(parts), np.linalg.norm(changes)))
        return np.array(rows).T

    def _match(self, k: int, claims: dict[WeightBlock, Array]) -> Match:
        def within(block: WeightBlock, factor: float, tolerance: float) -> Estimate:
            value, error = self.slopes[block][:, :, k]
            return Estimate(value, error + tolerance * claims[block][1] / abs(factor))

        def own_factor(block: WeightBlock) -> float | None:
            value, claim = self.slopes[block][0, :, k], claims[block][0]
            if not sharp[block].any():
                return None
            best = np.argmax(np.where(sharp[block], abs(claim) / (claims[block][1] + 1e-300), -1))
            factor = claim[best] / value[best]
            if not factor:
                return None
            exact = common_factor(claim, within(block, factor, TOLERANCE), 0)
            return exact or (
                factor if agrees(claim / factor, within(block, factor, MISTAKE)) else None
            )

        def status(block: WeightBlock, factor: float | None) -> Status:
            if factor and agrees(claims[block][0] / factor, within(block, factor, 3 * TOLERANCE)):
                return Status.RIGHT if sharp[block].any() else Status.UNSEEN
            if not sharp[block].any() and not (factor and claims[block][0].any()):
                return Status.UNSEEN
            if factor and agrees(claims[block][0] / factor, within(block, factor, MISTAKE)):
                return Status.CLOSE
            own = factors[block]
            if own and factor and own != factor and own * factor > 0 and self._is_rescaled(block):
                return status(block, own)
            return Status.SCALED if own and sharp[block].sum() > 1 else Status.WRONG

        sharp = {b: abs(s[0, :, k]) > _SHARP * s[1, :, k] for b, s in self.slopes.items()}
        factors = {block: own_factor(block) for block in claims}
        # With one measurement any claim is some multiple, so a factor needs two.
        offered = [f for block, f in factors.items() if f and sharp[block].sum() > 1][:_OFFERS]
        trials = {f: {block: status(block, f) for block in claims} for f in offered}

        def merit(factor: float) -> tuple[Any, ...]:
            """It descends and is the commonest. A forgotten factor makes a step larger."""
            return factor < 0, [*trials[factor].values()].count(Status.RIGHT), -abs(factor)

        best = max(trials, key=merit, default=None)
        statuses = trials[best] if best else {block: status(block, None) for block in claims}
        return Match(self.step.losses[k], best, statuses, factors)

    def _is_rescaled(self, block: WeightBlock) -> bool:
        changes = [self.step.changes[update] for update in block.updates]
        return not self.step.optimiser.rescaled.isdisjoint(self.step.replay.ancestors(changes))

    def _points(self, near: bool) -> Iterator[Values]:
        """The weights shrink, or come nearer to the run's own, until the point is a fair one."""
        step, scale = self.step, 0.3 if near else 1.0
        for _ in range(_TRIES):
            given = {weight: self._moved(weight, scale, near) for weight in in_order(step.weights)}
            point = _tried(step.replay, given)
            if point and (self._same_decisions(point) if near else self._is_moderate(point)):
                yield point
            else:
                scale /= (100 if step.is_large else 10) if near else 3

    def _moved(self, weight: Node, scale: float, near: bool) -> Any:
        noise = self.rng.standard_normal(weight.shape)
        fan = max(weight.shape) if len(weight.shape) == 2 else weight.size**0.5
        if near:
            value = np.asarray(weight.value, float)
            moved = value + scale * noise * (np.sqrt(np.mean(value**2)) or 0.1)
        else:
            moved = scale * noise / np.sqrt(max(fan, 2))
        if not isinstance(weight.value, np.ndarray):
            return float(moved) if not weight.shape else moved
        return np.asarray(moved).view(type(weight.value))

    def _same_decisions(self, point: Values) -> bool:
        return all(point[node] == node.value for node in self.step.decisions)

    def _is_moderate(self, point: Values) -> bool:
        curves = (n for n in self.step.forward if n.kind in ("exp", "tanh", "expit") and n in point)
        inputs = [point[p] for n in curves for p in n.parents[:1] if p in point]
        if not inputs:
            return True
        z = abs(joined(inputs))
        return bool(np.mean((z > _SATURATED) & (z < 1e8)) < 0.01)  # a mask is far larger still

    def __bool__(self) -> bool:
        return len(self.points) > 1


def _tried(replay: Replay, given: Values) -> Values | None:
    """The replay's values, unless it fails there or its changes are not finite."""
    try:
        point = replay.run(given)
    except (ArithmeticError, ValueError, IndexError):
        return None
    changes = [point[node] for node in replay.nodes if node.kind == "change"]
    return point if np.isfinite(joined(changes)).all() else None
