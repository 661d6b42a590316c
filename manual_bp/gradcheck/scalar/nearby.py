"""Points that settle nothing alone: kinks, jumps, edges, saturation, and vanishing gradients.

There grad is also judged a short way off. On a kink, its value at x must lie between those that
it takes immediately around x, and must be right along any line on which f has no kink.
"""

import math
from dataclasses import replace
from functools import cached_property

import numpy as np

from manual_bp.gradcheck.comparing import DOUBLE, SINGLE, VAGUE
from manual_bp.gradcheck.fitting import norm
from manual_bp.gradcheck.report import Block, Entry
from manual_bp.gradcheck.scalar.blocks import is_vague, judge
from manual_bp.gradcheck.scalar.diagnosis import to_entry
from manual_bp.gradcheck.scalar.function import Leaf
from manual_bp.gradcheck.scalar.point import Line, Point
from manual_bp.gradcheck.scalar.steps import FIRST, SlopeTest, is_smooth, judge_line
from manual_bp.primitives import Array

_PAIRS = 5  # of opposite directions, from which x is approached
_CLOSER_LOOKS = 8  # entries that are examined one by one
_NEAR, _FAR = 2.0**-13, 2.0**-5  # the neighbours' distances; the farther leaves room for long steps
_UNSATURATED = 1 / 2, 1 / 8, -1 / 2  # multiples of x, at one of which saturated units are not


