"""The options of every command that reads data."""

import inspect
import sys
from collections.abc import Callable, Iterable
from functools import wraps
from typing import Annotated, Any

from typer import Option

Reading = dict[str, Any]  # the options that were given, as keywords for `files.read_data`


def _option(kind: Any, flag: str, metavar: str | None, text: str) -> Any:
    option = Option(flag, metavar=metavar, help=text, rich_help_panel="Reading the data")
    return Annotated[kind | None, option]


_OPTIONS = {
    "label": _option(
        str, "--label", "COLUMNS", "The targets, by name or by number from 1; else the last column."
    ),
    "ignore": _option(
        str, "--ignore", "COLUMNS", "Columns to leave out, such as date,fee; none keeps even an id."
    ),
    "header": _option(
        bool, "--header/--no-header", None, "Whether the first row names the columns."
    ),
}


def reads_data(command: Callable[..., None]) -> Callable[..., None]:
    """Put the options in place of the command's keyword `reading`, which receives those given."""

    @wraps(command)
    def run(**arguments: Any) -> None:
        given = {name: value for name in _OPTIONS if (value := arguments.pop(name)) is not None}
        command(**arguments, reading=given)

    own = [p for p in inspect.signature(command).parameters.values() if p.name != "reading"]
    shared = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=option)
        for name, option in _OPTIONS.items()
    ]
    run.__signature__ = inspect.Signature(own + shared)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in own + shared}
    return run


def show_notes(notes: Iterable[str]) -> None:
    """Say what was left out of the data, or filled in, apart from the results."""
    for note in notes:
        print(note, file=sys.stderr)
