"""`manual-bp train`"""

import json
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

from manual_bp.cli.options import Hidden, Json, Loss, Output, Seed, parse_widths
from manual_bp.cli.reading import Reading, reads_data

if TYPE_CHECKING:
    from manual_bp.files import Data

_PLOT_KINDS = ("png", "svg", "pdf")
_INTERRUPTED = 130


def _option(metavar: str, text: str, *names: str) -> Any:
    return Option(*names, metavar=metavar, help=text)


@reads_data
def train(
    data: Annotated[
        str,
        Argument(
            metavar="DATA",
            help="A table, a .mat or .npz file with X and y, or a sample: xor or digits.",
        ),
    ],
    out: Annotated[
        Path | None, _option("MODEL", "Save the model; as .mat, for Octave.", "-o", "--out")
    ] = None,
    hidden: Annotated[
        str | None, _option("WIDTHS", "Hidden layers: 25 (default), or such as 64,32; 0 for none.")
    ] = None,
    lam: Annotated[
        float | None,
        _option("NUMBER", "λ: by default cross-validated, or 1 on many examples.", "--lambda"),
    ] = None,
    iterations: Annotated[int, _option("N", "At most N steps or, in batches, passes.")] = 200,
    optimizer: Annotated[str, _option("NAME", "lbfgs, cg, gd or adam.")] = "lbfgs",
    learning_rate: Annotated[float | None, _option("NUMBER", "α, for gd or adam.")] = None,
    batch_size: Annotated[
        int | None, _option("N", "Examples in a step: by default all for gd, 200 for adam.")
    ] = None,
    held_out: Annotated[
        float | None, _option("SHARE", "Keep a share, such as 0.2, out of training; score on it.")
    ] = None,
    patience: Annotated[
        int | None, _option("N", "Stop when the held-out loss has not fallen for N iterations.")
    ] = None,
    plot: Annotated[
        Path | None,
        _option("FILE", "Draw the learning curve, and the decision boundary or the hidden units."),
    ] = None,
    activation: Hidden = None,
    output: Output = None,
    loss: Loss = None,
    raw: Annotated[bool, Option("--no-scale", help="Do not standardise the columns.")] = False,
    seed: Seed = 0,
    as_json: Json = False,
    *,
    reading: Reading,
) -> None:
    """Train a network on your data, or on a sample. Ctrl-C keeps the best model so far."""
    from manual_bp import files, training
    from manual_bp.training.report import outcome, summary

    _check_outputs(data, out, plot)
    widths = parse_widths(
        hidden if hidden is not None else "4" if data == "xor" else "25", "--hidden", hidden=True
    )
    examples = _read(data, reading)
    assert examples.y is not None
    model = training.train(
        examples.X,
        examples.y,
        widths,
        lam=lam,
        optimizer=optimizer,
        iterations=iterations,
        learning_rate=learning_rate,
        batch_size=batch_size,
        activation=activation or "sigmoid",
        output=output,
        loss=loss,
        scale=not raw,
        held_out=held_out,
        patience=patience,
        seed=seed,
    )
    if out:
        files.save_model(model, out)
    if plot:
        from manual_bp.training import plots

        with warnings.catch_warnings(action="ignore", category=UserWarning):  # of missing glyphs
            order = "F" if data.lower().endswith(".mat") else "C"
            figure = plots.overview(model, examples.X, examples.y, order)
            files.write_atomically(plot, plots.rendered(figure, plot.suffix[1:].lower()))
    result = outcome(model, examples) | {"optimizer": optimizer, "model": out and str(out)}
    print(json.dumps(result) if as_json else summary(result))
    if result["stopped"] == "interrupted":
        raise Exit(_INTERRUPTED)


def _check_outputs(data: str, out: Path | None, plot: Path | None) -> None:
    """Before training, so that no work is lost to a slip."""
    from manual_bp.files import require_writable

    for path in filter(None, (out, plot)):
        require_writable(path, [data])
    if plot and plot.suffix[1:].lower() not in _PLOT_KINDS:
        raise ValueError(f"The plot's name must end in .png, .svg or .pdf, but it is {plot}.")
    if out and plot and out.resolve() == plot.resolve():
        raise ValueError(f"The model and the plot cannot both be {out}.")


def _read(data: str, reading: Reading) -> "Data":
    from manual_bp.files import read_data
    from manual_bp.training.samples import SAMPLES

    if data not in SAMPLES or Path(data).is_file():
        return read_data(data, **reading)
    if reading:
        raise ValueError(f"--{next(iter(reading))} is for files, and {data} is a sample.")
    return SAMPLES[data]()
