"""Which columns of a table are inputs, which are targets, and which are neither."""

import re

from manual_bp.core.model import Model
from manual_bp.core.names import positions
from manual_bp.files.layout import counts_up
from manual_bp.files.tables import Table

Roles = tuple[list[int], list[int]]  # the inputs and the targets

_ENOUGH_ROWS = 1000
_UNNAMED = re.compile(r"|Unnamed: \d+(\.\d+)?|\.\.\.1")  # as pandas and R call a saved index
_INDEX = re.compile(
    r"(?i:index|idx|id|row|rownames|#|n[or]\.?|.*[_ ](id|no\.?|number))|.*[a-z]I[dD]"
)


def choose_columns(
    table: Table, label: str | None, ignore: str | None, model: Model | None, labelled: bool
) -> Roles:
    targets = _chosen(table, label)
    skipped = _blank_columns(table) | set(_chosen(table, ignore))
    if ignore is None:
        skipped |= _index_columns(table) - set(targets)
    rest = [j for j in range(table.width) if j not in skipped and j not in targets]
    may_count = ignore is None and not table.names and 0 in rest and _counts_rows(table)
    if model is None:
        return _for_training(rest, targets, may_count)
    return _for_model(table, rest, targets, may_count, model, labelled)


def _for_training(rest: list[int], targets: list[int], may_count: bool) -> Roles:
    inputs, targets = (rest, targets) if targets else (rest[:-1], rest[-1:])
    if not inputs:
        raise ValueError("It needs a column of inputs beside the column of labels.")
    if may_count and len(inputs) > 1:
        raise _index_in_doubt()
    return inputs, targets


def _for_model(
    table: Table, rest: list[int], targets: list[int], may_count: bool, model: Model, labelled: bool
) -> Roles:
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
    layouts = unlabelled if targets else layouts if labelled else layouts + unlabelled
    readings = _readings(rest, layouts)
    if may_count and not (readings and (n == 1 or 0 not in readings[0][0])):
        readings += _readings(rest[1:], layouts)
    if not readings:
        needed = f"{n} inputs" + (" and a label" if labelled else "")
        raise ValueError(f"It has {len(rest + targets)} columns, but the network needs {needed}.")
    inputs, others = readings[0]
    if any(x != inputs for x, _ in readings):
        raise (
            _index_in_doubt()
            if may_count
            else ValueError(
                f"It is not clear which {n} of its columns are the inputs; --ignore the others."
            )
        )
    return inputs, targets or others


def _readings(columns: list[int], layouts: list[str]) -> list[Roles]:
    """The inputs and the targets, by each layout that is as wide as the table."""

    def marked(layout: str, role: str) -> list[int]:
        return [j for j, letter in zip(columns, layout, strict=True) if letter == role]

    return [(marked(s, "x"), marked(s, "y")) for s in layouts if len(s) == len(columns)]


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
    return {j for j in unnamed if not any(table.column(j, _ENOUGH_ROWS))}


def _index_columns(table: Table) -> set[int]:
    """Leading columns that only tell the rows apart. In a sorted file they give the label away."""
    found = set()
    for j, name in enumerate((table.names or [])[:-2]):
        if _UNNAMED.fullmatch(name) and not any(table.column(j, 1)):
            continue
        if not (_UNNAMED.fullmatch(name) or (_INDEX.fullmatch(name) and _is_key(table, j))):
            break
        found.add(j)
    return found


def _is_key(table: Table, j: int) -> bool:
    cells = list(table.column(j, _ENOUGH_ROWS))
    return len(set(cells)) == len(cells) and not any("." in cell or "," in cell for cell in cells)


def _counts_rows(table: Table) -> bool:
    start = list(table.column(0, 4))
    return len(start) == 4 and counts_up(start) and counts_up(table.column(0, _ENOUGH_ROWS))


def _index_in_doubt() -> ValueError:
    return ValueError(
        "Column 1 counts the rows, so it may be a saved index. Add a header, or tell train and "
        "predict to leave it out with --ignore 1, or to keep it with --ignore none."
    )
