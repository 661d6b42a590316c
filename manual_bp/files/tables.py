"""A table in text or in a workbook: its rows, their cells, and their places in the file."""

import re
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from operator import length_hint
from typing import Any

import numpy as np

from manual_bp.core.cells import Notation, Text, decimal_mark, is_number, is_word, numbering
from manual_bp.core.names import listing
from manual_bp.files.layout import SAMPLE_ROWS, find_layout, find_separator, is_comment
from manual_bp.files.reading import ReadingOptions, require_memory
from manual_bp.files.text import as_lines, cells_of, decode, split
from manual_bp.files.workbooks import is_workbook, read_sheet
from manual_bp.primitives import Array

_ONE_CELL = re.compile(r"[^,;|\t]*|[^,;|\t]*\d,\d[^,;|\t]*")
_ACCENTED = re.compile(r"\w{0,20}[^\0-\x7f]\w{0,20}")
_BYTES_OF_TEXT = 150  # a distinct cell, as a string in a dictionary


class Table:
    """Columns and examples count from 0 here. Messages count columns and lines from 1."""

    _lines: list[str]  # those that hold examples

    def __init__(
        self,
        content: bytes,
        reading: ReadingOptions,
        learned: Notation,
        expected: Sequence[str] = (),
    ) -> None:
        require_memory(4 * len(content) + 200 * content.count(b"\n"), "Reading it")
        self.notes: list[str] = []
        self.in_workbook = is_workbook(content)
        text, self.encoding = self._text(content, reading, learned)
        lines = as_lines(text)
        separator = "," if self.in_workbook else reading.separator
        if learned.decimal == "," and all(map(_ONE_CELL.fullmatch, lines[:SAMPLE_ROWS])):
            separator = separator or learned.separator  # one column: its commas separate nothing
        self.separator = separator = separator or find_separator(lines)
        if separator != " " and '"' in text and f'{separator} "' in text:
            lines = [line.replace(f'{separator} "', f'{separator}"') for line in lines]
        layout = find_layout(lines, separator, reading.header, expected)
        self.width, self.names, self._sample = layout.width, layout.names, layout.examples
        self._all_lines, self._start = lines, layout.start
        self.note_lines(layout.titles, "above the table")
        self._find_examples("#" in text)
        require_memory(16 * self.width * len(self._lines), "Reading it")
        self._spans_lines = False

    def note_lines(self, lines: Sequence[int], why: str) -> None:
        if lines:
            first = self._all_lines[lines[0] - 1].strip(f"{self.separator} \n")[:40]
            self.notes.append(f"Left out {rows_named(lines)} ({why}): {first!r}.")

    def lines_of(self, examples: Array) -> list[int]:
        """The lines of the file on which these examples start."""
        starts = np.array([i for i, _ in self._rows()])[examples] if self._spans_lines else examples
        return self._line_numbers[starts].tolist()

    def title(self, j: int) -> str:
        return (self.names and self.names[j]) or f"column {j + 1}"

    def column(self, j: int, rows: int | None = None) -> list[str]:
        try:
            cells = split(self._lines, self.separator, usecols=[j], max_rows=rows)[:, 0]
        except ValueError:
            self._require_even_rows()
            raise
        return [cell.strip() for cell in cells]

    def is_blank(self, j: int) -> bool:
        return not any(row[j] for row in self._sample if row[j:]) and not any(self.column(j))

    def read(
        self, numeric: Collection[int], as_text: Collection[int], decimal: str | None
    ) -> tuple[Array, dict[int, Text], str | None]:
        """The columns of plain numbers, the others as text, and the decimal mark if it is known.

        Only the columns that may be `numeric` have a say in the mark.
        """
        sample = list(zip(*(row for row in self._sample if len(row) == self.width), strict=True))
        sample = sample or [("",)] * self.width
        decimal = decimal or decimal_mark(sample[j] for j in sorted(numeric))[0]
        lines, commas = self._lines, False
        # Where a point may mark thousands, numbers cannot be taken at face value.
        plain = decimal == "." or not any("." in line for line in lines)
        if commas := plain and decimal == "," != self.separator:
            lines = [line.replace(",", ".") for line in lines]
        figures = re.compile(r"[-+\d.,eE\n]+" if commas else r"[-+\d.eE\n]+")
        texts = {
            j
            for j, cells in enumerate(sample)
            if j in as_text or not (plain and all(cells) and figures.fullmatch("\n".join(cells)))
        }
        try:
            values, found = self._split(lines, texts)
        except ValueError:  # further down there is an empty cell, a word or an uneven row
            self._lines = lines = list(map(self._trimmed, lines))
            try:
                values, found = self._split(lines, range(self.width))
            except ValueError:
                self._require_even_rows()
                raise
        if len(values) < len(lines):
            self._spans_lines = True
            self._require_closed_quotes(found.values())
        for j, text in found.items():
            cells = [
                cell.strip().replace(".", ",") if commas else cell.strip() for cell in text.cells
            ]
            found[j] = text.respelled(cells)
        return values, found, decimal

    def _text(
        self, content: bytes, reading: ReadingOptions, learned: Notation
    ) -> tuple[str, str | None]:
        if self.in_workbook:
            text, others = read_sheet(content, reading.sheet)
            if others:
                self.notes.append(f"Left out the other sheets: {listing(others)}.")
            return text, None
        if reading.sheet:
            raise ValueError("--sheet is for workbooks, and this is text.")
        text, encoding = decode(content, reading.encoding, learned.encoding)
        if encoding and not reading.encoding and (word := _ACCENTED.search(text)):
            self.notes.append(f"It is not UTF-8, and was read as {encoding}: {word[0]!r}.")
        return text, encoding

    def _split(self, lines: list[str], texts: Collection[int]) -> tuple[Array, dict[int, Text]]:
        require_memory(_BYTES_OF_TEXT * len(texts) * len(lines), "Reading it")
        indexes = {j: numbering() for j in texts}
        converters: Any = {j: index.__getitem__ for j, index in indexes.items()}
        values = split(lines, self.separator, float, converters=converters)
        if values.shape[1] != self.width or not np.isfinite(values).all():
            raise ValueError("Its rows do not hold the numbers that the first few do.")
        return values, {j: Text(list(indexes[j]), values[:, j].astype(int)) for j in texts}

    def _find_examples(self, has_comments: bool) -> None:
        """Lines that hold no example are blanked, not removed, so that each keeps its number."""
        lines = self._body = [""] * self._start + self._all_lines[self._start :]
        padding = f'{self.separator} \t\n"'

        def leave_out(found: list[int], why: str) -> None:
            self.note_lines([i + 1 for i in found], why)
            for i in found:
                lines[i] = ""

        if has_comments:
            hashed = [i for i, line in enumerate(lines) if line[:1] == "#"]
            leave_out([i for i in hashed if self._is_comment(lines[i])], "comments")
        header = self._all_lines[self._start - 1]
        if self.names and is_word(self.names[-1]) and header in lines:
            leave_out([i for i, line in enumerate(lines) if line == header], "the header again")
        footer: list[int] = []
        for i in reversed(range(len(lines))):
            if lines[i].strip(padding):
                if not self._is_remark(lines[i]):
                    break
                footer.insert(0, i)
        leave_out(footer, "below the table")
        if self.width == 1 or '"\n' in lines:  # quotes alone are an empty cell, or close one
            padding = padding.strip('"')
        self._padding, self._lines = padding, [line for line in lines if line.strip(padding)]
        if not self._lines:
            raise ValueError("There are no examples below the header.")

    @cached_property
    def _line_numbers(self) -> Array:
        return np.flatnonzero([bool(line.strip(self._padding)) for line in self._body]) + 1

    def _is_comment(self, line: str) -> bool:
        if line.count('"') % 2:  # it may close a cell of several lines
            return False
        cells = cells_of(line, self.separator)
        has_numbers = any(is_number(cell) for row in self._sample[-1:] for cell in row[1:])
        return len(cells) != self.width or cells[0] == "#" or (is_comment(cells) and has_numbers)

    def _is_remark(self, line: str) -> bool:
        """Words alone in the first cell of a row, such as a source."""
        first, *rest = cells_of(line, self.separator)
        alone = not any(rest) and (self.width > 2 or len(rest) + 1 < self.width)
        return alone and is_word(first) and line.count('"') % 2 == 0

    def _trimmed(self, line: str) -> str:
        """Without separators after the last column."""
        extra = line.count(self.separator) + 1 - self.width
        if extra <= 0 or '"' in line:
            return line
        return line.rstrip("\n").removesuffix(self.separator * extra) + "\n"

    def _rows(self) -> Iterator[tuple[int, list[str]]]:
        source = iter(self._lines)
        while left := length_hint(source):
            yield len(self._lines) - left, cells_of(source, self.separator)

    def _require_even_rows(self) -> None:
        for i, cells in self._rows():
            if len(cells) != self.width:
                cure = " Is a quote left open?" * (self._lines[i].count('"') % 2)
                raise ValueError(
                    f"Row {self._line_numbers[i]} has {len(cells)} columns, but the table has "
                    f"{self.width}: {self._lines[i].strip()[:60]!r}.{cure}"
                )

    def _require_closed_quotes(self, texts: Collection[Text]) -> None:
        """An open quote makes one cell of the rows below it."""
        for text in texts:
            for k, cell in enumerate(text.cells):
                rest = cell.splitlines()[1:]
                whole = [
                    len(row.split(self.separator.strip(" ") or None)) for row in rest[:-1] or rest
                ]
                if whole and set(whole) == {self.width} and self.width > 1:
                    (line,) = self.lines_of((text.codes == k).argmax(keepdims=True))
                    raise ValueError(f"A quote is left open in row {line}.")


def rows_named(lines: Sequence[int]) -> str:
    more = f" and {len(lines) - 5:,} more" * (len(lines) > 5)
    return f"row{'s' * (len(lines) > 1)} {listing(lines[:5])}{more}"
