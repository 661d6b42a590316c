"""Judging one array of x from a few lines through it, however many entries it has."""

import math
from collections.abc import Iterator

import numpy as np

from manual_bp.gradcheck.diagnosis import diagnose
from manual_bp.gradcheck.fitting import norm
from manual_bp.gradcheck.point import DOUBLE, Index, Line, Point
from manual_bp.gradcheck.report import Block, Verdict
from manual_bp.gradcheck.tree import Leaf
from manual_bp.gradcheck.trial import START, VAGUE, Finding, sharpen, try_line
from manual_bp.primitives import Array

SHARP = 1e-7  # a block that is confirmed this sharply needs no second look
_FEW = 32  # an x with no more entries has each tried on its own


def judge(point: Point, leaf: Leaf) -> Block:
    findings = []
    tolerances = np.full(math.prod(leaf.shape), math.inf)
    for where, group in _trials(point, leaf, tolerances):
        findings += group
        if group[-1].wrong:
            return diagnose(leaf, group[-1])
        tolerances[where] = np.minimum(tolerances[where], _reach(group))
    return _conclude(point, leaf, findings, float(tolerances.max()))


def confirm_together(point: Point, leaves: list[Leaf]) -> dict[Leaf, Block]:
    """Those of some adjacent blocks that one set of lines through them all confirms sharply."""
    span = slice(leaves[0].span.start, leaves[-1].span.stop)
    if not np.isfinite(point.gradient[span]).all():
        return {}
    findings = _try_entries(point, span, point.wide[span])
    if any(finding.wrong or finding.disputed for finding in findings):
        return {}
    reach, confirmed = _reach(findings), {}
    for leaf in leaves:
        tolerance = float(reach[leaf.span.start - span.start : leaf.span.stop - span.start].max())
        if tolerance < SHARP * (size := norm(point.gradient[leaf.span])):
            confirmed[leaf] = Block(leaf.name, leaf.shape, "correct", tolerance, tolerance / size)
    return confirmed


def is_vague(point: Point, block: Block) -> bool:
    """Whether a block is confirmed much less sharply than the digits of grad would allow."""
    return block.precision > max(SHARP, 100 * point.leeway)


def _reach(findings: list[Finding]) -> Array:
    """For each entry, the least error in it that one of these lines would have shown."""
    return np.min([finding.tolerance / np.abs(finding.line.direction) for finding in findings], 0)


def _trials(point: Point, leaf: Leaf, tolerances: Array) -> Iterator[tuple[Index, list[Finding]]]:
    """The whole block, then any entry of a small x that `tolerances` still leaves in doubt."""
    for group in _on_both_scales(point, leaf.span):
        yield slice(None), group
    if len(point.x) <= _FEW and len(tolerances) > 1:
        for i, claim in enumerate(point.gradient[leaf.span]):
            if tolerances[i] > SHARP * abs(claim):
                for group in _on_both_scales(point, np.array([leaf.span.start + i])):
                    yield slice(i, i + 1), group


def _on_both_scales(point: Point, index: Index) -> Iterator[list[Finding]]:
    wide, narrow = point.wide[index], point.narrow[index]
    group = _try_entries(point, index, wide)
    yield group
    fit, line = group[0].fit, group[0].line
    cramped = fit.step < START or (fit.step < 2.0**-6 and group[0].tolerance > SHARP * line.size)
    if (cramped or group[0].tolerance > VAGUE * line.size) and np.any(narrow < wide / 16):
        yield _try_entries(point, index, narrow)


def _try_entries(point: Point, index: Index, scales: Array) -> list[Finding]:
    """Two random lines, which any error tilts, and one uphill, along which small ones add up."""
    findings = [try_line(Line(point, index, point.random(scales)))]
    if len(scales) > 1:
        uphill = np.copysign(point.random(scales), point.gradient[index])
        for direction in uphill, point.random(scales):
            if not findings[-1].wrong:
                findings.append(try_line(Line(point, index, direction), findings[0]))
    best = min(findings, key=lambda finding: finding.tolerance / (finding.line.size or 1))
    faint = 0 < 3 * SHARP * best.line.size < best.tolerance and point.leeway == DOUBLE
    vague = 0 < VAGUE * findings[0].line.size < 2 * min(f.tolerance for f in findings)
    if (faint or vague) and not any(finding.wrong or finding.disputed for finding in findings):
        findings.append(sharpen(best if faint else min(findings, key=lambda f: f.tolerance)))
    return findings


def _conclude(point: Point, leaf: Leaf, findings: list[Finding], tolerance: float) -> Block:
    """No line convicted the block. Was the look close enough to call it correct?"""
    size = norm(point.gradient[leaf.span])
    whole = [f for f in findings if f.line.index is leaf.span and f.line.claim]
    scale = min((f.tolerance / abs(f.line.claim) for f in whole), default=math.inf)
    precision = tolerance / size if size else math.inf
    verdict: Verdict = "undecided"
    if any(finding.disputed for finding in findings):
        note = (
            "f has one slope over tiny steps and another over longer ones, and grad matches only "
            "one of them. If those ripples or jumps are meant, check a version of f without them."
        )
        return Block(leaf.name, leaf.shape, verdict, notes=(note,))
    if precision <= VAGUE:
        # Where entries were tried one by one, they may be known better than any line through all.
        precision = max(precision, scale) if scale <= VAGUE else precision
        return Block(leaf.name, leaf.shape, "correct", tolerance, precision)
    if _vanishes(point, leaf, findings, tolerance):
        verdict = "correct"
        note = "The gradient vanishes here, which would hide a wrong factor. Try another x too."
    elif math.isinf(tolerance):
        note = "f is not finite, or raises, next to x. Try a point inside its domain."
    elif point.problem.value(point.x.copy()) != point.value:
        note = "f gives different values for the same x. Fix its seed, or turn off dropout."
    elif any(finding.excuse > finding.fit.error for finding in findings):
        note = "grad is noisy, or changes faster than f can show. Fix its seed, or try another x."
    else:
        note = (
            "Rounding, kinks or jumps in f hide any finer detail. It may help to "
            "compute in float64, to drop a large constant from f, or to try a smaller problem."
        )
    if verdict == "undecided" and scale <= VAGUE:
        note = f"Its overall sign and scale are right, to {scale:.0e}. {note}"
    return Block(leaf.name, leaf.shape, verdict, tolerance, precision, notes=(note,))


def _vanishes(point: Point, leaf: Leaf, findings: list[Finding], tolerance: float) -> bool:
    """Whether the gradient is rightly zero here, rather than too small for f to show."""
    if math.isinf(tolerance):
        return False
    line = findings[0].line
    claims = point.gradient[leaf.span]
    nearby = point.problem.gradient(line.at(2.0**-4))[leaf.span]
    if tolerance <= VAGUE * norm(nearby) and norm(claims) <= VAGUE * norm(nearby):
        return True  # a stationary point
    if findings[0].tolerance <= 1e-6 * findings[0].fit.change / findings[0].fit.step:
        return norm(claims) <= tolerance  # the same, by the curvature of f
    # f ignores this block, and grad is zero or mere rounding, which the least nudge reshuffles.
    nudged = point.problem.gradient(line.at(2.0**-14))[leaf.span]
    others = norm(np.nan_to_num(point.gradient, posinf=0, neginf=0))
    return norm(claims) <= 10 * norm(nudged - claims) and tolerance <= 1e-5 * max(others, 1)
