"""Matrix products from SciPy's BLAS, called from compiled code."""

from typing import Any

import llvmlite.binding
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import get_cython_function_address, intrinsic

from manual_bp.compiled.arena import address, empty
from manual_bp.compiled.blas_threads import has_small_matrix_kernels
from manual_bp.compiled.lanes import call
from manual_bp.compiled.structs import subroutine

for _name in ("sgemm", "dgemm"):  # linked by name, so that cached code finds them in any process
    _address = get_cython_function_address("scipy.linalg.cython_blas", _name)
    llvmlite.binding.add_symbol(f"manual_bp_{_name}", _address)

# With AVX-512, OpenBLAS multiplies without first repacking its operands when the product has at
# most a million terms, and is then up to twice as fast. So there we multiply tile by tile.
TILED = has_small_matrix_kernels()
_SMALL = 1_000_000
_TILE_COLUMNS, _TILE_DEPTH = 64, 128
_CACHED = 2**19  # bytes
_WIDE = 2048  # bytes in a row; beyond that, repacking pays
_THIN = 48  # unless each repacked entry would be used so few times


@intrinsic
def _gemm(_: Any, like: Any, arguments: Any) -> Any:
    """Fortran's gemm, on the dtype of `like`. Its three matrices are given by their addresses."""
    char, count, real, matrix = types.uint8, types.int32, like.dtype, None
    kinds = [
        char,
        char,
        count,
        count,
        count,
        real,
        matrix,
        count,
        matrix,
        count,
        real,
        matrix,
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


@subroutine
def multiply(left: Any, right: Any, out: Any, keep: bool) -> None:
    """out = left @ right for two of Matrix, or out += that with `keep`."""
    a, a_flipped, b, b_flipped = left.array, left.flipped, right.array, right.flipped
    rows, columns = out.shape
    depth = a.shape[0 if a_flipped else 1]
    if a.size != rows * depth or b.size != depth * columns:
        raise ValueError("The shapes of a matrix product do not chain.")
    size = out.itemsize
    height, width, reach = _tile(rows, columns, depth, size)
    if TILED and b_flipped and rows >= 32 and b.nbytes <= _CACHED:  # they are slow on a flipped B
        b, b_flipped = _transposed(right.arena, b), False
    at_a, at_b, at_out = address(a), address(b), address(out)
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


@subroutine
def _tile(rows: int, columns: int, depth: int, itemsize: int) -> tuple[int, int, int]:
    """The rows, columns and depth of one call to BLAS."""
    if TILED and rows * columns * depth > _SMALL:
        if columns * itemsize <= _WIDE:
            width = columns if columns <= 2 * _TILE_COLUMNS else _TILE_COLUMNS
            reach = min(depth, _TILE_DEPTH)
            return _SMALL // (width * reach) // 24 * 24, width, reach  # 6 or 8 rows at a time
        if rows <= _THIN:  # stream through a few long rows of B at a time
            return rows, _SMALL // (rows * 16), 16
        if depth <= _THIN:  # or of the result
            return 12, _SMALL // (depth * 12), depth
    return rows, columns, depth


@subroutine
def _transposed(arena: Any, matrix: Any) -> Any:
    rows, columns = matrix.shape
    result = empty(arena, columns, rows, matrix)
    for j in range(columns):
        for i in range(rows):
            result[j, i] = matrix[i, j]
    return result
