"""SciPy's BLAS, called from compiled code."""

from typing import Any

import llvmlite.binding
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import get_cython_function_address, intrinsic

from manual_bp.compiled.lanes import call

for _name in ("sgemm", "dgemm"):  # linked by name, so that cached code finds them in any process
    _address = get_cython_function_address("scipy.linalg.cython_blas", _name)
    llvmlite.binding.add_symbol(f"manual_bp_{_name}", _address)


@intrinsic
def gemm(_: Any, like: Any, arguments: Any) -> Any:
    """Fortran's gemm, on the dtype of `like`. Its three matrices are given by their addresses."""
    letter, count, real = types.uint8, types.int32, like.dtype
    matrix = None, count  # an address, which is passed as it is, and a stride
    kinds = [letter, letter, count, count, count, real, *matrix, *matrix, real, *matrix]
    name = "manual_bp_sgemm" if real.bitwidth == 32 else "manual_bp_dgemm"

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> None:
        given = zip(cgutils.unpack_tuple(builder, values[1]), arguments, kinds, strict=True)
        pointers = [
            cgutils.alloca_once_value(builder, context.cast(builder, value, source, kind))
            if kind
            else builder.inttoptr(value, cgutils.voidptr_t)
            for value, source, kind in given
        ]
        call(builder, name, ir.VoidType(), *pointers)

    return types.void(like, arguments), emit
