"""The usual forms of a wrong gradient. One is named only if undoing it fits every measurement."""

from collections.abc import Iterable, Iterator

import numpy as np

from manual_bp.gradcheck.comparing import find_pattern
from manual_bp.gradcheck.fitting import Estimate
from manual_bp.gradcheck.point import Point
from manual_bp.gradcheck.tree import Leaf
from manual_bp.gradcheck.trial import Finding
from manual_bp.primitives import Array

Pattern = tuple[str, float | None, str]  # its name, grad ÷ truth if that is constant, and in words


def recognise(leaf: Leaf, whole: list[Finding], singles: list[Finding]) -> Pattern | None:
    """`whole` starts with the conviction; `singles` each lie along one entry."""
    point = whole[0].line.point
    findings = [finding for finding in whole + singles if np.isfinite(finding.error)]
    slopes = np.array([finding.fit.slope for finding in findings])
    errors = np.array([finding.error for finding in findings])

    padded = np.zeros_like(point.x)

    def along_lines(gradient: Array) -> Iterator[float]:
        padded[leaf.span] = gradient.ravel()
        return (float(padded[f.line.index] @ f.line.direction) for f in findings)

    def fits(predictions: Iterable[float]) -> bool:
        return all(
            abs(predicted - slope) <= error + point.leeway * abs(predicted)
            for predicted, slope, error in zip(predictions, slopes, errors, strict=True)
        )

    claims = point.gradient[leaf.span].reshape(leaf.shape)
    claimed = np.fromiter(along_lines(claims), float)
    if not claims.any():
        return "zero", None, "grad is zero for this whole block, but f depends on it."
    if all(finding.fit.change == 0 for finding in findings):
        return "unused", None, "f does not change with this block. Does it read its argument?"
    evidence = sum(finding.accuses for finding in findings)
    if evidence < 2:
        return None
    estimate = Estimate(slopes, errors)
    if found := find_pattern(claims, estimate, point.leeway, lambda g: list(along_lines(g))):
        return found.name, found.factor, f"grad {found.words}."
    for pattern, repaired in _misplacements(point, leaf, claims):
        if fits(along_lines(repaired)):
            return pattern

    def multiple(term: Array) -> float | None:
        """The c for which the truth is the claim plus c × term, if there is one."""
        effect = np.fromiter(along_lines(term), float)
        weighted = effect / errors
        weights = weighted / np.abs(weighted).max()
        c = weights @ ((slopes - claimed) / errors) / (weights @ weighted)
        telling = np.count_nonzero(term) > 1 or term.size == 1  # one odd entry is no pattern
        return float(c) if telling and fits(claimed + c * effect) else None

    if evidence < 4:
        return None
    if c := multiple(point.x[leaf.span]):
        return "penalty", None, f"grad lacks {c:.4g} × {leaf.name}, as from an L2 penalty."
    if c := multiple(np.ones_like(claims)):
        return "offset", None, f"Every entry is too {'low' if c > 0 else 'high'} by {abs(c):.4g}."
    return None


def _misplacements(point: Point, leaf: Leaf, claims: Array) -> Iterator[tuple[Pattern, Array]]:
    """Mistakes with no free parameter, each with what the true gradient would then be."""
    if claims.ndim == 2 and claims.shape == claims.T.shape:
        note = "f reads one triangle of this matrix, and grad takes it as symmetric. "
        folded = claims + claims.T - np.diag(claims.diagonal())
        for triangle in np.tril(folded), np.triu(folded):
            yield ("triangle", None, note + "Start f with A = (A + A.T) / 2."), triangle
    for other in point.problem.tree.leaves:
        if other is not leaf and other.shape == leaf.shape:
            note = f"Its true gradient is the one that grad gives for {other.name}."
            yield ("swapped", None, note), point.gradient[other.span]
