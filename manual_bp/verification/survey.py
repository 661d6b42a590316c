"""Check many random networks, and shrink any that fails."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from tempfile import TemporaryDirectory

import hypothesis
from hypothesis.configuration import set_hypothesis_home_dir

from manual_bp.verification.case import Case
from manual_bp.verification.comparisons import (
    IMPLEMENTATIONS,
    Disagreement,
    Implementation,
    compare,
    require_agreement,
)
from manual_bp.verification.strategies import cases, large_case
from manual_bp.verification.tally import Tally

ONE_LARGE_IN = 500


def survey(
    count: int,
    seed: int,
    implementations: Mapping[str, Implementation] = IMPLEMENTATIONS,
    advance: Callable[[], None] = lambda: None,
) -> Tally:
    """Stops at the first disagreement; `counterexample` is then the smallest case that has one."""
    tally, large = Tally(), count // ONE_LARGE_IN

    def agrees(case: Case) -> None:
        comparisons = compare(case, implementations)
        try:
            require_agreement(comparisons)
        except Disagreement as disagreement:  # Hypothesis runs the smallest failure last
            tally.failure, tally.counterexample = str(disagreement), case
            raise
        if tally.ok:
            tally.add(case, comparisons)
            advance()

    settings = hypothesis.settings(
        max_examples=count - large,
        database=None,
        deadline=None,
        derandomize=False,
        phases=[hypothesis.Phase.generate, hypothesis.Phase.shrink],
        report_multiple_bugs=False,
        suppress_health_check=list(hypothesis.HealthCheck),
        verbosity=hypothesis.Verbosity.quiet,
    )
    with TemporaryDirectory() as scratch, suppress(Disagreement):
        set_hypothesis_home_dir(scratch)  # or it leaves a folder in the user's own
        try:
            hypothesis.seed(seed)(settings(hypothesis.given(cases())(agrees)))()
        finally:
            set_hypothesis_home_dir(None)
        for i in range(large):
            agrees(large_case(seed * large + i))
    return tally
