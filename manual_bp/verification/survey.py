"""Check many random networks, and shrink any that fails."""

from collections.abc import Callable, Mapping

import numpy as np

from manual_bp.verification.comparisons import Implementation, compare
from manual_bp.verification.drawing import Recipe, build_case, large_recipe, simpler, small_recipe
from manual_bp.verification.tally import Tally

ONE_LARGE_IN = 500


def survey(
    count: int,
    seed: int,
    checked: Mapping[str, Implementation] | None = None,
    advance: Callable[[], None] = lambda: None,
) -> Tally:
    """`count` distinct networks, or until one fails; `counterexample` is then its smallest kin."""

    def failure(recipe: Recipe) -> str | None:
        return compare(build_case(**recipe), checked).failure

    tally, rng, seen = Tally(), np.random.default_rng(seed), set()
    while tally.networks < count:
        recipe = (small_recipe if (tally.networks + 1) % ONE_LARGE_IN else large_recipe)(rng)
        case = build_case(**recipe)
        weights = case.net.unroll() + 0.0  # so that −0 is 0
        if (identity := hash((case.net, weights.tobytes()))) in seen:
            continue
        seen.add(identity)
        findings = compare(case, checked)
        if findings.failure:
            while smaller := next(filter(failure, simpler(recipe)), None):
                recipe = smaller
            tally.failure, tally.counterexample = failure(recipe), build_case(**recipe)
            break
        tally.add(case, findings)
        advance()
    return tally
