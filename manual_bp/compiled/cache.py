"""Compiling the kernel once for each dtype, and keeping it on disk."""

import hashlib
from collections.abc import Callable
from importlib.resources import files
from types import FunctionType

import numpy as np
from numba import from_dtype, njit, types

from manual_bp.compiled import blas, kernel
from manual_bp.progress import notice_if_slow


def compiled_kernel(dtype: np.dtype) -> Callable[..., float]:
    """`kernel.evaluate`, compiled. It trusts its caller for types, layouts and sizes."""
    # Numba would watch only kernel.py for edits, but it files each function under its own name.
    evaluate = FunctionType(kernel.evaluate.__code__, vars(kernel))
    evaluate.__qualname__ = f"evaluate_{dtype}_{_FINGERPRINT}"
    try:
        dispatcher = njit(evaluate, nogil=True, no_cfunc_wrapper=True, cache=True)
    except RuntimeError:  # there is no folder that we may write to
        dispatcher = njit(evaluate, nogil=True, no_cfunc_wrapper=True)
    wholes, vector, matrix = types.int64[::1], from_dtype(dtype)[::1], from_dtype(dtype)[:, ::1]
    arguments = wholes, wholes, matrix, matrix, wholes, vector, types.float64, types.int64, vector
    with notice_if_slow(f"Compiling the equations for {dtype}: about 15 seconds, this once."):
        return dispatcher.compile(arguments)


def _fingerprint() -> str:
    """It changes with any edit to the core or to this folder."""
    digest = hashlib.sha256(bytes([blas.TILED]))
    for package in ("manual_bp", "manual_bp.compiled"):
        for file in sorted(files(package).iterdir(), key=lambda file: file.name):
            if file.name.endswith(".py"):
                digest.update(file.read_bytes())
    return digest.hexdigest()[:16]


_FINGERPRINT = _fingerprint()
