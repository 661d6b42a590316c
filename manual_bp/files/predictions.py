"""Predictions, as CSV."""

import csv
import io
from typing import Any

from manual_bp.core.model import Model
from manual_bp.files.data import Data
from manual_bp.files.writing import spreadsheet_text


def predictions_as_csv(model: Model, data: Data, probabilities: bool = False) -> str:
    """A header, then a line for each example."""
    X: Any = data.X
    columns: list[list[Any]]
    if model.classes is None:
        if probabilities:
            raise ValueError("This model predicts numbers, so it has no classes to give odds for.")
        columns = model.outputs(X).T.tolist()
        targets = model.columns.targets or range(1, len(columns) + 1)
        names = [f"prediction_{name}" for name in targets] if columns[1:] else ["prediction"]
    else:
        labels = [spreadsheet_text(str(label)) for label in model.classes]
        names, columns = ["prediction"], [[labels[k] for k in model.winners(X).tolist()]]
        if probabilities:
            h = model.outputs(X)
            names += [f"p_{label}" for label in model.classes]
            columns += (
                h.T.tolist() if h.shape[1] > 1 else [(1 - h[:, 0]).tolist(), h[:, 0].tolist()]
            )
    names = [*(spreadsheet_text(name) for name, _ in data.ids), *names]
    columns = [*(list(map(spreadsheet_text, cells)) for _, cells in data.ids), *columns]
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(names)
    writer.writerows(zip(*columns, strict=True))
    return text.getvalue()
