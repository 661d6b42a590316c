"""Writing safely: a file whole or not at all, and users' text as text."""

import os
import re
import shutil
from collections.abc import Iterable
from pathlib import Path

PathLike = str | os.PathLike[str]

_FORMULA = re.compile(r"[\t\r]|\s*[=+@-](?!\Z)")
_SIGNED_NUMBER = re.compile(r"[-+][\d.,]+([eE][-+]?\d+)?")


def spreadsheet_text(cell: str) -> str:
    """A cell that a spreadsheet will show, and not run as a formula.

    >>> [spreadsheet_text(cell) for cell in ("=A1", " @x", "-1+2", "-1.5", "+", "a=b")]
    ["'=A1", "' @x", "'-1+2", '-1.5', '+', 'a=b']
    """
    return f"'{cell}" if _FORMULA.match(cell) and not _SIGNED_NUMBER.fullmatch(cell) else cell


def require_writable(path: PathLike, inputs: Iterable[PathLike | None] = ()) -> None:
    """Refuse an output that cannot be written, or that is one of the inputs under any name."""
    path = Path(path)
    if path.is_dir():
        raise ValueError(f"{path} is a folder; name a file in it.")
    if not path.resolve().parent.is_dir():
        raise ValueError(f"Cannot write {path}: there is no folder {path.parent}.")
    if not os.access(path if path.exists() else path.resolve().parent, os.W_OK):
        raise ValueError(f"Cannot write {path}: permission denied.")
    for source in inputs:
        if source and path.is_file() and os.path.exists(source) and path.samefile(source):
            raise ValueError(f"Writing {path} would overwrite an input; choose another name.")


def write_atomically(
    path: PathLike, content: bytes | str, *, inputs: Iterable[PathLike | None] = ()
) -> None:
    """Replace `path` in one step, so that a crash or a full disk leaves the old file as it was."""
    require_writable(path, inputs)
    data = content.encode() if isinstance(content, str) else content
    if os.path.exists(path) and not os.path.isfile(path):  # a pipe or a device is not replaced
        Path(path).write_bytes(data)
        return
    target = Path(path).resolve()
    draft = target.with_name(f".manual-bp-{os.urandom(6).hex()}.part")
    try:
        with open(draft, "xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        draft.unlink(missing_ok=True)
