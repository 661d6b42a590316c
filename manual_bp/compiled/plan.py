"""One evaluation as a table of tasks: blocks of rows forward and back, then E8 on their sum.

E7 is a sum over examples. So each thread takes a share of the rows, a block at a time, and a block
goes forward and back while it is in cache. Shares are added in a fixed order, whoever ran them.
Where there are few rows or very many weights, the threads divide each step instead.
"""

from collections.abc import Iterator, Sequence
from itertools import accumulate, chain, pairwise

import numpy as np

from manual_bp.compiled.native import jit
from manual_bp.compiled.native.code import CACHE_LINE, WORD
from manual_bp.compiled.native.tasks import BOARD_WORDS, Field, leader
from manual_bp.compiled.schedule import Schedule
from manual_bp.compiled.steps import PANEL, KernelCalls, even_piece
from manual_bp.compiled.team import team
from manual_bp.compiled.translation import RUN, block_steps, run_steps
from manual_bp.core.network import Network
from manual_bp.primitives import Array

Task = dict[Field, int]
_FIELDS = list(Field)
_REGISTER = 16  # the most lanes in one


class Plan:
    """For m examples and one λ. It owns the memory that it works in, so it serves one caller."""

    def __init__(
        self, net: Network, dtype: np.dtype, m: int, lam: float, schedule: Schedule
    ) -> None:
        self._net, self._dtype, self._m, self._lam = net, dtype, m, lam
        self._target, self._threads = jit.target_for(dtype, jit.host_features()), schedule.threads
        self._owned: list[Array] = []
        shares = 1 if schedule.divided else min(schedule.threads, m)
        other_sums = [self._memory(net.n_params * dtype.itemsize) for _ in range(shares - 1)]
        longest = -(-m // shares)
        self._block = min(even_piece(longest, schedule.block, _REGISTER), schedule.block, longest)
        tasks: list[Task] = []
        for stage in [*self._summing(schedule.divided, other_sums), self._finishing(other_sums)]:
            self._summing_tasks = len(tasks)
            tasks += [{Field.AFTER: len(tasks), **task} for task in stage]
        self._table = np.array([[task.get(f, 0) for f in _FIELDS] for task in tasks], np.int64)
        self._tasks, self._count = self._table.ctypes.data, len(tasks)
        self._spare, self._lead = self._keep(np.zeros(BOARD_WORDS, np.int64)), leader(self._target)
        self._in_rounds = schedule.divided and m > self._block

    def __call__(self, flat: Array, X: Array, Y: Array) -> tuple[float, Array]:
        """It trusts its caller for contiguous arrays of the right dtype and size."""
        grad = np.empty(len(flat), self._dtype)
        if not self._in_rounds:
            return self._run(self._count, X, Y, flat, grad), grad
        J, summing = 0.0, self._table[: self._summing_tasks]
        for start in range(0, self._m, self._block):  # the same tasks serve each block in turn
            stop = min(start + self._block, self._m)
            summing[:, Field.START], summing[:, Field.STOP] = start, stop
            J += self._run(len(summing) if stop < self._m else self._count, X, Y, flat, grad)
        return J, grad

    def _run(self, count: int, X: Array, Y: Array, flat: Array, grad: Array) -> float:
        board = self._spare if self._threads == 1 else team.wake(self._threads - 1, self._target)
        return self._lead(board, self._spare, self._tasks, count, X, Y, flat, grad)

    def _summing(self, divided: bool, other_sums: list[int]) -> Iterator[list[Task]]:
        """In stages. The tasks of one stage can run at once."""
        m, block, sizes, shares = self._m, self._block, self._net.sizes, 1 + len(other_sums)
        room = max(block, min(m, _REGISTER))  # so that small blocks share their steps
        steps = block_steps(self._target, sizes, self._net.variant, room, m)
        edges, panels = self._edges(steps), [self._memory(PANEL) for _ in range(self._threads)]
        common = {
            Field.BLOCK: block,
            Field.X_STRIDE: sizes[0] * self._dtype.itemsize,
            Field.Y_STRIDE: sizes[-1] * self._dtype.itemsize,
        }
        if divided:
            common |= {Field.SCRATCH: self._memory(steps.scratch), Field.PARTS: self._threads}
            for step in pairwise(edges):
                task = common | _task(step, 0, block)
                yield [task | {Field.PART: i, Field.PANEL: at} for i, at in enumerate(panels)]
        else:
            spans = pairwise(m * share // shares for share in range(shares + 1))
            yield [
                common
                | _task(edges, start, stop)
                | {Field.PARTS: 1, Field.ORIGIN: start, Field.OWN_SUMS: sums}
                | {Field.SCRATCH: self._memory(steps.scratch), Field.PANEL: panel}
                for (start, stop), sums, panel in zip(spans, [0, *other_sums], panels, strict=False)
            ]

    def _finishing(self, other_sums: list[int]) -> list[Task]:
        numbers = self._keep(np.array([self._lam, self._m], self._dtype))
        given = self._target, other_sums, numbers, self._lam, self._m
        biases, others = (self._edges(run_steps(kind, *given)) for kind in (True, False))
        tasks, start = [], 0
        for theta in self._net.thetas:
            units, count = len(theta), theta.size - len(theta)
            parts = min(self._threads, 1 + count // RUN)
            spans = pairwise(start + units + count * part // parts for part in range(parts + 1))
            tasks += [_task(biases, start, start + units), *(_task(others, *s) for s in spans)]
            start += theta.size
        common = {Field.BLOCK: RUN, Field.PARTS: 1, Field.FLAT_STRIDE: self._dtype.itemsize}
        return [common | task for task in tasks]

    def _edges(self, steps: KernelCalls) -> list[int]:
        """Where each step starts in memory, and where the last one ends."""
        start = self._keep(np.array([*chain(*steps.calls)], np.int64))
        return list(accumulate((len(step) * WORD for step in steps.calls), initial=start))

    def _memory(self, size: int) -> int:
        address = self._keep(np.zeros(size + CACHE_LINE, np.uint8))
        return address + -address % CACHE_LINE

    def _keep(self, array: Array) -> int:
        self._owned.append(array)
        return int(array.ctypes.data)


def _task(edges: Sequence[int], start: int, stop: int) -> Task:
    steps = {Field.FIRST_STEP: edges[0], Field.END_OF_STEPS: edges[-1]}
    return steps | {Field.START: start, Field.STOP: stop}
