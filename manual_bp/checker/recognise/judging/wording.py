"""What was found, in plain words."""

from manual_bp.checker.mistakes import mistake
from manual_bp.checker.recognise.exchange import Failure, Variant
from manual_bp.checker.recognise.judging.diagnosis import Cause
from manual_bp.checker.recognise.judging.model import COST, Sample
from manual_bp.checker.recognise.judging.survey import Survey
from manual_bp.checker.report import Mistake
from manual_bp.core.network import dashed

RANDOM = (
    "The same input gives different results. Turn off dropout and any other randomness, and look "
    "for a value that survives from one call to the next."
)
WHICH_LOSS = (
    "The gradient is right for squared error, but has a g′ too many for the cross-entropy of this "
    "course. No cost says which is meant; pass --loss."
)
ODD_EPSILON = (
    "It differs by {:.0e}, as an ε or a rounding would, but in a place that is not known here. "
    "Take the ε out to get a verdict."
)
UNKNOWN_NETWORK = (
    "It computes no network and loss that are known here. If it should, its forward pass or its "
    "loss is at fault: name the network with --activation and --output-units."
)


def mistakes(causes: list[Cause], depth: int, variant: Variant) -> list[Mistake]:
    """One entry for each id, however many places it was found in."""
    found = []
    for id in dict.fromkeys(cause.id for cause in causes):
        own = [cause for cause in causes if cause.id == id]
        in_cost = any(cause.layers == (COST,) for cause in own)
        in_gradient = [cause for cause in own if cause.layers not in ((), (COST,))]
        places = ["the cost"] if in_cost else []
        places += [_gradient(in_gradient, depth)] if in_gradient else []
        detail = " ".join(list(dict.fromkeys(cause.detail for cause in own if cause.detail))[:3])
        equation = "" if in_gradient or not in_cost else "E3"
        found.append(mistake(id, " and ".join(places), detail, variant, equation))
    return found


def _gradient(causes: list[Cause], depth: int) -> str:
    layers = sorted({l for cause in causes for l in cause.layers or range(1, depth + 1)})
    blocks = {cause.block for cause in causes}
    if "δ" in blocks:
        deltas = ", ".join(f"δ^({l})" for l in layers)
        return f"the gradient, at {deltas}" if causes[0].layers else "the gradient"
    of = f" of {', '.join(f'Θ{l}' for l in layers)}" if len(layers) < depth else ""
    only = f" ({min(blocks)} only)" if blocks in ({"bias"}, {"weights"}) else ""
    return f"the gradient{of}{only}"


def crash(sample: Sample) -> tuple[str, Failure]:
    """The problem on which the code gave nothing, and why."""
    problem, answer = sample.problem, sample.answer
    words = f"on a {dashed(problem.sizes)} network with m = {problem.m} and λ = {problem.lam:g}"
    words += ", if X holds integers" if problem.integers else ""
    words += ", on a second call" if problem.calls > 1 else ""
    return words, answer.failure or Failure(f"It ran, but {answer.misfit or 'gave no gradient'}.")


def network(survey: Survey) -> list[str]:
    (hidden, output, loss), shape = survey.model.variant, survey.shape
    words = [f"{hidden.replace('relu', 'ReLU')} hidden units", f"{output} output"]
    words = [f"{hidden} units"] if hidden == output else words
    words.append("cross-entropy" if loss == "cross_entropy" else "squared error")
    count = "–".join(dict.fromkeys(str(survey.depths[i] - 1) for i in (0, -1)))
    examples = f" with {shape.m} examples" if shape.m else ""
    said = {
        f"only {dashed(shape.fixed or ())}{examples}": shape.fixed,
        f"{count} hidden layer{'' if count == '1' else 's'}": not shape.fixed,
        f"{shape.outputs} output{'' if shape.outputs == 1 else 's'}": shape.outputs,
        "no biases": not shape.biases,
        "no penalty": not survey.candidate.penalised,
    }
    return words + [phrase for phrase, applies in said.items() if applies]
