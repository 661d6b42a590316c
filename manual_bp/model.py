"""A network, with all that is needed to use it on raw data."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from manual_bp.backprop import forward, predict
from manual_bp.labels import checked_classes, one_hot
from manual_bp.network import Network
from manual_bp.primitives import Array


class Scaling(NamedTuple):
    """The network sees (value − shift) / scale, column by column."""

    shift: Array
    scale: Array

    def apply(self, values: Array, dtype: Any = np.float64) -> Array:
        scaled = np.subtract(values, self.shift, dtype=dtype, order="C")
        scaled /= self.scale.astype(dtype)
        return scaled


class Columns(NamedTuple):
    """The table that a model was trained on.

    `layout` has a letter for each of its columns: x for an input, y for a target, - if ignored.
    """

    inputs: tuple[str, ...] | None = None
    targets: tuple[str, ...] | None = None
    layout: str | None = None


class History(NamedTuple):
    """How training went. Entry i of each list is from after i iterations."""

    cost: list[float]
    held_out_loss: list[float]  # empty without a held-out split
    best: int  # the iteration whose weights were kept
    stopped: str  # "converged", "iterations", "early" or "interrupted"
    examples: int
    accuracy: float | None
    held_out_rows: Array
    held_out_accuracy: float | None


@dataclass(frozen=True, eq=False)
class Model:
    """`net` works on scaled values. `predict` takes raw ones, and answers in the user's labels.

    >>> from manual_bp.gates import XOR
    >>> Model(XOR, classes=("same", "different")).predict([[0, 1], [1, 1]]).tolist()
    ['different', 'same']
    """

    net: Network
    classes: tuple[Any, ...] | None = None  # None where the targets are numbers
    columns: Columns = field(default_factory=Columns)
    input_scaling: Scaling | None = field(default=None, repr=False)
    target_scaling: Scaling | None = field(default=None, repr=False)
    history: History | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        n, K = self.net.sizes[0], self.net.sizes[-1]
        inputs, _, layout = self.columns
        if self.classes is not None and len(checked_classes(self.classes)) != max(K, 2):
            raise ValueError(f"{len(self.classes)} classes do not fit {K} outputs.")
        if (inputs and len(inputs) != n) or (layout and layout.count("x") != n):
            raise ValueError(f"The columns do not fit the network's {n} inputs.")
        for scaling, size in (self.input_scaling, n), (self.target_scaling, K):
            if scaling and not (
                all(part.shape == (size,) and np.isfinite(part).all() for part in scaling)
                and (scaling.scale > 0).all()
            ):
                raise ValueError(f"A scaling needs {size} finite shifts and positive scales.")

    @cached_property
    def raw_net(self) -> Network:
        """The same function of raw values, with the scaling folded into the outer layers."""
        thetas = [theta.astype(np.float64) for theta in self.net.thetas]
        first, last = thetas[0], thetas[-1]
        if self.input_scaling:
            first[:, 1:] /= self.input_scaling.scale
            first[:, 0] -= first[:, 1:] @ self.input_scaling.shift
        if self.target_scaling:
            last *= self.target_scaling.scale[:, None]
            last[:, 0] += self.target_scaling.shift
        return Network(thetas, *self.net.variant)

    def outputs(self, X: ArrayLike) -> Array:
        """h, of shape (m, K): a probability for each class, or numbers in the targets' units."""
        return forward(self.raw_net, self._in_order(X))

    def predict(self, X: ArrayLike) -> Array:
        """A label for each row of X or, where the targets were numbers, those numbers."""
        if self.classes is not None:
            return predict(self.raw_net, self._in_order(X), self.classes)
        h = self.outputs(X)
        return h[:, 0] if h.shape[1] == 1 else h

    def _in_order(self, X: Any) -> ArrayLike:
        """A data frame's columns are matched by name."""
        names = column_names(X)
        if names is None or self.columns.inputs in (None, names):
            return X
        return X[[names[j] for j in positions(self.columns.inputs or (), names)]]


def class_targets(labels: ArrayLike, classes: Sequence[Any], outputs: int) -> Array:
    """One-hot targets. A single output stands for the second of two classes."""
    return one_hot(labels, classes)[:, -outputs:]


def is_one_hot(Y: Array) -> bool:
    return bool(((Y == 0) | (Y == 1)).all() and (Y.sum(axis=1) == 1).all())


def column_names(X: Any) -> tuple[str, ...] | None:
    """The names of a data frame's columns, if they are words."""
    names = tuple(getattr(X, "columns", ()))
    return names if names and all(isinstance(name, str) for name in names) else None


def positions(wanted: Sequence[str], names: Sequence[str]) -> list[int]:
    """Where each wanted column stands among `names`."""
    counts = Counter(names)
    for name in wanted:
        if counts[name] > 1:
            raise ValueError(f"{counts[name]} columns are called {name!r}; rename all but one.")
        if not counts[name]:
            close = get_close_matches(name, set(names) - set(wanted), n=1, cutoff=0.5)
            hint = f"Is it {close[0]!r}?" if close else f"The columns are {listing(names)}."
            raise ValueError(f"There is no column called {name!r}. {hint}")
    index = {name: j for j, name in enumerate(names)}
    return [index[name] for name in wanted]


def listing(items: Sequence[Any], limit: int = 10) -> str:
    """The first few items, for a message."""
    return ", ".join(map(repr, items[:limit])) + (", ..." if len(items) > limit else "")
