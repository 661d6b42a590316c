"""As much of Octave's syntax as it takes to find a file's functions and assignments."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_NOT_CODE = re.compile(
    r"""(?ms:^\s*[%#]\{\s*$.*?^\s*[%#]\}\s*$)|[%#].*|\.\.\..*\n"""
    r"""|"(?:\\.|[^"\\\n])*"|(?<![\w)\]}.'])'(?:''|[^'\n])*'"""
)
_HEADER = re.compile(r"\bfunction\b\s*(?:(\[[^\]]*\]|\w+)\s*=\s*)?(\w+) *(?:\(([^)]*)\))?")
_KEYWORD = re.compile(
    r"(?<![\w.])(?:(function|if|for|parfor|while|switch|try|do|unwind_protect)"
    r"|end(?:function|if|for|parfor|while|switch|_try_catch|_unwind_protect)?|until)\b"
)
_ASSIGNMENT = re.compile(r"(?:^|(?<=[;,]))[ \t]*(\w+)[ \0]*(?:\.?[-+*/^])?=(?!=)[^;,\n]*", re.M)


class Function(NamedTuple):
    name: str
    outputs: int
    parameters: tuple[str, ...]
    numbers: frozenset[int]
    text: str  # with blank lines above, so that its lines keep their numbers
    traced: str  # the same, calling manual_bp_note after each assignment


def functions(text: str) -> Iterator[Function]:
    """Each function that is not nested in another."""
    code = _NOT_CODE.sub(_blanked, text)
    outline = _without_brackets(code)
    starts, spans, depth, opened = [], [], 0, 0
    for word in _KEYWORD.finditer(outline):
        if word[1] == "function":
            starts.append(word.start())
        opened = word.start() if depth == 0 else opened
        depth += 1 if word[1] else -1
        if depth == 0 and opened in starts:
            spans.append((opened, word.end()))
    if depth or not spans:  # no function ends with `end`, so none is nested
        spans = list(zip(starts, [*starts[1:], len(text)], strict=False))
    for start, end in spans:
        if header := _HEADER.match(code, start):
            outputs, name, inputs = header.groups("")
            traced = text[:end]
            for found in reversed(list(_ASSIGNMENT.finditer(outline, header.end(), end))):
                at = found.start() + len(found[0].rstrip())
                line = text.count("\n", 0, found.start(1)) + 1
                note = f"; manual_bp_note({line}, '{found[1]}', {found[1]})"
                traced = traced[:at] + note + traced[at:]
            above = "\n" * text.count("\n", 0, start)
            yield Function(
                name,
                len(re.findall(r"\w+", outputs)),
                tuple(re.findall(r"\w+", re.sub(r"=[^,]*", "", inputs))),
                frozenset(map(int, re.findall(r"\b\d{1,6}\b", code[start:end]))),
                above + text[start:end],
                above + traced[start:],
            )


def _blanked(found: re.Match[str]) -> str:
    """Spaces for a comment, and marks for a string."""
    return ("\0" if found[0][0] in "'\"" else " ") * len(found[0])


def _without_brackets(code: str) -> str:
    """With a mark for each character in brackets, where `end` and `;` mean something else."""
    marked, depth = [], 0
    for character in code:
        depth += character in "([{"
        marked.append("\0" if depth > 0 else character)
        depth -= character in ")]}" and depth > 0
    return "".join(marked)
