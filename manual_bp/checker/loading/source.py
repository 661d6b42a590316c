"""From a file to syntax trees, past the lines that are not Python 3."""

import ast
import json
import linecache
import re
import textwrap
import warnings
from itertools import accumulate, islice
from pathlib import Path
from typing import NamedTuple

from charset_normalizer import from_bytes

SUFFIXES = (".py", ".ipynb", ".m")
MAX_BYTES = 100 * 2**20  # notebooks carry their pictures
_MAX_REPAIRS = 300


class Cell(NamedTuple):
    name: str  # "ex4.py", or "ex4.ipynb, cell 3"
    text: str


def read_cells(path: Path) -> list[Cell]:
    """The code of a script, or of each code cell of a notebook."""
    if path.stat().st_size > MAX_BYTES:
        raise ValueError(f"{path.name} is larger than {MAX_BYTES // 2**20} MB.")
    decoded = from_bytes(path.read_bytes(), threshold=1).best()
    if decoded is None or "\0" in str(decoded):
        raise ValueError(f"{path.name} is not a text file.")
    text = re.sub(r"\r\n?", "\n", str(decoded)).removeprefix("\ufeff")
    if path.suffix.lower() != ".ipynb":
        return [Cell(path.name, text)]
    try:
        notebook = json.loads(text)
        cells = notebook["cells"] if "cells" in notebook else notebook["worksheets"][0]["cells"]
        return [
            Cell(f"{path.name}, cell {n}", "".join(cell.get("source") or cell.get("input", "")))
            for n, cell in enumerate(cells, start=1)
            if cell["cell_type"] == "code"
        ]
    except (ValueError, LookupError, TypeError) as error:
        raise ValueError(f"{path.name} is not a valid notebook ({error}).") from None


def parse(cell: Cell) -> list[ast.stmt]:
    """The cell's statements. One that does not parse raises its SyntaxError only if it is run."""
    lines = textwrap.dedent(cell.text).split("\n")
    linecache.cache[cell.name] = (0, None, [line + "\n" for line in lines], cell.name)
    lines = [re.sub(r"^%run\s+(?:\./)?(\w+)(\.\w+)?\s*$", r"from \1 import *", x) for x in lines]
    for _ in range(_MAX_REPAIRS):
        try:
            with warnings.catch_warnings(action="ignore"):
                return ast.parse("\n".join(lines)).body
        except SyntaxError as error:
            last = error
            _defer(lines, error)
    raise ValueError(f"{cell.name} is not Python: {last.msg}.")


def _defer(lines: list[str], error: SyntaxError) -> None:
    """Put a `raise` in place of the statement that holds the error."""
    n = min(error.lineno or 1, len(lines)) - 1
    raising = f"raise SyntaxError({error.msg!r}, (None, {n + 1}, 0, None))"
    if "raise SyntaxError(" in lines[n] or not lines[n].strip():  # it began further up
        lines[n] = ""
        n = max((i for i in range(n) if lines[i].strip()), default=0)
    elif isinstance(error, IndentationError) and _indent(lines[n]):
        # Nobody can say which block the line belongs to, so the whole function is at fault.
        above = [i for i in range(n) if re.match(r"\S|\s*def ", lines[i]) and lines[i][0] != "#"]
        if above and lines[above[-1]].lstrip().startswith("def "):
            n = above[-1]
        else:
            lines[n] = lines[n].lstrip()
    indent = _indent(lines[n])
    header = re.match(r"\s*def\s+(\w+)([^:]*)", " ".join(lines[n : n + 8]))
    if header and lines[n].strip():
        names = dict.fromkeys(re.findall(r"[(,]\s*([^\W\d]\w*)", header[2]))
        arguments = ", ".join("lambda_" if name == "lambda" else name for name in names)
        raising = f"def {header[1]}({arguments}): {raising}"
    opened = accumulate(sum(map(x.count, "([{")) - sum(map(x.count, ")]}")) for x in lines[n:])
    closed = next((i for i, depth in enumerate(islice(opened, 20)) if depth <= 0), 0)
    lines[n : n + closed + 1] = [indent + raising, *[""] * closed]
    for i in range(n + 1, len(lines)):
        if lines[i].strip()[:1] not in ("", "#") and len(_indent(lines[i])) <= len(indent):
            break
        lines[i] = ""


def _indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]
