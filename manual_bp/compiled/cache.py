"""Compiling the kernel once for each dtype, and keeping it on disk."""

import hashlib
import inspect
from collections.abc import Callable
from pathlib import Path
from types import FunctionType

import numpy as np
from numba import from_dtype, njit, types

from manual_bp import equations, primitives, substitution, variants
from manual_bp.compiled import kernel, products
from manual_bp.terminal import notice_if_slow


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
    data = matrix, matrix, wholes, vector, types.float64, vector, matrix
    arguments = wholes, types.int64, types.int64, wholes, *data
    with notice_if_slow(f"Compiling the equations for {dtype}: about 20 seconds, this once."):
        return dispatcher.compile(arguments)


def _fingerprint() -> str:
    """It changes with any edit to the equations or to this folder."""
    core = [Path(inspect.getfile(m)) for m in (equations, variants, primitives, substitution)]
    digest = hashlib.sha256(bytes([products.TILED]))
    for file in core + sorted(Path(__file__).parent.glob("*.py")):
        digest.update(file.read_bytes())
    # The equations may have been edited since this process loaded them, and it compiles those.
    loaded = substitution.substitute()
    for name in substitution.defined_functions():
        code = getattr(loaded, name).__code__
        constants = [constant for constant in code.co_consts if not inspect.iscode(constant)]
        digest.update(repr((code.co_code, code.co_names, constants)).encode())
    digest.update(repr([[f.__name__ for f in units] for units in loaded.UNITS.values()]).encode())
    return digest.hexdigest()[:16]


_FINGERPRINT = _fingerprint()
