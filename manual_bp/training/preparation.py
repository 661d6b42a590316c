"""From the user's examples to the network's: targets, a held-out split, and scaling."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from manual_bp.core.arrays import real_array, require_finite
from manual_bp.core.cells import FEW, Notation, is_number
from manual_bp.core.encoding import Encoding, learn_encoding
from manual_bp.core.frames import Frame, as_frame, as_quantities
from manual_bp.core.labels import is_one_hot
from manual_bp.core.model import Scaling
from manual_bp.core.names import Columns, listing
from manual_bp.files import require_memory
from manual_bp.primitives import Array


class Targets(NamedTuple):
    """Either `classes`, with each example's index among them in `values`, or (m, K) numbers."""

    output: str
    classes: tuple[Any, ...] | None
    values: Array
    given_one_hot: bool = False

    @property
    def width(self) -> int:
        """Two classes need one sigmoid unit, as in logistic regression."""
        if self.classes is None:
            return self.values.shape[1]
        single = len(self.classes) == 2 and self.output == "sigmoid" and not self.given_one_hot
        return 1 if single else len(self.classes)

    def matrix(self, rows: Array | slice, dtype: Any) -> Array:
        values = self.values[rows]
        if self.classes is None:
            return values.astype(dtype)
        return (values[:, None] == np.arange(len(self.classes))[-self.width :]).astype(dtype)


class Inputs(NamedTuple):
    """X as numbers, and what a model must keep to make them of another table."""

    X: Array
    columns: Columns
    encoding: Encoding | None
    notation: Notation
    left_out: dict[str, str]


def encoded(examples: Frame | Array, training_rows: Array | slice) -> Inputs:
    if not isinstance(examples, Frame):
        return Inputs(examples, Columns(), None, Notation(), {})
    frame, encoding = learn_encoding(examples, training_rows)
    require_memory(17 * len(frame) * len(encoding.means), "Encoding the table")  # X twice, a mask
    require_finite(X := encoding.apply(frame), "X")
    return Inputs(X, frame.columns, encoding, frame.notation, dict(frame.left_out))


def checked_examples(X: Any) -> Frame | Array:
    if isinstance(X := as_frame(X), Frame):
        return X
    X = real_array(X, "X")
    if X.ndim != 2 or X.size == 0:
        raise ValueError(
            f"X has shape {X.shape}, but it needs a row for each example and a column for each "
            "input. X.reshape(len(X), -1) makes one of a single input, or of images."
        )
    require_finite(X, "X")
    return X


def read_targets(y: ArrayLike, m: int, output: str | None) -> Targets:
    """Whether y holds labels or quantities, which settles the output units unless given."""
    y = np.asarray(y, dtype=object if isinstance(y, list | tuple) else None)
    if y.shape[:1] != (m,) or y.ndim > 2 or y.size == 0:
        raise ValueError(f"y has shape {y.shape}, but X has {m} rows, and each needs a target.")
    if y.size > m or output == "linear":
        Y = real_array(as_quantities(y), "y").reshape(m, -1)
        require_finite(Y, "y")
        if output != "linear" and is_one_hot(Y):
            return Targets(output or "sigmoid", tuple(range(Y.shape[1])), Y.argmax(axis=1), True)
        zeros_and_ones = ((Y == 0) | (Y == 1)).all()
        return Targets(output or ("sigmoid" if zeros_and_ones else "linear"), None, Y)
    classes, codes = _distinct(y.ravel())
    if len(classes) < 2:
        raise ValueError(f"Every example has the label {classes[0]!r}: there is one class only.")
    words = [label for label in classes if isinstance(label, str)]
    if output is None and sum(is_number(w) and not w.isdecimal() for w in words) > FEW:
        return read_targets(y, m, "linear")  # prices, say, that pandas left as text
    if not words and _are_quantities(classes, m, output):
        return Targets(output or "linear", None, real_array(y, "y").reshape(m, 1))
    if output is None and len(classes) > max(FEW, m / 2):
        raise ValueError(
            f"{m} examples have {len(classes)} different labels: {listing(classes, 3)}. Is this "
            "the right column? If so, ask for sigmoid or softmax output units."
        )
    return Targets(output or "sigmoid", classes, codes)


