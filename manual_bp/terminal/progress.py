"""Progress goes to stderr, and only on a terminal."""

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
