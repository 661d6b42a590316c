"""One evaluation, compiled: blocks of rows forward and back, then E8 on their sum.

E7 is a sum over examples. So each thread takes a share of the rows, a block at a time, and a block
goes forward and back while it is in cache. Shares are added in a fixed order, whoever ran them.
Where there are few rows and many weights, the threads divide each matrix product instead.
"""

import operator
from typing import Any

import numpy as np

from manual_bp.compiled import board, loops, products
from manual_bp.compiled.arena import (
    BOARD,
    CURSOR,
    SPARE_END,
    SPARE_START,
    THREADS,
    address,
    arena_in,
    borrowed,
    empty,
    new_arena,
    view,
)
from manual_bp.compiled.layers import new_layers
from manual_bp.compiled.matrices import Matrix
from manual_bp.compiled.structs import struct, subroutine
from manual_bp.compiled.translation import Units, gradient
from manual_bp.equations import backprop, cost, penalty

# A share leaves its loss in `losses`, and the addresses of its Δs in its row of `Deltas`.
Job = struct(
    "Job", "plan", "X", "Y", "rows", "m", "flat", "lam", "grad", "scratch", "losses", "Deltas"
)

_CHUNK = 1024  # entries of Θ that are finished together, in the nearest cache
_FLOAT64 = np.empty(0)
_add = loops.store(operator.add)
_nan_unless_finite = loops.add_up(lambda x: 0 * x)


def evaluate(
    tasks: Any,
    threads: int,
    shares: int,
    plan: Any,
    X: Any,
    Y: Any,
    rows: Any,
    flat: Any,
    lam: float,
    grad: Any,
    scratch: Any,
) -> float:
    """Return J and fill `grad`. With no `threads`, help whoever posts on `tasks` instead.

    The rows are cut into as many `shares` as there are threads, or are all in one share.
    `plan` is the row of variants.UNITS, the most rows in a block, and the layer sizes. Empty
    `rows` mean all of them. `scratch` has a row for each thread, and one for their results.
    """
    arena, m = new_arena(scratch[threads]), len(rows) or len(X)
    losses, Deltas = empty(arena, threads, 1, _FLOAT64), empty(arena, shares, len(plan), plan)
    job = Job((
        borrowed(plan), borrowed(X), borrowed(Y), borrowed(rows), m, borrowed(flat), lam,
        borrowed(grad), borrowed(scratch), losses, Deltas,
    ))  # fmt: skip
    tasks = borrowed(tasks)
    if threads == 0:
        _work(tasks, job, True)
        return 0.0
    unwatched = empty(arena, 1, board.SLOTS, tasks)[0]
    unwatched[:] = 0
    for thread in range(threads):
        losses[thread, 0], arena = 0, new_arena(scratch[thread])
        if shares == 1:
            arena[BOARD], arena[THREADS] = address(tasks), threads
    for kind, count in ((board.SUM, shares), (board.FINISH, threads)):
        where = tasks if count > 1 else unwatched  # a lone share leaves the board to its products
        board.post(where, kind, board.address_of(job), count)
        _work(where, job, False)
        if not board.wait(where, count):
            raise RuntimeError("The compiled equations ran out of space, or a shape is wrong.")
    # The shares have added their parts of the penalty to their losses, so no Θ is left to count.
    return cost(losses[:, 0].sum(), new_layers(flat.dtype.type(0)), lam, m)


@subroutine
def _work(tasks: Any, like_job: Any, patient: bool) -> None:
    """Do posted tasks until there are none. `like_job` only tells Numba what type to expect."""
    matrix = like_job.X
    like_product = products.Factors((matrix, patient, matrix, patient, matrix, patient, like_job.m))
    task = board.claim(tasks, patient)
    while task >= 0:
        kind, succeeded = board.kind(tasks), True
        try:
            if kind == board.SUM:
                _sum_share(board.posted(tasks, like_job), task)
            elif kind == board.FINISH:
                _finish_part(board.posted(tasks, like_job), task)
            else:
                products.multiply_part(board.posted(tasks, like_product), task)
        except Exception:  # a helper cannot raise, or the leader would wait for it for ever
            succeeded = False
        board.finish(tasks, succeeded)
        task = board.claim(tasks, patient)


