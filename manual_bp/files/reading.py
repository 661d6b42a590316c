"""What all readers share: their options, the size limit, and errors that name their file."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from manual_bp.files.writing import PathLike
from manual_bp.machine import free_memory

_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " "}


@dataclass(frozen=True)
class ReadingOptions:
    """What settles a doubt about a file; cli/reading.py describes each. Commas separate columns."""

    label: str | None = None
    ignore: str | None = None
    numbers: str | None = None
    categories: str | None = None
    missing: Sequence[str] | None = None
    header: bool | None = None
    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    sheet: str | None = None

    def __post_init__(self) -> None:
        vars(self)["separator"] = _SEPARATORS.get(self.separator or "", self.separator)
        if self.decimal not in (None, ".", ","):
            raise ValueError(f"--decimal is . or , but it is {self.decimal!r}.")
        if self.separator and (len(self.separator) > 1 or self.separator in '"\r\n'):
            raise ValueError(f"--separator is one character, tab or space, not {self.separator!r}.")


def require_memory(size: float, job: str) -> None:
    """Refuse a job that needs more bytes than are free, before it starts to swap."""
    if size >= 2**24 and size > (free := free_memory()):  # asking costs more than a small job
        raise ValueError(
            f"{job} needs about {size / 1e9:,.1f} GB of memory, but {free / 1e9:,.1f} GB is free."
        )


def read_bytes(path: PathLike) -> bytes:
    require_memory(3 * os.path.getsize(path), "Reading it")
    if not (content := Path(path).read_bytes()):
        raise ValueError("The file is empty.")
    return content


@contextmanager
def about(subject: PathLike) -> Iterator[None]:
    """Put the file's name before any complaint."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{subject}: {error}") from None
