"""Progress goes to stderr, and only on a terminal."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Timer

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress


def progress_bar(show: bool = True) -> Progress:
    """A bar that clears itself: `with progress_bar() as bar: ... bar.track(items)`."""
    console = Console(stderr=True)
    return Progress(
        *Progress.get_default_columns(),
        MofNCompleteColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=not (show and console.file.isatty()),
    )


@contextmanager
def notice_if_slow(text: str, seconds: float = 2) -> Iterator[None]:
    """Say what is going on, in a terminal or a notebook, if the block takes long."""
    timer = Timer(seconds, lambda: print(text, file=sys.stderr, flush=True))
    if "ipykernel" in sys.modules or (sys.stderr and sys.stderr.isatty()):
        timer.start()
    try:
        yield
    finally:
        timer.cancel()
