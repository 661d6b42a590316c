"""Finding the table in a text file: its separator, where it starts, and whether it has a header.

`csv.Sniffer` is no help here: it takes the first example of many a file for a header.
"""

import csv
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice, takewhile
from typing import NamedTuple

from manual_bp.files.cells import is_missing, is_number, is_word

_SEPARATORS = "\t;,| "  # a space stands for any run of spaces and tabs
_SAMPLE_ROWS = 60
_SAMPLE_COLUMNS = 40


class Row(NamedTuple):
    line: int  # the line that it ends on, from 1
    cells: list[str]


class Layout(NamedTuple):
    separator: str
    width: int
    names: list[str] | None
    start: int  # how many lines stand above the first example


def split(lines: Iterable[str], separator: str) -> Iterator[Row]:
    """The rows that hold anything, with their cells unquoted and trimmed."""
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        for cells in reader:
            if any(cells := [cell.strip() for cell in cells]):
                yield Row(reader.line_num, cells)
    except csv.Error as error:
        raise ValueError(f"Row {reader.line_num}: {error}. Is a quote left open?") from None


def find_layout(lines: list[str], header: bool | None) -> Layout:
    separator = max(_SEPARATORS, key=lambda separator: _numbers_found(lines, separator))
    rows = list(islice(split(lines, separator), _SAMPLE_ROWS))
    examples = [row.cells for row in rows if _has_numbers(row.cells)]
    if not examples:
        raise ValueError("There are no rows of numbers in it.")
    width = Counter(map(len, reversed(examples))).most_common(1)[0][0]
    examples = [cells for cells in examples if len(cells) == width]
    titles = _count_titles(rows, examples, separator)
    first = rows[titles]._replace(cells=_as_names(rows[titles].cells, examples))
    if header or (header is None and _is_header(first, examples)):
        if len(first.cells) != width:
            raise ValueError(_misfit(first, width))
        return Layout(separator, width, first.cells, first.line)
    if not titles:
        return Layout(separator, width, None, 0)
    above = rows[titles - 1]
    named = sum(map(bool, above.cells)) > 1 or (width == 2 and separator == ",")
    if header is None and named and separator != " " and _touches(above, first):
        raise ValueError(f"{_misfit(above, width)} If it is a title, leave a blank line below it.")
    return Layout(separator, width, None, above.line)


def counts_up(cells: Iterable[str]) -> bool:
    """Whether the cells are 0, 1, 2, ... or 1, 2, 3, ..."""
    cells = list(cells)
    return any(cells == [str(first + i) for i in range(len(cells))] for first in (0, 1))


def _numbers_found(lines: list[str], separator: str) -> tuple[int, int]:
    """The right separator is the one that cuts the most numbers out of a typical row, or all."""
    starts = (line[:1000] for line in lines if not line.startswith("#"))
    rows = [row.cells[:_SAMPLE_COLUMNS] for row in islice(split(starts, separator), _SAMPLE_ROWS)]
    counts = sorted(sum(map(is_number, cells)) for cells in rows)
    return next((count for count in counts[len(counts) // 2 :] if count), 0), sum(counts)


def _is_comment(row: Row) -> bool:
    return row.cells[0].startswith("#")


def _has_numbers(cells: list[str]) -> bool:
    return not cells[0].startswith("# ") and cells[0] != "#" and any(map(is_number, cells))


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
        if counts_up(first) or (all(map(is_word, first)) and len(set(first)) == len(first)):
            return ["", *cells]  # R writes no name above the row names
    return cells[:width] if not any(cells[width:]) else cells


def _count_titles(rows: list[Row], examples: list[list[str]], separator: str) -> int:
    """How many rows stand above the header or, if there is none, above the first example."""
    width, words = len(examples[0]), _words(examples[len(examples) // 2])

    def is_example(cells: list[str]) -> bool:
        return len(cells) == width and _has_numbers(cells) and _words(cells) <= words

    top = list(takewhile(lambda row: not is_example(row.cells), rows))
    spanning = [i for i, row in enumerate(top) if _spans(_as_names(row.cells, examples), examples)]
    for i in spanning:
        # Two full rows of words may be names above units. Between spaces, a title fits by chance.
        full = separator != " " and all(rows[i].cells[1:])
        if i == spanning[-1] or (full and _touches(rows[i], rows[i + 1])):
            return i
    # A short row of numbers is a fault to report, not a title.
    return len(list(takewhile(_is_mostly_words, top)))


def _words(cells: list[str]) -> set[int]:
    return {j for j, cell in enumerate(cells) if is_word(cell)}


def _spans(cells: list[str], examples: list[list[str]]) -> bool:
    """A spreadsheet pads a title with empty cells, and a header may leave a name or two out."""
    filled, usual = sum(map(bool, cells)), sum(map(bool, examples[-1]))
    if len(cells) != len(examples[0]):
        return False
    return filled >= usual or (sum(map(is_word, cells)) >= max(usual - 1, 2))


def _is_mostly_words(row: Row) -> bool:
    return 2 * sum(map(is_number, row.cells)) <= sum(map(bool, row.cells)) or _is_comment(row)


def _touches(row: Row, below: Row) -> bool:
    return below.line == row.line + 1 and not _is_comment(row)


def _misfit(row: Row, width: int) -> str:
    return f"Row {row.line} names {sum(map(bool, row.cells))} columns, but the table has {width}."


def _is_header(row: Row, examples: list[list[str]]) -> bool:
    """Compare a row with those below it, in the columns where they hold numbers."""
    below = examples[1:] if examples[0] == row.cells else examples
    if not below or len(row.cells) != len(below[0]):
        return False
    columns = list(zip(*below[:20], strict=True))
    numeric = [j for j, cells in enumerate(columns) if 2 * sum(map(is_number, cells)) >= len(cells)]
    words = [row.cells[j] for j in numeric if is_word(row.cells[j])]
    numbers = [row.cells[j] for j in numeric if is_number(row.cells[j])]
    if any(is_word(cell) and cell in columns[j] for j, cell in enumerate(row.cells)):
        return False  # it carries one of the labels
    if len(words) > len(numbers):
        return True
    if len(numbers) > 1 and numbers[0] == "0" and counts_up(numbers):  # as pandas names columns
        fractions = any(all("." in cell for cell in columns[j]) for j in numeric)
        if words or fractions or not row.cells[0] or len(numbers) > 5:
            return True
        if len(numbers) > 2:
            raise ValueError(in_doubt(row.line, f"it counts up, {', '.join(numbers)}"))
    if words and not any(is_missing(row.cells[j]) for j in numeric):
        column = row.cells.index(words[0]) + 1
        raise ValueError(in_doubt(row.line, f"column {column} is {words[0]!r}, among numbers"))
    return False


def in_doubt(line: int, reason: str) -> str:
    return (
        f"Row {line} could be a header or an example: {reason}. Mend it, name every column "
        "in words, or tell train and predict with --header or --no-header."
    )
