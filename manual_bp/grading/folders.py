"""Which files in a folder are submissions, and which are only their helpers."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from manual_bp.checker import SUFFIXES, read_cells

_BACKPROP = re.compile(
    r"^\s*(def |function\b[^(]*?)\w*(nn_?cost|back_?prop|model_backward|backward_prop|and_grad"
    r"|adapter|(?<!\w)loss\(self)",
    re.IGNORECASE | re.MULTILINE,
)


def submissions(paths: Iterable[Path]) -> list[Path]:
    """A file is a submission. In a folder, so is each file, and the backprop of each subfolder."""
    found: list[Path] = []
    for path in paths:
        inside = list(_in_folder(path, top=True)) if path.is_dir() else [path]
        if not inside:
            raise ValueError(f"{path} holds no {', '.join(SUFFIXES)} file.")
        found += inside
    return list(dict.fromkeys(found))


def _in_folder(folder: Path, top: bool) -> Iterator[Path]:
    texts = {file: _code(file) for file in _files(folder, deep=not top)}
    likely = [file for file, text in texts.items() if _BACKPROP.search(text)]
    used = {file: _names_used(file, text) for file, text in texts.items()}
    helpers = {name for file, names in used.items() for name in names - {file.stem}}
    stems = {file.stem for file in likely}
    for file in texts:
        helps = file.stem in helpers or used[file] & stems - {file.stem} or file.stem == "__init__"
        if file in likely or not (helps or (likely and not top)):
            yield file
    for child in filter(Path.is_dir, _entries(folder)) if top else ():
        yield from list(_in_folder(child, top=False)) or [child]  # so that nobody goes missing


def _files(folder: Path, deep: bool) -> Iterator[Path]:
    for entry in _entries(folder):
        if entry.suffix.lower() in SUFFIXES and not entry.is_dir():
            yield entry
        elif deep and entry.is_dir() and not entry.is_symlink():
            yield from _files(entry, deep)


def _entries(folder: Path) -> list[Path]:
    """Without hidden files, caches and virtual environments."""
    return [
        entry
        for entry in sorted(folder.iterdir())
        if not re.match(r"\.|__pycache__|__MACOSX", entry.name)
        and not (entry / "pyvenv.cfg").exists()
    ]


def _code(file: Path) -> str:
    with suppress(OSError, ValueError):
        if file.is_file():
            return "\n".join(cell.text for cell in read_cells(file))
    return ""


def _names_used(file: Path, text: str) -> set[str]:
    if file.suffix.lower() == ".m":
        code = re.sub(r"(?m)%.*|^\s*function\b.*", "", text)
        return set(re.findall(r"(\w+)\s*\(", code))
    return set(re.findall(r"(?m)^\s*(?:from|import)\s+(?:[\w.]*\.)?(\w+)", text))
