"""What the text in a cell means."""

import math
import re
from collections.abc import Callable

Notation = Callable[[str], float | None]

_MISSING = {"", "?", "na", "n/a", "#n/a", "<na>", "nan", "null"}
_TRUTH = {"true": 1.0, "false": 0.0}


def _notation(point: str, group: str) -> Notation:
    groups = group + " '’\u00a0\u202f"
    whole = rf"\d+|[1-9]\d{{0,2}}(?:[{groups}]\d{{3}})+"
    pattern = re.compile(rf"[-+−]?(?:(?:{whole})(?:[{point}]\d*)?|[{point}]\d+)(?:[eE][-+]?\d+)?")
    plain = str.maketrans(point + "−", ".-", groups)
    simple = re.compile(r"-?\d{1,20}" + (r"(?:\.\d+)?" if point == "." else ""))  # for speed

    def number(cell: str) -> float | None:
        if simple.fullmatch(cell):
            return float(cell)
        if not pattern.fullmatch(cell):
            return _TRUTH.get(cell.lower())
        value = float(cell.translate(plain))
        return value if math.isfinite(value) else None

    return number


# Each gives a cell's value, or None: 1,234.5 in the first and 1.234,5 in the second.
NOTATIONS = (_notation(".", ","), _notation(",", "."))


def is_number(cell: str) -> bool:
    point, comma = NOTATIONS
    return point(cell) is not None or comma(cell) is not None


def is_missing(cell: str) -> bool:
    return cell.lower() in _MISSING


def is_word(cell: str) -> bool:
    return not is_number(cell) and not is_missing(cell)
