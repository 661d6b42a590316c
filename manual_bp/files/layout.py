"""Finding the table among a file's lines: its separator, where it starts, and its header."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice, takewhile
from operator import length_hint
from typing import NamedTuple

import numpy as np

from manual_bp.core.cells import is_missing, is_number, is_word, numbers
from manual_bp.core.names import loosely
from manual_bp.files.text import cells_of

SAMPLE_ROWS = 60
_SAMPLE_COLUMNS = 40
_SEPARATORS = "\t;,| "  # in order of preference


class TopRow(NamedTuple):
    line: int  # where it ends, from 1
    cells: list[str]


class TableLayout(NamedTuple):
    width: int
    names: list[str] | None
    titles: list[int]  # the lines above the table that hold anything
    start: int  # how many lines stand above the first example
    examples: list[list[str]]  # the first few


def find_separator(lines: list[str]) -> str:
    """The one that cuts the rows to one width and, among those, cuts the most numbers out."""
    sample = list(islice((s for s in lines if s.strip() and s[0] != "#"), SAMPLE_ROWS))
    sample = sample[:10] + sample[10:][-10:]  # a header fits only the right separator
    text = re.sub('"[^"]*"', "quoted", "".join(sample))

    def merit(separator: str) -> tuple[int, int]:
        rows = [cells_of(line, separator) for line in sample]
        width, times = Counter(map(len, reversed(rows))).most_common(1)[0]
        in_prose = separator == " " and re.search(r"[;|]|\D,|,\D", text.splitlines()[-1])
        even = width > 1 and 2 * times >= len(rows) and not in_prose
        return even * times, sum(
            is_number(cell) for cells in rows for cell in cells[:_SAMPLE_COLUMNS]
        )

    candidates = [separator for separator in _SEPARATORS if separator in text]
    if "\t" in text and " " not in text:
        candidates.append(" ")  # columns lined up with runs of tabs
    return max(candidates, key=merit) if candidates[1:] else (candidates or [","])[0]


def find_layout(
    lines: list[str], separator: str, header: bool | None, expected: Sequence[str]
) -> TableLayout:
    """`expected` has the names that a model knows its inputs by."""
    rows = _first_rows(lines, separator)
    body = [row.cells for row in rows if not is_comment(row.cells)] or [row.cells for row in rows]
    if not body:
        raise ValueError("There are no rows in it.")
    body = [cells for cells in body if any(map(is_number, cells))] * _has_numbers(body) or body
    width = Counter(map(len, reversed(body))).most_common(1)[0][0]
    examples = [cells for cells in body if len(cells) == width]
    top = _count_titles(rows, examples, separator)
    first = rows[top]._replace(cells=_as_names(rows[top].cells, examples))
    below = [row.cells for row in rows[top + 1 :] if len(row.cells) == width]
    titles = [row.line for row in rows[:top]]
    if header is None:
        header = _names_inputs(first, expected) or _is_header(first, below[:20])
        above = rows[top - 1]
        named = sum(map(bool, above.cells)) > 1 or (width == 2 and separator == ",")
        if not header and top and named and separator != " " and _touches(above, first):
            raise ValueError(f"{_misfit(above, width)} If it is a title, use --no-header.")
    if not header:
        return TableLayout(width, None, titles, titles[-1] if top else 0, [rows[top].cells, *below])
    if len(first.cells) != width:
        raise ValueError(_misfit(first, width))
    return TableLayout(width, first.cells, titles, first.line, below)


def is_comment(cells: list[str]) -> bool:
    """A row such as "# 7,0.5,cat" is an example, and "# 3 pets" is not."""
    return cells[0] == "#" or (cells[0][:1] == "#" and not any(map(is_number, cells[1:])))


def header_in_doubt(line: int, reason: str) -> ValueError:
    return ValueError(
        f"Row {line} could be a header or an example: {reason}. Say which with --header or "
        "--no-header."
    )


def _first_rows(lines: list[str], separator: str) -> list[TopRow]:
    rows: list[TopRow] = []
    source = iter(lines)
    while len(rows) < SAMPLE_ROWS and (left := length_hint(source)):
        line = lines[-left]
        if not line.strip():
            next(source)
        elif any(cells := cells_of(next(source) if line[0] == "#" else source, separator)):
            rows.append(TopRow(len(lines) - length_hint(source), cells))
    return rows


def _has_numbers(rows: list[list[str]]) -> bool:
    """Whether this is a table with numbers, and not one of words below a dated title."""
    return any(map(is_number, rows[-1])) or any(map(is_number, rows[len(rows) // 2]))


def _numeric(rows: list[list[str]]) -> list[int]:
    """The columns in which numbers are no rarer than words, of the first and last few."""
    width = len(rows[0])
    ends = [j for j in range(width) if min(j, width - 1 - j) < _SAMPLE_COLUMNS / 2]
    filled = {j: [row[j] for row in rows if not is_missing(row[j])] for j in ends}
    return [j for j, cells in filled.items() if 2 * sum(map(is_number, cells)) >= len(cells) > 0]


def _as_names(cells: list[str], examples: list[list[str]]) -> list[str]:
    """A would-be header, lined up with the columns below it."""
    width = len(examples[0])
    if cells[0] == "#" and len(cells) == width + 1:  # as numpy.savetxt writes it
        return cells[1:]
    cells = [cells[0].removeprefix("# "), *cells[1:]]
    if len(cells) == width - 1 > 1 and all(map(is_word, cells)):
        if not any(example[-1] for example in examples):  # each row ends in a separator
            return [*cells, ""]
        first = [example[0] for example in examples]
        counting = first == [str(i + 1) for i in range(len(first))]
        if counting or (all(map(is_word, first)) and len(set(first)) == len(first)):
            return ["", *cells]  # R writes no name above the row names
    return cells[:width] if not any(cells[width:]) else cells


def _count_titles(rows: list[TopRow], examples: list[list[str]], separator: str) -> int:
    """How many rows stand above the header or, if there is none, above the first example."""
    numeric = _numeric(examples[len(examples) // 2 :][:10])

    def is_example(i: int) -> bool:
        """Its numbers may all be missing, but then it shares a category with a row nearby."""
        row = rows[i].cells
        if len(row) != len(examples[0]) or is_comment(row) or not numeric:
            return False
        near = [other.cells for other in rows[max(i - 1, 0) : i] + rows[i + 1 : i + 2]]
        familiar = any(a == b != "" for cells in near for a, b in zip(row, cells, strict=False))
        cells = [row[j] for j in numeric]
        return (familiar or any(map(is_number, cells))) and not any(map(is_word, cells))

    top = rows[: next(filter(is_example, range(len(rows))), None)]
    spanning = [i for i, row in enumerate(top) if _spans(_as_names(row.cells, examples), examples)]
    for i in spanning:
        # Two full rows of words may be names above units. Between spaces, a title fits by chance.
        if i == spanning[-1]:
            return i
        chance = separator == " " and numeric and not any(map(is_number, rows[i + 1].cells))
        full = all(rows[i].cells[1:]) and not chance
        if full and (_touches(rows[i], rows[i + 1]) or not numeric):
            return i
    # A short row of numbers is a fault to report, not a title.
    return min(len(list(takewhile(_is_mostly_words, top))), len(rows) - 1)


def _spans(cells: list[str], examples: list[list[str]]) -> bool:
    """A spreadsheet pads a title with empty cells, and a header may leave a name or two out."""
    filled, usual = sum(map(bool, cells)), max(sum(map(bool, row)) for row in examples[-10:])
    if len(cells) != len(examples[0]):
        return False
    return filled >= usual or (sum(map(is_word, cells)) >= max(usual - 1, 2))


def _is_mostly_words(row: TopRow) -> bool:
    cells = row.cells
    return 2 * sum(map(is_number, cells)) <= sum(map(bool, cells)) or is_comment(cells)


def _touches(row: TopRow, below: TopRow) -> bool:
    return below.line == row.line + 1 and not is_comment(row.cells)


def _misfit(row: TopRow, width: int) -> str:
    return f"Row {row.line} names {sum(map(bool, row.cells))} columns, but the table has {width}."


def _names_inputs(row: TopRow, expected: Sequence[str]) -> bool:
    cells = set(map(loosely, row.cells)) if expected else set()
    found = [name for name in expected if loosely(name) in cells]
    return len(found) == len(expected) > 1 or 2 * sum(map(is_word, found)) >= len(expected) > 0


def _is_header(row: TopRow, below: list[list[str]]) -> bool:
    """A header has words above numbers, or numbers unlike them, and is no category's name."""
    if not below or len(row.cells) != len(below[0]):
        return not below and all(map(is_word, row.cells))
    columns, numeric = list(zip(*below, strict=True)), _numeric(below)
    words = [j for j in numeric if is_word(row.cells[j])]
    figures = [j for j in numeric if is_number(row.cells[j])]
    joined = len(words) == len(numeric) > 0 and below[0] != row.cells  # each file has the header
    others = [cells for cells in below if not (joined and cells == row.cells)]
    texts = [j for j, cell in enumerate(row.cells) if is_word(cell)]
    if again := [j for j in texts if any(row.cells[j] == cells[j] for cells in others)]:
        if figures or 2 * len(again) >= len(texts):
            return False
        if not words:
            raise header_in_doubt(row.line, f"only {row.cells[again[0]]!r} comes again below")
    if len(words) > len(figures) or not figures:
        return bool(words) or sum(map(is_word, row.cells)) >= max(len(row.cells) - 1, 2)
    values = numbers([row.cells[j] for j in figures], ".")
    steps, shown = np.diff(values), ", ".join(row.cells[j] for j in figures[:4])
    if len(steps) and row.cells[figures[0]] == "0" and (steps == 1).all():  # as pandas names them
        fractions = any(all("." in cell for cell in columns[j]) for j in numeric)
        if words or fractions or not row.cells[0] or len(figures) > 5:
            return True
        if len(figures) > 2:
            raise header_in_doubt(row.line, f"it counts up, {shown}")
    elif len(steps) and abs(np.sign(steps).sum()) == len(steps) and len(below) > 2:  # years, say
        years = (values >= 1800).all() and (values < 2200).all()
        years &= len(steps) > 1 or abs(steps[0]) == 1
        if years or all(_stands_out(row.cells[j], columns[j]) for j in figures):
            if words:
                return True
            raise header_in_doubt(row.line, f"{shown} run in order, unlike the rows below")
    if words and not any(is_missing(row.cells[j]) for j in numeric):
        reason = f"column {words[0] + 1} is {row.cells[words[0]]!r}, among numbers"
        raise header_in_doubt(row.line, reason)
    return False


def _stands_out(cell: str, column: Sequence[str]) -> bool:
    """Whole above fractions, or further from them all than they are from each other."""
    if cell.isdecimal() and int(cell) and all("." in c or "," in c for c in column):
        return True
    value, *others = numbers([c.replace(",", ".") for c in (cell, *column) if is_number(c)], ".")
    return bool(np.abs(value - np.array(others)).min() > np.ptp(others) > 0)
