"""The helper threads of one kernel."""

import atexit
import os
from functools import cache
from threading import Lock, Thread
from typing import Any

import numpy as np

from manual_bp.compiled import board
from manual_bp.compiled.cache import compiled_kernel


class Team:
    """It serves one caller at a time. Any other does all of its own shares, to the same result."""

    def __init__(self, dtype: np.dtype) -> None:
        self._dtype, self.evaluate = dtype, compiled_kernel(dtype)
        self._disband()
        atexit.register(self._stop)
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._disband)

    def run(
        self, plan: Any, X: Any, Y: Any, rows: Any, flat: Any, lam: float, shares: int, grad: Any
    ) -> float:
        arguments = plan, X, Y, rows, flat, lam, shares, grad
        if not self._in_use.acquire(blocking=False):
            return self.evaluate(NO_BOARD, *arguments)
        try:
            while len(self._helpers) < shares - 1:
                self._hire()
            for _, wake in self._helpers[: shares - 1]:
                if wake.locked():
                    wake.release()
            return self.evaluate(self._board, *arguments)
        finally:
            self._in_use.release()

    def _disband(self) -> None:
        self._in_use, self._stopping = Lock(), False
        self._board = np.zeros(board.SLOTS, np.int64)
        self._helpers: list[tuple[Thread, Lock]] = []

    def _hire(self) -> None:
        wake = Lock()
        thread = Thread(target=self._help, args=[wake], name="manual-bp", daemon=True)
        thread.start()
        self._helpers.append((thread, wake))

    def _help(self, wake: Lock) -> None:
        whole, vector, matrix = (
            np.zeros(2, np.int64),
            np.zeros(0, self._dtype),
            np.zeros((0, 0), self._dtype),
        )
        while wake.acquire() and not self._stopping:
            self.evaluate(self._board, whole, matrix, matrix, whole, vector, 0.0, 0, vector)

    def _stop(self) -> None:
        """No helper may be inside compiled code when the interpreter frees it."""
        with self._in_use:
            self._stopping = True
            for thread, wake in self._helpers:
                if wake.locked():
                    wake.release()
                thread.join()


NO_BOARD = np.zeros(0, np.int64)
team = cache(Team)
