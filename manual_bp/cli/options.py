"""Options that several commands share. Each command gives its own defaults."""

import re
from pathlib import Path
from typing import Annotated

from typer import Option

Weights = Annotated[
    Path | None,
    Option(
        "--weights",
        metavar="FILE",
        help="A model from train, or a .mat or .npz file with Theta1, Theta2, ...",
    ),
]
Data = Annotated[
    Path | None,
    Option("--data", metavar="FILE", help="A table in text, or a .mat or .npz file with X and y."),
]
Lambda = Annotated[
    float, Option("--lambda", metavar="NUMBER", help="The regularisation strength λ.")
]
Hidden = Annotated[
    str | None,
    Option("--activation", metavar="NAME", help="Hidden units: sigmoid (default), tanh or relu."),
]
Output = Annotated[
    str | None,
    Option("--output-units", metavar="NAME", help="Output units: sigmoid, softmax or linear."),
]
Loss = Annotated[str | None, Option("--loss", metavar="NAME", help="cross_entropy or squared.")]
Seed = Annotated[
    int, Option("--seed", metavar="N", min=0, help="The same seed gives the same result.")
]
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]


def parse_widths(text: str, option: str, *, hidden: bool = False) -> tuple[int, ...]:
    """The widths of two or more layers or, with `hidden`, of any number of hidden layers.

    >>> parse_widths("400-25-10", "--layers"), parse_widths("64, 32", "--hidden", hidden=True)
    ((400, 25, 10), (64, 32))
    """
    listed = text.strip().strip("[]()").strip()
    if hidden and listed.lower() in ("", "0", "none"):
        return ()
    words = re.split(r"\s*[-,x×]\s*|\s+", listed)
    if all(re.fullmatch("[1-9][0-9]{0,8}", word) for word in words) and (hidden or len(words) > 1):
        return tuple(map(int, words))
    expected = (
        "widths, such as 25 or 64,32, or 0 for none"
        if hidden
        else "two or more widths, each at least 1, such as 3,4,2"
    )
    cure = " --activation chooses the units." if hidden and listed.isalpha() else ""
    raise ValueError(f"{option} takes {expected}, but it is {text!r}.{cure}")
