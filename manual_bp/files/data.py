"""Examples from a file: which of its columns are inputs, and which are targets."""

import re
from itertools import islice
from typing import NamedTuple

import numpy as np

from manual_bp.arrays import real_array, require_finite
from manual_bp.files.archives import read_archive
from manual_bp.files.layout import counts_up
from manual_bp.files.models import whole
from manual_bp.files.reading import about, read_bytes
from manual_bp.files.tables import Table
from manual_bp.files.writing import PathLike
from manual_bp.model import Columns, Model, listing, positions
from manual_bp.primitives import Array

_UNNAMED = re.compile(r"|Unnamed: \d+(\.\d+)?|\.\.\.1")  # as pandas and R call a saved index
_INDEX = re.compile(
    r"(?i:index|idx|id|row|rownames|#|n[or]\.?|.*[_ ](id|no\.?|number))|.*[a-z]I[dD]"
)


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
        targets = _chosen(table, label)
        skipped = _blank_columns(table) | set(_chosen(table, ignore))
        if ignore is None:
            skipped |= _index_columns(table) - set(targets)
        rest = [j for j in range(table.width) if j not in skipped and j not in targets]
        may_count = ignore is None and not table.names and 0 in rest and _counts_rows(table, 0)
        if model is None:
            inputs, targets = _for_training(rest, targets, may_count)
        else:
            inputs, targets = _for_model(table, rest, targets, may_count, model, labelled)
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


def _for_training(
    rest: list[int], targets: list[int], may_count: bool
) -> tuple[list[int], list[int]]:
    inputs, targets = (rest, targets) if targets else (rest[:-1], rest[-1:])
    if not inputs:
        raise ValueError("It needs a column of inputs beside the column of labels.")
    if may_count and len(inputs) > 1:
        raise _index_in_doubt()
    return inputs, targets


def _for_model(
    table: Table, rest: list[int], targets: list[int], may_count: bool, model: Model, labelled: bool
) -> tuple[list[int], list[int]]:
    """Match columns by name where both sides have names, and else by their places."""
    x_names, y_names, trained = model.columns
    if x_names and table.names:
        inputs = positions(x_names, table.names)
        if labelled and not targets:
            others = [j for j in rest if j not in inputs]
            targets = others if len(others) == 1 else positions(y_names or ["y"], table.names)
        return inputs, targets
    n, K = model.net.sizes[0], model.net.sizes[-1]
    layouts = (
        [trained, trained.replace("-", "")] if trained else ["x" * n + "y" * k for k in (1, K)]
    )
    unlabelled = [layout.replace("y", "") for layout in layouts]
    layouts = unlabelled if targets else layouts if labelled else unlabelled + layouts

    def fit(columns: list[int]) -> tuple[list[int], list[int]] | None:
        for layout in layouts:
            if len(layout) == len(columns):
                x, y = ([j for j, r in zip(columns, layout, strict=True) if r == c] for c in "xy")
                return x, targets or y
        return None

    kept, dropped = fit(rest), fit(rest[1:]) if may_count else None
    if kept and dropped and kept[0] != dropped[0] and n > 1:
        raise _index_in_doubt()
    if found := kept or dropped:
        return found
    needed = f"{n} inputs" + (" and a label" if labelled else "")
    raise ValueError(f"It has {len(rest) + len(targets)} columns, but the network needs {needed}.")


def _chosen(table: Table, choice: str | None) -> list[int]:
    """The columns that an option lists. A name wins over a number."""
    names = table.names or []
    if not choice or (choice == "none" and choice not in names):
        return []
    chosen = []
    for part in [choice] if choice in names else map(str.strip, choice.split(",")):
        if part in names or (names and not part.isdecimal()):
            chosen += positions([part], names)
        elif part.isdecimal() and 1 <= int(part) <= table.width:
            chosen.append(int(part) - 1)
        else:
            raise ValueError(f"There is no column {part!r}; they count from 1 to {table.width}.")
    return list(dict.fromkeys(chosen))


def _blank_columns(table: Table) -> set[int]:
    first = next(table.rows()).cells
    unnamed = [j for j in range(table.width) if not first[j] and not (table.names or first)[j]]
    return {j for j in unnamed if not any(table.column(j))}


def _index_columns(table: Table) -> set[int]:
    """Leading columns that only tell the rows apart. In a sorted file they give the label away."""
    found = set()
    for j, name in enumerate((table.names or [])[:-2]):
        if _UNNAMED.fullmatch(name) and not any(islice(table.column(j), 1)):
            continue
        if not (_UNNAMED.fullmatch(name) or (_INDEX.fullmatch(name) and _is_key(table, j))):
            break
        found.add(j)
    return found


def _is_key(table: Table, j: int) -> bool:
    cells = list(islice(table.column(j), 1000))
    return len(set(cells)) == len(cells) and not any("." in cell or "," in cell for cell in cells)


def _counts_rows(table: Table, j: int) -> bool:
    cells = list(islice(table.column(j), 1000))
    return len(cells) > 3 and counts_up(cells)


def _index_in_doubt() -> ValueError:
    return ValueError(
        "Column 1 counts the rows, so it may be a saved index. Add a header, or tell train and "
        "predict to leave it out with --ignore 1, or to keep it with --ignore none."
    )
