"""Turning what users pass into arrays of finite real numbers, or saying why it is not one."""

import math
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from manual_bp.primitives import Array

_MASK_AT_ONCE = 2**20  # entries; a larger array is checked by its least and greatest
_FLOAT32, _FLOAT64 = np.dtype(np.float32), np.dtype(np.float64)


def real_array(value: ArrayLike, name: str) -> Array:
    """`value` as a plain array of real numbers, with no copy if it is one already."""
    if type(value) is not np.ndarray:
        if hasattr(value, "toarray"):
            raise ValueError(f"{name} is a sparse matrix; pass {name}.toarray().")
        if isinstance(value, np.ma.MaskedArray) and np.ma.is_masked(value):
            raise ValueError(f"{name} has masked entries; fill them or drop their rows.")
    try:
        array = np.asarray(value)
        if array.dtype.kind == "O":
            array = array.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be a rectangular array of numbers: {error}") from None
    if array.dtype.kind not in "biuf":
        found = "text" if array.dtype.kind in "SUT" else f"{array.dtype} values"
        raise ValueError(f"{name} must hold real numbers, but it holds {found}.")
    return array


def require_finite(array: Array, name: str) -> None:
    """Name the first NaN or infinity. A clean array is only read, so it may be memory-mapped."""
    if array.dtype.kind != "f":
        return
    if array.size <= _MASK_AT_ONCE and np.count_nonzero(np.isfinite(array)) == array.size:
        return
    if not (math.isfinite(array.min()) and math.isfinite(array.max())):
        entry = first_entry(array, ~np.isfinite(array), name)
        raise ValueError(f"{entry}, but every entry must be finite; fill it in or remove it.")


def first_entry(array: Array, where: Array, name: str) -> str:
    """The first marked entry, in words: 'X[2, 0] is nan'."""
    index = np.unravel_index(where.argmax(), array.shape)
    return f"{name}[{', '.join(map(str, index))}] is {array[index]}"


def working_dtype(*dtypes: DTypeLike) -> np.dtype:
    """float32 if everything is float32, else float64."""
    return _FLOAT32 if dtypes.count(_FLOAT32) == len(dtypes) else _FLOAT64


def non_negative(value: float, name: str) -> float:
    """`value` as a Python float, which leaves float32 arrays in float32."""
    if isinstance(value, np.ndarray) and value.size == 1:
        value = value.item()
    if not isinstance(value, (float, Real)) or not 0 <= value < math.inf:
        raise ValueError(f"{name} must be a finite number, zero or more, but it is {value!r}.")
    return float(value)
