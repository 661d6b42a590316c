"""Made-up files in place of those that a program reads and that are not there."""

import ast
import re
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath

import numpy as np

from manual_bp.checker.running.program import Feed, Program

_DATA_FILE = re.compile(r"[^\n*?<>|]+\.(csv|txt|data|dat|tsv)", re.I)
_PROSE = "the quick brown fox jumps over a lazy dog\n" * 40
_ROWS, _IMAGE_ROWS = 210, 1100  # Kaggle's digits are often split at row 1,000
_PIXELS = 784


def absent_files(
    program: Program, nodes: list[ast.AST], sizes: list[tuple[int, int]]
) -> Iterator[Feed]:
    """A file of the same name from beside the program; else prose, or a table of each size."""
    errors = [f.error for f in program.failures if isinstance(f.error, FileNotFoundError)]
    words = [n.value for n in nodes if isinstance(n, ast.Constant) and isinstance(n.value, str)]
    named = [*(str(error.filename) for error in errors), *words] if errors else []
    paths = [path for path in map(Path, filter(_DATA_FILE.fullmatch, named)) if not path.exists()]
    if not paths:
        return
    text = "\n".join(source.text for source in program.sources.values())

    def feed(content: str, what: str) -> Feed:
        return Feed("", words=f"it is, on {what}", files=dict.fromkeys(paths, content))

    if (beside := Path(PureWindowsPath(paths[0]).name)).is_file():
        yield feed(beside.read_text("utf-8", "replace"), f"the {beside} that lies beside it")
    if ".read()" in text or '"r+"' in text.replace("'", '"'):
        yield feed(_PROSE, f"made-up text for {paths[0].name}")
    separator = "," if re.search(r"csv|['\"],['\"]", text) else " "
    has_header = re.search("read_csv|skip_?(rows|header)", text) and not re.search(
        r"header *= *None|names *=", text
    )
    names = _column_names(nodes) if has_header else None
    for n, K in sorted(sizes, key=lambda size: size[0] != _PIXELS):
        yield feed(_table(n, K, names, separator), f"a made-up table for {paths[0].name}")


def _column_names(nodes: list[ast.AST]) -> list[str]:
    """The words that are used as an index, or dropped."""
    indices = [node.slice for node in nodes if isinstance(node, ast.Subscript)]
    indices += [
        n for n in nodes if isinstance(n, ast.Call) and getattr(n.func, "attr", "") == "drop"
    ]
    stored = {
        ast.unparse(n.slice)
        for n in nodes
        if isinstance(n, ast.Subscript) and type(n.ctx) is ast.Store
    }
    parts = (
        part for index in indices for part in ast.walk(index) if isinstance(part, ast.Constant)
    )
    return [
        *dict.fromkeys(
            p.value for p in parts if isinstance(p.value, str) and repr(p.value) not in stored
        )
    ]


def _table(n: int, K: int, names: list[str] | None, separator: str) -> str:
    """n + 1 columns of whole numbers from 0, of which any can be the label."""
    cells = np.random.default_rng(0).integers(
        max(K, 2), size=(_IMAGE_ROWS if n == _PIXELS else _ROWS, n + 1)
    )
    header = [] if names is None else [[*names, *(f"x{j}" for j in range(n + 1))][: n + 1]]
    return "".join(separator.join(map(str, row)) + "\n" for row in header + cells.tolist())
