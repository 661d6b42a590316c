"""Judging one array of x from a few lines through it, however many entries it has."""

import math
from collections.abc import Iterator

import numpy as np

from manual_bp.gradcheck.comparing import DOUBLE, VAGUE
from manual_bp.gradcheck.fitting import norm
from manual_bp.gradcheck.report import Block, Verdict
from manual_bp.gradcheck.scalar.diagnosis import diagnose
from manual_bp.gradcheck.scalar.function import Leaf
from manual_bp.gradcheck.scalar.point import Index, Line, Point
from manual_bp.gradcheck.scalar.steps import FIRST, SlopeTest, judge_line, sharpen
from manual_bp.primitives import Array

SHARP = 1e-7  # a block that is confirmed this sharply needs no second look
_FEW = 32  # an x with no more entries has each tried on its own
_SMALL = 1e-3  # entries that are confirmed less sharply than this are tried without the others,
_ROUNDS = 4  # up to this many times, each of which uncovers some seven more decades
_DWARFED = 1e-6  # of the largest entry; a smaller one may be lost in the rounding that it causes


def judge(point: Point, leaf: Leaf) -> Block:
    tests = []
    tolerances = np.full(leaf.size, math.inf)
    for where, group in _groups(point, leaf, tolerances):
        tests += group
        if group[-1].wrong:
            return diagnose(leaf, group[-1])
        if any(test.ambiguous for test in group):
            return _ambiguous(point, leaf)
        tolerances[where] = np.minimum(tolerances[where], _tolerances(group))
    return _conclude(point, leaf, tests, tolerances)


def confirm_together(point: Point, leaves: list[Leaf]) -> dict[Leaf, Block]:
    """Those of some adjacent blocks that one set of lines through them all confirms sharply."""
    span = slice(leaves[0].span.start, leaves[-1].span.stop)
    if not np.isfinite(point.gradient[span]).all():
        return {}
    tests = _test_entries(point, span, point.wide[span])
    if any(test.wrong or test.ambiguous for test in tests):
        return {}
    tolerances, confirmed = np.zeros_like(point.x), {}
    tolerances[span] = _tolerances(tests)
    for leaf in leaves:
        tolerance, claims = float(tolerances[leaf.span].max()), point.gradient[leaf.span]
        size = norm(claims)
        if tolerance < min(SHARP * size, _SMALL * np.abs(claims).min()):
            confirmed[leaf] = Block(leaf.name, leaf.shape, "correct", tolerance, tolerance / size)
    return confirmed


def is_vague(point: Point, block: Block) -> bool:
    """Whether a block is confirmed much less sharply than the digits of grad would allow."""
    return block.precision > max(SHARP, 100 * point.rounding)


def _tolerances(tests: list[SlopeTest]) -> Array:
    """For each entry, the least error in it that one of these lines would have shown."""
    return np.min([test.tolerance / np.abs(test.line.direction) for test in tests], axis=0)


def _groups(point: Point, leaf: Leaf, tolerances: Array) -> Iterator[tuple[Index, list[SlopeTest]]]:
    """Lines through the whole block, then through the entries that `tolerances` leaves in doubt."""
    for group in _on_both_scales(point, leaf.span):
        yield slice(None), group
    claims = np.abs(point.gradient[leaf.span])
    if len(point.x) <= _FEW and leaf.size > 1:
        for i in np.flatnonzero(tolerances > SHARP * claims)[:, None]:
            for group in _on_both_scales(point, leaf.span.start + i):
                yield i, group
        return
    tried = leaf.size
    for _ in range(_ROUNDS):
        small = np.flatnonzero(tolerances > _SMALL * claims)
        by_chance = len(small) < leaf.size / 100 and not _count_hidden(point, leaf, tolerances)
        if by_chance or not 0 < len(small) < tried:
            return
        tried, index = len(small), leaf.span.start + small
        yield small, [judge_line(Line(point, index, point.random(point.wide[index])))]


def _on_both_scales(point: Point, index: Index) -> Iterator[list[SlopeTest]]:
    wide, narrow = point.wide[index], point.narrow[index]
    group = _test_entries(point, index, wide)
    yield group
    step, tolerance, size = group[0].fit.step, group[0].tolerance, group[0].line.size
    cramped = step < FIRST or (step < 2.0**-6 and tolerance > SHARP * size)
    if (cramped or tolerance > VAGUE * size) and np.any(narrow < wide / 16):  # else much the same
        yield _test_entries(point, index, narrow)


