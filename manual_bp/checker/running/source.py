"""A script, notebook or Octave file: its text, its statements, and edited copies of it."""

import ast
import io
import json
import re
import tokenize
from bisect import bisect_right
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from manual_bp.checker.running.parsing import parse

SUFFIXES = (".py", ".ipynb", ".m")
MAX_BYTES = 100 * 2**20  # notebooks carry their pictures
_BOM = "\ufeff"
_LINE_END = re.compile(r"(\r\n|\r|\n)")
_WRITEFILE = re.compile(r"\s*%%(?:writefile|file) +(-a +|--append +)?(.+)\n?")


class Cell(NamedTuple):
    number: int  # among all of a notebook's cells, from 1; a plain file is one cell, number 0
    saved: str  # with its own line ends

    @property
    def text(self) -> str:
        return self.saved.replace("\r\n", "\n").replace("\r", "\n")


@dataclass(frozen=True)
class Source:
    path: Path
    language: str  # "python" or "octave"
    cells: tuple[Cell, ...] = field(repr=False)
    encoding: str = field(repr=False)
    original: str = field(repr=False)  # the whole file, before any edit

    @classmethod
    def of(cls, text: str, name: str | PathLike[str], encoding: str = "utf-8") -> "Source":
        """`text`, read as a file called `name` would be."""
        path, content = Path(name), text.removeprefix(_BOM)
        if "\0" in text:
            raise ValueError(f"{path.name} is not a text file.")
        if path.suffix.lower() == ".ipynb":
            return cls(path, *_read_notebook(content, path.name), encoding, text)
        language = "octave" if path.suffix.lower() == ".m" else "python"
        return cls(path, language, (Cell(0, content),), encoding, text)

    @cached_property
    def text(self) -> str:
        """The file, or a notebook's code cells joined by newlines. Line numbers count in this."""
        return "\n".join(cell.text for cell in self.cells)

    @cached_property
    def written(self) -> dict[str, str]:
        """The files that `%%writefile` cells would write, by name."""
        files: dict[str, str] = {}
        for cell in self.cells:
            if cell.number and (magic := _WRITEFILE.match(cell.text)):
                name, body = magic[2].strip().strip("'\""), cell.text[magic.end() :]
                earlier = files.get(name, "") if magic[1] else ""
                files[name] = earlier + body.removesuffix("\n") + "\n"
        return files

    def where(self, line: int) -> str:
        cell, within = self.in_cell(line)
        return f"{self.path.name}, {f'cell {cell}, ' * bool(cell)}line {within}"

    def in_cell(self, line: int) -> tuple[int, int]:
        """The number of a line's cell, and the line within that."""
        if not self.cells:
            return 0, line
        index, within = self._locate(line)
        return self.cells[index].number, within + 1

    def statements(self) -> list[ast.stmt]:
        """Fresh top-level trees. One that does not parse raises its SyntaxError if it is run."""
        if self.language != "python":
            return []
        cells = zip(self.cells, self._starts, strict=False)
        return [node for cell, start in cells for node in parse(cell.text, start, cell.number > 0)]

    def edited(self, changes: Mapping[int, str | None]) -> "Source":
        """A copy with each numbered line replaced by the lines given, or deleted for None."""
        cells = list(self.cells)
        for line in sorted(changes, reverse=True):
            if not 1 <= line < self._starts[-1]:
                raise ValueError(f"{self.path.name} has no line {line}.")
            index, within = self._locate(line)
            number, saved = cells[index]
            cells[index] = Cell(number, _with_line(saved, within, changes[line]))
        return replace(self, cells=tuple(cells))

    def to_bytes(self) -> bytes:
        """The file as it would be saved, in its own encoding, line ends and layout."""
        content = self.original.removeprefix(_BOM)
        is_notebook = self.path.suffix.lower() == ".ipynb"
        content = _write_notebook(content, self.cells) if is_notebook else self.cells[0].saved
        mark = _BOM if self.original.startswith(_BOM) else ""
        return (mark + content).encode(self.encoding, "backslashreplace")

    @cached_property
    def _starts(self) -> list[int]:
        """The first line of each cell, and the line after the last."""
        return list(accumulate((cell.text.count("\n") + 1 for cell in self.cells), initial=1))

    def _locate(self, line: int) -> tuple[int, int]:
        """The index of a line's cell, and of the line within it."""
        index = bisect_right(self._starts, line, 1, len(self.cells)) - 1
        return index, line - self._starts[index]


