"""How strongly some numbers suggest that a model is what the code means, even if it has a bug.

The probes are three problems of one size with λ = 0, then the first again with λ > 0. A match up
to a factor counts for most, and an exact one breaks ties.
"""

import math
from collections.abc import Sequence

import numpy as np

from manual_bp.checker.recognise.exchange import Problem
from manual_bp.checker.recognise.judging.comparison import BLOCKS, gap, size
from manual_bp.checker.recognise.judging.faults import LAST_EXAMPLE, output_faults
from manual_bp.checker.recognise.judging.model import Hypothesis
from manual_bp.primitives import Array

RECOGNISED = 0.9  # no less comes from a forward pass that is the model's


class Expectation:
    """One model's results on the probes."""

    def __init__(self, model: Hypothesis, probes: list[Problem], strict: bool) -> None:
        self.model = model
        self.results = [model(probe) for probe in probes]
        self.costs = np.array([result.cost for result in self.results])
        self.grads = [result.grads or [] for result in self.results]
        # These reach the last layer. Unless the loss is given, the second is the other loss's δ.
        faults = [LAST_EXAMPLE, *[next(output_faults(model.variant))] * strict]
        lookalikes = [self.grads[0], *(model.plus([f])(probes[0]).grads or [] for f in faults)]
        self.known = [outlines(grads[-1]) for grads in lookalikes]

    def of_costs(self, costs: Sequence[float | None]) -> float:
        theirs = np.array(costs, dtype=np.float64)  # None becomes NaN
        with np.errstate(all="ignore"):
            ratios = theirs[:3] / self.costs[:3]
            score = 3 * _digits(gap(ratios / ratios[0], 1)) + 0.2 * _digits(gap(ratios[0], 1))
            return score + 2 * _of_penalty(theirs[3] - theirs[0], self.costs[3] - self.costs[0])

    def of_outputs(self, h: Array | None) -> float:
        expected = self.results[0].answer.h
        return 3 * _digits(gap(h, expected)) if h is not None else 0

    def of_gradients(
        self, plain: list[Array], outline: list[Array], penalised: list[Array] | None
    ) -> float:
        pairs = list(zip(plain, self.grads[0], strict=True))
        score = max(_digits(min(map(gap, outline, known))) for known in self.known)
        parallel = [
            _parallel(a[at], b[at]) for a, b in pairs for at in BLOCKS.values() if b[at].size > 1
        ]
        score += 0.8 * sum(parallel) / max(len(parallel), 1)
        gaps = [gap(*pair) for pair in pairs]
        score += sum(0.3 * _digits(g) - 0.01 * min(g, 3) for g in gaps) / len(gaps)
        if penalised:
            with np.errstate(all="ignore"):
                theirs, ours = penalised[0] - plain[0], self.grads[3][0] - self.grads[0][0]
            score += _of_penalty(theirs[-1, 1:], ours[-1, 1:])
        return score


def _of_penalty(theirs: Array, ours: Array) -> float:
    return 0.025 * bool(np.abs(theirs).max() > 0) + 0.05 * _digits(gap(theirs, ours))


def _digits(distance: float) -> float:
    """0 for agreement to two digits, which may be chance, up to 1 for five."""
    return min(max((-math.log10(distance + 1e-300) - 2) / 3, 0), 1)


def outlines(layer: Array) -> list[Array]:
    """The last layer's entries, in any order and scale, depend on little but the forward pass."""
    with np.errstate(all="ignore"):
        return [np.sort(abs(part), axis=None) / size(part) for part in (layer, layer[:, 1:])]


def _parallel(theirs: Array, ours: Array) -> float:
    with np.errstate(all="ignore"):
        return _digits(gap(theirs * (np.vdot(ours, ours) / np.vdot(ours, theirs)), ours))
