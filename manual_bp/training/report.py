"""What `manual-bp train` says of a run: as data, and in words."""

from typing import Any

import numpy as np

from manual_bp.core.model import Model
from manual_bp.core.names import listing
from manual_bp.core.network import dashed
from manual_bp.files import Data

_ENDINGS = {
    "converged": "converged",
    "iterations": "the limit",
    "early": "the held-out loss stopped falling",
    "interrupted": "interrupted",
}


def outcome(model: Model, examples: Data) -> dict[str, Any]:
    X, y, history = examples.X, examples.y, model.history
    assert history
    assert y is not None
    held, (_, targets, layout) = history.held_out, model.columns
    kept = np.delete(np.arange(len(X)), held) if len(held) else slice(None)
    return {
        **model.score(X[kept], y[kept], history.lam)._asdict(),
        "held_out": model.score(X[held], y[held])._asdict() if len(held) else None,
        "layers": model.net.sizes,
        "activation": model.net.hidden,
        "output": model.net.output,
        "loss": model.net.loss,
        "lambda": history.lam,
        "classes": model.classes,
        "label": targets or [j + 1 for j, role in enumerate(layout or "") if role == "y"],
        "ignored": examples.ignored,
        "iterations": len(history.cost) - 1,
        "best_iteration": history.best,
        "stopped": history.stopped,
        "history": history.cost,
        "held_out_history": history.held_out_loss,
    }


def summary(result: dict[str, Any]) -> str:
    def fit(score: dict[str, Any]) -> str:
        if score["accuracy"] is None:
            return f"RMS error {score['rms_error']:.4g} on {score['examples']:,} examples"
        return f"accuracy {score['accuracy']:.2%} on {score['examples']:,} examples"

    classes, layers, done = result["classes"], result["layers"], result["iterations"]
    units = f"{result['activation']} hidden units, " if len(layers) > 2 else ""
    kept = f"; kept iteration {result['best_iteration']}" if result["best_iteration"] < done else ""
    ending, first = _ENDINGS[result["stopped"]] + kept, result["history"][0]
    rows = {
        "Target": (f"column {listing(result['label'])}, " if result["label"] else "")
        + (f"{len(classes)} classes: {listing(classes)}" if classes else "numbers"),
        "Ignored": listing(result["ignored"]),
        "Network": f"{dashed(layers)}, {units}{result['output']} output",
        "Optimizer": f"{result['optimizer']}, {done:,} iterations ({ending})",
        "Cost": f"J = {result['cost']:.6f} at λ = {result['lambda']:g}, from {first:.6f}",
        "Training": fit(result),
        "Held out": result["held_out"] and fit(result["held_out"]),
        "Model": result["model"] or "not saved; -o MODEL saves it",
    }
    return "\n".join(f"{name:<11}{text}" for name, text in rows.items() if text)
