"""manual-bp explain"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from manual_bp.cli.options import Data, Hidden, Lambda, Loss, Output, Weights
from manual_bp.cli.reading import Reading, reads_data, show_notes
from manual_bp.core.arrays import non_negative
from manual_bp.core.names import listing

if TYPE_CHECKING:
    from manual_bp.files import NetworkAndData

Page = Annotated[
    Path | None,
    typer.Option(
        "-o",
        "--out",
        metavar="FILE",
        help="The page to write.",
        show_default="lesson.html, or key.html",
    ),
]
KeyAlone = Annotated[
    bool, typer.Option("--key", help="Write only the answer key, without the lesson.")
]
Alpha = Annotated[
    float, typer.Option("--learning-rate", metavar="NUMBER", help="α, for the step of descent.")
]
ALPHA = 0.5  # a step that shows in the second decimal


@reads_data
def explain(
    page: Page = None,
    weights: Weights = None,
    data: Data = None,
    key_alone: KeyAlone = False,
    lam: Lambda = 0.0,
    alpha: Alpha = ALPHA,
    hidden: Hidden = None,
    output: Output = None,
    loss: Loss = None,
    *,
    reading: Reading,
) -> None:
    """Write the lesson as one HTML page. With --weights and --data, it begins with their key."""
    from manual_bp import files
    from manual_bp.lesson import handouts
    from manual_bp.lesson.example import Example

    inputs = weights, data
    described = key_alone or lam or alpha != ALPHA or hidden or output or loss or reading
    if (any(inputs) or described) and not all(inputs):
        raise ValueError("To work an example of your own, give both --weights and --data.")
    lam, alpha = non_negative(lam, "--lambda"), non_negative(alpha, "--learning-rate")
    page = page or Path("key.html" if key_alone else "lesson.html")
    files.require_writable(page, inputs)

    own, failed = None, []
    if weights and data:
        given = files.read_problem(
            weights, data, hidden=hidden, output=output, loss=loss, **reading
        )
        show_notes(given.notes)
        origin = f"The weights are from {weights.name}. {_columns(given, data)}"
        origin = " ".join([origin, *given.notes, "The data are shown after any scaling."])
        own = Example(given.net, given.X, given.Y, lam, given.classes, alpha=alpha, origin=origin)
        print(_columns(given, data))
    if own and key_alone:
        content = handouts.keys({"Answer key": own})
    else:
        from manual_bp import proofs
        from manual_bp.lesson.page import render

        results = proofs.prove(proofs.theorems())
        failed = [result.theorem.name for result in results if not result.ok]
        content = render(results, own)
    files.write_atomically(page, content, inputs=inputs)
    print(f"Wrote {page}. Open it in a browser; it needs no network.")
    if own and not key_alone:
        print("It begins with the answer key; --key writes that alone.")
    if failed:
        print(f"These theorems FAILED, and the page says so: {', '.join(failed)}.")
        raise typer.Exit(1)


def _columns(given: "NetworkAndData", data: Path) -> str:
    return f"Inputs in {data.name}: {listing(given.inputs)}. Targets: {listing(given.targets)}."
