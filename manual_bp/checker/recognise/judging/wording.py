"""Each mistake in plain words, with the equation that it breaks and the cure."""

from manual_bp.checker.recognise.judging.diagnosis import Diagnosis
from manual_bp.checker.recognise.judging.model import Fault, Hypothesis
from manual_bp.checker.recognise.judging.problems import Shape
from manual_bp.checker.report import Mistake
from manual_bp.core.network import dashed

_FORMULAS = {
    "E3": "J = (1/m) Σ loss + (λ/2m) Σ ‖Θ̃‖², where Θ̃ is Θ without column 0",
    "E4": "g′(z) is a(1 − a) for the sigmoid, 1 − a² for tanh, and z > 0 for ReLU; a = g(z)",
    "E5": "δ^(L) = a^(L) − y, times g′(z) only for a sigmoid under squared error",
    "E6": "δ^(l) = (Θ̃^(l))ᵀ δ^(l+1) ⊙ g′(z^(l)), where Θ̃ is Θ without column 0",
    "E7": "Δ^(l) = Σ_i δ^(l+1) [1; a^(l)]ᵀ",
    "E8": "∂J/∂Θ_ij = Δ_ij/m + (λ/m) Θ_ij for j > 0, and Δ_ij/m for j = 0",
    "E9": "Θ ← Θ − α ∂J/∂Θ, once the whole gradient is known",
}

# id: equation, what the code does, the cure
CATALOGUE = {
    "missing-mean": (
        "E8",
        "The sum over the examples is not divided by m.",
        "Divide it by the number of examples, once.",
    ),
    "mean-twice": (
        "E8",
        "The division by m happens more than once.",
        "Divide once: either δ at the output or each Δ, and use sum, not mean, for the rest.",
    ),
    "wrong-sign": (
        "E5",
        "The sign is reversed.",
        "Write a − y, not y − a, and keep the cost's leading minus; the update subtracts.",
    ),
    "wrong-scale": (
        "E8",
        "The values are right but for a constant factor.",
        "Remove the factor; the only one that belongs is 1/m.",
    ),
    "bias-regularised": (
        "E8",
        "The biases are penalised along with the weights.",
        "Leave the biases (column 0 of Θ) out of the penalty.",
    ),
    "first-row-exempt": (
        "E8",
        "The penalty spares the first unit's weights, row 0 of Θ.",
        "Spare the biases instead: they are the first column of Θ, not its first row.",
    ),
    "bias-gets-lambda": (
        "E8",
        "λ/m is added to each bias's gradient.",
        "Pad the penalty's gradient with a column of zeros, not ones.",
    ),
    "missing-regularisation": (
        "E8",
        "The penalty is missing: λ has no effect.",
        "Add the penalty on the weights, to the cost and to the gradient alike.",
    ),
    "regularisation-scale": (
        "E8",
        "The penalty has the wrong factor.",
        "Check brackets and signs: where the cost has c‖W‖², the gradient has 2cW.",
    ),
    "derivative-of-activation": (
        "E4",
        "g′ is given the activation a in place of z, so g is applied twice.",
        "Pass z to the derivative, or write the derivative in terms of a.",
    ),
    "missing-derivative": (
        "E6",
        "δ passes back through the hidden units without their derivative.",
        "Multiply elementwise by g′(z) after each product with the weights.",
    ),
    "wrong-derivative": (
        "E4",
        "g′ is not the derivative of this layer's activation.",
        "Use the derivative of the function that the forward pass applies, at the same layer.",
    ),
    "extra-output-derivative": (
        "E5",
        "δ at the output is multiplied by a g′ that does not belong with this loss.",
        "Use a − y alone.",
    ),
    "missing-output-derivative": (
        "E5",
        "δ at the output lacks g′, which squared error does not cancel.",
        "Multiply a − y by g′(z), or change the cost to cross-entropy.",
    ),
    "wrong-bias-column": (
        "E6",
        "On the way back the last column is dropped, though the bias is the first.",
        "Drop the first column.",
    ),
    "output-delta-reused": (
        "E6",
        "Every hidden layer is given the δ of the output.",
        "Carry δ through the loop, so that each layer starts from the one just above it.",
    ),
    "transposed-gradient": (
        "E8",
        "The gradient has the right numbers, in another order than the parameters.",
        "Lay it out as the parameters are: the same shapes, unrolled the same way.",
    ),
    "last-example-only": (
        "E7",
        "Only the last example counts: each one overwrites Δ.",
        "Accumulate with += inside the loop, and set Δ to zero only before it.",
    ),
    "missing-bias-gradient": (
        "E7",
        "The biases' gradient is zero, so they never learn.",
        "It is δ averaged over the examples. Zero column 0 of the penalty only.",
    ),
    "updated-too-early": (
        "E9",
        "δ is sent back through weights that this step has already changed.",
        "Compute every layer's gradient first, and update afterwards.",
    ),
    "mutates-input": (
        "E9",
        "The caller's parameters are overwritten.",
        "A slice or a reshape is a view: take a .copy() before you write to it.",
    ),
}


def mistakes(diagnosis: Diagnosis | None, depth: int, mutated: bool) -> list[Mistake]:
    """One entry for each id, however many places it was found in."""
    cost, gradient = (side.mistakes for side in diagnosis) if diagnosis else ([], [])
    ids = [fault.id for fault in gradient + cost] + ["mutates-input"] * mutated
    found = []
    for id in dict.fromkeys(ids):
        in_cost, in_gradient = ([f for f in side if f.id == id] for side in (cost, gradient))
        places = [
            name + _layers(faults, depth)
            for name, faults in (("the cost", in_cost), ("the gradient", in_gradient))
            if faults
        ]
        equation, what, cure = CATALOGUE[id]
        if in_cost and not in_gradient:
            equation = "E3"
        details = list(dict.fromkeys(f.detail for f in in_gradient + in_cost if f.detail))
        what = " ".join([what, *details[:3]])
        found.append(Mistake(id, equation, _FORMULAS[equation], " and ".join(places), what, cure))
    return found


def _layers(faults: list[Fault], depth: int) -> str:
    layers = sorted({l for fault in faults for l in fault.layers or range(1, depth + 1)})
    if faults[0].step in ("slope", "hidden_delta"):
        named = faults[0].layers and ", ".join(f"δ^({l})" for l in layers)
        return f", at {named}" if named else ""
    blocks = {fault.block for fault in faults}
    only = f" ({blocks.pop()} only)" if len(blocks) == 1 and "" not in blocks else ""
    return only if len(layers) == depth else f" of {', '.join(f'Θ{l}' for l in layers)}{only}"


def units(model: Hypothesis) -> list[str]:
    hidden, output, loss = model.variant
    weighting = next((f" {fault.detail}" for fault in model.faults), "")
    loss = "cross-entropy" if loss == "cross_entropy" else f"squared error{weighting}"
    if hidden == output:
        return [f"{hidden} units", loss]
    return [f"{hidden.replace('relu', 'ReLU')} hidden units", f"{output} output", loss]


def networks(shape: Shape, depths: list[int]) -> list[str]:
    if shape.fixed:
        return [f"only {dashed(shape.fixed)}" + f" with {shape.m} examples" * bool(shape.m)]
    hidden = "–".join(dict.fromkeys(str(depth - 1) for depth in (depths[0], depths[-1])))
    outputs = [f"{shape.outputs} output{'s' * (shape.outputs != 1)}"] * bool(shape.outputs)
    return [f"{hidden} hidden layer{'s' * (hidden != '1')}", *outputs]
