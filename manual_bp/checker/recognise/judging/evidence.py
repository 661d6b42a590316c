"""How strongly some numbers suggest that a network is what the code means, even if it has a bug.

A score is a sum. What depends only on the forward pass counts most, and the rest breaks ties. The
probes have λ = 0, but for the last, which is the first again with λ > 0.
"""

import numpy as np

from manual_bp.checker.recognise.exchange import Answer, Problem, Variant
from manual_bp.checker.recognise.judging.comparison import CLOSE, gap, parallel, size
from manual_bp.checker.recognise.judging.faults import LAST_EXAMPLE, output_faults
from manual_bp.checker.recognise.judging.model import COST, Hypothesis
from manual_bp.primitives import Array

FORWARD, SOME_LAYER, PARALLEL, EQUAL, DETAIL = 3, 1, 0.6, 0.2, 0.02  # each outweighs the rest
RECOGNISED = SOME_LAYER - DETAIL
_NO_CHANCE = 1e-7  # a single number that agrees this well does not do so by chance


class Expectation:
    """One network's results on the probes. Each method gives a score, and whether all is equal."""

    def __init__(self, variant: Variant, probes: list[Problem], loss_is_known: bool) -> None:
        model = Hypothesis(variant)
        self.parts = [model(probe) for probe in probes]
        self.h = model.run.a[model.run.L]
        # These reach the last layer. Unless the loss is known, the second is the other loss's δ.
        faults = [LAST_EXAMPLE, next(output_faults(variant))][: 1 + loss_is_known]
        lookalikes = [self.parts[0], *(model.plus(fault)(probes[0]) for fault in faults)]
        self.outlines = [_outlines(parts[max(parts)]) for parts in lookalikes]

    def of_cost(self, answers: list[Answer], key: str) -> tuple[float, bool]:
        theirs = np.array([answer.costs.get(key, np.nan) for answer in answers])
        ratios = theirs / [parts[COST].item() for parts in self.parts]
        equal = abs(ratios - 1) < CLOSE
        proportional = gap(ratios[:-1] / ratios[0], 1) < CLOSE / 10
        score = FORWARD * (proportional or all(equal[:-1]) or any(abs(ratios - 1) < _NO_CHANCE))
        score += EQUAL * equal[0] + DETAIL * (3 * equal[-1] + (theirs[-1] != theirs[0]))
        return score, all(equal)

    def of_gradient(self, answers: list[Answer], key: str) -> tuple[float, bool]:
        plain, *_, penalised = every = [answer.gradients.get(key) for answer in answers]
        if not plain:
            return -EQUAL, True  # it is for the cost to say
        gaps = np.full((len(every), len(plain)), np.inf)
        for row, layers, ours in zip(gaps, every, self.parts, strict=True):
            row[:] = [gap(x, ours[l]) for l, x in enumerate(layers, start=1)] if layers else row
        alike = [parallel(x, self.parts[0][l], CLOSE / 3) for l, x in enumerate(plain, start=1)]
        outline = min(min(map(gap, _outlines(plain[-1]), known)) for known in self.outlines)
        score = FORWARD * (answers[0].h is not None and gap(answers[0].h, self.h) < CLOSE)
        score += SOME_LAYER * (outline < CLOSE / 3 or any(alike) or any(gaps.max(axis=1) < CLOSE))
        score += PARALLEL * np.mean(alike) + EQUAL * np.mean(gaps[0] < CLOSE)
        if penalised:
            theirs, expected = penalised[0] - plain[0], self.parts[-1][1] - self.parts[0][1]
            score += DETAIL * (theirs.any() + 2 * (gap(theirs[-1, 1:], expected[-1, 1:]) < CLOSE))
        broadcasts = "gradient-broadcasts" in answers[0].flaws
        score -= DETAIL * (broadcasts / 2 + min(gaps[0].max(), 3) / 10)
        return score, gaps.max() < CLOSE and not broadcasts


def _outlines(layer: Array) -> list[Array]:
    """The last layer's entries, in any order and scale, depend on little but the forward pass."""
    return [np.sort(abs(part), axis=None) / size(part) for part in (layer, layer[:, 1:])]