def _test_entries(point: Point, index: Index, scales: Array) -> list[SlopeTest]:
    """Two random lines, which any error tilts, and one uphill, along which small ones add up.

    A wrong test is the last. So is an ambiguous one in short floats, where the other lines would
    meet the same jumps and might not see them.
    """
    directions = [point.random(scales)]
    if len(scales) > 1:
        uphill = np.copysign(point.random(scales), point.gradient[index])
        directions += [uphill, point.random(scales)]
    tests: list[SlopeTest] = []
    for direction in directions:
        tests.append(judge_line(Line(point, index, direction), tests[0] if tests else None))
        if tests[-1].wrong or (tests[-1].ambiguous and point.rounding > DOUBLE):
            return tests
    if any(test.ambiguous for test in tests):
        return tests
    relative = min(tests, key=lambda test: test.tolerance / (test.line.size or 1))
    absolute = min(tests, key=lambda test: test.tolerance)
    if 0 < 3 * SHARP * relative.line.size < relative.tolerance and point.rounding == DOUBLE:
        tests.append(sharpen(relative))
    elif 0 < VAGUE * tests[0].line.size < 2 * absolute.tolerance:
        tests.append(sharpen(absolute))
    return tests


def _ambiguous(point: Point, leaf: Leaf) -> Block:
    f, grad, _ = point.terms
    note = (
        f"{f} may have one slope over tiny steps and another over longer ones, which {grad} cannot "
        "both match. If it has ripples or jumps, check it without them, or in float64."
    )
    return Block(leaf.name, leaf.shape, "undecided", notes=(note,))


def _conclude(point: Point, leaf: Leaf, tests: list[SlopeTest], tolerances: Array) -> Block:
    """No line showed an error. Was the look close enough to call the block correct?"""
    f, grad, x = point.terms
    tolerance, size = float(tolerances.max()), norm(point.gradient[leaf.span])
    whole = [test for test in tests if test.line.index is leaf.span and test.line.claim]
    scale = min((test.tolerance / abs(test.line.claim) for test in whole), default=math.inf)
    precision = tolerance / size if size else math.inf
    verdict: Verdict = "undecided"
    if precision <= VAGUE:
        # Where entries were tried one by one, they may be known better than any line through all.
        precision = max(precision, scale) if scale <= VAGUE else precision
        if not (hidden := _count_hidden(point, leaf, tolerances)):
            return Block(leaf.name, leaf.shape, "correct", tolerance, precision)
        note = (
            f"{hidden:,} of the {leaf.size:,} entries are lost in the rounding that far larger "
            "ones cause. Try a point where the entries are more alike."
        )
    elif _vanishes(point, leaf, tests[0], tolerance):
        verdict, note = "correct", "The gradient vanishes here."
    elif math.isinf(tolerance):
        note = f"{f} is not finite, or raises, next to {x}. Try a point inside its domain."
    elif point.function.value(point.x.copy()) != point.value:
        note = f"{f} gives different values for the same x. Fix its seed, or turn off dropout."
    elif any(test.gradient_error > test.fit.error for test in tests):
        note = f"{grad} is noisy, or changes faster than {f} can show. Try another point."
    else:
        note = (
            f"Rounding, kinks or jumps in {f} hide any finer detail. It may help to "
            f"compute in float64, to drop a large constant from {f}, or to try a smaller problem."
        )
    if verdict == "undecided" and scale <= VAGUE:
        note = f"Its overall sign and scale are right, to {scale:.0e}. {note}"
    return Block(leaf.name, leaf.shape, verdict, tolerance, precision, notes=(note,))


def _count_hidden(point: Point, leaf: Leaf, tolerances: Array) -> int:
    """How many entries, beside a huge one, could be off by an ordinary amount and not show it."""
    claims = np.abs(point.gradient[leaf.span])
    unconfirmed = tolerances > VAGUE * np.maximum(claims, 1 / point.wide[leaf.span])
    return int(np.sum(unconfirmed & (np.maximum(claims, tolerances) < _DWARFED * claims.max())))


def _vanishes(point: Point, leaf: Leaf, test: SlopeTest, tolerance: float) -> bool:
    """Whether the gradient is rightly zero here, rather than too small for f to show."""
    if math.isinf(tolerance):
        return False
    claims = point.gradient[leaf.span]
    far, near = (point.function.gradient(test.line.at(t))[leaf.span] for t in (2.0**-4, 2.0**-14))
    if max(tolerance, norm(claims)) <= VAGUE * norm(far):
        return True  # a stationary point
    if test.tolerance <= 10 * SHARP * test.fit.change / test.fit.step:
        return norm(claims) <= tolerance  # the same, by the curvature of f
    # f ignores this block, and grad is zero or mere rounding, which the least nudge reshuffles.
    others = norm(np.nan_to_num(point.gradient, posinf=0, neginf=0))
    is_rounding = norm(claims) <= 10 * norm(near - claims)
    return is_rounding and tolerance <= 100 * SHARP * max(others, 1)