def _distinct(labels: Array) -> tuple[tuple[Any, ...], Array]:
    """The classes in order, numbers before text, and each label's index among them."""
    if labels.dtype.kind in "biuf":
        require_finite(labels, "y")
        classes, codes = np.unique(labels, return_inverse=True)
        return tuple(classes.tolist()), codes
    cells = labels.tolist()
    found = [label.item() if isinstance(label, np.generic) else label for label in set(cells)]
    for label in found:
        if not isinstance(label, str | int) and not (
            isinstance(label, float) and np.isfinite(label)
        ):
            row = next(i for i, cell in enumerate(cells) if repr(label) in repr(cell))
            raise ValueError(f"y[{row}] is {label!r}, but a label is a finite number or a string.")
    found.sort(key=lambda label: (isinstance(label, str), label))
    index = {label: k for k, label in enumerate(found)}
    return tuple(found), np.array([index[cell] for cell in cells])


def _are_quantities(values: Sequence[Any], m: int, output: str | None) -> bool:
    """Numbers are labels when they are few and repeat, or count from 0 or 1 with none left out."""
    K, whole = len(values), all(value % 1 == 0 for value in values)
    if output is not None:  # then fractions from 0 to 1 are probabilities
        return output == "sigmoid" and not whole and values[0] >= 0 and values[-1] <= 1
    counting = whole and values[0] in (0, 1) and values[-1] - values[0] == K - 1
    if K == 2 or (K <= FEW and (counting or m >= 2 * K)) or (counting and m >= 5 * K):
        return False
    if whole and m >= 5 * K and K > FEW:
        raise ValueError(
            f"The targets are {K} different whole numbers, from {values[0]} to {values[-1]}, so "
            "they could be classes or quantities. Choose the output units (--output-units, or "
            "output= in Python): linear for quantities, sigmoid or softmax for classes."
        )
    return True


def hold_out(targets: Targets, share: float, rng: np.random.Generator) -> tuple[Array, Array]:
    """Rows to train on, and rows held out: the same share of each class, but never a whole one."""
    m = len(targets.values)
    groups = np.zeros(m, int) if targets.classes is None else targets.values
    order = np.lexsort((rng.random(m), groups))
    held = np.diff(np.round(np.arange(m + 1) * share)) > 0  # evenly spaced along that order
    held[np.diff(groups[order], prepend=-1) > 0] = False
    if not held.any():
        raise ValueError(f"A share of {share:g} of {m} examples leaves none to hold out.")
    return np.sort(order[~held]), np.sort(order[held])


def standardise(
    values: Array, dtype: Any, indicators: Array | bool = False
) -> tuple[Scaling, Array]:
    """Centre each column, and divide by its standard deviation or a sixth of its range if larger.

    The floor is for columns that are rarely off their usual value, such as pixels near an edge,
    whose few other values would be blown up. A constant column becomes exactly zero.
    `indicators` of categories are only centred, so that a rare one has little say.
    """
    values = np.asarray(values, dtype)
    low, high = values.min(axis=0), values.max(axis=0)
    shift = values.mean(axis=0, dtype=float).astype(dtype)
    scaled = np.subtract(values, shift, order="C")
    with np.errstate(all="ignore"):
        deviation = np.sqrt(np.einsum("ij,ij->j", scaled, scaled) / len(values))
    spread = high - low
    varies = spread > 4 * np.spacing(abs(high))  # by more than rounding
    # The bounds also stand in for a variance that has overflowed or underflowed.
    scale = np.where(
        varies & ~np.asarray(indicators), np.clip(deviation, spread / 6, spread / 2), 1
    )
    scaled /= scale
    scaled[:, ~varies] = 0
    return Scaling(shift.astype(float), scale.astype(float)), scaled
