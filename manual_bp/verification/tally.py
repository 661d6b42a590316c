"""What has been checked so far, and how closely it agreed."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from manual_bp.verification.case import Case
from manual_bp.verification.comparisons import Findings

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

    def add(self, case: Case, findings: Findings) -> None:
        """Count a case on which every comparison held."""
        comparisons, saturated, conditioned = findings
        self.networks += 1
        self.well_conditioned += conditioned
        for trait, values in _traits(case, saturated).items():
            self.covered[trait].update(values)
        for oracle in dict.fromkeys(comparison.oracle for comparison in comparisons):
            own = [comparison for comparison in comparisons if comparison.oracle == oracle]
            record = self.oracles[oracle, case.net.dtype.name]
            record.networks += 1
            record.worst_share_of_bound = max(record.worst_share_of_bound, *(c.used for c in own))
            errors = [c.relative_error for c in own if c.bound <= RESOLVED * c.scale]
            if conditioned and errors:
                record.worst_error = max(record.worst_error or 0, *errors)


def _traits(case: Case, saturated: bool) -> dict[str, list[str | int]]:
    net, X, Y, lam = case
    hard = "multi-label" if (Y.sum(axis=1) > 1).any() else "hard"
    weights = "saturating" if saturated else "ordinary"
    return {
        "layers": [len(net.sizes)],
        "widths": list(net.sizes),
        "examples": [len(X)],
        "hidden": [net.hidden if len(net.sizes) > 2 else "none"],
        "output": [net.output + " (squared)" * (net.variant[1:] == ("sigmoid", "squared"))],
        "targets": [hard if ((Y == 0) | (Y == 1)).all() else "soft"],
        "weights": [weights if net.unroll().any() else "all zero"],
        "λ": ["positive" if lam else "zero"],
    }
