"""One evaluation, compiled: blocks of rows forward and back, then E8 on their sum.

E7 is a sum over examples. So each thread takes a share of the rows, a block at a time, and a block
goes forward and back while it is in cache. Shares are added in a fixed order, whoever ran them.
"""

import operator
from typing import Any

import numpy as np

from manual_bp.compiled import blas, board, loops
from manual_bp.compiled.matrices import Matrix
from manual_bp.compiled.structs import internal, struct
from manual_bp.compiled.translation import Units, gradient, layers_of
from manual_bp.equations import backprop, cost

Examples = struct("Examples", "X", "Y", "rows", "count", "block")
Job = struct("Job", "Theta", "units", "examples", "lam", "losses", "Deltas", "grad")

_add, _copy = loops.store(operator.add), loops.store(lambda x: x)


def evaluate(
    tasks: Any, plan: Any, X: Any, Y: Any, rows: Any, flat: Any, lam: float, shares: int, grad: Any
) -> float:
    """Return J and fill `grad`. With no shares of its own, help whoever posts on `tasks` instead.

    `plan` is the row of variants.UNITS, the most rows in a block, and the layer sizes. Empty
    `rows` mean all of them, and empty `tasks` that nobody helps.
    """
    Theta, start = layers_of(flat), 0
    for l in range(1, len(plan) - 2):
        columns, units = plan[l + 1] + 1, plan[l + 2]
        Theta[l] = Matrix((flat[start : start + columns * units].reshape(columns, units), True))
        start += columns * units
    examples = Examples((X, Y, rows, len(rows) or len(X), plan[1]))
    job = Job((Theta, Units((plan[0],)), examples, lam, np.zeros(shares), [Theta] * shares, grad))
    if len(tasks) == 0:
        tasks = np.zeros(board.SLOTS, np.int64)
    if shares > 0:
        board.post(tasks, board.address_of(job), 2 * shares)
    task = board.claim(tasks, shares == 0)
    while task >= 0:
        board.finish(tasks, _attempt(board.posted(tasks, job), task, tasks))
        task = board.claim(tasks, shares == 0)
    if shares == 0:
        return 0.0
    if not board.wait(tasks, 2 * shares):
        raise MemoryError("There is no room for a block of rows.")
    return cost(job.losses.sum(), job.Theta, lam, examples.count)


@internal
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


@internal
def _sum_share(job: Any, share: int) -> None:
    examples = job.examples
    start, stop = _part(examples.count, share, len(job.losses))
    blocks = -((start - stop) // examples.block)
    for block in range(blocks):
        first, last = _part(stop - start, block, blocks)
        X = _take(examples.X, examples.rows, start + first, start + last)
        Y = _take(examples.Y, examples.rows, start + first, start + last)
        loss, Delta = backprop(job.Theta, X, Y, job.units)
        job.losses[share] += loss
        if block == 0:
            job.Deltas[share] = Delta
            continue
        for l in range(1, len(Delta) + 1):
            so_far = job.Deltas[share][l].array
            _add((so_far, so_far, Delta[l].array), 0)


@internal
def _finish_share(job: Any, share: int) -> None:
    """Add up the shares' Δ and apply E8, for this share's columns of each Θ."""
    offset, m = 0, job.examples.count
    for l in range(1, len(job.Theta) + 1):
        Theta, Delta = job.Theta[l].array, job.Deltas[0][l].array
        grad = job.grad[offset : offset + Theta.size].reshape(Theta.shape)
        offset += Theta.size
        start, stop = _part(len(Theta), share, len(job.losses))
        for other in range(1, len(job.losses)):
            _add((Delta[start:stop], Delta[start:stop], job.Deltas[other][l].array[start:stop]), 0)
        if start == 0 < stop:
            gradient((grad[0], Delta[0], Theta[0], job.lam, m), 0)
            start = 1
        gradient((grad[start:stop], Delta[start:stop], Theta[start:stop], job.lam, m), 1)


@internal
def _part(count: int, index: int, parts: int) -> tuple[int, int]:
    return count * index // parts, count * (index + 1) // parts


@internal
def _take(data: Any, rows: Any, start: int, stop: int) -> Any:
    """Examples start..stop of the data, or of its chosen rows."""
    if len(rows) == 0:
        return Matrix((data[start:stop], False))
    block = blas.empty(stop - start, data.shape[1], data)
    for i in range(stop - start):
        _copy((block[i], data[rows[start + i]]), 0)
    return Matrix((block, False))
