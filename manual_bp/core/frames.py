"""Tables whose cells may be text or empty, and making one of a data frame."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from manual_bp.core import cells
from manual_bp.core.cells import CellError, Notation, Text
from manual_bp.core.names import Columns, column_names
from manual_bp.primitives import Array

Kind = str | tuple[str, ...]  # "number", "percent", or a column's categories

KEY_ROWS = 1000  # enough to tell an id from a column whose values repeat
_SAVED_INDEX = re.compile(r"Unnamed: \d+(\.\d+)?|\.\.\.1|")  # as pandas and R call it
_ID = re.compile(
    r"(?i:index|idx|(.*[_ .-])?(uu)?id|row|rownames|#|n[or]\.?|编号|序号)|.*[a-z]I[dD]"
)


@dataclass(frozen=True)
class Frame:
    """Inputs before they are encoded. In a column of text, a value is an index into its kind."""

    values: Array  # (m, n), with NaN for an empty cell among numbers
    kinds: tuple[Kind, ...]
    columns: Columns
    notation: Notation = field(default_factory=Notation)
    left_out: Mapping[str, str] = field(default_factory=dict)  # the source's other columns, and why

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: Array | slice) -> "Frame":
        return replace(self, values=self.values[rows])

    def without(self, reasons: Mapping[int, str]) -> "Frame":
        if not reasons:
            return self
        names, (inputs, targets, layout) = self.columns.input_names, self.columns
        kept = [j for j in range(len(self.kinds)) if j not in reasons]
        roles = iter("-" if j in reasons else "x" for j in range(len(self.kinds)))
        return Frame(
            self.values[:, kept],
            tuple(self.kinds[j] for j in kept),
            Columns(
                inputs and tuple(inputs[j] for j in kept),
                targets,
                "".join(next(roles) if role == "x" else role for role in layout or ""),
            ),
            self.notation,
            {**self.left_out, **{names[j]: reason for j, reason in reasons.items()}},
        )


def may_be_id(name: str) -> bool:
    return bool(_SAVED_INDEX.fullmatch(name) or _ID.fullmatch(name))


def is_id(name: str, column: Sequence[str]) -> bool:
    """Whether a column only tells the rows apart. In a sorted table it gives the label away."""
    filled = [cell for cell in column if cell]
    if not (may_be_id(name) and filled):
        return False
    if any(cells.number(cell, mark) % 1 > 0 for cell in filled for mark in ".," if mark in cell):
        return False
    return len(set(filled)) == len(filled) > 1 or (
        bool(_SAVED_INDEX.fullmatch(name)) and counts_rows(filled)
    )


def counts_rows(column: Sequence[str]) -> bool:
    """Whether nearly every cell is one more than the cell above."""
    steps = np.diff(cells.numbers(list(column), "."))
    return len(steps) >= 3 and bool(np.mean(steps == 1) >= 0.8)


def as_frame(
    X: Any, kinds: Sequence[Kind] | None = None, decimal: str | None = None, name: str = "X"
) -> Any:
    """X as a Frame, if it is a data frame or holds text. Any other X comes back as it is.

    `kinds` and `decimal` are those that a model was trained on.
    """
    if isinstance(X, Frame):
        return X
    try:
        table = np.asarray(X)
    except ValueError:  # rows of different lengths, which the usual checks will name
        return X
    numeric = table.dtype.kind in "biuf"
    if table.ndim != 2 or not table.size or (kinds and len(kinds) != table.shape[1]):
        return X
    dtypes = kinds or list(getattr(X, "dtypes", ()))
    categorical = {j for j, t in enumerate(dtypes) if type(t) is tuple or str(t) == "category"}
    if numeric and not categorical and not hasattr(X, "columns"):
        return X
    columns = Columns(column_names(X), None, "x" * table.shape[1])
    table = table if numeric and not categorical else np.asarray(X, dtype=object)
    values, texts = _numbers_and_texts(table, categorical)
    proved, doubt = cells.decimal_mark(texts[j].cells for j in texts.keys() - categorical)
    if doubt and "," in doubt and not decimal:
        raise ValueError(
            f"{name} holds {doubt!r}, whose comma could mark decimals or thousands. Say which "
            "when you read the file, as with the decimal= or thousands= of pandas."
        )
    decimal = proved or decimal
    found: list[Kind] = ["number"] * table.shape[1]
    for j, text in texts.items():
        mark, read = decimal or ".", None
        try:
            if j not in categorical:
                read = cells.quantities(text, cells.numbers(text.cells, mark), mark, bool(kinds))
        except CellError as error:
            place = f"{name}[{error.rows[0]}, {columns.inputs[j] if columns.inputs else j!r}]"
            cure = "" if kinds else " If the column holds categories, give it the dtype 'category'."
            raise ValueError(f"{place}: {error}, in a column of numbers.{cure}") from None
        values[:, j], found[j] = typed(text, read)
    frame = Frame(values, tuple(found), columns, Notation(decimal=decimal))
    ids = {
        j: "an id"
        for j, title in enumerate(() if kinds else columns.inputs or ())
        if may_be_id(title) and is_id(title, list(map(_spelled, table[:KEY_ROWS, j].tolist())))
    }
    return frame.without(ids if len(ids) < len(found) else {})


def as_quantities(y: Any, decimal: str | None = None) -> Any:
    """Targets written as text, such as "€1,200.50", as numbers. Any other y comes back as it is."""
    table = np.asarray(y)
    if table.dtype.kind not in "OU" or table.ndim not in (1, 2) or not table.size:
        return y
    table = table.reshape(len(table), -1)
    return as_frame(table, ["number"] * table.shape[1], decimal, "y").values


def typed(text: Text, read: Array | None) -> tuple[Array, Kind]:
    """A column as a Frame holds it, given its numbers if it has any."""
    if read is None:
        return text.codes, tuple(text.cells)
    return read, "percent" if cells.is_percentage(text) else "number"


def _numbers_and_texts(table: Array, categorical: set[int]) -> tuple[Array, dict[int, Text]]:
    if table.dtype != object:
        return table, {}
    values, texts = np.zeros(table.shape), {}
    for j, column in enumerate(table.T):
        with suppress(TypeError, ValueError):
            if j not in categorical and str not in set(map(type, column)):
                values[:, j] = column
                continue
        texts[j] = cells.with_blanks(Text.of(map(_spelled, column)))
    return values, texts


def _spelled(cell: Any) -> str:
    """As a file would have it. pandas turns whole numbers into floats beside an empty cell."""
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return "" if cell is None else str(cell).strip()
