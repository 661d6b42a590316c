"""Tables in text: CSV, TSV, or columns between spaces."""

import io
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import count, islice
from typing import Any
from unicodedata import normalize

import numpy as np

from manual_bp.core.names import loosely
from manual_bp.files.cells import NOTATIONS, Notation, is_missing, is_number, is_word
from manual_bp.files.layout import Row, find_layout, in_doubt, split
from manual_bp.files.reading import require_memory
from manual_bp.primitives import Array

# In order of preference. Left to guess, the library garbles the labels of a short file.
_ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_32", "cp1252"]
_WHOLE = re.compile(r"[-+]?\d{1,18}")
_CODE = re.compile(r"^(0\d+|\d{19,}|[a-zA-Z]+)$", re.M)  # 007 and TRUE are labels, not numbers

# X, the distinct cells of the label column, each row's index among them, and the file's notation
_Reading = tuple[Array, list[str], Array, Notation]


class Table:
    """The cells below a header. Columns count from 0 here, and from 1 in messages."""

    def __init__(self, content: bytes, header: bool | None = None) -> None:
        require_memory(4 * len(content) + 200 * content.count(b"\n"), "Reading it")
        lines = _lines(content)
        self._separator, self.width, self.names, start = find_layout(lines, header)
        self._header_in_doubt = header is None and self.names is None
        require_memory(16 * self.width * (len(lines) - start), "Reading it")
        # Titles and comments are blanked, not removed, so that each line keeps its number.
        self._lines = ["\n"] * start + lines[start:]
        if b"#" in content:
            self._lines = ["\n" if line[:2] == "# " else line for line in self._lines]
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

    def column(self, j: int, rows: int | None = None) -> Iterator[str]:
        return (row.cells[j] for row in islice(self.rows(), rows))

    def read(self, numeric: list[int], label: int | None = None) -> tuple[Array, Array | None]:
        """Some columns as a matrix of numbers, and one as labels."""
        X, cells, codes, number = self._quickly(numeric, label) or self._carefully(numeric, label)
        if label is None:
            return X, None
        return X, self._labels(cells, codes, label, number)[codes]

    def _quickly(self, numeric: list[int], label: int | None) -> _Reading | None:
        """NumPy's parser, which gives up on anything unusual and cannot say what is wrong."""
        padding, (point, comma) = self._separator + " \t\n", NOTATIONS
        lines = [line for line in self._lines if line.strip(padding)]
        sample = [row.cells[j] for row in islice(self.rows(), 20) for j in numeric[:50]]
        commas = any(point(cell) is None for cell in sample if "," in cell)
        if commas:
            if self._separator == "," or any("." in line for line in lines):
                return None
            lines = [line.replace(",", ".") for line in lines]
        slots = {j: 8 * i for i, j in enumerate(numeric if label is None else [*numeric, label])}
        record: Any = {  # a row: its numbers, then its label's index; other columns take no room
            "names": [str(j) for j in range(self.width)],
            "formats": ["f8" if j in slots else "U0" for j in range(self.width)],
            "offsets": [slots.get(j, 0) for j in range(self.width)],
        }
        index: dict[str, int] = defaultdict(count().__next__)
        try:
            values = np.loadtxt(
                lines,
                record,
                comments=None,
                delimiter=self._separator.strip(" ") or None,
                converters={} if label is None else {label: index.__getitem__},
                quotechar='"',
                ndmin=2,
            ).view("f8")
        except ValueError:
            return None
        odd_labels = re.search(r'\d,\d|"', "\n".join(index))
        if odd_labels or len(values) < len(lines) or not np.isfinite(values).all():
            return None
        cells = [cell.strip().replace(".", ",") if commas else cell.strip() for cell in index]
        codes = np.arange(0) if label is None else values[:, -1].astype(int)
        return values[:, : len(numeric)], cells, codes, comma if commas else point

    def _carefully(self, numeric: list[int], label: int | None) -> _Reading:
        """A file has one notation. It must read every cell, and leave no doubt about any."""
        index: dict[str, int] = defaultdict(count().__next__)
        codes, columns = np.arange(0), numeric
        if label is not None:
            codes = np.array([index[cell] for cell in self.column(label)])
            columns = [*numeric, label] if all(map(is_number, index)) else numeric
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
        (X, number), (other, _) = readings[0], readings[-1]
        doubts = np.argwhere(other != X)
        if len(doubts) and any("," in row.cells[j] for row in self.rows() for j in columns):
            i, k = doubts[0]
            either = f"could be {X[i, k]:g} or {other[i, k]:g}"
            raise self._fault(i, columns[k], f"{either}; save it without thousands separators")
        return X[:, : len(numeric)], list(index), codes, number

    def _labels(self, cells: list[str], codes: Array, j: int, number: Notation) -> Array:
        """Numbers if all are numbers, else the text as it stands."""
        if not _CODE.search("\n".join(cells)):
            if all(map(_WHOLE.fullmatch, cells)):
                return np.array([int(cell) for cell in cells])
            if None not in (values := [number(cell) for cell in cells]):
                return np.array(values)
        self._check_words(cells, codes, j)
        return np.array(cells, dtype=object)

    def _check_words(self, cells: list[str], codes: Array, j: int) -> None:
        """A hole, a slip of the pen or a header must not become a class of its own."""
        counts: dict[str, int] = defaultdict(int)
        for cell, times in zip(cells, np.bincount(codes).tolist(), strict=True):
            counts[cell] += times
        words = sorted(filter(is_word, counts), key=counts.__getitem__)

        def fault(cell: str, problem: str | None = None) -> ValueError:
            return self._fault(int((codes == cells.index(cell)).argmax()), j, problem)

        initials = words and all(re.fullmatch("[A-Z]{2}", word) for word in words)
        for cell in filter(is_missing, counts):
            if not (initials and cell == "NA"):  # Namibia, or North America
                raise fault(cell)
        if words and counts[words[-1]] == 1 and 2 * len(words) < len(codes):  # all else is numbers
            raise fault(words[0])
        usual = {loosely(word).rstrip("."): word for word in words}
        for word in words:
            other = usual[loosely(word).rstrip(".")]
            if len(word) > 2 and 5 * counts[word] <= counts[other]:
                raise fault(word, f"is elsewhere spelled {other!r}")
        alone = [cell for cell in counts if counts[cell] == 1]
        if self._header_in_doubt and alone == cells[:1] and len(codes) > 4 * len(counts):
            reason = f"no other row has the label {cells[0]!r}"
            raise ValueError(in_doubt(next(self.rows()).line, reason))

    def _fault(self, i: int, j: int, problem: str | None = None) -> ValueError:
        line, cells = next(islice(self.rows(), i, None))
        place = f"Row {line}, column {j + 1}" + (f" ({self.names[j]!r})" if self.names else "")
        if is_missing(cells[j]):
            found = f" ({cells[j]!r})" if cells[j] else ""
            return ValueError(f"{place}: the value is missing{found}. Fill it in or drop the row.")
        if not problem and not any(map(is_number, self.column(j, 100))):
            problem = f"is not a number. Use --label {j + 1} for labels, or else --ignore {j + 1}"
        return ValueError(f"{place}: {cells[j][:60]!r} {problem or 'is not a number'}.")


def _lines(content: bytes) -> list[str]:
    from charset_normalizer import from_bytes

    matches = from_bytes(content, threshold=np.inf, cp_isolation=_ENCODINGS)
    match = min(matches, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
    if match is None or "\0" in (text := str(match)):
        raise ValueError(
            "This is not a table in text, nor a .mat or .npz file. Save it as CSV in UTF-8."
        )
    return io.StringIO(normalize("NFC", text), newline=None).readlines()