def read_source(path: str | PathLike[str]) -> Source:
    path = Path(path)
    if path.suffix.lower() not in SUFFIXES:
        raise ValueError(f"{path.name} is not a .py, .ipynb or .m file.")
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ValueError(f"{path.name} is larger than {MAX_BYTES // 2**20} MB.")
        data = path.read_bytes()
    except OSError as error:
        raise ValueError(f"{path} cannot be read: {error.strerror}.") from None
    encoding = _encoding(data)
    if encoding is None:
        raise ValueError(f"{path.name} is not a text file.")
    return Source.of(data.decode(encoding), path, encoding)


def _encoding(data: bytes) -> str | None:
    """The one that Python would use, or else the likeliest. It leaves a BOM in the text."""
    with suppress(SyntaxError, UnicodeError, LookupError):
        declared = tokenize.detect_encoding(io.BytesIO(data).readline)[0].removesuffix("-sig")
        if "\0" not in data.decode(declared):
            return declared
    from charset_normalizer import from_bytes

    guess = from_bytes(data, threshold=1).best()
    if guess and guess.encoding in ("utf_16", "utf_32"):
        return guess.encoding + ("_le" if data.startswith(b"\xff") else "_be")
    return guess.encoding if guess else None


def _with_line(saved: str, index: int, new: str | None) -> str:
    parts = _LINE_END.split(saved)  # line, end, line, end, ..., line
    at = 2 * index
    if new is None:  # with its own end, or for the last line the end before it
        start = max(0, min(at, len(parts) - 2))
        del parts[start : start + 2]
    else:
        end = parts[min(at + 1, len(parts) - 2)] if len(parts) > 1 else "\n"
        parts[at] = new.removesuffix("\n").replace("\n", end)
    return "".join(parts)


def _cells(notebook: Any) -> tuple[list[Any], str]:
    """The cells and the key of their code, in format 4 or 3."""
    if "cells" in notebook:
        return notebook["cells"], "source"
    return notebook["worksheets"][0]["cells"], "input"


def _read_notebook(content: str, name: str) -> tuple[str, tuple[Cell, ...]]:
    try:
        notebook = json.loads(content)
        cells, key = _cells(notebook)
        code = tuple(
            Cell(number, "".join(cell.get(key) or ""))
            for number, cell in enumerate(cells, start=1)
            if cell["cell_type"] == "code"
        )
        metadata = notebook.get("metadata") or {}
        kernel, info = metadata.get("kernelspec") or {}, metadata.get("language_info") or {}
        language = (kernel.get("language") or info.get("name") or "python").lower()
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise ValueError(f"{name} is not a valid notebook ({error}).") from None
    if language in ("octave", "matlab"):
        return "octave", code
    if "python" not in language:
        raise ValueError(f"{name} is a notebook in {language}, not in Python or Octave.")
    return "python", code


def _write_notebook(content: str, code: tuple[Cell, ...]) -> str:
    notebook = json.loads(content)
    cells, key = _cells(notebook)
    changed = [new for new in code if new.saved != "".join(cells[new.number - 1].get(key) or "")]
    if not changed:
        return content
    for number, saved in changed:
        whole = isinstance(cells[number - 1].get(key), str)
        cells[number - 1][key] = saved if whole else saved.splitlines(keepends=True)
    layout = re.match(r"\s*\{(\r?\n)([ \t]*)", content)
    end, indent = layout.groups() if layout else ("\n", None)
    separators = None if '": ' in content[:100] else (",", ":")
    text = json.dumps(notebook, indent=indent, separators=separators, ensure_ascii=False)
    return text.replace("\n", end) + content[len(content.rstrip()) :]
