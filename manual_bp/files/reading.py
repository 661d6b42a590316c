"""What all readers share: the size limit, and errors that name their file."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from manual_bp.files.writing import PathLike
from manual_bp.machine import free_memory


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
