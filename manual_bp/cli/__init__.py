"""The `manual-bp` command. Each subcommand has a file, and imports its feature only when run."""

import atexit
import gc
import io
import sys
from importlib import import_module
from importlib.metadata import version
from typing import Annotated

import typer

COMMANDS = ["verify", "prove", "explain", "exercise", "check", "train", "predict"]

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
for _name in COMMANDS:
    app.command(_name)(getattr(import_module(f"{__name__}.{_name}"), _name))


def _print_version(asked: bool) -> None:
    if asked:
        print(f"manual-bp {version('manual-bp')}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Backpropagation written by hand in NumPy, and shown to be right.

    Exit status: 0 all is well, 1 something is wrong, 2 the job could not be done, 130 interrupted.
    """


def main() -> None:
    """Run a command. A job that cannot be done ends in one line on stderr and status 2."""
    atexit.register(gc.freeze)  # the last collections over JAX's objects are slow
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):  # λ and δ fit no legacy code page
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        app(prog_name="manual-bp")
    except Exception as error:
        print(f"manual-bp: {_cause(error)}", file=sys.stderr)
        sys.exit(2)


def _cause(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    message = " ".join(str(error).split())
    if isinstance(error, ValueError | OSError):
        return message
    if isinstance(error, MemoryError):
        return f"out of memory. {message}"
    return f"unexpected {type(error).__name__}: {message}"
