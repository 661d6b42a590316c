"""Why a step that fits no loss may still be right. Each reason gives `undecided`, not `wrong`."""

import numpy as np

from manual_bp.checker.judging.comparing import MISTAKE, Comparison, Match, Status
from manual_bp.checker.judging.losses import UNUSUAL, has_target
from manual_bp.checker.judging.step import Step
from manual_bp.gradcheck import Node, ancestors, in_order

UNMEASURED = "The loss has no slope to measure: its units may be steps, or saturated."
_OWN_LOSS = "Compute the loss in the step, and it will be used."


def doubt(comparison: Comparison, match: Match) -> str:
    step = comparison.step
    if match.fits:
        return _unusual(match)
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
    # Where not even the last layer fits, nothing says which loss is meant.
    if not (any(match.factors.values()) or step.own or any(map(has_target, step.seeds))):
        return f"No loss that it may descend was found. {_OWN_LOSS}"
    wrong = [step.changes[u] for block in match.having(Status.WRONG) for u in block.updates]
    for node in in_order(step.replay.ancestors(wrong) & step.backward):
        line = node.site.span.line
        for other in (p for p in node.parents if p not in step.backward):
            if node.kind == "add" and _is_noise(other):
                return f"Line {line} adds noise to a gradient. Check it without that."
            if node.kind == "mul" and _is_weighting(other, step):
                return f"Line {line} weights its errors or masks a gradient. {_OWN_LOSS}"
            if node.kind == "add" and not step.reported and _is_penalty(other, step):
                return f"Line {line} may add a penalty on the activations. {_OWN_LOSS}"
    return ""


def _unusual(match: Match) -> str:
    """It fits, but only a loss that few would mean."""
    if match.loss.kind not in UNUSUAL:
        return ""
    return (
        f"It is right for {match.loss.words}, but for squared error the output's derivative is "
        f"missing. {_OWN_LOSS}"
    )


def _is_noise(node: Node) -> bool:
    return node.kind == "random" or (
        node.kind == "mul"
        and any(parent.kind == "random" for parent in node.parents)
        and not any(parent.function for parent in node.parents)
    )


def _is_weighting(node: Node, step: Step) -> bool:
    """Whether it is data that the forward pass does not read."""
    is_data = node.size > 1 and node not in step.moving and np.ptp(np.asarray(node.value, float))
    return bool(is_data) and step.forward.isdisjoint(ancestors([node]))


def _is_penalty(node: Node, step: Step) -> bool:
    """Whether it is a coefficient times something of the forward pass's."""
    factors = ancestors([node], lambda n: n.parents * (n.kind == "mul"))
    constants = (
        getattr(a, "value", a)
        for n in factors
        if n.kind == "mul"
        for a in n.arguments
        if type(a) is not Node or a not in step.moving
    )
    return node in step.from_outputs and any(isinstance(c, float) and c != 1 for c in constants)
