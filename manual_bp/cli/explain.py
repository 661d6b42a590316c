"""manual-bp explain"""

from pathlib import Path
from typing import Annotated

import typer

from manual_bp.cli.options import Data, Hidden, Label, Lambda, Loss, Output, Weights
from manual_bp.core.arrays import non_negative

Page = Annotated[Path, typer.Option("-o", "--out", metavar="FILE", help="The page to write.")]


def explain(
    page: Page = Path("lesson.html"),
    weights: Weights = None,
    data: Data = None,
    lam: Lambda = 0.0,
    label: Label = None,
    hidden: Hidden = None,
    output: Output = None,
    loss: Loss = None,
) -> None:
    """Write the lesson as one HTML page. With --weights and --data, it works your example."""
    from manual_bp import files

    if (weights or data or lam or label or hidden or output or loss) and not (weights and data):
        raise ValueError("To work an example of your own, give both --weights and --data.")
    lam = non_negative(lam, "--lambda")
    inputs = weights, data
    files.require_writable(page, inputs)

    from manual_bp import lesson, proofs

    own = None
    if weights and data:
        given = files.read_problem(
            weights, data, label=label, hidden=hidden, output=output, loss=loss
        )
        own = lesson.Example(given.net, given.X, given.Y, lam, given.classes)
    results = proofs.prove(proofs.theorems())
    files.write_atomically(page, lesson.render(results, own), inputs=inputs)
    print(f"Wrote {page}. Open it in a browser; it needs no network.")
    if failed := [result.theorem.name for result in results if not result.ok]:
        print(f"These theorems FAILED, and the page says so: {', '.join(failed)}.")
        raise typer.Exit(1)
