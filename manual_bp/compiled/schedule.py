"""How an evaluation is cut up. It depends on the shapes and the machine, never on timing."""

from itertools import pairwise
from typing import NamedTuple

import numba

from manual_bp.core.network import Network

_CACHE = 1024 * 1024  # bytes of a block's own arrays that stay in the nearer caches
_SHARE_COST = 250_000  # multiply-adds that make a thread worth its while
_UNIT_COST = 20  # an activation and its slope, in multiply-adds


class Schedule(NamedTuple):
    block: int  # rows that go forward and back together, at most
    share: int  # rows that are worth a thread, at least
    threads: int
    divide_products: bool = False  # where the rows are too few for each thread to have a share

    def split(self, rows: int) -> tuple[int, int]:
        """How many threads work on this many rows, and how many shares the rows are cut into."""
        if self.divide_products and rows < self.share * self.threads:
            return self.threads, 1
        shares = max(min(rows // self.share, self.threads), 1)
        return shares, shares


def schedule_for(net: Network, m: int, itemsize: int) -> Schedule:
    sizes = net.sizes
    in_cache = _CACHE // (itemsize * (sizes[0] + 3 * sum(sizes[1:]) + 6 * sizes[-1]))
    # Each block and each share has a Δ to add, which only enough rows make negligible.
    enough = min(max(net.n_params // sum(sizes[1:]), 32), 512 if net.n_params > 400_000 else 240)
    row_cost = sum((n + _UNIT_COST) * max(units, 4) for n, units in pairwise(sizes))
    block = min(max(in_cache, enough), 1024, m)
    if (weights := net.n_params * itemsize) > _CACHE:
        share = min(8 * weights // _CACHE, 128)  # a Δ for each thread costs as much as these rows
        return Schedule(block, share, numba.config.NUMBA_NUM_THREADS, divide_products=True)
    share = max(_SHARE_COST // row_cost, 8)
    threads = min(numba.config.NUMBA_NUM_THREADS, max(m // share, 1))
    return Schedule(block, share, threads)


def scratch_shape(net: Network, schedule: Schedule) -> tuple[int, int]:
    """Ample room for two blocks in each share. What is never touched takes no memory."""
    sizes = net.sizes
    for_a_row = sizes[0] + 14 * sum(sizes[1:]) + 16 * sizes[-1] + 16
    # Each Θ has its Δ. A product with a narrow or a small one also makes padded or flipped copies.
    copies = sum(4 * t.size for t in net.thetas if len(t) < 32 or t[:, 1:].size <= 2**17)
    for_a_block = (
        schedule.block * for_a_row + net.n_params + copies + 8 * sizes[-1] + 512 * len(sizes)
    )
    return schedule.threads + 1, 2 * for_a_block + 16 * schedule.threads * len(sizes)
