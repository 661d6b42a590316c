"""From text to syntax trees, past IPython's magics and the lines that are not Python 3."""

import ast
import re
import warnings
from functools import lru_cache
from itertools import accumulate, islice

_MAX_REPAIRS = 300  # each costs a parse; text that needs more is not Python
_MAX_CONTINUED = 20  # lines that a broken statement's open bracket is taken to span
_CELL_MAGIC = re.compile(r"\s*%%(\w+|!).*")
_RUN_THEIR_BODY = ("time", "capture", "prun")
_MAGIC = re.compile(r"(\s*)([\w\s,.]+=\s*)?(?:%+(\w+)|[!?])\s*(.*)")
_HELP = re.compile(r"(\s*)[\w.*]+\?\??\s*")
_AUTOMAGIC = re.compile(  # a cell of one line may leave out the %
    r"\s*(?=(pip|conda|cd|ls|pwd|cat|mkdir|matplotlib|pylab|run|time)( +[\w./~'\"-].*)?\s*\Z)"
)
_EXPORTED_MAGIC = re.compile(  # as nbconvert writes one in a script
    r"""^([ \t]*)get_ipython\(\)\.(?:run_line_magic|magic|system)\(u?['"](.*)['"]\)$""", re.M
)
_PYLAB = "import numpy, numpy as np, matplotlib; from matplotlib import pylab, mlab, pyplot"
_PYLAB += "; plt = pyplot; figsize = lambda *size: None"
_PYLAB_NAMES = "; from matplotlib.pylab import *; from numpy import *"


def parse(text: str, first: int, is_cell: bool) -> list[ast.stmt]:
    """The statements of a file or cell that begins at line `first`, at their places in it."""
    python = _as_python(text, first, is_cell)
    body = _parse("\n" * (first - 1) + python)
    if python != text:
        pairs = enumerate(zip(text.split("\n"), python.split("\n"), strict=True), start=first)
        _restore_columns(body, {n: (old, new) for n, (old, new) in pairs if new and new != old})
    return body


def _parse(text: str) -> list[ast.stmt]:
    with warnings.catch_warnings(action="ignore"):
        return ast.parse(text).body


@lru_cache(maxsize=512)  # an edit leaves a notebook's other cells as they were
def _as_python(text: str, first: int, is_cell: bool) -> str:
    """Text that parses, line for line."""
    text = _EXPORTED_MAGIC.sub(_unexported, text)
    if is_cell and (automagic := _AUTOMAGIC.match(text)) and not text.strip().isidentifier():
        text = f"{automagic[0]}%{text[automagic.end() :]}"
    while is_cell and (magic := _CELL_MAGIC.match(text)):
        if magic[1] not in _RUN_THEIR_BODY:
            return "\n" * text.count("\n")
        text = "\n" * magic[0].count("\n") + text[magic.end() :]
    lines = text.split("\n")
    margin = _indent(next((line for line in lines if line.strip()[:1] not in ("", "#")), ""))
    lines = [line.removeprefix(margin) for line in lines]
    for _ in range(_MAX_REPAIRS):
        try:
            _parse("\n".join(lines))
            return "\n".join(lines)
        except SyntaxError as error:
            n = min(error.lineno or 1, len(lines)) - 1
            raising = f"raise SyntaxError({error.msg!r}, (None, {first + n}, 0, None))"
            if not _translate(lines, n):
                _defer(lines, n, raising, isinstance(error, IndentationError))
        except (ValueError, RecursionError, MemoryError):
            break
    return "raise SyntaxError('this is not Python')" + "\n" * (len(lines) - 1)


def _unexported(call: re.Match[str]) -> str:
    magic = re.sub(r"""['"], u?['"]""", " ", call[2], count=1)
    return f"{call[1]}%{magic}" if magic.startswith(("pylab", "run ")) else f"{call[1]}pass"


def _translate(lines: list[str], n: int) -> bool:
    """If line n is a magic or a shell command, put what it means in its place."""
    if asking := _HELP.fullmatch(lines[n]):
        lines[n] = asking[1] + "pass"
        return True
    magic = _MAGIC.fullmatch(lines[n])
    if not magic:
        return False
    indent, target, name, rest = magic.groups("")
    if name == "time" and rest:
        lines[n] = indent + (target.ljust(magic.start(4) - len(indent)) if target else "") + rest
        return True
    script = re.search(r""""(.+?)"|'(.+?)'|(?<!\S)([^-\s]\S*)""", rest)
    if name == "run" and script:
        file = script[1] or script[2] or script[3]
        meaning = f"__run__({file if file.endswith(('.py', '.ipynb')) else file + '.py'!r})"
    elif name == "pylab":
        meaning = _PYLAB + ("" if "--no-import-all" in rest else _PYLAB_NAMES)
    else:
        meaning = target + "[]" if target else "pass"
    continued, lines[n] = lines[n].endswith("\\"), indent + meaning
    while continued and (n := n + 1) < len(lines):
        continued, lines[n] = lines[n].endswith("\\"), ""
    return True


def _defer(lines: list[str], n: int, raising: str, misindented: bool) -> None:
    """Put `raising` in place of the statement that holds line n."""
    if "raise SyntaxError(" in lines[n] or not lines[n].strip():  # it began further up
        lines[n] = ""
        n = max((i for i in range(n) if lines[i].strip()), default=0)
    elif misindented and _indent(lines[n]):
        # Nobody can say which block the line belongs to, so the whole function is at fault.
        above = [i for i in range(n) if re.match(r"[^\s#]|\s*def ", lines[i])]
        if above and lines[above[-1]].lstrip().startswith("def "):
            n = above[-1]
        else:
            lines[n] = lines[n].lstrip()
    indent = _indent(lines[n])
    following = lines[n : n + _MAX_CONTINUED]
    header = re.match(r"\s*def\s+(\w+)([^:]*)", " ".join(following))
    if header and lines[n].strip():
        names = dict.fromkeys(re.findall(r"[(,]\s*([^\W\d]\w*)", header[2]))
        arguments = ", ".join("lambda_" if name == "lambda" else name for name in names)
        raising = f"def {header[1]}({arguments}): {raising}"
    opened = accumulate(sum(map(x.count, "([{")) - sum(map(x.count, ")]}")) for x in following)
    closed = next((i for i, depth in enumerate(opened) if depth <= 0), 0)
    lines[n : n + closed + 1] = [indent + raising, *[""] * closed]
    for i, line in islice(enumerate(lines), n + 1, None):
        if line.strip()[:1] not in ("", "#") and len(_indent(line)) <= len(indent):
            break
        lines[i] = ""


def _restore_columns(body: list[ast.stmt], changed: dict[int, tuple[str, str]]) -> None:
    """Code that was moved left gets its columns back; what replaced a line spans that line."""

    def column(line: int, offset: int, is_end: bool) -> int:
        old, new = (text.encode(errors="replace") for text in changed[line])
        if old.endswith(new.lstrip()) or b"%time" in old:
            return offset + len(old) - len(new)
        return len(old) if is_end else len(old) - len(old.lstrip())

    for statement in body:
        if any(statement.lineno <= line <= (statement.end_lineno or 0) for line in changed):
            for node in ast.walk(statement):
                place = vars(node)
                for end in ("", "end_"):
                    if (line := place.get(end + "lineno")) in changed:
                        key = end + "col_offset"
                        place[key] = column(line, place[key], bool(end))


def _indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]
