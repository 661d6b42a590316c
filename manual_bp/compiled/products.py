"""Matrix products: cut into the tiles that BLAS is fastest on, and shared out if they are large."""

from typing import Any

import numpy as np

from manual_bp.compiled import board, loops
from manual_bp.compiled.arena import BOARD, THREADS, address, empty, view
from manual_bp.compiled.blas import gemm
from manual_bp.compiled.blas_threads import has_small_matrix_kernels
from manual_bp.compiled.structs import struct, subroutine

# With AVX-512, OpenBLAS multiplies without first repacking its operands when the product has at
# most a million terms, and is then up to twice as fast. So there we multiply tile by tile.
TILED = has_small_matrix_kernels()
_SMALL = 1_000_000
_TILE_COLUMNS, _TILE_DEPTH = 64, 128
_CACHED = 2**19  # bytes
_WIDE = 2048  # bytes in a row; beyond that, repacking pays
_THIN = 64  # unless each repacked entry would be used so few times

Factors = struct("Factors", "a", "a_flipped", "b", "b_flipped", "out", "keep", "parts")
_WORDS = np.empty(0, np.int64)


@subroutine
def multiply(left: Any, right: Any, out: Any, keep: bool) -> None:
    """out = left @ right for two of Matrix, or out += that with `keep`."""
    a, a_flipped, b, b_flipped = left.array, left.flipped, right.array, right.flipped
    rows, columns = out.shape
    depth = a.shape[0 if a_flipped else 1]
    if a.size != rows * depth or b.size != depth * columns:
        raise ValueError("The shapes of a matrix product do not chain.")
    arena = left.arena
    if TILED and b_flipped and rows >= 32 and b.nbytes <= _CACHED:  # they are slow on a flipped B
        b, b_flipped = _transposed(arena, b), False
    nearly_two_registers = TILED and out.itemsize == 4 and 24 < columns < 32 and not b_flipped
    if nearly_two_registers and min(rows, depth) >= 64:
        # With both registers of a row full and aligned, the kernel more than pays for the copies.
        b, wide = _widened(arena, b, True), _widened(arena, out, keep)
        multiply_part(Factors((a, a_flipped, b, b_flipped, wide, keep, 1)), 0)
        for i in range(rows):
            loops.copy((out[i], wide[i]), 0)
        return
    if arena[THREADS] == 1 or rows * columns * depth < _SMALL:
        multiply_part(Factors((a, a_flipped, b, b_flipped, out, keep, 1)), 0)
        return
    factors = Factors((a, a_flipped, b, b_flipped, out, keep, arena[THREADS]))
    tasks = view(arena[BOARD], 1, board.SLOTS, _WORDS)[0]
    board.post(tasks, board.PRODUCT, board.address_of(factors), factors.parts)
    task = board.claim(tasks, False)
    while task >= 0:
        multiply_part(factors, task)
        board.finish(tasks, True)
        task = board.claim(tasks, False)
    board.wait(tasks, factors.parts)


@subroutine
def multiply_part(factors: Any, part: int) -> None:
    """One part of the result's rows or, if it has few, of its columns."""
    a, a_flipped, b, b_flipped = factors.a, factors.a_flipped, factors.b, factors.b_flipped
    out, size, lda, ldb = factors.out, factors.out.itemsize, a.shape[1], b.shape[1]
    (rows, columns), depth = out.shape, a.shape[0 if a_flipped else 1]
    top, bottom, left, right = 0, rows, 0, columns
    if factors.parts > 1 and rows > depth:
        top, bottom = board.part(rows, part, factors.parts)
    elif factors.parts > 1:
        left, right = board.part(columns, part, factors.parts)
    height, width, reach = _tile(rows, columns, depth, size, b_flipped)
    for j in range(left, right, width):
        for k in range(0, depth, reach):
            tile_b = address(b) + size * (j * ldb + k if b_flipped else k * ldb + j)
            for i in range(top, bottom, height):
                tile_a = address(a) + size * (k * lda + i if a_flipped else i * lda + k)
                tile_out = address(out) + size * (i * columns + j)
                # Fortran sees each matrix transposed, so it computes outᵀ = Bᵀ Aᵀ.
                gemm(out, (
                    ord("T") if b_flipped else ord("N"), ord("T") if a_flipped else ord("N"),
                    min(width, right - j), min(height, bottom - i), min(reach, depth - k),
                    1.0, tile_b, ldb, tile_a, lda,
                    1.0 if factors.keep or k > 0 else 0.0, tile_out, columns,
                ))  # fmt: skip


@subroutine
def _tile(
    rows: int, columns: int, depth: int, itemsize: int, b_flipped: bool
) -> tuple[int, int, int]:
    """The rows, columns and depth of one call to BLAS."""
    if TILED and rows * columns * depth > _SMALL:
        if b_flipped:  # the kernel for this takes dot products, for a result of few entries
            return (rows, 16, _SMALL // (rows * 16)) if rows <= _THIN else (rows, columns, depth)
        if columns * itemsize <= _WIDE:
            width = columns if columns <= 2 * _TILE_COLUMNS else _TILE_COLUMNS
            reach = min(depth, _TILE_DEPTH)
            return _SMALL // (width * reach) // 24 * 24, width, reach  # 6 or 8 rows at a time
        if rows <= _THIN:  # stream through a few long rows of B at a time
            return rows, _SMALL // (rows * 16), 16
        if depth <= 4 * _THIN and rows > depth:  # or of the result
            return 12, _SMALL // (depth * 12) // 64 * 64, depth
    return rows, columns, depth


@subroutine
def _widened(arena: Any, matrix: Any, filled: bool) -> Any:
    """The matrix with zeros up to 32 columns or, unless `filled`, only room for that."""
    result = empty(arena, len(matrix), 32, matrix)
    if filled:
        result[:] = 0
        for i in range(len(matrix)):
            loops.copy((result[i, : matrix.shape[1]], matrix[i]), 0)
    return result


@subroutine
def _transposed(arena: Any, matrix: Any) -> Any:
    rows, columns = matrix.shape
    result = empty(arena, columns, rows, matrix)
    for j in range(columns):
        for i in range(rows):
            result[j, i] = matrix[i, j]
    return result
