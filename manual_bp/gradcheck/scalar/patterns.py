"""The usual forms of a wrong gradient. One is named only if undoing it fits every estimate."""

from collections.abc import Iterator

import numpy as np

from manual_bp.gradcheck.comparing import Pattern, agrees, common_factor, find_pattern
from manual_bp.gradcheck.fitting import Estimate
from manual_bp.gradcheck.scalar.function import Leaf
from manual_bp.gradcheck.scalar.point import Point
from manual_bp.gradcheck.scalar.steps import SlopeTest
from manual_bp.primitives import Array


def recognise(leaf: Leaf, tests: list[SlopeTest]) -> Pattern | None:
    """The pattern, with a whole sentence for its words."""
    point = tests[0].line.point
    f, grad, _ = point.terms
    tests = [test for test in tests if np.isfinite(test.error)]
    estimate = Estimate(*np.array([(test.fit.slope, test.error) for test in tests]).T)
    claims, padded = leaf.of(point.gradient), np.zeros_like(point.x)

    def along_lines(gradient: Array) -> Array:
        padded[leaf.span] = gradient.ravel()
        return np.array([padded[test.line.index] @ test.line.direction for test in tests])

    if not claims.any():
        return Pattern("zero", f"{grad} is zero for this whole block, but {f} depends on it.")
    if all(test.fit.change == 0 for test in tests):
        return Pattern("unused", f"{f} does not change with this block. Does it read its argument?")
    disagreements = sum(test.disagrees for test in tests)
    if disagreements < 2:  # one number fits any factor
        return None
    for pattern, repaired in _misplacements(point, leaf, claims):
        if agrees(along_lines(repaired), estimate, point.rounding):
            return pattern
    if found := find_pattern(claims, estimate, point.rounding, along_lines):
        return found._replace(words=f"{grad} {found.words}.")
    if disagreements < 4:  # the rarer patterns take more evidence
        return None

    missing = Estimate(estimate.value - along_lines(claims), estimate.error)

    def multiple_missing(term: Array) -> float | None:
        telling = np.count_nonzero(term) > 1 or term.size == 1  # one odd entry is no pattern
        inverse = common_factor(along_lines(term), missing, point.rounding) if telling else None
        return 1 / inverse if inverse else None

    if c := multiple_missing(leaf.of(point.x)):
        return Pattern("penalty", f"{grad} lacks {c:.4g} × {leaf.name}, as from an L2 penalty.")
    if c := multiple_missing(np.ones_like(claims)):
        return Pattern(
            "offset", f"Every entry is too {'low' if c > 0 else 'high'} by {abs(c):.4g}."
        )
    return None


def _misplacements(point: Point, leaf: Leaf, claims: Array) -> Iterator[tuple[Pattern, Array]]:
    """Gradients of something else, each with what the true gradient would then be."""
    f, grad, _ = point.terms
    if claims.ndim == 2 and claims.shape == claims.T.shape:
        words = (
            f"{f} reads one triangle of this matrix, and {grad} takes it as symmetric. "
            f"Start {f} with A = (A + A.T) / 2."
        )
        folded = claims + claims.T - np.diag(claims.diagonal())
        yield Pattern("triangle", words), np.tril(folded)
        yield Pattern("triangle", words), np.triu(folded)
    for other in point.function.leaves:
        if other is not leaf and other.shape == leaf.shape:
            words = f"Its true gradient is the one that {grad} gives for {other.name}."
            yield Pattern("swapped", words), other.of(point.gradient)
