"""What has been checked so far, and how closely it agreed."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

import numpy as np

from manual_bp.verification.case import Case
from manual_bp.verification.comparisons import Comparison, is_saturated

WELL_CONDITIONED = 1e-12  # in float64; the same number of roundoffs in float32
RESOLVED = 1e-3  # finite differences cannot see a slope that is small beside J


@dataclass
class Agreement:
    """One oracle's record in one dtype."""

    networks: int = 0
    worst_share_of_bound: float = 0.0
    worst_error: float | None = None  # relative, on well-conditioned networks


@dataclass
class Tally:
    networks: int = 0
    well_conditioned: int = 0
    covered: dict[str, Counter[str | int]] = field(default_factory=lambda: defaultdict(Counter))
    oracles: dict[tuple[str, str], Agreement] = field(
        default_factory=lambda: defaultdict(Agreement)
    )
    failure: str | None = None
    counterexample: Case | None = None

    @property
    def ok(self) -> bool:
        return self.failure is None

    def add(self, case: Case, comparisons: list[Comparison]) -> None:
        """Count a case on which every comparison held."""
        conditioned = is_well_conditioned(case, comparisons)
        self.networks += 1
        self.well_conditioned += conditioned
        for trait, values in _traits(case).items():
            self.covered[trait].update(values)
        for oracle in dict.fromkeys(comparison.oracle for comparison in comparisons):
            own = [comparison for comparison in comparisons if comparison.oracle == oracle]
            record = self.oracles[oracle, case.net.dtype.name]
            record.networks += 1
            record.worst_share_of_bound = max(record.worst_share_of_bound, *(c.used for c in own))
            errors = [c.relative_error for c in own if c.bound <= RESOLVED * c.scale]
            if conditioned and errors:
                record.worst_error = max(record.worst_error or 0, *errors)


def is_well_conditioned(case: Case, comparisons: list[Comparison]) -> bool:
    """Whether rounding can move none of J, the δs and the gradients by 1e-12 of its own scale."""
    info = np.finfo(case.net.dtype)
    limit = WELL_CONDITIONED * float(info.eps) / np.finfo(np.float64).eps
    exact = [c for c in comparisons if c.oracle == "jax.grad" and c.scale + c.error > 0]
    return all(c.bound <= limit * c.scale for c in exact)


def _traits(case: Case) -> dict[str, list[str | int]]:
    net, X, Y, lam = case
    hard = "multi-label" if (Y.sum(axis=1) > 1).any() else "hard"
    weights = "saturating" if is_saturated(case) else "ordinary"
    return {
        "layers": [len(net.sizes)],
        "widths": list(net.sizes),
        "examples": [len(X)],
        "hidden": [net.hidden if len(net.sizes) > 2 else "none"],
        "output": [net.output + " (squared)" * (net.variant[1:] == ("sigmoid", "squared"))],
        "targets": [hard if np.isin(Y, (0, 1)).all() else "soft"],
        "weights": [weights if net.unroll().any() else "all zero"],
        "λ": ["positive" if lam else "zero"],
    }
