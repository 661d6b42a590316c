"""Why a step that fits no loss may still be right. Each reason gives `undecided`, not `wrong`."""

import numpy as np

from manual_bp.checker.judging.comparing import MISTAKE, Comparison, Match, Status
from manual_bp.checker.judging.losses import has_target
from manual_bp.checker.judging.step import Step
from manual_bp.gradcheck import ancestors

UNMEASURED = "The loss has no slope to measure: its units may be steps, or saturated."
_OWN_LOSS = "Compute the loss in the step, and it will be used."


def doubt(comparison: Comparison, match: Match) -> str:
    step = comparison.step
    if match.fits:
        return ""
    if lost := step.unfollowed:
        return f"A value on line {lost[0].site.span.line} comes from code that was not followed."
    if not match.is_measured:
        return UNMEASURED
    if not match.having(Status.WRONG, Status.SCALED):
        names = ", ".join(block.name for block in match.having(Status.CLOSE)) or "it"
        return (
            f"The gradient of {names} is off by less than {MISTAKE:.1%}, as by a rounded constant."
        )
    if comparison.is_level(match.having(Status.WRONG)):
        return "Some weights change though the loss is level in them, as behind a step function."
    if not any(match.factors.values()):  # not even the last layer says which loss is meant
        if not step.own and not any(map(has_target, step.seeds)):
            return f"No loss that it may descend was found. {_OWN_LOSS}"
        if _weights_its_errors(step):
            return f"It weights its errors, so its loss is not a usual one. {_OWN_LOSS}"
    return ""


def _weights_its_errors(step: Step) -> bool:
    """Whether the backward pass multiplies by data that the forward pass does not read."""
    factors = (p for node in step.backward if node.kind == "mul" for p in node.parents)
    data = (p for p in factors if p.size > 1 and p.is_real and p not in step.moving)
    return any(step.forward.isdisjoint(ancestors([p])) and np.ptp(p.value) for p in data)
