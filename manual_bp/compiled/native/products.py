"""The matrix product, and the transposition that it needs.

BLAS could be kept to the calling thread only by a setting of the whole process, and spends more
on a small product's bookkeeping than on its arithmetic. This is Goto and van de Geijn's method:
a panel of B is copied into the nearest cache, and tiles of the result are summed in registers.
"""

from functools import cache

from manual_bp.compiled.native.code import CACHE_LINE, Code
from manual_bp.compiled.native.jit import Target
from manual_bp.compiled.native.lanes import Lanes
from manual_bp.compiled.native.tasks import Field, Kernel

TILE_ROWS = 6  # at most


def tile_registers(target: Target) -> int:
    """Across a tile, at most. The sums take six rows of these, and B a seventh."""
    return target.registers // (TILE_ROWS + 1)


@cache
def product(target: Target, tile_rows: int, registers: int) -> int:
    """C = A B, or C += A B. The rows of C are contiguous, and either the rows or columns of B.

    It takes `height` rows of A and `reach` of B at a time. Unless `copying`, B is read in place.
    """
    code, size, lanes = Kernel(target), target.itemsize, target.lanes
    rows, columns, depth, height, reach, copying, adding = code.take(7)
    C, C_down, A, A_down, A_across, B, B_down, B_across = code.take(8)
    panel, width = code.word(code.task, Field.PANEL), registers * lanes
    first, last = code.own(rows, tile_rows, rows > columns)
    start, stop = code.own(columns, lanes, rows < columns + 1)
    for top in code.range(first, last, height):
        for k in code.range(0, depth, reach):
            for left in code.range(start, stop, width):
                shape = (depth - k).at_most(reach), (stop - left).at_most(width)
                source = B + k * B_down + left * B_across
                with code.when(copying > 0):
                    code.call(_copy(target), panel, width * size, source, B_down, B_across, *shape)
                tiles = code.integer(0)
                for n in range(registers):
                    tiles = (shape[1] > n * lanes).pick(_tiles(target, tile_rows, n + 1), tiles)
                code.call(
                    tiles,
                    *(C + top * C_down + left * size, C_down),
                    *(A + top * A_down + k * A_across, A_down, A_across),
                    *((copying > 0).pick(panel, source), (copying > 0).pick(width * size, B_down)),
                    *((last - top).at_most(height), *shape, adding + k),
                )
    return code.finish()


@cache
def transposition(target: Target) -> int:
    """Copy a matrix whose columns are contiguous to one whose rows are."""
    code = Kernel(target)
    rows, columns, out, out_down, source, across = code.take(6)
    top, bottom = code.own(rows, target.lanes)
    places = out + top * out_down, out_down, source + top * target.itemsize, target.itemsize, across
    code.call(_copy(target), *places, bottom - top, columns)
    return code.finish()


@cache
def _tiles(target: Target, tile_rows: int, registers: int) -> int:
    """A times one panel of B, which is this many registers wide."""
    code, step = Code(target, 11), target.lanes * target.itemsize
    C, C_down, A, A_down, A_across, B, B_down, rows, depth, columns, adding = code.arguments
    parts = [None] * (registers - 1) + [code.part(columns - (registers - 1) * target.lanes)]
    parts_of_B = parts if target.masks else [None] * registers  # then its rows are padded
    for top in code.range(0, rows, tile_rows):
        # Past the last row, that row is done again, to the same result.
        own = [(top + i).at_most(rows - 1) for i in range(tile_rows)]
        A_rows, C_rows = [A + i * A_down for i in own], [C + i * C_down for i in own]
        places = [(row, j * step, part) for row in C_rows for j, part in enumerate(parts)]
        sums, offsets = [code.filled(0)] * (tile_rows * registers), [code.integer(0), B]
        for n in code.range(0, depth, 1, sums, offsets):
            k, B_row = offsets
            b = [code.load(B_row, j * step, part) for j, part in enumerate(parts_of_B)]
            for j in range(0, registers * step, CACHE_LINE):  # the next panel, if B is in place
                code.prefetch(B_row, registers * step + j)
            # The next tile's rows in turn, a line ahead, in case A lies column by column.
            code.prefetch(A_rows[-1] + ((n & 7) + 1) * A_down + CACHE_LINE, k)
            for i, A_row in enumerate(A_rows):
                a = code.broadcast(A_row, k)
                for j in range(registers):
                    sums[i * registers + j] += a * b[j]
            offsets[:] = k + A_across, B_row + B_down
        code.update(sums, places, adding)
    return code.finish()


@cache
def _copy(target: Target) -> int:
    """Into rows that have room for whole registers, from contiguous rows or columns."""
    code, size, lanes = Code(target, 7), target.itemsize, target.lanes
    out, out_down, source, down, across, rows, columns = code.arguments

    def from_rows() -> None:
        for j in code.range(0, columns, lanes):
            part = code.part(columns - j)
            for i in code.range(0, rows, 1):
                register = code.load(source + i * down, j * size, part)
                code.store(register, out + i * out_down, j * size)
                code.prefetch(source + i * down + out_down, j * size)  # for the next panel

    def from_columns() -> None:
        for j in code.range(0, columns, lanes):
            for i in code.range(0, rows, lanes):
                part = code.part(rows - i)
                square = [
                    code.load(source + (j + n).at_most(columns - 1) * across, i * size, part)
                    for n in range(lanes)
                ]
                for n in range(lanes):
                    code.prefetch(source + (j + n + lanes) * across, i * size)
                for n, register in reversed([*enumerate(_transposed(square))]):
                    # Rows past the last land on the last, before its own register does.
                    code.store(register, out + (i + n).at_most(rows - 1) * out_down, j * size)

    code.either(across > size, from_columns, from_rows)
    return code.finish()


def _transposed(square: list[Lanes]) -> list[Lanes]:
    """Swap the off-diagonal quarters of each 2×2 block, then of each 4×4 block, and so on."""
    n = len(square)
    for bit in (1 << power for power in range(n.bit_length() - 1)):
        upper = [n + lane - bit if lane & bit else lane for lane in range(n)]
        lower = [n + lane if lane & bit else lane + bit for lane in range(n)]
        square = [
            square[i & ~bit].shuffled(square[i | bit], lower if i & bit else upper)
            for i in range(n)
        ]
    return square
