"""A network, with all that is needed to use it on raw data."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from manual_bp import equations
from manual_bp.core.cells import Notation
from manual_bp.core.encoding import Encoding
from manual_bp.core.frames import Frame, as_frame, as_quantities
from manual_bp.core.functions import logits
from manual_bp.core.labels import as_labels, checked_classes, one_hot, winning_outputs
from manual_bp.core.names import Columns, column_names, positions
from manual_bp.core.network import Network
from manual_bp.core.validation import checked_targets
from manual_bp.primitives import Array


class Scaling(NamedTuple):
    """The network sees (value − shift) / scale, column by column."""

    shift: Array
    scale: Array

    def apply(self, values: Array, dtype: Any = np.float64) -> Array:
        scaled = np.subtract(values, self.shift, dtype=dtype, order="C")
        scaled /= self.scale.astype(dtype)
        return scaled


class History(NamedTuple):
    """How training went. Entry i of each list is from iteration i, and entry 0 from the start."""

    cost: list[float]
    held_out_loss: list[float]  # without the penalty; empty if nothing was held out
    best: int  # the iteration whose weights were kept
    stopped: str  # "converged", "stalled", "iterations", "early" or "interrupted"
    lam: float
    held_out: Array  # the rows of X that were not trained on
    lam_losses: dict[float, float]  # the cross-validated loss of each λ, if it was searched for
    left_out: dict[str, str]  # a table's columns that are not inputs, and why


class Score(NamedTuple):
    examples: int
    cost: float  # J, on the scaled values that the network sees
    accuracy: float | None  # from 0 to 1, for classes
    rms_error: float | None  # in the targets' own units, for numbers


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
    encoding: Encoding | None = field(default=None, repr=False)  # None unless trained on a table
    notation: Notation = field(default_factory=Notation, repr=False)

    def __post_init__(self) -> None:
        n, K = self.net.sizes[0], self.net.sizes[-1]
        inputs, _, layout = self.columns
        if self.classes is not None and len(checked_classes(self.classes)) != max(K, 2):
            raise ValueError(f"{len(self.classes)} classes do not fit {K} outputs.")
        fits = [
            not inputs or len(inputs) == self.width,
            not layout or layout.count("x") == self.width,
        ]
        if self.encoding:
            means = self.encoding.means
            fits += [
                means.shape == (n,),
                self.encoding.spans[-1].stop == n,
                all(np.isfinite(means)),
            ]
        if not all(fits):
            raise ValueError(f"The columns do not fit the network's {n} inputs.")
        for scaling, size in (self.input_scaling, n), (self.target_scaling, K):
            if scaling and not (
                all(part.shape == (size,) and np.isfinite(part).all() for part in scaling)
                and (scaling.scale > 0).all()
            ):
                raise ValueError(f"A scaling needs {size} finite shifts and positive scales.")

    @property
    def width(self) -> int:
        """How many columns the inputs come from."""
        return len(self.encoding.kinds) if self.encoding else self.net.sizes[0]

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
        # A column far from zero makes its weight and the bias cancel, which takes float64's digits.
        far = self.input_scaling and (abs(np.divide(*self.input_scaling)) > 100).any()
        return Network([t if far else t.astype(self.net.dtype) for t in thetas], *self.net.variant)

    def predict(self, X: ArrayLike) -> Array:
        """A label for each row of X or, where the targets were numbers, those numbers."""
        if self.classes is None:
            h = self.outputs(X)
            return h[:, 0] if h.shape[1] == 1 else h
        return as_labels(self.winners(X), self.classes)

    def winners(self, X: ArrayLike) -> Array:
        """Each prediction as an index into `classes` (E10)."""
        return winning_outputs(self.logits(X), self.net.units)

    def outputs(self, X: ArrayLike) -> Array:
        """h, of shape (m, K): a probability for each class, or numbers in the targets' units."""
        return self.net.units.output(self.logits(X))

    def logits(self, X: ArrayLike) -> Array:
        """z^(L), of shape (m, K)."""
        return logits(self.raw_net, self.inputs(X))

    def score(self, X: ArrayLike, y: ArrayLike, lam: float = 0.0) -> Score:
        """How well the model does on these examples. y is given as it was to `train`."""
        z = self.logits(X).astype(np.float64)
        m, K = z.shape
        y = y if self.classes else as_quantities(y, self.notation.decimal)
        labelled = self.classes is not None and np.size(y) == m
        Y = checked_targets(self.net, class_targets(y, self.classes, K) if labelled else y, m)
        accuracy, error = None, None
        if self.classes is None:
            error = float(np.sqrt(np.mean((self.net.units.output(z) - Y) ** 2)))
        else:
            accuracy = float(np.mean(winning_outputs(z, self.net.units) == equations.predict(Y)))
        if self.target_scaling:
            z, Y = self.target_scaling.apply(z), self.target_scaling.apply(Y)
        J = equations.cost(self.net.units.loss(z, Y).sum(), self.net.Theta, lam, m)
        return Score(m, float(J), accuracy, error)

    def scaled(self, X: Array, Y: Array, dtype: Any = np.float64) -> tuple[Array, Array]:
        """Inputs and targets as `net` sees them."""
        X, Y = (
            scaling.apply(values, dtype) if scaling else values.astype(dtype, copy=False)
            for scaling, values in ((self.input_scaling, X), (self.target_scaling, Y))
        )
        return X, Y

    def inputs(self, X: Any) -> ArrayLike:
        """X as `raw_net` takes it. A data frame's columns are matched by name."""
        if not isinstance(X := self.frame(X), Frame):
            return X
        return self.encoding.apply(X) if self.encoding else X.values

    def frame(self, X: Any) -> Any:
        """The model's own columns of X: as a Frame, unless they are an array of numbers."""
        if isinstance(X, Frame):  # that of training still has the columns that were left out
            if len(X.kinds) == self.width:
                return X
            own, names = set(self.columns.input_names), enumerate(X.columns.input_names)
            return X.without({j: "not in the model" for j, name in names if name not in own})
        X = self._in_order(X)
        return as_frame(X, self.encoding.kinds, self.notation.decimal) if self.encoding else X

    def _in_order(self, X: Any) -> Any:
        names, (inputs, _, layout) = column_names(X), self.columns
        if names and inputs:
            return X if names == inputs else X[[names[j] for j in positions(inputs, names)]]
        if layout and set(layout) == {"x", "-"} and np.shape(X)[1:] == (len(layout),):
            table = X if isinstance(X, np.ndarray) else np.asarray(X, dtype=object)
            return table[:, [role == "x" for role in layout]]  # as it was given to `train`
        return X


def class_targets(labels: ArrayLike, classes: Any, outputs: int) -> Array:
    """One-hot targets. A single output stands for the second of two classes."""
    return one_hot(labels, classes)[:, -outputs:]
