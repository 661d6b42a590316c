"""manual-bp exercise"""

from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Option

from manual_bp.cli.explain import ALPHA, Alpha
from manual_bp.cli.options import Hidden, Lambda, Loss, Output, Seed, parse_widths
from manual_bp.core.arrays import non_negative
from manual_bp.core.network import dashed

_MOST_SHEETS = 999  # the names have three digits, so that they sort


def exercise(
    count: Annotated[
        int, Option(metavar="N", min=1, max=_MOST_SHEETS, help="How many sheets.")
    ] = 1,
    folder: Annotated[
        Path, Option("-o", "--out", metavar="DIR", help="The folder to write them in.")
    ] = Path("exercises"),
    layers: Annotated[
        str | None,
        Option(
            metavar="WIDTHS",
            help="The units in each layer, from the inputs to the outputs.",
            show_default="2-2-1, or 2-2-2 for a softmax",
        ),
    ] = None,
    examples: Annotated[int, Option(metavar="M", help="The examples on each sheet.")] = 2,
    lam: Lambda = 0.0,
    alpha: Alpha = ALPHA,
    hidden: Hidden = None,
    output: Output = None,
    loss: Loss = None,
    seed: Seed = 0,
    together: Annotated[
        bool, Option("--together", help="Put all sheets in one file and all keys in another.")
    ] = False,
) -> None:
    """Write question sheets, each with its own numbers, and an answer key for each."""
    from manual_bp import files
    from manual_bp.lesson import exercises, handouts
    from manual_bp.terminal import progress_bar

    sizes = parse_widths(layers or ("2-2-2" if output == "softmax" else "2-2-1"), "--layers")
    lam, alpha = non_negative(lam, "--lambda"), non_negative(alpha, "--learning-rate")
    if folder.exists() and not folder.is_dir():
        raise ValueError(f"{folder} is a file; name a folder for the sheets.")
    variant = hidden or "sigmoid", output or "sigmoid", loss
    drawn = exercises.problems(sizes, variant, examples, lam, alpha, seed)
    with progress_bar() as bar:
        numbered = {n: next(drawn) for n in bar.track(range(1, count + 1), description="Drawing")}
        batches = {"s": numbered} if together else {f"-{n:03}": {n: numbered[n]} for n in numbered}
        pages = {}
        for suffix, batch in batches.items():
            sheets = {f"Backpropagation: sheet {n}": batch[n] for n in batch}
            keys = {f"Answer key to sheet {n}": batch[n] for n in batch}
            pages[folder / f"sheet{suffix}.html"] = partial(handouts.sheets, sheets)
            pages[folder / f"key{suffix}.html"] = partial(handouts.keys, keys)
        for path in filter(Path.exists, pages):  # it may be in a student's hands already
            if path.read_bytes() != pages[path]().encode():
                raise ValueError(f"{path} exists and would change. Choose another folder.")
        folder.mkdir(parents=True, exist_ok=True)
        for path in bar.track([path for path in pages if not path.exists()], description="Writing"):
            files.write_atomically(path, pages[path]())

    names = [path.name for path in pages]
    sheet_names, key_names = (
        " to ".join(dict.fromkeys([kind[0], kind[-1]])) for kind in (names[::2], names[1::2])
    )
    print(f"Wrote {count} sheet{'s' * (count > 1)} for a {dashed(sizes)} network in {folder}.")
    print(f"Hand out {sheet_names}, and keep {key_names}. Print them from a browser.")
