"""Points with no derivative to measure: on a kink, or on the edge of the domain.

There grad is judged a short way off, and its value at x must be one that it takes, or lies
between those that it takes, immediately around x.
"""

import math
from dataclasses import replace
from functools import cached_property

import numpy as np

from manual_bp.gradcheck.blocks import is_vague, judge
from manual_bp.gradcheck.diagnosis import to_entry
from manual_bp.gradcheck.fitting import norm
from manual_bp.gradcheck.point import DOUBLE, Line, Point
from manual_bp.gradcheck.report import Block, Entry
from manual_bp.gradcheck.tree import Leaf
from manual_bp.gradcheck.trial import START, Finding, is_smooth
from manual_bp.primitives import Array

_PAIRS = 5  # of opposite directions, from which x is approached
_CLOSER_LOOKS = 8  # entries that are examined one by one


class Surroundings:
    """What grad does immediately around a point."""

    def __init__(self, point: Point) -> None:
        self.point = point
        self.nudge = 2.0**-40 if point.leeway == DOUBLE else 2.0**-20

    def reconsider(self, leaf: Leaf, block: Block) -> Block:
        """A better verdict than a vague `block`, if a kink or an edge is what made it vague."""
        low, high, drift, on_edge = self._limits
        claims, low, high = self.point.gradient[leaf.span], low[leaf.span], high[leaf.span]
        slack = drift[leaf.span] + 10 * self.point.leeway * np.abs([low, high]).max()
        kinked = np.any(high - low > 2 * slack)
        outside = np.maximum(low - claims, claims - high) - slack
        if not (kinked or on_edge or outside.max() > 0) or not self._neighbours:
            return block

        nearby = self._judge_nearby(leaf)
        place = "the edge of f's domain" if on_edge else "a kink"
        note = f"x is on {place}, so this was measured a short way off."
        if nearby.verdict == "wrong":
            return replace(nearby, notes=(*nearby.notes, note))
        strays = [
            int(i)
            for i in np.argsort(-outside)[:_CLOSER_LOOKS]
            if outside[i] > 0 and not self._is_between_sides(leaf.span.start + i, slack[i])
        ]
        if not strays:
            better = nearby.verdict == "correct" and (
                block.verdict != "correct" or nearby.precision < block.precision
            )
            return replace(nearby, notes=(*nearby.notes, note)) if better else block
        calm = 10 * norm(high - low + drift[leaf.span]) < outside[strays[0]]
        if calm and (entries := _contradicted(self.point, leaf, strays)):
            note = "grad is right around x but not at x itself, where f is smooth all the same."
            return Block(
                leaf.name, leaf.shape, "wrong", pattern="point", entries=entries, notes=(note,)
            )
        note = f"x is on {place}, and grad's value there is not between its values on either side."
        # Not every side has been seen, so only a value far beyond them all is surely wrong.
        if kinked and outside[strays[0]] > 1.25 * norm(high - low):
            return Block(leaf.name, leaf.shape, "wrong", pattern="point", notes=(note,))
        if on_edge or block.verdict == "correct":
            return block
        return Block(leaf.name, leaf.shape, "undecided", notes=(note,))

    def review(self, leaf: Leaf, block: Block) -> Block:
        """If f jumps at x, steps from x prove nothing: a wrong `block` must be wrong nearby too."""
        point, near = self.point, self.nudge
        line = Line(point, leaf.span, point.random(point.narrow[leaf.span]))
        rises = [
            [line.value(k * t) - point.value for k in (1, 2, 3)]
            for t in (-near, near, -64 * near, 64 * near)
        ]
        # A jump is the same however short the step, unlike a slope or noise.
        floor = point.leeway * abs(point.value)
        jumps = any(abs(side[0]) > max(100 * np.ptp(side), floor) for side in rises)
        if not jumps or not self._neighbours or self._judge_nearby(leaf).verdict == "wrong":
            return block
        return Block(leaf.name, leaf.shape, "undecided", notes=("f jumps at x. Try another x.",))

    def _is_between_sides(self, i: int, slack: float) -> bool:
        line = Line(self.point, np.array([i]), self.point.wide[[i]])
        sides = [self.point.problem.gradient(line.at(t))[i] for t in (-self.nudge, self.nudge)]
        return bool(np.fmin(*sides) - slack <= self.point.gradient[i] <= np.fmax(*sides) + slack)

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
        x, gradient = self.point.x, self.point.problem.gradient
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

    def _judge_nearby(self, leaf: Leaf) -> Block:
        """The verdict at the nearer neighbour, unless that leaves too little room for steps."""
        blocks = []
        for neighbour in self._neighbours:
            blocks.append(judge(neighbour, leaf))
            if blocks[-1].difference or not is_vague(neighbour, blocks[-1]):
                return blocks[-1]
        return min(blocks, key=lambda block: (block.verdict != "correct", block.precision))

    @cached_property
    def _neighbours(self) -> list[Point]:
        problem, neighbours = self.point.problem, []
        for distance in 2.0**-13, 2.0**-5:
            for direction in self._directions():
                x = self.point.x + distance * direction
                gradient = problem.gradient(x)
                if np.isfinite(gradient).all():
                    neighbours.append(Point(problem, x, problem.value(x.copy()), gradient))
                    break
        return neighbours


def judge_non_finite(point: Point, leaf: Leaf) -> Block:
    """NaN or infinity in a gradient is wrong wherever f has a slope, and is never correct."""
    suspects = np.flatnonzero(~np.isfinite(point.gradient[leaf.span]))
    note = f"grad is NaN or infinite in {len(suspects):,} of {math.prod(leaf.shape):,} entries."
    if entries := _contradicted(point, leaf, suspects[:_CLOSER_LOOKS].tolist()):
        return Block(
            leaf.name, leaf.shape, "wrong", pattern="not-finite", entries=entries, notes=(note,)
        )
    note += " f seems to have no derivative there either. Try another x."
    return Block(leaf.name, leaf.shape, "undecided", notes=(note,))


def _contradicted(point: Point, leaf: Leaf, suspects: list[int]) -> tuple[Entry, ...]:
    """Those entries along which f is smooth, with a slope other than the claim."""
    entries = []
    for i in suspects:
        index = np.array([leaf.span.start + i])
        for scale, step in (point.wide, 2.0**-9), (point.wide, START), (point.narrow, 2.0**-9):
            line = Line(point, index, scale[index])
            fit = line.fit(step)
            sharp = fit.error < 1e-3 * abs(fit.slope)
            smooth = sharp or (scale is point.wide and is_smooth(line, fit))
            if smooth and not abs(fit.slope - line.claim) <= 2 * fit.error:
                entries.append(to_entry(leaf, i, Finding(line, fit)))
                break
    return tuple(entries)
