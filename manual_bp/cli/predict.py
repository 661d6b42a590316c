"""`manual-bp predict`"""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from manual_bp.cli.options import Hidden, Output
from manual_bp.cli.reading import Reading, reads_data, show_notes


@reads_data
def predict(
    weights: Annotated[
        Path,
        Argument(
            metavar="MODEL",
            help="A model from train, or a .mat or .npz file with Theta1, Theta2, ...",
        ),
    ],
    data: Annotated[
        Path,
        Argument(
            metavar="DATA",
            help="A table or workbook, with or without its labels, or a .mat or .npz file with X.",
        ),
    ],
    out: Annotated[
        Path | None, Option("-o", "--out", metavar="FILE", help="Write to a file, not to stdout.")
    ] = None,
    probabilities: Annotated[
        bool, Option("--probabilities", help="Add the network's output for each class.")
    ] = False,
    ids: Annotated[
        str | None,
        Option("--id", metavar="COLUMNS", help="Columns to copy beside the predictions."),
    ] = None,
    activation: Hidden = None,
    output: Output = None,
    *,
    reading: Reading,
) -> None:
    """Predict each row of a data file, as CSV. Named columns are matched by name."""
    from manual_bp import files

    if out:
        files.require_writable(out, [weights, data])
    model = files.load_model(weights, hidden=activation, output=output)
    examples = files.read_data(data, model=model, labelled=False, ids=ids, **reading)
    table = files.predictions_as_csv(model, examples, probabilities)
    show_notes(examples.notes_for(model))
    if out:
        files.write_atomically(out, table)
    else:
        sys.stdout.buffer.write(table.encode())
