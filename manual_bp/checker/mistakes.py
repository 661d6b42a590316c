"""Every mistake that has a name: the equation that it breaks, what the code does, and the cure."""

from typing import NamedTuple

from manual_bp import equations
from manual_bp.checker.report import Mistake
from manual_bp.variants import UNITS


class Wording(NamedTuple):
    equation: str
    what: str
    cure: str


_TABLE = """
E8 missing-mean
    The sum over the examples is not divided by m.
    Divide it by the number of examples, once.
E8 mean-twice
    The division by m happens more than once.
    Divide once: either δ at the output or each Δ, and use sum, not mean, for the rest.
E5 wrong-sign
    The sign is reversed.
    Write a − y, not y − a, and keep the cost's leading minus; the update subtracts.
E8 wrong-scale
    The values are right but for a constant factor.
    Remove the factor; the only one that belongs is 1/m.
E8 bias-regularised
    The biases are penalised along with the weights.
    Leave the biases (column 0 of Θ) out of the penalty.
E8 first-row-exempt
    The penalty spares the first unit's weights, row 0 of Θ.
    Spare the biases instead: they are the first column of Θ, not its first row.
E8 bias-gets-lambda
    λ/m is added to each bias's gradient.
    Pad the penalty's gradient with a column of zeros, not ones.
E8 missing-regularisation
    The penalty is missing: λ has no effect.
    Add the penalty on the weights, to the cost and to the gradient alike.
E8 regularisation-scale
    The penalty has the wrong factor.
    Check brackets and signs: where the cost has c‖W‖², the gradient has 2cW.
E4 derivative-of-activation
    g′ is given the activation a in place of z, so g is applied twice.
    Pass z to the derivative, or write the derivative in terms of a.
E6 missing-derivative
    δ passes back through the hidden units without their derivative.
    Multiply elementwise by g′(z) after each product with the weights.
E4 wrong-derivative
    g′ is not the derivative of this layer's activation.
    Use the derivative of the function that the forward pass applies, at the same layer.
E5 extra-output-derivative
    δ at the output is multiplied by a g′ that does not belong with this loss.
    Use a − y alone.
E5 missing-output-derivative
    δ at the output lacks g′, which squared error does not cancel.
    Multiply a − y by g′(z), or change the cost to cross-entropy.
E6 wrong-bias-column
    On the way back the last column is dropped, though the bias is the first.
    Drop the first column.
E6 output-delta-reused
    Every hidden layer is given the δ of the output.
    Carry δ through the loop, so that each layer starts from the one just above it.
E8 transposed-gradient
    The gradient has the right numbers, in another order than the parameters.
    Lay it out as the parameters are: the same shapes, unrolled the same way.
E7 last-example-only
    Only the last example counts: each one overwrites Δ.
    Accumulate with += inside the loop, and set Δ to zero only before it.
E7 missing-bias-gradient
    The biases' gradient is zero, so they never learn.
    It is δ averaged over the examples. Zero column 0 of the penalty only.
E9 updated-too-early
    δ is sent back through weights that this step has already changed.
    Compute every layer's gradient first, and update afterwards.
E9 mutates-input
    The caller's parameters or data are overwritten.
    A slice or a reshape is a view: take a .copy() before you write to it.
E6 raw-error-sent-back
    The raw output error is sent back, without the output's derivative.
    Send back the same δ that the last layer's gradient is made from.
E5 softmax-entrywise
    Softmax is differentiated entry by entry, so its cross term is missing.
    From d = ∂loss/∂a, δ is a ⊙ (d − Σ d a); under cross-entropy that is a − y.
E7 bias-summed-without-axis
    δ is summed over the units too, so all of a layer's biases get one gradient.
    Sum over the examples only: give the sum an axis.
E7 bias-before-derivative
    A bias's gradient takes δ before g′ has multiplied it.
    Use the same δ for the biases as for the weights.
E7 weight-for-input
    δ is multiplied by the weight, where the layer's input belongs.
    A weight's gradient is δ times the activation that the weight multiplies.
E7 accumulator-not-reset
    Each gradient is added to those of earlier steps.
    Set the sum to zero before each step.
E9 gradient-broadcasts
    A gradient has another shape than its parameter, so the update broadcasts.
    Give it the parameter's shape, with keepdims=True or a reshape.
E9 update-climbs
    The update moves up the gradient, so the cost rises.
    Subtract the gradient.
E9 update-outside-loop
    The update comes after the training loop, so it happens only once.
    Indent it into the loop.
E9 update-inside-accumulation
    The update is inside the loop that sums the gradient, so early examples count again.
    Update once, after that loop.
E9 never-updated
    Some parameters are never updated, so they never learn.
    Update every layer's weights and biases.
E9 update-not-stored
    The updated value is computed, but the next step still uses the old one.
    Assign it to the place that the forward pass reads.
E8 unequal-factors
    The gradients are scaled by different factors, though training may still work.
    Scale them all alike: all sums, or all means.
E3 missing-cost
    No cost is returned, though the assignment asks for one.
    Compute J, and return it.
E8 fails-at-lambda-zero
    It is right unless λ is 0.
    Look for `lam or ...`, a test of λ, or a penalty added outside its factor.
E5 fails-without-a-class
    It is right only if every class occurs in the batch.
    Make the one-hot y from the number of outputs, not from the labels at hand.
E2 fails-on-integers
    It is right unless X holds integers.
    An array made like X rounds what is stored in it: convert X to float first.
E7 fails-on-one-example
    It is right unless there is only one example.
    Look for a squeeze, or a length or sum that does not name its axis.
E7 fails-on-many-examples
    It is right only on small batches.
    Look for a fixed count or slice of examples, or a last batch that is dropped.
E6 fails-on-large-networks
    It is right only on small networks.
    Look for a fixed count of units or layers, or W10 sorted before W2.
E7 fails-on-second-call
    It is right only the first time that it is called.
    Look for a value that survives from one call to the next.
"""
_ROWS = [line.strip() for line in _TABLE.strip().splitlines()]
MISTAKES = {
    head.split()[1]: Wording(head.split()[0], what, cure)
    for head, what, cure in zip(_ROWS[::3], _ROWS[1::3], _ROWS[2::3], strict=True)
}


def formula(equation: str, variant: tuple[str, str, str] | None = None) -> str:
    """An equation as its docstring states it, for these units or else the course's."""
    units = UNITS[variant or ("sigmoid", "sigmoid", "cross_entropy")]
    step = {
        "E2": units.g,
        "E3": equations.cost,
        "E4": units.slope,
        "E5": units.delta,
        "E6": equations.hidden_delta,
        "E7": equations.accumulate,
        "E8": equations.gradient,
        "E9": equations.descend,
    }[equation]
    return (step.__doc__ or "").partition("\n")[0].removeprefix(equation).strip()


def mistake(
    id: str,
    where: str = "",
    detail: str = "",
    variant: tuple[str, str, str] | None = None,
    equation: str = "",
) -> Mistake:
    """The entry for a report. `equation` replaces the one that the mistake usually breaks."""
    usual, what, cure = MISTAKES[id]
    equation = equation or usual
    what = f"{what} {detail}".strip()
    return Mistake(id, equation, formula(equation, variant), where, what, cure)
