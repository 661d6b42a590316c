"""What the text in a table's cells means, in a file or in a data frame."""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import cache
from itertools import count
from typing import NamedTuple

import numpy as np

from manual_bp.primitives import Array

FEW = 30  # so many distinct values may be classes or categories; more are quantities

_MISSING = {"", "?", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "nat", "null"}
_AS_NAN = dict.fromkeys(_MISSING | {cell.upper() for cell in _MISSING}, "nan")
_TRUTH = {"true": 1.0, "false": 0.0}
_PLAIN = re.compile(r"-?\d{1,20}([.,]\d{1,20})?")  # most cells, known without the whole grammar
_NARROW = {0xFEE0 + code: code for code in range(0x21, 0x7F)} | {ord("−"): ord("-")}  # １.５
_SPACES = " '’\u00a0\u202f"
_CURRENCY = r"[A-Z]{0,2}\$|[€£¥￥₹₽₩₺₪₫₴฿元円]|USD|EUR|GBP|CHF|JPY|CNY|INR|kr\.?|zł|Kč|руб\.?"
_UNIT = re.compile(f"{_CURRENCY}|%")
_ENGLISH_PRICE = re.compile(r"[-(]?[$£¥₹]\s*\d+,")  # $1,500 is never one and a half
_SPREADSHEET_ERROR = re.compile(r"#[\w/¡¿]+[!?]|#{3,}|Err:\d+")


class Notation(NamedTuple):
    """How a file was written, as far as its text or its reader said."""

    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    missing: tuple[str, ...] = ()  # its own words for an empty cell


class CellError(ValueError):
    """Cells that cannot be read, or not in one way only. The caller knows where they came from."""

    def __init__(self, rows: Array, problem: str, among_numbers: bool) -> None:
        super().__init__(problem)
        self.rows, self.among_numbers = rows, among_numbers


class Text(NamedTuple):
    """A column as its distinct cells, and each row's index among them."""

    cells: list[str]
    codes: Array

    @classmethod
    def of(cls, cells: Iterable[str]) -> "Text":
        index = numbering()
        codes = np.fromiter(map(index.__getitem__, cells), int)
        return cls(list(index), codes)

    @property
    def counts(self) -> Array:
        return np.bincount(self.codes, minlength=len(self.cells))

    @property
    def column(self) -> Array:
        return np.array(self.cells, dtype=object)[self.codes]

    def respelled(self, cells: list[str]) -> "Text":
        """With new spellings, of which the equal ones merge."""
        if cells == self.cells:
            return self
        merged = Text.of(cells)
        return Text(merged.cells, merged.codes[self.codes])

    def take(self, rows: Array) -> "Text":
        used, codes = np.unique(self.codes[rows], return_inverse=True)
        return Text([self.cells[k] for k in used.tolist()], codes)

    def error(self, cells: list[str], problem: str, among_numbers: bool = True) -> CellError:
        marked = np.array(list(map(set(cells).__contains__, self.cells)))
        return CellError(np.flatnonzero(marked[self.codes]), problem, among_numbers)


def numbering() -> dict[str, int]:
    """A dictionary that gives each new key the next number."""
    return defaultdict(count().__next__)


@cache
def _grammar(decimal: str) -> tuple[re.Pattern[str], dict[int, int | None]]:
    groups = ".,".replace(decimal, "") + _SPACES
    whole = (
        rf"\d+|[1-9]\d{{0,2}}(?:[{groups}]\d{{3}})+|[1-9]\d?(?:[{groups}]\d\d)+[{groups}]\d{{3}}"
    )
    digits = rf"(?:(?:{whole})(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][-+]?\d+)?"
    amount = rf"(?:(?:{_CURRENCY})\s*(-)?)?({digits})(-)?\s*(?:(%)|{_CURRENCY})?"
    pattern = rf"(\()?(?:\+|(-))?{amount}(?(1)\))"  # accountants put a loss in brackets
    return re.compile(pattern), str.maketrans(decimal, ".", groups)


def number(cell: str, decimal: str) -> float:
    """The cell's value with this decimal mark, or NaN.

    >>> [number(cell, ".") for cell in ("1,234.5", "-$3", "(2.50)", "12%", "TRUE", "1,5")]
    [1234.5, -3.0, -2.5, 0.12, 1.0, nan]
    """
    pattern, plain = _grammar(decimal)
    if not (match := pattern.fullmatch(cell if cell.isascii() else cell.translate(_NARROW))):
        return _TRUTH.get(cell.lower(), math.nan)
    *signs, digits, trailing_sign, percent = match.groups()
    value = float(digits.translate(plain)) / (100 if percent else 1)
    return math.nan if math.isinf(value) else -value if any(signs) or trailing_sign else value


