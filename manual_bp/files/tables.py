"""Tables in text: CSV, TSV, or columns between spaces."""

import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

import numpy as np

from manual_bp.files.cells import NOTATIONS, is_missing, is_number, is_word
from manual_bp.files.layout import Row, find_layout, in_doubt, split
from manual_bp.files.reading import require_memory
from manual_bp.model import loosely
from manual_bp.primitives import Array

# In order of preference. Left to guess, the library garbles the labels of a short file.
_ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_32", "cp1252"]


class Table:
    """The cells below a header. Columns count from 0 here, and from 1 in messages."""

    def __init__(self, content: bytes, header: bool | None = None) -> None:
        lines = _lines(content)
        self._separator, self.width, self.names, start = find_layout(lines, header)
        self._header_in_doubt = header is None and self.names is None
        # Titles and comments are blanked, not removed, so that each line keeps its number.
        self._lines = ["\n"] * start + ["\n" if s[:2] == "# " else s for s in lines[start:]]
        cells = self.width * (len(lines) - start)
        require_memory(3 * len(content) + 16 * cells + 200 * len(lines), "Reading it")
        if not next(self.rows(), None):
            raise ValueError("There are no examples below the header.")

    def rows(self) -> Iterator[Row]:
        for row in split(self._lines, self._separator):
            if len(row.cells) < self.width or any(row.cells[self.width :]):
                raise ValueError(
                    f"Row {row.line} has {len(row.cells)} columns, but the table has "
                    f"{self.width}: {self._lines[row.line - 1].strip()[:60]!r}."
                )
            swallowed = row.cells[-1].partition("\n")[2].split(self._separator)
            if len(swallowed) >= self.width > 1 and any(map(is_number, swallowed)):
                raise ValueError(f"A quote is left open in a row that runs on to row {row.line}.")
            yield row

    def column(self, j: int) -> Iterator[str]:
        return (row.cells[j] for row in self.rows())

    def read(self, numeric: Sequence[int], label: int | None = None) -> tuple[Array, Array | None]:
        """Some columns as a matrix of numbers, and one as labels."""
        with suppress(ValueError):
            X, cells = self._read_plain(numeric, label)
            if np.isfinite(X).all() and not any("," in c or '"' in c for c in set(cells)):
                return X, None if label is None else self._labels(cells, label, NOTATIONS[0])
        cells = [] if label is None else list(self.column(label))
        if label is None or not all(map(is_number, set(cells))):
            X, number = self._read_any_notation(numeric)
        else:
            X, number = self._read_any_notation([*numeric, label])
        return X[:, : len(numeric)], None if label is None else self._labels(cells, label, number)

    def _read_plain(self, numeric: Sequence[int], label: int | None) -> tuple[Array, list[str]]:
        """NumPy's parser is quick, but knows one notation and cannot say what is wrong."""
        slot = {j: 8 * i for i, j in enumerate(numeric)}
        record: Any = {
            "names": [str(j) for j in range(self.width)],
            "formats": ["f8" if j in slot else "U0" for j in range(self.width)],
            "offsets": [slot.get(j, 0) for j in range(self.width)],
        }
        lines = [line for line in self._lines if line.strip()]
        options: dict[str, Any] = {"quotechar": '"', "comments": None, "ndmin": 1}
        options["delimiter"] = self._separator.strip(" ") or None
        X = np.loadtxt(lines, record, **options).view("f8").reshape(-1, len(numeric))
        if len(X) < len(lines):
            raise ValueError("A quoted cell runs over several lines.")
        if label is None:
            return X, []
        return X, [cell.strip() for cell in np.loadtxt(lines, object, usecols=label, **options)]

    def _read_any_notation(self, columns: Sequence[int]) -> tuple[Array, Any]:
        """A file has one notation. It must read every cell, and leave no doubt about any."""
        readings, faults = [], []
        for number in NOTATIONS:
            values: list[Array] = []
            for row in self.rows():
                found = [number(row.cells[j]) for j in columns]
                if None in found:
                    faults.append((len(values), found.index(None)))
                    break
                values.append(np.array(found))
            else:
                readings.append((np.array(values), number))
        if not readings:
            i, k = max(faults)
            raise self._fault(i, columns[k])
        X, other = readings[0][0], readings[-1][0]
        if len(doubts := np.argwhere(other != X)):
            i, k = doubts[0]
            if any("," in row.cells[j] for row in self.rows() for j in columns):
                either = f"could be {X[i, k]:g} or {other[i, k]:g}"
                raise self._fault(i, columns[k], f"{either}; save it without thousands separators")
        return readings[0]

    def _labels(self, cells: list[str], j: int, number: Any) -> Array:
        """Numbers if all are numbers, else the text as it stands. 007 is a code, not a number."""
        counts = Counter(cells)
        words = [cell for cell in counts if is_word(cell)]
        codes = words and all(re.fullmatch("[A-Z]{2}", word) for word in words)  # NA is Namibia
        mostly_numbers = 2 * sum(counts[word] for word in words) < len(cells)
        for cell in counts:
            if is_missing(cell) and not (codes and cell == "NA"):
                raise self._fault(cells.index(cell), j)
        if mostly_numbers and words and max(counts[word] for word in words) == 1:
            raise self._fault(cells.index(words[0]), j)
        usual = {_spelling(word): word for word in sorted(words, key=counts.__getitem__)}
        for word in words:
            if len(word) > 2 and 5 * counts[word] <= counts[other := usual[_spelling(word)]]:
                raise self._fault(cells.index(word), j, f"is elsewhere spelled {other!r}")
        alone = [cell for cell in counts if counts[cell] == 1]
        if self._header_in_doubt and words and alone == cells[:1] and len(cells) > 4 * len(counts):
            reason = f"no other row has the label {cells[0]!r}"
            raise ValueError(in_doubt(next(self.rows()).line, reason))
        if words or any(re.fullmatch(r"0\d+|\d{19,}|[a-zA-Z]+", cell) for cell in counts):
            return np.array(cells, dtype=object)
        whole = all(re.fullmatch(r"[-+]?\d+", cell) for cell in counts)
        value = {cell: int(cell) if whole else number(cell) for cell in counts}
        return np.array([value[cell] for cell in cells])

    def _fault(self, i: int, j: int, problem: str | None = None) -> ValueError:
        line, cells = next(islice(self.rows(), i, None))
        place = f"Row {line}, column {j + 1}" + (f" ({self.names[j]!r})" if self.names else "")
        if is_missing(cells[j]):
            found = f" ({cells[j]!r})" if cells[j] else ""
            return ValueError(f"{place}: the value is missing{found}. Fill it in or drop the row.")
        if not problem and not any(map(is_number, islice(self.column(j), 100))):
            problem = f"is not a number. Use --label {j + 1} for labels, or else --ignore {j + 1}"
        return ValueError(f"{place}: {cells[j][:60]!r} {problem or 'is not a number'}.")


def _spelling(label: str) -> str:
    return loosely(label).rstrip(".")


def _lines(content: bytes) -> list[str]:
    from charset_normalizer import from_bytes

    matches = from_bytes(content, threshold=np.inf, cp_isolation=_ENCODINGS)
    match = min(matches, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
    if match is None or "\0" in (text := str(match)):
        raise ValueError("This is not a table in text, nor a .mat or .npz file.")
    return io.StringIO(text, newline=None).readlines()
