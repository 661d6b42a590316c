"""A network from one file and its examples from another, checked against each other."""

from typing import Any, NamedTuple

import numpy as np

from manual_bp.core.arrays import real_array
from manual_bp.core.frames import Frame
from manual_bp.core.labels import is_one_hot
from manual_bp.core.model import class_targets
from manual_bp.core.names import listing
from manual_bp.core.network import Network
from manual_bp.core.validation import checked_inputs, checked_targets
from manual_bp.files.data import read_data
from manual_bp.files.models import read_weights
from manual_bp.files.reading import about
from manual_bp.files.writing import PathLike
from manual_bp.primitives import Array


class NetworkAndData(NamedTuple):
    """X and Y as the network sees them: a model file's scaling has been applied."""

    net: Network
    X: Array
    Y: Array
    classes: tuple[Any, ...] | None  # None for numeric or soft targets
    inputs: tuple[str, ...]  # where X came from: "x1", "column 1", or "X" for an array
    targets: tuple[str, ...]
    notes: tuple[str, ...]  # sentences on what was left out or filled in


def read_problem(
    weights: PathLike,
    data: PathLike,
    *,
    hidden: str | None = None,
    output: str | None = None,
    loss: str | None = None,
    **reading: Any,
) -> NetworkAndData:
    """Read both files. `hidden`, `output` and `loss` describe weights that come without them."""
    model, bare, _ = read_weights(weights, hidden=hidden, output=output, loss=loss)
    examples = read_data(data, model=model, **reading)
    y = examples.y
    assert y is not None
    net, classes = model.net, model.classes
    with about(f"{data} does not fit {weights}"):
        X = checked_inputs(net, model.inputs(examples.X))
        if (bare or classes is None) and net.output != "linear":
            classes = _classes(y, net.sizes[-1])
        if classes and y.ndim == 1:
            y = class_targets(y, classes, net.sizes[-1])
        Y = checked_targets(net, real_array(y, "y"), len(X))
    inputs: tuple[str, ...] = ("X",)
    targets: tuple[str, ...] = (reading.get("label") or "y",)
    if isinstance(examples.X, Frame):
        inputs, targets = examples.X.columns.input_names, examples.X.columns.target_names
        inputs = model.encoding.input_names(inputs) if model.encoding else inputs
    X, Y = model.scaled(X, Y)
    return NetworkAndData(net, X, Y, classes, inputs, targets, examples.notes_for(model))


def _classes(y: Array, K: int) -> tuple[Any, ...] | None:
    """Which label each output stands for, when only the data can tell."""
    if y.ndim > 1:
        return tuple(range(K)) if is_one_hot(y) else None
    found = np.unique(y).tolist()
    if K == 1 and y.dtype.kind in "biuf" and found[0] >= 0 and found[-1] <= 1:
        return (0, 1) if set(found) <= {0, 1} else None
    if len(found) == max(K, 2):
        return tuple(found)
    fitting = [span for span in (range(K), range(1, K + 1)) if K > 1 and set(found) <= set(span)]
    if len(fitting) == 1:
        return tuple(fitting[0])
    if fitting:
        raise ValueError(
            f"The labels {listing(found)} could count from 0 or from 1, as neither 0 nor {K} is "
            "among them. Give one-hot targets, or save a list called classes beside the weights."
        )
    raise ValueError(
        f"The network tells {max(K, 2)} classes apart, but there are {len(found)} labels: "
        f"{listing(found)}. If they are quantities, use --output-units linear."
    )
