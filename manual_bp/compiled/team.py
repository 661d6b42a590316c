"""The threads that help with posted tasks. They sleep while there are none."""

import atexit
import os
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from threading import Thread

import numpy as np

from manual_bp.compiled.native.jit import Target
from manual_bp.compiled.native.tasks import BOARD_WORDS, helper


class _Team:
    def __init__(self) -> None:
        self._board, self._helpers = np.zeros(BOARD_WORDS, np.int64), list[Thread]()
        self._address, self._calls = int(self._board.ctypes.data), SimpleQueue[bool]()

    def wake(self, count: int, target: Target) -> int:
        """Have this many helpers look at the board, and give its address."""
        for _ in range(len(self._helpers), count):
            thread = Thread(target=self._help, args=[helper(target)], name="manual-bp", daemon=True)
            with suppress(RuntimeError):  # no more threads are allowed, so the caller does more
                thread.start()
                self._helpers.append(thread)
        for _ in range(self._calls.qsize(), count):
            self._calls.put(True)
        return self._address

    def dismiss(self) -> None:
        """No helper may be inside machine code when the interpreter frees it."""
        self._calls.put(False)
        for thread in self._helpers:
            thread.join()

    def _help(self, work: Callable[[int], None]) -> None:
        while self._calls.get():
            work(self._address)
        self._calls.put(False)  # for the next helper


team = _Team()
atexit.register(team.dismiss)
if hasattr(os, "register_at_fork"):  # a child has none of the threads
    os.register_at_fork(after_in_child=team.__init__)  # type: ignore[misc]