@subroutine
def _sum_share(job: Any, share: int) -> None:
    arena = arena_in(job.scratch[share])
    if share == 0:  # its Δs come last layer first, so they fall into their places in the gradient
        arena[SPARE_START], arena[SPARE_END] = (
            address(job.grad),
            address(job.grad) + job.grad.nbytes,
        )
    Theta, units = _Theta(job, arena), Units((job.plan[0],))
    start, stop = board.part(job.m, share, len(job.Deltas))
    blocks, so_far, kept = -((start - stop) // job.plan[1]), 0.0, 0
    for block in range(blocks):
        first, last = board.part(stop - start, block, blocks)
        X = _take(job.X, job.rows, start + first, start + last, arena)
        Y = _take(job.Y, job.rows, start + first, start + last, arena)
        loss, Delta = backprop(Theta, X, Y, units)
        so_far += loss
        for l in range(1, len(Theta) + 1):
            new = Delta[l].array  # type: ignore[attr-defined]
            if block == 0:  # its Δ stays, and the other blocks add theirs to it
                job.Deltas[share, l], kept = address(new), arena[CURSOR]
            else:
                sums = view(job.Deltas[share, l], new.shape[0], new.shape[1], new)
                _add((sums, sums, new), 0)
        arena[CURSOR] = kept
    job.losses[share, 0] = so_far


@subroutine
def _finish_part(job: Any, part: int) -> None:
    """Add up the shares' Δ, and apply E8 and the penalty, for this part of each Θ's columns."""
    arena, offset, penalties = arena_in(job.scratch[part]), 0, 0.0
    for l in range(1, len(job.plan) - 2):
        columns, units = job.plan[l + 1] + 1, job.plan[l + 2]
        Theta = view(address(job.flat[offset:]), columns, units, job.flat)
        grad = view(address(job.grad[offset:]), columns, units, job.flat)
        if job.Deltas[0, l] != address(grad):
            raise ValueError("The first share's Δ is not in the gradient.")
        offset += columns * units
        first, last = board.part(columns, part, len(job.losses))
        width = _CHUNK // units + 1
        for start in range(first, last, width):
            own = slice(start, min(start + width, last))
            for other in range(1, len(job.Deltas)):
                more = view(job.Deltas[other, l], columns, units, Theta)
                _add((grad[own], grad[own], more[own]), 0)
            if start == 0:
                gradient((grad[0], grad[0], Theta[0], job.lam, job.m), 0)
                penalties += _nan_unless_finite((Theta[0],))  # or an infinite bias might not show
                own = slice(1, own.stop)
            gradient((grad[own], grad[own], Theta[own], job.lam, job.m), 1)
            # `penalty` skips a first column as the bias, so it gets the one before these too.
            penalties += penalty(Matrix((Theta[own.start - 1 : own.stop], True, arena)), job.lam)
    job.losses[part, 0] += penalties


@subroutine
def _Theta(job: Any, arena: Any) -> Any:
    Theta, offset = new_layers(job.flat.dtype.type(0)), 0
    for l in range(1, len(job.plan) - 2):
        columns, units = job.plan[l + 1] + 1, job.plan[l + 2]
        Theta[l] = Matrix((view(address(job.flat[offset:]), columns, units, job.flat), True, arena))
        offset += columns * units
    return Theta


@subroutine
def _take(data: Any, rows: Any, start: int, stop: int, arena: Any) -> Any:
    """Examples start..stop of the data, or of its chosen rows."""
    if len(rows) == 0:
        return Matrix((data[start:stop], False, arena))
    block = empty(arena, stop - start, data.shape[1], data)
    for i in range(stop - start):
        loops.copy((block[i], data[rows[start + i]]), 0)
    return Matrix((block, False, arena))
