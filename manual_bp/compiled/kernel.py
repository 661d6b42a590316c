"""One evaluation, compiled: blocks of rows forward and back, then E8 on their sum.

E7 is a sum over examples. So each thread takes a share of the rows, a block at a time, and a block
goes forward and back while it is in cache. Shares are added in a fixed order, whoever ran them.
"""

import operator
from typing import Any

import numpy as np

from manual_bp.compiled import board, loops
from manual_bp.compiled.arena import address, arena_in, borrowed, empty, view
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
_add, _copy = loops.store(operator.add), loops.store(lambda x: x)
_nan_unless_finite = loops.add_up(lambda x: 0 * x)


def evaluate(
    tasks: Any,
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
    """Return J and fill `grad`. With no shares of its own, help whoever posts on `tasks` instead.

    `plan` is the row of variants.UNITS, the most rows in a block, and the layer sizes. Empty
    `rows` mean all of them. `scratch` has a row for each share, and one for their results.
    """
    arena, m = arena_in(scratch[shares], True), len(rows) or len(X)
    losses, Deltas = empty(arena, shares, 1, _FLOAT64), empty(arena, shares, len(plan), plan)
    job = Job((
        borrowed(plan), borrowed(X), borrowed(Y), borrowed(rows), m, borrowed(flat), lam,
        borrowed(grad), borrowed(scratch), losses, Deltas,
    ))  # fmt: skip
    if shares > 0:
        board.post(tasks, board.address_of(job), 2 * shares)
    task = board.claim(tasks, shares == 0)
    while task >= 0:
        board.finish(tasks, _attempt(board.posted(tasks, job), task, borrowed(tasks)))
        task = board.claim(tasks, shares == 0)
    if shares == 0:
        return 0.0
    if not board.wait(tasks, 2 * shares):
        raise RuntimeError("The compiled equations ran out of scratch space, or a shape is wrong.")
    # The shares have added their parts of the penalty to their losses, so no Θ is left to count.
    return cost(losses[:, 0].sum(), new_layers(flat.dtype.type(0)), lam, m)


@subroutine
def _attempt(job: Any, task: int, tasks: Any) -> bool:
    """The higher half of the tasks sum the shares. The lower half wait for them, and finish."""
    shares = len(job.losses)
    try:
        if task >= shares:
            _sum_share(job, task - shares)
        elif board.wait(tasks, shares):
            _finish_share(job, task)
    except Exception:  # a helper cannot raise, or the thread that waits for it would wait for ever
        return False
    return True


@subroutine
def _sum_share(job: Any, share: int) -> None:
    arena = arena_in(job.scratch[share], True)
    Theta, units = _Theta(job, arena), Units((job.plan[0],))
    start, stop = _part(job.m, share, len(job.losses))
    blocks, so_far, kept = -((start - stop) // job.plan[1]), 0.0, 0
    for block in range(blocks):
        first, last = _part(stop - start, block, blocks)
        X = _take(job.X, job.rows, start + first, start + last, arena)
        Y = _take(job.Y, job.rows, start + first, start + last, arena)
        loss, Delta = backprop(Theta, X, Y, units)
        so_far += loss
        for l in range(1, len(Theta) + 1):
            new = Delta[l].array  # type: ignore[attr-defined]
            if block == 0:  # its Δ stays in the arena, and the other blocks add theirs to it
                job.Deltas[share, l], kept = address(new), arena.cursor[0]
            else:
                sums = view(job.Deltas[share, l], new.shape[0], new.shape[1], new)
                _add((sums, sums, new), 0)
        arena.cursor[0] = kept
    job.losses[share, 0] = so_far


@subroutine
def _finish_share(job: Any, share: int) -> None:
    """Add up the shares' Δ, and apply E8 and the penalty, for this share's columns of each Θ."""
    shares, offset, penalties = len(job.losses), 0, 0.0
    arena = arena_in(job.scratch[share], False)
    for l in range(1, len(job.plan) - 2):
        columns, units = job.plan[l + 1] + 1, job.plan[l + 2]
        Theta = view(address(job.flat[offset:]), columns, units, job.flat)
        grad = view(address(job.grad[offset:]), columns, units, job.flat)
        offset += columns * units
        first, last = _part(columns, share, shares)
        width = _CHUNK // units + 1
        for start in range(first, last, width):
            own = slice(start, min(start + width, last))
            Delta = view(job.Deltas[share, l], columns, units, Theta)[own]
            for other in range(shares):
                if other != share:
                    _add((Delta, Delta, view(job.Deltas[other, l], columns, units, Theta)[own]), 0)
            gradient((grad[own], Delta, Theta[own], job.lam, job.m), 1)
            if start == 0:
                gradient((grad[0], Delta, Theta, job.lam, job.m), 0)
                penalties += _nan_unless_finite((Theta[0],))  # or an infinite bias might not show
            # `penalty` skips a first column as the bias, so it gets the one before these too.
            penalties += penalty(
                Matrix((Theta[max(start - 1, 0) : own.stop], True, arena)), job.lam
            )
    job.losses[share, 0] += penalties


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
        _copy((block[i], data[rows[start + i]]), 0)
    return Matrix((block, False, arena))


@subroutine
def _part(count: int, index: int, parts: int) -> tuple[int, int]:
    return count * index // parts, count * (index + 1) // parts
