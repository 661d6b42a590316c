"""How an evaluation is cut up. It depends on the shapes and the machine, never on timing."""

from itertools import pairwise
from typing import NamedTuple

import numba

from manual_bp.network import Network

_CACHE = 384 * 1024  # bytes of a block's own arrays that stay in a core's cache
_SHARE_COST = 400_000  # multiply-adds that make a thread worth its while
_UNIT_COST = 20  # an activation and its slope, in multiply-adds


class Schedule(NamedTuple):
    block: int  # rows that go forward and back together, at most
    share: int  # rows that are worth a thread, at least
    threads: int


def schedule_for(net: Network) -> Schedule:
    sizes, itemsize = net.sizes, net.dtype.itemsize
    in_cache = _CACHE // (itemsize * (sizes[0] + 3 * sum(sizes[1:])))
    # Each block and each share has a Δ to add, which only enough rows make negligible.
    enough = 512 if net.n_params > 400_000 else 120
    row_cost = sum((n + _UNIT_COST) * units for n, units in pairwise(sizes))
    return Schedule(
        block=min(max(in_cache, enough), 512),
        share=max(_SHARE_COST // row_cost, 8),
        threads=numba.config.NUMBA_NUM_THREADS,
    )