class Surroundings:
    """What grad does around a point."""

    def __init__(self, point: Point) -> None:
        self.point = point
        self.nudge = 2.0**-40 if point.rounding == DOUBLE else 2.0**-20  # a few digits of x
        self.kinked: list[Leaf] = []

    def judge(self, leaf: Leaf) -> Block:
        point = self.point
        if not np.isfinite(point.gradient[leaf.span]).all():
            return _judge_non_finite(point, leaf)
        block = judge(point, leaf)
        if block.verdict == "wrong":
            return self._if_jump(leaf) or self._if_saturated(leaf, block) or block
        if not block.difference and is_vague(point, block):
            block = self._if_kink(leaf, block) or block
        if block.verdict == "correct" and block.vanishes:
            return self._if_only_zero_is_right(leaf, block) or block
        return block

    def wrong_at_ties(self, leaves: list[Leaf]) -> dict[Leaf, Block]:
        """Those kinked blocks whose tied entries, moved together, claim a slope that f lacks."""
        leaves = [leaf for leaf in leaves if leaf in self.kinked]
        tests = {leaf: test for leaf in leaves if (test := self._test_ties([leaf]))}
        if not tests and len(leaves) > 1 and (test := self._test_ties(leaves)):
            tests = dict.fromkeys(leaves, test)
        f, grad, x = self.point.terms
        blocks = {}
        for leaf, test in tests.items():
            note = (
                f"There are ties in {x}. Moved together, they give {f} the slope "
                f"{test.fit.slope:.4g}, but {grad} gives {test.line.claim:.4g}. Entries that tie "
                "for a maximum must share its gradient, and not each take all of it."
            )
            blocks[leaf] = Block(leaf.name, leaf.shape, "wrong", pattern="ties", notes=(note,))
        return blocks

    def _test_ties(self, leaves: list[Leaf]) -> SlopeTest | None:
        """A wrong slope on a line along which ties last: one of equal moves, or of scaling.

        It starts a short way along, as the chain rule may fail at lone points but not on a stretch.
        """
        point = self.point
        index = np.concatenate([np.arange(leaf.span.start, leaf.span.stop) for leaf in leaves])
        x = point.x[index]
        sizes, which = np.unique(np.abs(x), return_inverse=True)
        alike = np.abs(point.random(np.maximum(sizes, 1)))[which] * np.where(x < 0, -1, 1)
        for direction in alike, x:
            start = direction.any() and point.moved_to(Line(point, index, direction).at(_NEAR))
            if not start:
                continue
            line = Line(start, index, direction)
            # Rounding may break a tie between sums at each step, which looks like noise in grad.
            first = SlopeTest(line, line.fit(FIRST)).with_jumps(start.noise)
            if first.gap > max(first.error / VAGUE, VAGUE * line.size):
                return first
            if (test := judge_line(line)).wrong:
                return test
        return None

    def _if_jump(self, leaf: Leaf) -> Block | None:
        """If f jumps at x, steps from x prove nothing: a wrong block must be wrong nearby too."""
        point, near = self.point, self.nudge
        line = Line(point, leaf.span, point.random(point.narrow[leaf.span]))
        rises = [
            [line.value(k * t) - point.value for k in (1, 2, 3)]
            for t in (-near, near, -64 * near, 64 * near)
        ]
        # A jump is the same, to 1%, however short the step, unlike a slope or noise.
        floor = point.rounding * abs(point.value)
        jumps = any(abs(side[0]) > max(100 * np.ptp(side), floor) for side in rises)
        if not jumps or not self._neighbours or self._judge_nearby(leaf).verdict == "wrong":
            return None
        note = f"{point.terms.f} jumps at {point.terms.x}. Try another point."
        return Block(leaf.name, leaf.shape, "undecided", notes=(note,))

    def _if_saturated(self, leaf: Leaf, block: Block) -> Block | None:
        """A tiny gradient such as a − y keeps the rounding of its terms, whose size shows where
        they do not cancel. An error within that rounding, which is gone there, proves nothing."""
        point = self.point
        measured = (abs(entry.claimed - entry.measured) for entry in block.entries)
        gap = max(measured, default=(block.difference or 0) * norm(point.gradient[leaf.span]))
        most = max(point.epsilon, SINGLE)  # a gradient of zeros does not show its precision
        for multiple, gradient in self._unsaturated.items():
            terms = np.abs(gradient[leaf.span]).max()
            other = point.moved_to(multiple * point.x) if gap <= most * terms else None
            if other and gap <= other.epsilon * terms and judge(other, leaf).verdict == "correct":
                note = (
                    f"It is off by {gap:.0e}, which is only rounding in terms of size "
                    f"{terms:.0e}, as in a − y once a has rounded to 1. At {multiple:g} times "
                    f"{point.terms.x}, where they do not cancel, it is correct."
                )
                return Block(leaf.name, leaf.shape, "undecided", notes=(note,))
        return None

    def _if_only_zero_is_right(self, leaf: Leaf, block: Block) -> Block | None:
        """Any factor, and a stub of zeros, is right where the gradient vanishes."""
        if not self._neighbours:
            return None
        nearby = judge(self._neighbours[-1], leaf)
        if nearby.verdict == "wrong":
            note = "The gradient vanishes here, which hides an error. A short way off it is wrong:"
            return replace(nearby, verdict="undecided", notes=(note, *nearby.notes))
        if nearby.verdict == "correct" and not nearby.vanishes:
            note = f"A short way off, where it does not, it is right to {nearby.precision:.0e}."
            return replace(block, notes=(f"{block.notes[0]} {note}", *block.notes[1:]))
        return None

    def _if_kink(self, leaf: Leaf, block: Block) -> Block | None:
        """A better verdict than a vague `block`, if a kink or an edge is what made it vague."""
        f, grad, x = self.point.terms
        low, high, drift, on_edge = self._limits
        claims, low, high = self.point.gradient[leaf.span], low[leaf.span], high[leaf.span]
        slack = drift[leaf.span] + 10 * self.point.rounding * np.abs([low, high]).max()
        kinked = np.any(high - low > 2 * slack)
        outside = np.maximum(low - claims, claims - high) - slack
        if not (kinked or on_edge or outside.max() > 0) or not self._neighbours:
            return None
        self.kinked.append(leaf)

        nearby = self._judge_nearby(leaf)
        place = f"The domain of {f} ends at {x}" if on_edge else f"There is a kink at {x}"
        note = f"{place}, so this was measured a short way off."
        if nearby.verdict == "wrong":
            return replace(nearby, notes=(*nearby.notes, note))
        beyond = [
            int(i)
            for i in np.argsort(-outside)[:_CLOSER_LOOKS]
            if outside[i] > 0 and not self._is_between_sides(leaf.span.start + i, slack[i])
        ]
        if not beyond:
            better = nearby.verdict == "correct" and (
                block.verdict != "correct" or nearby.precision < block.precision
            )
            return replace(nearby, notes=(*nearby.notes, note)) if better else None
        steady = 10 * norm(high - low + drift[leaf.span]) < outside[beyond[0]]
        if steady and (entries := _contradicted(self.point, leaf, beyond)):
            note = f"{grad} is right around {x} but not there, where {f} is smooth all the same."
            return Block(
                leaf.name, leaf.shape, "wrong", pattern="point", entries=entries, notes=(note,)
            )
        note = f"{place}, and what {grad} gives there is not between its values on either side."
        # Not every side has been seen, so only a value well beyond them all is surely wrong.
        if kinked and outside[beyond[0]] > 1.25 * norm(high - low):
            return Block(leaf.name, leaf.shape, "wrong", pattern="point", notes=(note,))
        if on_edge or block.verdict == "correct":
            return None
        return Block(leaf.name, leaf.shape, "undecided", notes=(note,))

    def _is_between_sides(self, i: int, slack: float) -> bool:
        line = Line(self.point, np.array([i]), self.point.wide[[i]])
        sides = [self.point.function.gradient(line.at(t))[i] for t in (-self.nudge, self.nudge)]
        return bool(np.fmin(*sides) - slack <= self.point.gradient[i] <= np.fmax(*sides) + slack)

    def _judge_nearby(self, leaf: Leaf) -> Block:
        """The verdict at the nearer neighbour, unless that leaves too little room for steps."""
        blocks = []
        for neighbour in self._neighbours:
            blocks.append(judge(neighbour, leaf))
            if blocks[-1].difference or not is_vague(neighbour, blocks[-1]):
                return blocks[-1]
        return min(blocks, key=lambda block: (block.verdict != "correct", block.precision))

    def _directions(self) -> list[Array]:
        """Random ones in opposite pairs, then those that lead into the usual domains."""
        point = self.point
        random = [point.random(point.wide) for _ in range(_PAIRS)]
        sizes = np.abs(random[0])
        inward = [sizes, -sizes, np.copysign(sizes, 0.5 - point.x)]
        return [sign * direction for direction in random for sign in (1, -1)] + inward

    @cached_property
    def _limits(self) -> tuple[Array, Array, Array, bool]:
        """Each entry's least and greatest value, how far it drifts smoothly, and if f ends here."""
        x, gradient = self.point.x, self.point.function.gradient
        low, high = np.full_like(x, math.inf), np.full_like(x, -math.inf)
        drift, on_edge = np.zeros_like(x), False
        for direction in self._directions():
            close, farther = (gradient(x + k * self.nudge * direction) for k in (1, 4))
            if np.isfinite(farther - close).all():
                low, high = np.minimum(low, close), np.maximum(high, close)
                drift = np.maximum(drift, 2 * np.abs(farther - close))
            else:
                on_edge = True
        return low, high, drift, on_edge

    @cached_property
    def _neighbours(self) -> list[Point]:
        point, neighbours = self.point, []
        for distance in _NEAR, _FAR:
            tries = (point.moved_to(point.x + distance * d) for d in self._directions())
            neighbours.append(next(filter(None, tries), None))
        return list(filter(None, neighbours))

    @cached_property
    def _unsaturated(self) -> dict[float, Array]:
        return {c: self.point.function.gradient(c * self.point.x) for c in _UNSATURATED}


