"""Which layer and which block are wrong, whether or not the cause is known."""

from collections import defaultdict
from typing import Any

import numpy as np

from manual_bp.checker.recognise.judging.comparison import BLOCKS, Function, Tolerance, gap, size
from manual_bp.checker.recognise.judging.diagnosis import Sample

Blocks = dict[str, dict[str, bool]]


def compare_blocks(samples: list[Sample], reference: Function, tolerance: Tolerance) -> Blocks:
    """True for each part that is right. The penalty's part is what λ adds to the sample before."""
    blocks: Blocks = defaultdict(dict)
    plain: dict[str, tuple[Any, Any]] = {}

    def check(part: str, block: str, actual: Any, expected: Any, whole: Any) -> None:
        limit = tolerance.cost if part == "cost" else tolerance.gradient
        right = gap(actual, expected, size(whole)) <= limit
        blocks[part][block] = blocks[part].get(block, True) and right

    for problem, result in samples:
        ours = reference(problem)
        parts: dict[str, Any] = {} if result.cost is None else {"cost": (result.cost, ours.cost)}
        for l, pair in enumerate(zip(result.grads or [], ours.grads or [], strict=False), start=1):
            parts[f"Θ{l}"] = pair
        for part, (actual, expected) in parts.items():
            if problem.lam and part in plain:
                added = actual - plain[part][0], expected - plain[part][1]
                check(part, "penalty", *added, (actual, expected))
            elif part == "cost":
                check(part, "data", actual, expected, expected)
            else:
                for block, at in BLOCKS.items():
                    check(part, block, actual[at], expected[at], expected)
        plain = parts
    return dict(blocks)


def where_to_look(blocks: Blocks, sample: Sample) -> str:
    """Errors travel backwards, so the last wrong layer is the place to start."""
    layers = [checks for part, checks in blocks.items() if part != "cost"]
    wrong = [l for l, checks in enumerate(layers, 1) if not checks["bias"] & checks["weights"]]
    forward = blocks.get("cost", {}).get("data")
    if not wrong:
        return "Look at the loss (E3)." if forward is False else "Look at the penalty (E3, E8)."
    l = wrong[-1]
    grad = (sample.result.grads or [])[l - 1]
    if not np.isfinite(grad).all():
        return f"The gradient of Θ{l} holds NaN or infinity."
    if not grad.any():
        return f"The gradient of Θ{l} is all zeros: is it, or g′, still to be written?"
    if layers[l - 1]["bias"] or layers[l - 1]["weights"]:
        return f"δ^({l + 1}) is right, so look at how Δ^({l}) is made from it (E7)."
    if l < len(layers):
        return f"All is right down to Θ{l + 1}, so look at δ^({l + 1}) (E6) and Δ^({l}) (E7)."
    if forward:
        return "The forward pass is right, so start at δ of the output (E5)."
    return "Start at the forward pass (E1, E2), then δ of the output (E5)."
