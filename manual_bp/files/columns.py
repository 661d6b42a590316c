"""Which columns of a table are inputs, which are targets, and which are neither."""

import re
from typing import NamedTuple

from manual_bp.core.cells import is_word
from manual_bp.core.frames import KEY_ROWS, counts_rows, is_id, may_be_id
from manual_bp.core.model import Model
from manual_bp.core.names import listing, positions
from manual_bp.files.reading import ReadingOptions
from manual_bp.files.tables import Table

_NUMBERED = re.compile(r"(?i).*[_ ](no\.?|num|number)")  # an order's number, or an atom's
_INPUT = re.compile(r"(?i)x_?\d+")


class Roles(NamedTuple):
    inputs: list[int]
    targets: list[int]
    left_out: dict[int, str]  # and why


def choose_columns(
    table: Table, reading: ReadingOptions, model: Model | None, labelled: bool, carried: list[int]
) -> Roles:
    targets, ignored = chosen(table, reading.label), chosen(table, reading.ignore)
    unnamed = [j for j in range(table.width) if not (table.names and table.names[j])]
    blank = [j for j in unnamed if table.is_blank(j)]
    left_out = dict.fromkeys(ignored, "ignored")
    taken = {*blank, *ignored, *targets, *carried}
    rest = [j for j in range(table.width) if j not in taken]
    if model and model.columns.inputs and table.names:
        inputs = positions(model.columns.inputs, table.names)
        rest = [j for j in rest if j not in inputs]
        if labelled and not targets:
            wanted = model.columns.targets or ["y"]
            only = len(rest) == 1 and not may_be_id(table.names[rest[0]])
            targets = rest if only else positions(wanted, table.names)
        unused = [
            j
            for j in rest
            if j not in targets and table.names[j] not in (model.columns.targets or ())
        ]
        return Roles(inputs, targets, dict.fromkeys(unused, "not in the model") | left_out)
    kept = {*chosen(table, reading.numbers), *chosen(table, reading.categories)}
    if "none" not in (reading.ignore or "").split(","):
        ids = [
            j for j in _id_columns(table, rest if targets or model else rest[:-1]) if j not in kept
        ]
        if len(rest) - len(ids) > (not targets and labelled):
            left_out |= dict.fromkeys(ids, "an id")
            rest = [j for j in rest if j not in ids]
    counter = None if reading.ignore else _counter(table, [j for j in rest[:-1] if j not in kept])
    if model:
        inputs, targets = _by_place(table, rest, targets, counter, model, labelled)
        others = [j for j in rest if j not in inputs and j not in targets]
        return Roles(inputs, targets, dict.fromkeys(others, "not in the model") | left_out)
    inputs, last = (rest, targets) if targets else (rest[:-1], rest[-1:])
    if not inputs:
        raise ValueError("It needs a column of inputs beside the column of labels.")
    if counter is not None and len(inputs) > 1:
        raise _index_in_doubt(table, counter)
    if not targets and table.names and table.names[last[0]] and _id_columns(table, last):
        raise ValueError(f"The last column, {table.title(last[0])!r}, is an id. Use --label.")
    unexplained = not targets and not table.names and last[0] + 1 in blank
    if unexplained and not is_word(table.column(last[0], 1)[0]):
        raise ValueError(
            f"The last column, {last[0] + 2}, is empty: are the labels missing? If each row "
            f"only ends in a separator, use --label {last[0] + 1}."
        )
    return Roles(inputs, last, left_out)


def chosen(table: Table, choice: str | None) -> list[int]:
    """The columns that an option lists. A name wins over a number."""
    names, found = table.names or [], []
    for part in [choice] if choice in names else map(str.strip, (choice or "").split(",")):
        if not part or (part == "none" and part not in names):
            continue
        if part in names or (names and not part.isdecimal()):
            found += positions([part], names)
        elif part.isdecimal() and 1 <= int(part) <= table.width:
            found.append(int(part) - 1)
        else:
            raise ValueError(f"There is no column {part!r}; they count from 1 to {table.width}.")
    return list(dict.fromkeys(found))


def _id_columns(table: Table, among: list[int]) -> list[int]:
    """A column with no name is an index only if it comes first."""
    names = table.names or []
    named = [j for j in among if names and (names[j] or j == among[0]) and may_be_id(names[j])]
    return [j for j in named if is_id(names[j], table.column(j, KEY_ROWS))]


def _counter(table: Table, inputs: list[int]) -> int | None:
    """A first column that counts the rows, with no name that says whether it is an id."""
    if not inputs or inputs[0] or (table.names and not _NUMBERED.fullmatch(table.names[0])):
        return None
    return 0 if counts_rows(table.column(0, 8)) and counts_rows(table.column(0, KEY_ROWS)) else None


def _by_place(
    table: Table,
    rest: list[int],
    targets: list[int],
    counter: int | None,
    model: Model,
    labelled: bool,
) -> tuple[list[int], list[int]]:
    """The inputs and the targets, where the model or the table has no names."""
    n, K, trained = model.width, model.net.sizes[-1], model.columns.layout
    layouts = (
        [trained, trained.replace("-", "")] if trained else ["x" * n + "y" * k for k in (1, K)]
    )
    unlabelled = [layout.replace("y", "") for layout in layouts]
    layouts = unlabelled if targets else layouts if labelled else layouts + unlabelled
    readings = _readings(rest, layouts)
    if counter is not None and not (readings and (n == 1 or counter not in readings[0][0])):
        readings += _readings(rest[1:], layouts)
    ones = table.column(rest[0], KEY_ROWS) if len(rest) > n and not trained else []
    bias = len(ones) > 1 and all(re.fullmatch(r"1([.,]0*)?(e\+0+)?", cell) for cell in ones)
    cure = f" If {table.title(rest[0])!r} is the bias's 1, --ignore {rest[0] + 1}." if bias else ""
    if not readings:
        needed = f"{n} inputs" + (" and a label" if labelled else "")
        raise ValueError(
            f"It has {len(rest + targets)} columns, but the network needs {needed}.{cure}"
        )
    inputs, others = readings[0]
    if any(x != inputs for x, _ in readings):
        if counter is not None:
            raise _index_in_doubt(table, counter)
        raise ValueError(
            f"It is not clear which {n} of its columns are inputs; --ignore the others."
        )
    titles = [table.title(j) for j in others]
    named = table.names and titles and titles[0].lower().startswith(("y", "t"))
    shifted = bias and not named and (len(others) > 1 or not labelled)
    if not trained and others and (shifted or _INPUT.fullmatch(titles[0])):
        raise ValueError(
            f"The network has {n} inputs, which would leave {listing(titles)} as its targets."
            f"{cure} If they are, say so with --label {','.join(str(j + 1) for j in others)}."
        )
    return inputs, targets or others


def _readings(columns: list[int], layouts: list[str]) -> list[tuple[list[int], list[int]]]:
    """The inputs and the targets, by each layout that is as wide as the table."""

    def marked(layout: str, role: str) -> list[int]:
        return [j for j, letter in zip(columns, layout, strict=True) if letter == role]

    return [(marked(s, "x"), marked(s, "y")) for s in layouts if len(s) == len(columns)]


def _index_in_doubt(table: Table, j: int) -> ValueError:
    name = f" ({table.names[j]!r})" if table.names else ""
    return ValueError(
        f"Column {j + 1}{name} counts the rows, so it may be an id. Leave it out with "
        f"--ignore {j + 1}, or keep it with --ignore none."
    )
