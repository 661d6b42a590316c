"""From class labels to targets, and from outputs back to labels."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from manual_bp import equations
from manual_bp.primitives import Array


def one_hot(y: ArrayLike, classes: Iterable[Any]) -> Array:
    """Targets of shape (m, K): column k is 1 where the label is `classes[k]`.

    >>> one_hot(["dog", "cat"], ["cat", "dog", "eel"])
    array([[0., 1., 0.],
           [1., 0., 0.]])
    """
    columns = {label: k for k, label in enumerate(checked_classes(classes))}
    labels = np.asarray(y, dtype=object)
    if labels.ndim == 2 and 1 in labels.shape:
        labels = labels.reshape(-1)
    if labels.ndim != 1:
        raise ValueError(f"y must hold one label for each example, but has shape {labels.shape}.")
    found = np.array([columns.get(label, -1) for label in labels], dtype=int)
    if (found < 0).any():
        row = found.argmin()
        raise ValueError(f"y[{row}] is {labels[row]!r}, not among the classes {list(columns)}.")
    Y = np.zeros((len(labels), len(columns)))
    Y[np.arange(len(labels)), found] = 1
    return Y


def is_one_hot(Y: Array) -> bool:
    return bool(((Y == 0) | (Y == 1)).all() and (Y.sum(axis=1) == 1).all())


def winning_outputs(z: Array, units: equations.Units) -> Array:
    """E10, from z^(L): it ranks the outputs as h does, and tells apart those that round to 1."""
    return equations.predict(z if z.shape[1] > 1 else units.output(z))


def as_labels(indices: Array, classes: Sequence[Any]) -> Array:
    """The classes at these indices. Numbers stay numbers beside text."""
    mixed = len(set(map(type, classes))) > 1
    return np.array(classes, dtype=object if mixed else None)[indices]


def checked_classes(classes: Iterable[Any]) -> list[Any]:
    """The classes as a list of distinct labels, in the order given."""
    if not isinstance(classes, Iterable) or isinstance(classes, set | frozenset):
        raise ValueError(
            f"classes must list the labels in order, such as range(10) or range(1, 11), "
            f"but it is {classes!r}."
        )
    listed = classes.ravel().tolist() if isinstance(classes, np.ndarray) else list(classes)
    if len(set(listed)) < len(listed):
        raise ValueError("classes names a label twice; pass each once, as np.unique(y) does.")
    return listed
