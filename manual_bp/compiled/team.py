"""The helper threads of one kernel."""

import atexit
import os
from functools import cache
from threading import Lock, Thread
from typing import Any

import numpy as np

from manual_bp.compiled.board import new_board
from manual_bp.compiled.cache import compiled_kernel


class Team:
    """It serves one caller at a time. Any other does all its own work, to the same result."""

    def __init__(self, dtype: np.dtype) -> None:
        self._dtype, self.evaluate = dtype, compiled_kernel(dtype)
        self._disband()
        atexit.register(self._stop)
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._disband)

    def evaluate_together(self, own_board: Any, threads: int, *arguments: Any) -> float:
        if self._in_use.locked():
            return self.evaluate(own_board, threads, *arguments)
        with self._in_use:
            while len(self._helpers) < threads - 1:
                self._hire()
            self._wake(threads - 1)
            return self.evaluate(self._board, threads, *arguments)

    def _disband(self) -> None:
        self._in_use, self._stopping, self._board = Lock(), False, new_board()
        self._helpers: list[tuple[Thread, Lock]] = []

    def _hire(self) -> None:
        asleep = Lock()
        thread = Thread(target=self._help, args=[asleep], name="manual-bp", daemon=True)
        thread.start()
        self._helpers.append((thread, asleep))

    def _wake(self, count: int) -> None:
        for _, asleep in self._helpers[:count]:
            if asleep.locked():
                asleep.release()

    def _help(self, asleep: Lock) -> None:
        whole, matrix = np.zeros(1, np.int64), np.zeros((1, 64), self._dtype)
        no_job = whole, matrix, matrix, whole, matrix[0], 0.0, matrix[0], matrix
        while asleep.acquire() and not self._stopping:
            self.evaluate(self._board, 0, 0, *no_job)

    def _stop(self) -> None:
        """No helper may be inside compiled code when the interpreter frees it."""
        with self._in_use:
            self._stopping = True
            self._wake(len(self._helpers))
        for thread, _ in self._helpers:
            thread.join()


team = cache(Team)
