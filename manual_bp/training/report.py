"""What `manual-bp train` says of a run: as data, and in words."""

from typing import Any

import numpy as np

from manual_bp.core.encoding import with_reasons
from manual_bp.core.frames import Frame, as_quantities
from manual_bp.core.model import Model
from manual_bp.core.names import counted, listing
from manual_bp.core.network import dashed
from manual_bp.files import Data
from manual_bp.primitives import Array
from manual_bp.terminal import columns

_ENDINGS = {
    "converged": "converged",
    "stalled": "not converged: the line search found no lower cost",
    "iterations": "the limit",
    "early": "the held-out loss stopped falling",
    "interrupted": "interrupted",
}


def outcome(model: Model, examples: Data) -> dict[str, Any]:
    y, history = examples.y, model.history
    assert history
    assert y is not None
    held, (_, targets, layout) = history.held_out, model.columns
    kept = np.delete(np.arange(len(y)), held) if len(held) else slice(None)
    X = model.frame(examples.X)
    held_out = None
    if len(held):
        held_out = model.score(X[held], y[held])._asdict()
        held_out["baseline"] = _baseline(model, y[kept], y[held])
    return {
        **model.score(X[kept], y[kept], history.lam)._asdict(),
        "held_out": held_out,
        "layers": model.net.sizes,
        "activation": model.net.hidden,
        "output": model.net.output,
        "loss": model.net.loss,
        "lambda": history.lam,
        "lambda_losses": sorted(history.lam_losses.items()),
        "classes": model.classes,
        "label": targets or [j + 1 for j, role in enumerate(layout or "") if role == "y"],
        "ignored": list(history.left_out),
        "left_out": history.left_out,
        **_encoded(model, X),
        "notes": examples.notes,
        "iterations": len(history.cost) - 1,
        "best_iteration": history.best,
        "stopped": history.stopped,
        "history": history.cost,
        "held_out_history": history.held_out_loss,
    }


def _baseline(model: Model, seen: Array, held: Array) -> dict[str, Any]:
    """The score of the best guess that ignores the inputs."""
    if model.classes is None:
        seen, held = as_quantities(seen), as_quantities(held)
        error = float(np.sqrt(np.mean((held - seen.mean(axis=0)) ** 2)))
        return {"guess": seen.mean(axis=0).tolist(), "accuracy": None, "rms_error": error}
    seen, held = (y.argmax(axis=1) if y.ndim > 1 else y for y in (seen, held))
    guess = max(model.classes, key=lambda label: np.count_nonzero(seen == label))
    return {"guess": guess, "accuracy": float(np.mean(held == guess)), "rms_error": None}


def _encoded(model: Model, X: Frame | Array) -> dict[str, Any]:
    """Each column's categories, or the empty cells among its numbers and what fills them."""
    categories, filled, rare = {}, {}, []
    if model.encoding and isinstance(X, Frame):
        rare = list(model.encoding.unlearned(X))
        (kinds, means), empty = model.encoding, np.isnan(X.values).sum(axis=0).tolist()
        described = zip(model.columns.input_names, kinds, model.encoding.spans, empty, strict=True)
        for name, kind, span, cells in described:
            if isinstance(kind, tuple):
                categories[name] = kind
            elif cells:
                filled[name] = {"cells": cells, "mean": means[span.start]}
    return {"categories": categories, "rare": rare, "filled": filled}


def summary(result: dict[str, Any]) -> str:
    def fit(score: dict[str, Any]) -> str:
        if score["accuracy"] is None:
            error = score["rms_error"]
            return f"RMS error {error:{',.0f' if 1e3 <= error < 1e12 else '.4g'}}"
        return f"accuracy {score['accuracy']:.2%}"

    classes, layers, done = result["classes"], result["layers"], result["iterations"]
    units = f"{result['activation']} hidden units, " if len(layers) > 2 else ""
    kept = f"; kept iteration {result['best_iteration']}" if result["best_iteration"] < done else ""
    ending, first, held = (
        _ENDINGS[result["stopped"]] + kept,
        result["history"][0],
        result["held_out"],
    )
    lam = f"λ = {result['lambda']:g}" + " (cross-validated)" * bool(result["lambda_losses"])
    guess = held and (repr(held["baseline"]["guess"]) if classes else "the mean")
    rows = {
        "Target": (f"column {listing(result['label'])}, " if result["label"] else "")
        + (f"{len(classes)} classes: {listing(classes)}" if classes else "numbers"),
        "File": "\n".join(result["notes"]),
        "Left out": with_reasons(result["left_out"]),
        "Categories": "\n".join(
            f"{name!r}: {listing([word or '(empty)' for word in words], 6)}"
            for name, words in result["categories"].items()
        ),
        "Rare": "\n".join(result["rare"]),
        "Filled": "\n".join(
            f"{name!r}: {counted(fill['cells'], 'empty cell')}, with the mean {fill['mean']:.4g}"
            for name, fill in result["filled"].items()
        ),
        "Network": f"{dashed(layers)}, {units}{result['output']} output",
        "Optimizer": f"{result['optimizer']}, {done:,} iterations ({ending})",
        "Cost": f"J = {result['cost']:.6f} at {lam}, from {first:.6f}",
        "Training": f"{fit(result)} on {counted(result['examples'], 'example')}",
        "Held out": held and f"{fit(held)} on {counted(held['examples'], 'example')}",
        "Baseline": held and f"{fit(held['baseline'])} from always answering {guess}",
        "Model": result["model"] or "not saved; -o MODEL saves it",
    }
    return columns(row for row in rows.items() if row[1])
