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
        places = ["the cost"] * in_cost + [_gradient(in_gradient, depth) for _ in in_gradient[:1]]
        detail = " ".join(list(dict.fromkeys(cause.detail for cause in own if cause.detail))[:3])
        equation = "E3" * (in_cost and not in_gradient)
        found.append(mistake(id, " and ".join(places), detail, variant, equation))
    return found


def _gradient(causes: list[Cause], depth: int) -> str:
    layers = sorted({l for cause in causes for l in cause.layers or range(1, depth + 1)})
    blocks = {cause.block for cause in causes}
    if "δ" in blocks:
        return "the gradient" + f", at {', '.join(f'δ^({l})' for l in layers)}" * bool(
            causes[0].layers
        )
    of = f" of {', '.join(f'Θ{l}' for l in layers)}" * (len(layers) < depth)
    return f"the gradient{of}" + f" ({min(blocks)} only)" * (len(blocks) == 1 and "" not in blocks)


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
    if shape.fixed:
        words.append(f"only {dashed(shape.fixed)}" + f" with {shape.m} examples" * bool(shape.m))
    else:
        count = "–".join(dict.fromkeys(str(survey.depths[i] - 1) for i in (0, -1)))
        words.append(f"{count} hidden layer{'s' * (count != '1')}")
        words += [f"{shape.outputs} output{'s' * (shape.outputs != 1)}"] * bool(shape.outputs)
    return (
        words
        + ["no biases"] * (not shape.biases)
        + ["no penalty"] * (not survey.candidate.penalised)
    )
