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
    "numbers": _option(
        str, "--numbers", "COLUMNS", "Columns of numbers, in which any other cell counts as empty."
    ),
    "categories": _option(
        str, "--categories", "COLUMNS", "Columns to take as written, though they hold numbers."
    ),
    "missing": _option(
        list[str], "--missing", "TEXT", "What else stands for an empty cell, such as -999."
    ),
    "header": _option(
        bool, "--header/--no-header", None, "Whether the first row names the columns."
    ),
    "separator": _option(str, "--separator", "MARK", "Between cells: a character, tab or space."),
    "decimal": _option(str, "--decimal", "MARK", "The decimal mark: . or ,"),
    "encoding": _option(str, "--encoding", "NAME", "Of text that is not Unicode, such as gbk."),
    "sheet": _option(str, "--sheet", "NAME", "The sheet of a workbook."),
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
