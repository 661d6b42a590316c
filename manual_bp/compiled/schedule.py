"""How an evaluation is cut up. It depends on the shapes and the machine, never on timing."""

import os
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from manual_bp.core.network import Network
from manual_bp.machine import cores

_CACHE = 512 * 1024  # bytes, of a block's matrices or of weights, that stay in the nearer caches
# Rows in a block. Fewer would not repay reading Θ and adding to Δ, when those are in cache or out.
_FEWEST_ROWS, _FEWEST_FOR_MANY_WEIGHTS, _MOST_ROWS = 192, 480, 768
_THREAD_WORK = 250_000  # multiply-adds that make a thread worth its while
_UNIT_WORK, _WEIGHT_WORK = 20, 8  # an activation with its slope, and E8 for one weight, in those
_SUM_WORK, _SUM_WORK_OUT_OF_CACHE = 16, 64  # the rows that a Δ of its own costs a thread
_SUMS = 256 * 2**20  # bytes that all such Δs may take


class Schedule(NamedTuple):
    block: int  # rows that go forward and back together, at most
    threads: int
    divided: bool = False  # whether the threads divide each step, and not the rows


def schedule_for(net: Network, m: int, itemsize: int) -> Schedule:
    sizes, weights = net.sizes, net.n_params * itemsize
    in_cache = _CACHE // (itemsize * (sizes[0] + 2 * sum(sizes[1:]) + 3 * sizes[-1]))
    fewest = _FEWEST_FOR_MANY_WEIGHTS if weights > _CACHE else _FEWEST_ROWS
    block = min(max(in_cache, fewest), _MOST_ROWS)
    for_a_row = sum((n + _UNIT_WORK) * units for n, units in pairwise(sizes))
    threads = min(max((m * for_a_row + _WEIGHT_WORK * net.n_params) // _THREAD_WORK, 1), _threads())
    few_rows = m < threads * (_SUM_WORK_OUT_OF_CACHE if weights > _CACHE else _SUM_WORK)
    divided = threads > 1 and (few_rows or weights * (threads - 1) > _SUMS)
    return Schedule(block, threads, divided)


@cache
def _threads() -> int:
    """OMP_NUM_THREADS is how schedulers and joblib tell a process how many cores are its own."""
    asked = os.environ.get("OMP_NUM_THREADS", "")
    return min(int(asked), cores()) if asked.isdecimal() and int(asked) else cores()
