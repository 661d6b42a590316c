"""The threads that help with posted tasks. They sleep while there are none."""

import atexit
import os
from contextlib import suppress
from threading import Lock, Thread

import numpy as np

from manual_bp.compiled.native.jit import Target
from manual_bp.compiled.native.tasks import BOARD_WORDS, helper


class _Team:
    def __init__(self) -> None:
        self.board = np.zeros(BOARD_WORDS, np.int64)
        self.address, self.stopping = int(self.board.ctypes.data), False
        self.helpers: list[tuple[Thread, Lock]] = []

    def hire(self, target: Target) -> None:
        asleep, work = Lock(), helper(target)

        def serve() -> None:
            while asleep.acquire() and not self.stopping:
                work(self.address)

        thread = Thread(target=serve, name="manual-bp", daemon=True)
        thread.start()
        self.helpers.append((thread, asleep))

    def wake(self, count: int) -> None:
        for _, asleep in self.helpers[:count]:
            if asleep.locked():
                with suppress(RuntimeError):  # another caller was quicker
                    asleep.release()


_team = _Team()


def wake(count: int, target: Target) -> int:
    """Have this many helpers look at the board, and give its address."""
    if len(_team.helpers) < count:
        with suppress(RuntimeError):  # no more threads may be started, so the caller does more
            for _ in range(count - len(_team.helpers)):
                _team.hire(target)
    _team.wake(count)
    return _team.address


@atexit.register
def _stop() -> None:
    """No helper may be inside machine code when the interpreter frees it."""
    _team.stopping = True
    _team.wake(len(_team.helpers))
    for thread, _ in _team.helpers:
        thread.join()


def _start_afresh() -> None:
    global _team
    _team = _Team()


if hasattr(os, "register_at_fork"):  # a child has none of the threads
    os.register_at_fork(after_in_child=_start_afresh)
