"""The record of one pass forward and back, and how it is shown in a terminal and a notebook."""

from dataclasses import dataclass
from html import escape
from typing import NamedTuple

import numpy as np

from manual_bp.core.network import dashed
from manual_bp.equations import Layers
from manual_bp.primitives import Array

_MOST_ROWS, _MOST_COLUMNS = 12, 7  # beyond these, each array is summarised


class Quantity(NamedTuple):
    """One array of a trace, such as `delta[2]`, and the equation that gives it."""

    name: str
    layer: int
    equation: str
    values: Array


@dataclass(frozen=True, eq=False, repr=False)
class Trace:
    """Each array is under its layer's number l, with an example to a row and no bias unit.

    It prints as a table: of every value if the arrays are small, else of a summary of each.
    """

    cost: float
    z: Layers  # l = 2..L
    a: Layers  # l = 1..L
    delta: Layers  # l = 2..L
    Delta: Layers  # l = 1..L−1
    grad: Layers  # l = 1..L−1

    def __repr__(self) -> str:
        rows = _table(self)
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = [
            " ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]).rstrip()
            for name, *cells in rows
        ]
        return "\n".join([_caption(self), "", *lines])

    def _repr_html_(self) -> str:
        def row(cells: list[str], tag: str) -> str:
            name, *rest = map(escape, cells)
            values = "".join(f"<{tag}>{cell}</{tag}>" for cell in rest)
            return f'<tr><th style="text-align: left">{name}</th>{values}</tr>'

        head, *body = _table(self)
        return (
            '<table style="text-align: right; font-variant-numeric: tabular-nums">'
            f"<caption>{_caption(self)}</caption><thead>{row(head, 'th')}</thead>"
            f"<tbody>{''.join(row(cells, 'td') for cells in body)}</tbody></table>"
        )


def quantities(trace: Trace) -> list[Quantity]:
    """Every array, in the order in which it is worked out."""
    L = len(trace.a)
    order = [("a", 1, "E1")]
    for l in range(2, L + 1):
        order += [("z", l, "E1"), ("a", l, "E2")]
    order += [("delta", l, "E5" if l == L else "E6") for l in range(L, 1, -1)]
    order += [("Delta", l, "E7") for l in range(1, L)] + [("grad", l, "E8") for l in range(1, L)]
    return [Quantity(name, l, label, getattr(trace, name)[l]) for name, l, label in order]


def summary(values: Array) -> dict[str, float]:
    """The mean of |x| is there because a mean of δs or of gradients is near 0 at any scale."""
    return {
        "min": values.min(),
        "mean": values.mean(dtype=np.float64),
        "max": values.max(),
        "mean |x|": abs(values).mean(dtype=np.float64),
    }


def _caption(trace: Trace) -> str:
    sizes, m = dashed(a.shape[1] for a in trace.a.values()), len(trace.a[1])
    return f"Trace of a {sizes} network on {m:,} example{'s' * (m != 1)}: J = {trace.cost:.6g}"


def _table(trace: Trace) -> list[list[str]]:
    """A heading, then rows of the same length."""
    arrays = quantities(trace)
    rows, columns = np.max([array.values.shape for array in arrays], axis=0)
    if rows > _MOST_ROWS or columns > _MOST_COLUMNS:
        return [["", "", "shape", *(f"{name:>11}" for name in summary(np.zeros(1)))]] + [
            [f"{name}[{l}]", label, f" {values.shape}", *map(_number, summary(values).values())]
            for name, l, label, values in arrays
        ]
    table = [["", "", "row", *(f"col {column}" for column in range(columns))]]
    for name, l, label, values in arrays:
        for i, row in enumerate(values):
            heading = ["", ""] if i else [f"{name}[{l}]", label]
            table.append([*heading, str(i), *map(_number, row), *[""] * (columns - len(row))])
    return table


def _number(x: float) -> str:
    """Six decimals, unless they would hide a small value or swell a large one."""
    return f"{x + 0.0: .6f}" if x == 0 or 1e-3 <= abs(x) < 1e3 else f"{x: .2e}"
