"""Numbers and arrays of NumPy, JAX, PyTorch and pandas. No library is loaded to recognise one."""

import re
import sys
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from numbers import Number
from typing import Any

import numpy as np

from manual_bp.core.arrays import real_array
from manual_bp.primitives import Array


def is_instance(value: Any, library: str, name: str) -> bool:
    return library in sys.modules and isinstance(value, getattr(sys.modules[library], name))


def is_tensor(value: Any) -> bool:
    return is_instance(value, "torch", "Tensor")


def is_array(value: Any) -> bool:
    return isinstance(getattr(value, "shape", None), tuple) and hasattr(value, "dtype")


def is_complex(value: Any) -> bool:
    return _floats(value.dtype)[1] if is_array(value) else isinstance(value, complex)


def bits(value: Any) -> int:
    """The length of the floats in a number or an array, or 0 if it holds anything else."""
    return _floats(value.dtype)[0] if is_array(value) else 64 * isinstance(value, float | complex)


@cache
def _floats(dtype: Any) -> tuple[int, bool]:
    """Their length, and whether they come in complex pairs. Only the name is common to all."""
    name = re.fullmatch(r"(?:torch\.)?b?(float|complex)(\d+)", str(getattr(dtype, "name", dtype)))
    return (
        (int(name[2]) // (2 if name[1] == "complex" else 1), name[1] == "complex")
        if name
        else (0, False)
    )


def is_short(value: Any) -> bool:
    """Whether this holds floats shorter than float64."""
    return 0 < bits(value) < 64


def to_array(value: Any, name: str) -> Array:
    """A real number, a list of them, or any library's array, in float64."""
    if type(value) is np.ndarray and value.dtype.kind == "f":
        return value.astype(np.float64, copy=False)
    if is_tensor(value) and not value.is_complex():
        value = value.detach().resolve_neg().cpu().to_dense().double().numpy()
    elif isinstance(value, list | tuple) and any(map(is_tensor, value)):
        value = [to_array(item, name) for item in value]
    elif is_short(value) and not is_complex(value):
        value = np.asarray(value, dtype=np.float64)
    return real_array(value, name).astype(np.float64, copy=False)


def to_numbers(value: Any, name: str) -> Array:
    """`to_array`, but complex values are welcome, and come in complex128."""
    if is_complex(value):
        return to_array(value.real, name) + 1j * to_array(value.imag, name)
    return to_array(value, name)


def like(original: Any, array: Array, widen: bool = False) -> Any:
    """`array` in the type of `original`, and with floats as short unless `widen`."""
    shorten = not widen and is_short(original)
    if type(original) is np.ndarray:
        return array.astype(original.dtype) if shorten else array
    if is_tensor(original):
        tensor = sys.modules["torch"].from_numpy(array)
        tensor = tensor.to(original.device, original.dtype if shorten else None)
        return tensor.requires_grad_(original.requires_grad)
    if shorten:
        array = array.astype(original.dtype)
    if is_instance(original, "jax", "Array"):
        with jax_float64(bits(original) == 64 or widen):
            return sys.modules["jax"].device_put(array)
    if hasattr(original, "axes"):  # pandas
        return type(original)(array, *original.axes)
    if isinstance(original, np.matrix):
        return array.view(np.matrix)
    return array[()] if isinstance(original, Number) else array


def jax_float64(wanted: bool) -> AbstractContextManager[Any]:
    """JAX, if it is loaded, shortens float64 to float32 except within this."""
    return sys.modules["jax"].enable_x64(True) if wanted and "jax" in sys.modules else nullcontext()
