"""`manual-bp predict`"""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from manual_bp.cli.options import Hidden, Output
from manual_bp.cli.reading import Reading, reads_data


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
            help="A table in text, with or without its labels, or a .mat or .npz file with X.",
        ),
    ],
    out: Annotated[
        Path | None, Option("-o", "--out", metavar="FILE", help="Write to a file, not to stdout.")
    ] = None,
    probabilities: Annotated[
        bool, Option("--probabilities", help="Add the network's output for each class.")
    ] = False,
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
    X = files.read_data(data, model=model, labelled=False, **reading).X
    table = files.predictions_as_csv(model, X, probabilities)
    if out:
        files.write_atomically(out, table)
    else:
        sys.stdout.buffer.write(table.encode())
