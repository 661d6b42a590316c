"""Matrix products from SciPy's BLAS, called from compiled code."""

from typing import Any

import llvmlite.binding
import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import get_cython_function_address, intrinsic, register_jitable

from manual_bp.compiled.blas_threads import has_small_matrix_kernels
from manual_bp.compiled.lanes import call
from manual_bp.compiled.structs import INTERNAL

for _name in ("sgemm", "dgemm"):  # linked by name, so that cached code finds them in any process
    _address = get_cython_function_address("scipy.linalg.cython_blas", _name)
    llvmlite.binding.add_symbol(f"manual_bp_{_name}", _address)

# With AVX-512, OpenBLAS multiplies without first repacking its operands when the product has at
# most a million terms, and is then up to twice as fast. So there we multiply tile by tile.
TILED = has_small_matrix_kernels()
_SMALL = 1_000_000
_TILE_COLUMNS, _TILE_DEPTH = 64, 128
_WIDEST_TILED = 2048  # bytes in a row
_CACHE_LINE = 64


@intrinsic
def _gemm(_: Any, like: Any, arguments: Any) -> Any:
    """Fortran's gemm, on the dtype of `like`. Its three matrices are given by their addresses."""
    char, count, real, address = types.uint8, types.int32, like.dtype, None
    kinds = [
        char,
        char,
        count,
        count,
        count,
        real,
        address,
        count,
        address,
        count,
        real,
        address,
        count,
    ]

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> None:
        given = zip(cgutils.unpack_tuple(builder, values[1]), arguments, kinds, strict=True)
        pointers = [
            cgutils.alloca_once_value(builder, context.cast(builder, value, source, kind))
            if kind
            else builder.inttoptr(value, cgutils.voidptr_t)
            for value, source, kind in given
        ]
        call(
            builder,
            f"manual_bp_{'s' if real.bitwidth == 32 else 'd'}gemm",
            ir.VoidType(),
            *pointers,
        )

    return types.void(like, arguments), emit


@register_jitable(**INTERNAL)
def empty(rows: int, columns: int, like: Any) -> Any:
    """A matrix that starts on a cache line, so that no register straddles two."""
    buffer = np.empty(rows * columns + _CACHE_LINE, like.dtype)
    skip = (-np.int64(buffer.ctypes.data) % _CACHE_LINE) // like.itemsize
    return buffer[skip : skip + rows * columns].reshape(rows, columns)


@register_jitable(**INTERNAL)
def multiply(a: Any, a_flipped: bool, b: Any, b_flipped: bool, out: Any, keep: bool) -> None:
    """out = A B, or out += A B with `keep`. A is `a`, or its transpose if `a_flipped`; so is B."""
    rows, columns = out.shape
    depth = a.shape[0 if a_flipped else 1]
    if a.size != rows * depth or b.size != depth * columns:
        raise ValueError("The shapes of a matrix product do not chain.")
    size = out.itemsize
    width, reach, height = columns, depth, rows
    tiled = TILED and columns * size <= _WIDEST_TILED
    if tiled and rows * columns * depth > _SMALL:
        width = columns if columns <= 2 * _TILE_COLUMNS else _TILE_COLUMNS
        reach = min(depth, _TILE_DEPTH)
        height = _SMALL // (width * reach) // 24 * 24  # the kernel takes 6 or 8 rows at a time
    if tiled and b_flipped and rows >= 32:  # that kernel is slow on a transposed B
        b, b_flipped = _transposed(b), False
    at_a, at_b, at_out = np.int64(a.ctypes.data), np.int64(b.ctypes.data), np.int64(out.ctypes.data)
    lda, ldb = a.shape[1], b.shape[1]
    for j in range(0, columns, width):
        for k in range(0, depth, reach):
            tile_b = at_b + size * (j * ldb + k if b_flipped else k * ldb + j)
            for i in range(0, rows, height):
                tile_a = at_a + size * (k * lda + i if a_flipped else i * lda + k)
                # Fortran sees each matrix transposed, so it computes outᵀ = Bᵀ Aᵀ.
                _gemm(out, (
                    ord("T") if b_flipped else ord("N"), ord("T") if a_flipped else ord("N"),
                    min(width, columns - j), min(height, rows - i), min(reach, depth - k),
                    1.0, tile_b, ldb, tile_a, lda,
                    1.0 if keep or k > 0 else 0.0, at_out + size * (i * columns + j), columns,
                ))  # fmt: skip


@register_jitable(**INTERNAL)
def _transposed(matrix: Any) -> Any:
    rows, columns = matrix.shape
    result = empty(columns, rows, matrix)
    for j in range(columns):
        for i in range(rows):
            result[j, i] = matrix[i, j]
    return result