def numbers(cells: list[str], decimal: str) -> Array:
    """`number` for many cells. Most columns need no more than `float`, which is far quicker."""
    with suppress(ValueError):
        if decimal == "." and "_" not in "".join(cells):
            values = np.fromiter(map(float, map(_AS_NAN.get, cells, cells)), float)
            return np.where(np.isinf(values), np.nan, values)
    return np.array([number(cell, decimal) for cell in cells])


def is_number(cell: str) -> bool:
    return bool(_PLAIN.fullmatch(cell)) or any(math.isfinite(number(cell, mark)) for mark in ".,")


def is_missing(cell: str) -> bool:
    return cell.lower() in _MISSING


def is_word(cell: str) -> bool:
    return not is_number(cell) and not is_missing(cell)


def decimal_mark(columns: Iterable[Iterable[str]]) -> tuple[str | None, str | None]:
    """The mark that some cell proves, as 92,8 does; failing that, a cell in doubt, as 4.500 is."""
    doubts = []
    for cells in columns:
        marked = [cell for cell in cells if "." in cell or "," in cell][:1000]
        point, comma = (np.array([number(cell, mark) for cell in marked]) for mark in ".,")
        points, commas = np.isfinite(point).sum(), np.isfinite(comma).sum()
        if 2 * max(points, commas) <= len(marked):  # text, in which a number is an accident
            continue
        if points != commas:
            return "." if points > commas else ",", None
        doubts += [marked[k] for k in np.flatnonzero(abs(point - comma) > 0)]
    if any(_ENGLISH_PRICE.match(cell) for cell in doubts):
        return ".", None
    return None, min(doubts, key=lambda cell: "," not in cell, default=None)


def with_blanks(text: Text, missing: Collection[str] = ()) -> Text:
    """Every word for an empty cell becomes one. Among initials, NA is Namibia or North America."""
    blank = {cell for cell in text.cells if len(cell) < 5 and cell.lower() in _MISSING}
    others = (cell for cell in text.cells if cell not in blank)
    if (
        "NA" in blank
        and len(blank) < len(text.cells)
        and all(re.fullmatch("[A-Z]{2}", cell) for cell in others)
    ):
        blank.discard("NA")
    blank.update(missing)
    return text.respelled(["" if cell in blank else cell for cell in text.cells]) if blank else text


def quantities(text: Text, values: Array, decimal: str, must: bool = False) -> Array | None:
    """A column's numbers, with NaN where it is empty, or None if it is a column of text.

    `values` has those of its distinct cells. A few words among many numbers are an error.
    """
    unread = np.flatnonzero(np.isnan(values)).tolist()
    if unread := [k for k in unread if text.cells[k] not in ("", "None")]:
        words, found = [text.cells[k] for k in unread], values[~np.isnan(values)]
        if not must and len(found) == 0:
            return None
        counts = text.counts
        wordy = counts[unread].sum() > counts[~np.isnan(values)].sum()
        few = len(found) <= FEW / 2 and (wordy or counts[unread].min() > 1)  # such as 1, 2, 3+
        codes = len(words) > max(5, len(found) / 10) and (wordy or (found % 1 == 0).all())
        if (few or codes) and not must:
            faulty = (_SPREADSHEET_ERROR.fullmatch(word) for word in words[:FEW])
            if not (any(faulty) or all(map(is_number, words))):
                return None
        cause = f" with the decimal mark {decimal!r}" if is_number(words[0]) else ""
        raise text.error(words, f"{words[0][:60]!r} is not a number{cause}")
    _require_one_unit(text, values)
    return values[text.codes]


def is_percentage(text: Text) -> bool:
    return "%" in (joined := "".join(text.cells)) or "％" in joined


def _require_one_unit(text: Text, values: Array) -> None:
    joined = "".join(text.cells)
    if re.fullmatch("[-+.,0-9e]*", joined):
        return
    units = list(dict.fromkeys(_UNIT.findall(joined)))
    if len(units) > 1:
        odd = [cell for cell in text.cells if units[0] not in cell and units[1] in cell]
        raise text.error(odd, f"it has both {units[0]} and {units[1]}")
    if units == ["%"]:
        bare = [c for c, x in zip(text.cells, values, strict=True) if "%" not in c and abs(x) > 0]
        if bare:
            raise text.error(bare, f"{bare[0]!r} lacks the % that the other cells have")
