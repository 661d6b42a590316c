"""Examples from a file of any kind."""

from typing import NamedTuple

import numpy as np

from manual_bp.core.arrays import real_array, require_finite
from manual_bp.core.model import Model
from manual_bp.core.names import Columns, listing, positions
from manual_bp.files.archives import read_archive
from manual_bp.files.columns import choose_columns
from manual_bp.files.models import whole
from manual_bp.files.reading import about, read_bytes
from manual_bp.files.tables import Table
from manual_bp.files.writing import PathLike
from manual_bp.primitives import Array


class Data(NamedTuple):
    X: Array
    y: Array | None  # (m,) for labels or one target, (m, K) for several
    columns: Columns = Columns()
    ignored: tuple[str, ...] = ()


def read_data(
    path: PathLike,
    *,
    label: str | None = None,
    ignore: str | None = None,
    header: bool | None = None,
    model: Model | None = None,
    labelled: bool = True,
) -> Data:
    """Read X and y. `label` and `ignore` list columns by name or number, between commas.

    With a `model`, X has the columns that it was trained on. Unless `labelled`, y is not read.
    """
    with about(path):
        content = read_bytes(path)
        if (arrays := read_archive(content)) is not None:
            if ignore:
                raise ValueError("--ignore is for tables in text; here X holds the inputs.")
            return _from_arrays(arrays, label, labelled, matlab=content[:2] != b"PK")
        table = Table(content, header)
        inputs, targets = choose_columns(table, label, ignore, model, labelled)
        return _from_table(table, inputs, targets if labelled else [])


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


def _from_table(table: Table, inputs: list[int], targets: list[int]) -> Data:
    if len(targets) > 1:
        X, y = np.hsplit(table.read(inputs + targets)[0], [len(inputs)])
    else:
        X, y = table.read(inputs, *targets)  # type: ignore[assignment]
    roles = dict.fromkeys(inputs, "x") | dict.fromkeys(targets, "y")
    layout = "".join(roles.get(j, "-") for j in range(table.width))
    if not (names := table.names):
        return Data(X, y, Columns(layout=layout))
    x_names, y_names = (tuple(names[j] for j in part) for part in (inputs, targets))
    positions(x_names, names)  # two columns of one name could not be told apart later
    ignored = tuple(name for j, name in enumerate(names) if name and j not in roles)
    return Data(X, y, Columns(x_names, y_names, layout), ignored)
