"""Examples from a file of any kind."""

from typing import Any, NamedTuple

from manual_bp.core.arrays import real_array, require_finite
from manual_bp.core.cells import Notation
from manual_bp.core.encoding import with_reasons
from manual_bp.core.frames import Frame
from manual_bp.core.model import Model
from manual_bp.core.names import listing
from manual_bp.files.archives import read_archive
from manual_bp.files.columns import choose_columns, chosen
from manual_bp.files.examples import TableExamples
from manual_bp.files.models import whole
from manual_bp.files.reading import ReadingOptions, about, read_bytes
from manual_bp.files.tables import Table
from manual_bp.files.workbooks import is_workbook
from manual_bp.files.writing import PathLike
from manual_bp.primitives import Array


class Data(NamedTuple):
    X: Frame | Array  # a Frame from a table
    y: Array | None  # (m,) for labels or one target, (m, K) for several
    notes: tuple[str, ...] = ()  # sentences on the rows and sheets that were left out
    ids: tuple[tuple[str, list[str]], ...] = ()  # the name and cells of each column asked for

    def notes_for(self, model: Model) -> tuple[str, ...]:
        """All that a model leaves out of this data, or fills in."""
        if not isinstance(self.X, Frame):
            return self.notes
        columns = [f"Left out {with_reasons(self.X.left_out)}."] if self.X.left_out else []
        return (*self.notes, *columns, *(model.encoding.notes(self.X) if model.encoding else ()))


def read_data(
    path: PathLike,
    *,
    model: Model | None = None,
    labelled: bool = True,
    ids: str | None = None,
    **options: Any,
) -> Data:
    """Read X and y, with the options of `ReadingOptions`.

    With a `model`, X has the columns that it was trained on. Unless `labelled`, y is not read.
    `ids` lists columns to return as written.
    """
    reading = ReadingOptions(**options)
    with about(path):
        content = read_bytes(path)
        if not is_workbook(content) and (arrays := read_archive(content)) is not None:
            if given := [
                name for name, value in (options | {"id": ids}).items() if value and name != "label"
            ]:
                raise ValueError(f"--{given[0]} is for tables; here X holds the inputs.")
            return _from_arrays(arrays, reading.label, labelled, matlab=content[:2] != b"PK")
        learned, names = (model.notation, model.columns.inputs) if model else (Notation(), None)
        table = Table(content, reading, learned, names or ())
        carried = chosen(table, ids)
        roles = choose_columns(table, reading, model, labelled, carried)
        examples = TableExamples(
            table, roles if labelled else roles._replace(targets=[]), reading, model, carried
        )
        y = examples.targets() if labelled else None
        spelled = tuple((table.title(j), examples.spelled(j)) for j in carried)
        return Data(examples.inputs(), y, tuple(table.notes), spelled)


def _from_arrays(arrays: dict[str, Array], label: str | None, labelled: bool, matlab: bool) -> Data:
    def named(*names: str) -> Array:
        for name in names:
            if name in arrays:
                return arrays[name]
        found = listing(list(arrays)) or "nothing"
        raise ValueError(f"It has no array called {' or '.join(names[:2])}; it holds {found}.")

    X = real_array(named("X", "x"), "X")
    if X.ndim == 0 or X.size == 0:
        raise ValueError(f"X has shape {X.shape}: there are no examples.")
    X = X.reshape(len(X), -1)
    require_finite(X, "X")
    if not labelled:
        return Data(X, None)
    y = named(label) if label else named("y", "Y")
    if y.size == len(X):
        y = y.ravel()
    if y.shape[:1] != X.shape[:1]:
        cure = "Each example has a row: is one of them transposed?"
        raise ValueError(f"X has shape {X.shape}, but y has shape {y.shape}. {cure}")
    return Data(X, y.astype(str) if y.dtype.kind == "S" else whole(y) if matlab else y)