def _judge_non_finite(point: Point, leaf: Leaf) -> Block:
    """NaN or infinity in a gradient is wrong wherever f has a slope, and is never correct."""
    f, grad, _ = point.terms
    suspects = np.flatnonzero(~np.isfinite(point.gradient[leaf.span]))
    note = f"{grad} is NaN or infinite in {len(suspects):,} of {leaf.size:,} entries."
    if entries := _contradicted(point, leaf, suspects[:_CLOSER_LOOKS].tolist()):
        return Block(
            leaf.name, leaf.shape, "wrong", pattern="not-finite", entries=entries, notes=(note,)
        )
    note += f" {f} seems to have no derivative there either. Try another point."
    return Block(leaf.name, leaf.shape, "undecided", notes=(note,))


def _contradicted(point: Point, leaf: Leaf, suspects: list[int]) -> tuple[Entry, ...]:
    """Those entries along which f is smooth, with a slope other than the claim."""
    entries = []
    for i in suspects:
        index = np.array([leaf.span.start + i])
        for scale, step in (point.wide, 2.0**-9), (point.wide, FIRST), (point.narrow, 2.0**-9):
            line = Line(point, index, scale[index])
            fit = line.fit(step)
            sharp = fit.error < 1e-3 * abs(fit.slope)
            smooth = sharp or (scale is point.wide and is_smooth(line, fit))
            if smooth and not abs(fit.slope - line.claim) <= 2 * fit.error:
                entries.append(to_entry(leaf, i, SlopeTest(line, fit)))
                break
    return tuple(entries)
