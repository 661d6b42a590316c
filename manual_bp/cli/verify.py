"""`manual-bp verify`"""

import json
from typing import Annotated

import typer

from manual_bp.cli.options import Data, Hidden, Json, Lambda, Loss, Output, Seed, Weights
from manual_bp.cli.reading import Reading, reads_data, show_notes


@reads_data
def verify(
    count: Annotated[
        int, typer.Option(metavar="N", min=1, help="How many distinct random networks to check.")
    ] = 2000,
    seed: Seed = 0,
    weights: Weights = None,
    data: Data = None,
    lam: Lambda = 0.0,
    hidden: Hidden = None,
    output: Output = None,
    loss: Loss = None,
    as_json: Json = False,
    *,
    reading: Reading,
) -> None:
    """Check our backprop against JAX, finite differences and mpmath.

    On random networks or, with --weights and --data, on your own.
    """
    if (weights is None) != (data is None):
        raise ValueError("--weights and --data go together: give both, or neither.")
    if weights and data:
        from manual_bp.core.arrays import non_negative
        from manual_bp.files import read_problem

        lam = non_negative(lam, "--lambda")
        given = read_problem(weights, data, hidden=hidden, output=output, loss=loss, **reading)
        show_notes(given.notes)
        from manual_bp.verification import inspection, reports
        from manual_bp.verification.case import Case

        found = inspection.inspect(Case(given.net, given.X, given.Y, lam))
        summary, text = reports.inspection_json(found), reports.inspection_text(found)
    elif lam or reading or hidden or output or loss:
        raise ValueError(
            "λ, the columns and the units describe your own network: add --weights and --data."
        )
    else:
        from manual_bp.terminal import progress_bar
        from manual_bp.verification import reports
        from manual_bp.verification.survey import survey

        with progress_bar() as bar:
            task = bar.add_task("Checking", total=count)
            tally = survey(count, seed, advance=lambda: bar.advance(task))
        summary, text = reports.survey_json(tally, seed), reports.survey_text(tally, seed)
    print(json.dumps(summary) if as_json else text)
    if not summary["ok"]:
        raise typer.Exit(1)
