"""Rows that sum up other rows, and are no examples."""

import re

import numpy as np

from manual_bp.core.cells import Text
from manual_bp.primitives import Array

_TOTAL = re.compile(
    r"\b((sub|grand )?totals?|totale|totaal|sum|summe|gesamt|somme|suma|average|mean|mittelwert"
    r"|moyenne|итого|всего)\b|合计|总计|小计|平均|合計"
)
_ROUNDING = 1e-3  # a total is of the unrounded values
_LAST_ROWS = 3  # where a row of means may stand; elsewhere "average" is a grade
_LEAST_TERMS = 4  # fewer add up to the next row by chance


def totals_rows(values: Array, texts: list[Text]) -> list[int]:
    """`values` has NaN for what is not a number. A row is judged by its arithmetic."""
    named = {i for text in texts[:3] for i in _named_rows(text)}
    found: list[int] = []
    is_example = np.ones(len(values), bool)
    is_example[list(named)] = False
    for i in sorted(named | {0, len(values) - 1}, key=lambda i: i or len(values)):
        section = slice(max((k + 1 for k in found if k < i), default=0), i)
        others = is_example & (np.arange(len(values)) != i)
        if i not in named and not _is_extreme(values, i):
            continue
        last = i >= len(values) - _LAST_ROWS
        if any(_sums_up(values[i], values[rows], i in named, last) for rows in (section, others)):
            found.append(i)
            is_example[i] = False
    return sorted(found)


def _named_rows(text: Text) -> list[int]:
    """Those that say "Total" or the like. A word in most rows is a category."""
    if not _TOTAL.search("\n".join(text.cells[:1000] + text.cells[-10:]).lower()):
        return []
    saying = np.array([bool(_TOTAL.search(cell.lower())) for cell in text.cells])
    rows = np.flatnonzero(saying[text.codes])
    return rows.tolist() if len(rows) <= min(len(text.codes) / 3, 100) else []


def _is_extreme(values: Array, i: int) -> bool:
    """A first look, to spare a large table the sums: a total exceeds its terms somewhere."""
    sample = np.nan_to_num(abs(values[1:-1][:1000]))
    return bool((abs(values[i]) > sample.max(axis=0, initial=0)).any())


def _sums_up(row: Array, others: Array, named: bool, last: bool) -> bool:
    filled = ~np.isnan(row)
    row, others = row[filled], others[:, filled]
    if len(others) < 2 or not len(row):
        return False
    terms = np.nan_to_num(others)
    with np.errstate(all="ignore"):
        sums = terms.sum(axis=0)
        means = sums / (~np.isnan(others)).sum(axis=0)
        is_sum = abs(row - sums) <= _ROUNDING * abs(sums)
        is_mean = abs(row - means) <= 10 * _ROUNDING * abs(means)
    if named:
        half = 2 * (is_sum | is_mean).sum() >= len(row)
        return bool((half and (is_sum & (sums != 0)).any()) or (last and is_mean.all()))
    telling = ((terms != 0).sum(axis=0) >= _LEAST_TERMS) & (abs(row) > 1.1 * abs(terms).max(axis=0))
    alone = len(row) > 1 or len(others) > 5 * _LEAST_TERMS
    return alone and 2 * (is_sum | is_mean).sum() > len(row) and bool((is_sum & telling).any())
