"""Why a step that fits no loss may still be right. Each reason gives `undecided`, not `wrong`."""

from itertools import product

import numpy as np

from manual_bp.checker.judging.comparing import MISTAKE, Comparison, Match, Status
from manual_bp.checker.judging.losses import UNUSUAL, has_target
from manual_bp.checker.judging.step import Step
from manual_bp.checker.judging.updates import error_operands
from manual_bp.gradcheck import PRODUCTS, Node, ancestors, in_order, unmoved

UNMEASURED = "The loss has no slope to measure: its units may be steps, or saturated."
_SOLVERS = {"inv", "pinv", "solve", "lstsq"}
_OWN_LOSS = "Compute the loss in the step, and it will be used."


def doubt(comparison: Comparison, match: Match) -> str:
    step = comparison.step
    if match.fits:
        if name := comparison.partly_updated(match.loss):
            return f"Some entries of {name} move the loss, and no update changes them."
        return _unusual(match)
    if lost := step.unfollowed:
        return f"A value on line {lost[0].site.span.line} comes from code that was not followed."
    for node, point in product(in_order(step.forward & step.moving), comparison.points):
        if node.is_real and node.size > 1 and np.asarray(point.get(node, 0.0)).dtype.kind == "i":
            return (
                f"At some weights line {node.site.span.line} rounds to whole numbers, as "
                "np.vectorize does if its first result is one. Give it otypes=[float]."
            )
    if not match.is_measured:
        return UNMEASURED
    if not match.having(Status.WRONG, Status.SCALED):
        names = ", ".join(block.name for block in match.having(Status.CLOSE)) or "it"
        return (
            f"The gradient of {names} is off by less than {MISTAKE:.1%}, as by a rounded constant."
        )
    if comparison.is_level(match.having(Status.WRONG)):
        return "Some weights change though the loss is level in them, as behind a step function."
    if not any(node.kind in PRODUCTS for node in step.forward & step.moving):
        return "No weight multiplies anything on the way to its error, so it is no network."
    # Where not even the last layer fits, nothing says which loss is meant.
    if not (any(match.factors.values()) or step.own or any(map(has_target, step.seeds))):
        return f"No loss that it may descend was found. {_OWN_LOSS}"
    if len(step.reported) != 1 and (reason := _unstated(step)):
        return f"{reason} {_OWN_LOSS}"
    wrong = [step.changes[u] for block in match.having(Status.WRONG) for u in block.updates]
    path = in_order(step.replay.ancestors(wrong) & step.backward)
    return next(filter(None, (_other_method(node, step) for node in path)), "")


def _unstated(step: Step) -> str:
    """Why the loss may be no plain sum over the errors."""
    errors = in_order(e for e in step.seeds if e.size > 1 and has_target(e))
    by_output = {unmoved(pair[0]): e for e in errors if (pair := error_operands(e, step.moving))}
    inner = ancestors(
        (p for n in by_output for p in n.parents), lambda n: n.parents * (n in step.moving)
    )
    if len({(e.site.span, e.size) for output, e in by_output.items() if output not in inner}) > 1:
        return "It has several kinds of error, and may weight each in its own way."
    for error in errors[:1]:
        [use, *others] = [node for node in step.backward if error in node.parents] or [error]
        is_part = use.is_move and not np.isin(error.origin(), use.origin()).all()
        if not others and (is_part or (use.kind == "_written" and use.arguments[0] is error)):
            return f"Line {use.site.span.line} keeps only some of the errors."
    return ""


def _other_method(node: Node, step: Step) -> str:
    """Why this operation of the backward pass may be no part of plain backprop, on purpose."""
    line = node.site.span.line
    if not _SOLVERS.isdisjoint(n.kind for n in (node, *node.parents)):
        return f"Line {line} solves a linear system. Check it with a plain gradient step."
    for other in (p for p in node.parents if p not in step.backward):
        if node.kind == "add" and _is_noise(other):
            return f"Line {line} adds noise to a gradient. Check it without that."
        if node.kind == "mul" and other.shape == node.shape and other in step.state:
            return f"Line {line} uses the last step's gradient. Check it with a plain step."
        if node.kind == "mul" and _is_weighting(other, step):
            return f"Line {line} weights its errors or masks a gradient. {_OWN_LOSS}"
        if node.kind == "add" and len(step.reported) != 1 and _is_penalty(other, step):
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
    """Whether it is a coefficient times something of the forward pass's. A network that
    samples, as a variational autoencoder does, needs no coefficient."""
    if node not in step.from_outputs:
        return False
    factors = ancestors([node], lambda n: n.parents * (n.kind == "mul"))
    constants = (
        getattr(a, "value", a)
        for n in factors
        if n.kind == "mul"
        for a in n.arguments
        if type(a) is not Node or a not in step.moving
    )
    products = (n for n in step.forward - step.weights if n.kind == "mul" and n in step.moving)
    samples = any(p.kind == "random" and p not in step.weights for n in products for p in n.parents)
    has_coefficient = any(isinstance(c, float) and c != 1 for c in constants)
    return samples or has_coefficient
