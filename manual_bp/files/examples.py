"""The examples in a table: its columns as numbers, categories and labels."""

import shlex
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from manual_bp.core import cells
from manual_bp.core.cells import CellError, Notation, Text
from manual_bp.core.frames import Frame, Kind, typed
from manual_bp.core.model import Model
from manual_bp.core.names import Columns, positions
from manual_bp.files.columns import Roles, chosen
from manual_bp.files.labels import read_labels
from manual_bp.files.layout import header_in_doubt
from manual_bp.files.reading import ReadingOptions
from manual_bp.files.tables import Table, rows_named
from manual_bp.files.totals import totals_rows
from manual_bp.primitives import Array


class TableExamples:
    """The cells of a table's inputs and targets, without the rows that are not examples."""

    def __init__(
        self,
        table: Table,
        roles: Roles,
        reading: ReadingOptions,
        model: Model | None,
        ids: list[int],
    ) -> None:
        self._table, self._roles, self._reading, self._model = table, roles, reading, model
        inputs, targets, _ = roles
        kinds = model.encoding.kinds if model and model.encoding else ["number"] * len(inputs)
        self._trained = dict(zip(inputs, kinds, strict=True)) if model else {}
        self._numbers = set(chosen(table, reading.numbers))
        self._categories = set(chosen(table, reading.categories)) - self._trained.keys()
        self._categories |= {j for j, kind in self._trained.items() if isinstance(kind, tuple)}
        learned = model.notation if model else Notation()
        missing = (*learned.missing, *(reading.missing or ()))

        used, as_text = inputs + targets, {*targets[:1], *ids, *self._categories}
        self._values, found, decimal = table.read(
            {*used} - self._categories, as_text, reading.decimal
        )
        self._rows = np.arange(len(self._values))  # those of the table that are still kept
        texts = {j: cells.with_blanks(found[j], missing) for j in used if j in found}
        decimal = decimal or self._decimal_mark(texts, learned)
        self._decimal = decimal or "."
        self.notation = Notation(table.separator, decimal, table.encoding, missing)
        self._texts = found | texts
        self._parsed = {j: cells.numbers(text.cells, self._decimal) for j, text in texts.items()}
        for j, text in texts.items():
            self._values[:, j] = self._parsed[j][text.codes]
        for code in filter(cells.is_number, missing):  # such as -999
            self._values[self._values == cells.number(code, self._decimal)] = np.nan
        self._keep_examples()

    def inputs(self) -> Frame:
        (inputs, targets, left_out), table = self._roles, self._table
        side_by_side = inputs == list(range(inputs[0], inputs[-1] + 1))
        X = self._values[:, inputs[0] : inputs[-1] + 1] if side_by_side else self._values[:, inputs]
        kinds: list[Kind] = ["number"] * len(inputs)
        for i, j in enumerate(inputs):
            if j in self._texts:
                X[:, i], kinds[i] = typed(self._texts[j], self._quantities(j, j in self._trained))
            if j in self._trained:
                self._require_as_trained(j, X[:, i], kinds[i])
        roles = dict.fromkeys(inputs, "x") | dict.fromkeys(targets, "y")
        columns = Columns(layout="".join(roles.get(j, "-") for j in range(table.width)))
        if names := table.names:
            x_names, y_names = (tuple(names[j] for j in part) for part in (inputs, targets))
            positions(x_names, names)  # two columns of one name could not be told apart later
            columns = columns._replace(inputs=x_names, targets=y_names)
        reasons = {table.title(j): why for j, why in sorted(left_out.items())}
        return Frame(X, tuple(kinds), columns, self.notation, reasons)

    def targets(self) -> Array:
        j, *more = targets = self._roles.targets
        if more or j in self._numbers:
            for k in self._texts.keys() & targets:
                self._quantities(k, must=True)
            return self._values[:, targets if more else j]
        text = self._texts[j]
        if j in self._categories:
            return text.column
        with self._locating(j):
            y = read_labels(text, self._parsed[j], self._decimal)
        alone = np.flatnonzero(text.counts == 1).tolist() == [text.codes[0]]
        guessed = self._reading.header is None and not self._table.names
        if guessed and alone and y.dtype == object and len(y) > 4 * len(text.cells):
            (line,) = self._table.lines_of(self._rows[:1])
            raise header_in_doubt(line, f"no other row has the label {y[0]!r}")
        return y

    def spelled(self, j: int) -> list[str]:
        return self._texts[j].column.tolist()

    def _decimal_mark(self, texts: dict[int, Text], learned: Notation) -> str | None:
        """A file has one: that which a cell proves, or that of the training file if it is alike."""
        table = self._table
        proved, doubt = cells.decimal_mark(texts[j].cells for j in texts.keys() - self._categories)
        if proved or not doubt:
            return proved
        if "." in doubt and table.in_workbook:
            return "."
        if learned.decimal and (table.width == 1 or table.separator == learned.separator):
            return learned.decimal
        if "," not in doubt and table.separator in ", " and learned.decimal != ",":
            return "."
        j = next(j for j, text in texts.items() if doubt in text.cells)
        place = self._place(texts[j].error([doubt], "").rows[:1], j)
        raise ValueError(
            f"{place}: {doubt!r} is {cells.number(doubt, '.'):g} with --decimal . and "
            f"{cells.number(doubt, ','):g} with --decimal , and no cell says which."
        )

    def _keep_examples(self) -> None:
        (inputs, targets, _), table = self._roles, self._table
        used = inputs + targets
        self._leave_out(self._units_row(), "units")
        numbers = self._values if len(used) == table.width else self._values[:, used]
        self._leave_out(
            totals_rows(numbers, [self._texts[j] for j in sorted(self._texts)]), "totals"
        )
        for j in targets:
            blank = self._blank(j)
            if 2 * blank.sum() > len(blank):
                raise ValueError(
                    f"{table.title(j)!r} is empty in {blank.sum():,} of {len(blank):,} rows. "
                    "If the labels are in another column, name it with --label."
                )
            self._leave_out(np.flatnonzero(blank).tolist(), "no label")

    def _units_row(self) -> list[int]:
        """A second row of the header has words above every column of numbers."""
        numeric = [j for j in self._roles.inputs if not np.isnan(self._values[1:20, j]).all()]
        if not self._table.names or not np.isnan(self._values[0, numeric]).all():
            return []
        columns = [self._texts[j] for j in numeric if j in self._texts]
        units = [t for t in columns if t.cells[t.codes[0]] and t.counts[t.codes[0]] == 1]
        return [0] if len(units) > 1 else []

    def _blank(self, j: int) -> Array:
        if j not in self._texts:
            return np.isnan(self._values[:, j])
        if j in self._numbers:
            return np.isnan(self._parsed[j])[self._texts[j].codes]
        text = self._texts[j]
        return text.codes == (text.cells.index("") if "" in text.cells else -1)

    def _leave_out(self, rows: list[int], why: str) -> None:
        if not rows:
            return
        self._table.note_lines(self._table.lines_of(self._rows[rows]), why)
        kept = np.delete(np.arange(len(self._rows)), rows)
        self._rows, self._values = self._rows[kept], self._values[kept]
        for j, text in self._texts.items():
            if j in self._parsed:
                self._parsed[j] = self._parsed[j][np.unique(text.codes[kept])]
            self._texts[j] = text.take(kept)

    def _quantities(self, j: int, must: bool) -> Array | None:
        if j in self._categories:
            return None
        if j in self._numbers:
            return self._values[:, j]
        with self._locating(j):
            return cells.quantities(self._texts[j], self._parsed[j], self._decimal, must)

    def _require_as_trained(self, j: int, values: Array, kind: Kind) -> None:
        assert self._model
        trained, problem = self._trained[j], None
        if not self._model.encoding:
            rows, problem = np.isnan(values), "the value is missing, and this model cannot fill it"
        elif j in self._numbers:
            return
        elif (trained, kind) == ("percent", "number"):
            rows, problem = abs(values) > 1, "it had a % sign in training, where 12% was 0.12"
        elif (trained, kind) == ("number", "percent"):
            rows, problem = abs(values) > 0, "it had no % sign in training, and 12% is 0.12"
        if problem and rows.any():
            cure = f" To take it as it is, use --numbers {j + 1}." * bool(self._model.encoding)
            raise ValueError(f"{self._place(np.flatnonzero(rows), j)}: {problem}.{cure}")

    @contextmanager
    def _locating(self, j: int) -> Iterator[None]:
        try:
            yield
        except CellError as error:
            column = shlex.quote(self._table.title(j)) if self._table.names else j + 1
            cures = []
            if error.among_numbers:
                cures.append(f"--numbers {column} to read its numbers and take the rest as empty")
            if j not in self._trained:
                cures.append(f"--categories {column} to take each cell as written")
            raise ValueError(
                f"{self._place(error.rows, j)}: {error}. Mend it, or use {', or '.join(cures)}."
            ) from None

    def _place(self, rows: Array, j: int) -> str:
        name = f" ({self._table.names[j]!r})" if self._table.names else ""
        lines = rows_named(self._table.lines_of(self._rows[rows]))
        return f"{lines.capitalize()}, column {j + 1}{name}"
