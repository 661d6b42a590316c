"""Options that several commands share. Each command gives its own defaults."""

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
Label = Annotated[
    str | None,
    Option(
        "--label",
        metavar="COLUMN",
        help="The label's column, by name or by number from 1.",
        show_default="the last",
    ),
]
Ignore = Annotated[
    str | None,
    Option(
        "--ignore",
        metavar="COLUMNS",
        help="Columns to leave out, such as name,date, or none.",
        show_default="a saved index",
    ),
]
Header = Annotated[
    bool | None,
    Option(
        "--header/--no-header",
        help="Whether the first row names the columns, where that is in doubt.",
    ),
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
