"""Model files, and weights from elsewhere. docs/files.md describes the format."""

import io
import json
import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from manual_bp.core.cells import Notation
from manual_bp.core.encoding import Encoding
from manual_bp.core.model import Model, Scaling
from manual_bp.core.names import Columns, listing
from manual_bp.core.network import Network
from manual_bp.files.archives import read_archive, unless_damaged
from manual_bp.files.reading import about, read_bytes
from manual_bp.files.writing import PathLike, write_atomically
from manual_bp.primitives import Array

VERSION = 2
_HEADER, _TABLE = "manual_bp", "manual_bp_table"
_VARIANT = ("hidden", "output", "loss")
_ADDED_IN_VERSION_2: dict[str, Any] = {"encoding": None, "notation": Notation()._asdict()}


class Weights(NamedTuple):
    model: Model
    bare: bool  # the file does not say what its outputs stand for
    first_label: int  # where its maker counts from


def save_model(model: Model | Network, path: PathLike) -> None:
    """Write a model file or, if the name ends in .mat, weights for Octave and MATLAB."""
    model = Model(model) if isinstance(model, Network) else model
    if not isinstance(model, Model):
        raise ValueError(f"save_model takes a model, then a path, not a {type(model).__name__}.")
    buffer = io.BytesIO()
    (_write_mat if Path(path).suffix.lower() == ".mat" else _write_npz)(model, buffer)
    write_atomically(path, buffer.getvalue())


def load_model(
    path: PathLike, *, hidden: str | None = None, output: str | None = None, loss: str | None = None
) -> Model:
    """Read a model file, or Theta1, Theta2, ... from a .mat or .npz file.

    Bare weights are taken as the course's sigmoid network unless the keywords say otherwise.
    Their classes count from 1 in a .mat file and from 0 in a .npz; one output means 0 or 1.
    """
    model, bare, first = read_weights(path, hidden=hidden, output=output, loss=loss)
    K = model.net.sizes[-1]
    if bare and model.net.output != "linear":
        return replace(model, classes=tuple(range(first, first + K)) if K > 1 else (0, 1))
    return model


def read_weights(path: PathLike, **asked: str | None) -> Weights:
    with about(path):
        content = read_bytes(path)
        arrays = read_archive(content)
        if arrays is None:
            raise ValueError("This is not a model, nor a .mat or .npz file of weights.")
        ours = _HEADER in arrays
        model = _from_model_file(arrays) if ours else _from_weights(arrays, asked)
        for name, value in asked.items():
            if value not in (None, stored := getattr(model.net, name)):
                raise ValueError(f"It was saved with {name}={stored}, not {value}.")
        return Weights(model, not ours and "classes" not in arrays, int(content[:2] != b"PK"))


def _write_npz(model: Model, file: io.BytesIO) -> None:
    arrays: dict[str, Any] = _named(model.net)
    for side, scaling in ("input", model.input_scaling), ("target", model.target_scaling):
        if scaling:
            arrays |= {f"{side}_shift": scaling.shift, f"{side}_scale": scaling.scale}
    header = {
        "version": VERSION,
        **dict(zip(_VARIANT, model.net.variant, strict=True)),
        "classes": _storable(model.classes),
        **_table(model),
        "arrays": sorted(arrays),
    }
    np.savez(file, **{_HEADER: json.dumps(header), **arrays})


def _from_model_file(arrays: dict[str, Array]) -> Model:
    try:
        header = json.loads(arrays.pop(_HEADER).item())
        if (version := header["version"]) <= VERSION:
            if header["arrays"] != sorted(arrays):
                raise ValueError(f"it should hold {listing(header['arrays'])}")
            return Model(
                Network(_thetas(arrays), *(header[name] for name in _VARIANT)),
                header["classes"] and tuple(header["classes"]),
                input_scaling=_scaling(arrays, "input"),
                target_scaling=_scaling(arrays, "target"),
                **_from_table(header if version > 1 else header | _ADDED_IN_VERSION_2),
            )
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise ValueError(f"This model file is damaged ({cause}).") from None
    raise ValueError(
        f"This model has format version {version}, and this manual-bp reads up to version "
        f"{VERSION}. Upgrade manual-bp."
    )


