"""The labels in a table's column. A slip of the pen must not make a class, nor lose one."""

import re
from collections import defaultdict

import numpy as np

from manual_bp.core.cells import FEW, Text, quantities
from manual_bp.core.names import loosely
from manual_bp.primitives import Array

_WHOLE = re.compile(r"[-+]?\d{1,18}")
_CODE = re.compile(r"0\d+|\d{19,}|[a-zA-Z]+")  # 007 and TRUE are labels, not numbers
_ANSWERS = {"true", "false", "yes", "no"}  # whose case a spreadsheet changes unasked


def read_labels(text: Text, values: Array, decimal: str) -> Array:
    """Numbers if all are numbers, else the text as it stands. `values` is of the distinct cells."""
    read = quantities(text, values, decimal)
    if read is not None and len(values) > FEW and "None" in text.cells:
        raise text.error(["None"], "'None' is not a number")
    whole = (values == np.round(values)).all()
    if read is None or np.isnan(values).any() or (whole and any(map(_CODE.fullmatch, text.cells))):
        return _as_words(text)
    if all(map(_WHOLE.fullmatch, text.cells)):
        return np.array([int(cell) for cell in text.cells])[text.codes]
    if len(values) <= FEW and len(text.codes) >= 2 * len(values):  # they will be classes
        spelled: dict[float, str] = {}
        for cell, value in zip(text.cells, values.tolist(), strict=True):
            if value % 1 and (other := spelled.setdefault(value, cell)) != cell:
                raise text.error([cell], f"{cell!r} and {other!r} could be one class or two")
    return read


def _as_words(text: Text) -> Array:
    if "NA" in text.cells:  # among initials, which alone keep it from being an empty cell
        raise text.error(["NA"], "'NA' could be a class, or be empty as --missing NA says", False)
    spellings = defaultdict(list)  # the commonest first
    for k in np.argsort(-text.counts, kind="stable").tolist():
        spellings[loosely(text.cells[k]).rstrip(".")].append(text.cells[k])
    usual: dict[str, str] = {}
    for word, (first, *others) in spellings.items():
        if word in _ANSWERS:
            usual |= dict.fromkeys(others, first)
        elif others and (len(word) > 2 or len(spellings) == 2):  # a and A may be two letters
            raise text.error(others[:1], f"{others[0]!r} is elsewhere spelled {first!r}", False)
    return text.respelled([usual.get(cell, cell) for cell in text.cells]).column