def _table(model: Model) -> dict[str, Any]:
    """What a model knows of the table that it was trained on, for JSON."""
    encoding = model.encoding
    return {
        "columns": model.columns._asdict(),
        "encoding": encoding and {"kinds": encoding.kinds, "means": encoding.means.tolist()},
        "notation": model.notation._asdict(),
    }


def _from_table(stored: dict[str, Any]) -> dict[str, Any]:
    def tuples(values: Iterable[Any]) -> Any:
        return tuple(tuple(value) if isinstance(value, list) else value for value in values)

    encoding = stored["encoding"]
    return {
        "columns": Columns(*tuples(stored["columns"][name] for name in Columns._fields)),
        "encoding": encoding
        and Encoding(tuples(encoding["kinds"]), np.array(encoding["means"], float)),
        "notation": Notation(*tuples(stored["notation"][name] for name in Notation._fields)),
    }


def _scaling(arrays: dict[str, Array], side: str) -> Scaling | None:
    if f"{side}_shift" not in arrays:
        return None
    return Scaling(arrays[f"{side}_shift"], arrays[f"{side}_scale"])


def _write_mat(model: Model, file: io.BytesIO) -> None:
    """The scaling is folded into the weights, so that the course's predict.m works on raw X."""
    from scipy.io import savemat

    classes = _storable(model.classes) or []
    exact = all(not isinstance(label, str) and float(label) == label for label in classes)
    names, encoding = model.columns.inputs or (), model.encoding
    if encoding and encoding.has_categories:
        names = encoding.input_names(model.columns.input_names)
    variables = {
        **dict(zip(_VARIANT, model.net.variant, strict=True)),
        "classes": np.array(classes, float) if exact else np.array([*map(str, classes)], object),
        "input_names": np.array(names, object),
        "target_names": np.array(model.columns.targets or [], object),
        "layout": model.columns.layout or "",
        _TABLE: json.dumps(_table(model)),
        # With Theta1 last, a file that is cut short cannot pass for a smaller network.
        **dict(reversed(_named(model.raw_net).items())),
    }
    savemat(file, variables, oned_as="column", do_compression=True)  # compression adds a checksum


def _from_weights(arrays: dict[str, Array], asked: dict[str, str | None]) -> Model:
    def listed(name: str) -> Any:
        return tuple(whole(arrays[name]).ravel().tolist()) or None if name in arrays else None

    variant = {name: value for name, value in asked.items() if value}
    variant |= {name: stored[0] for name in _VARIANT if (stored := listed(name))}
    if table := listed(_TABLE):
        with unless_damaged(".mat"):
            described = _from_table(json.loads(table[0]))
        return Model(Network(_thetas(arrays), **variant), listed("classes"), **described)
    columns = Columns(
        listed("input_names"), listed("target_names"), (listed("layout") or [None])[0]
    )
    return Model(Network(_thetas(arrays), **variant), listed("classes"), columns)


def whole(values: Array) -> Array:
    """Whole numbers as integers: MATLAB keeps even its labels in floats."""
    if values.dtype.kind == "f" and (abs(values) < 2**53).all() and (values % 1 == 0).all():
        return values.astype(np.int64)
    return values


def _named(net: Network) -> dict[str, Array]:
    return {f"Theta{l}": theta for l, theta in net.Theta.items()}


def _thetas(arrays: dict[str, Array]) -> list[Array]:
    names = [name for name in arrays if re.fullmatch(r"Theta\d+", name)]
    expected = [f"Theta{l}" for l in range(1, len(names) + 1)]
    if not names or set(names) != set(expected):
        raise ValueError(
            "Weights are called Theta1, Theta2, ... with no gap, but it holds "
            f"{listing(list(arrays)) or 'nothing'}."
        )
    return [arrays[name] for name in expected]


def _storable(classes: tuple[Any, ...] | None) -> list[Any] | None:
    labels = [label.item() if isinstance(label, np.generic) else label for label in classes or ()]
    for label in labels:
        if not isinstance(label, str | int | float):
            raise ValueError(f"Only numbers and strings can be saved as labels, not {label!r}.")
    return labels or None
