"""Holding BLAS to one thread while our own threads use it, and putting it back afterwards."""

import os
from importlib import import_module
from threading import Lock

from threadpoolctl import ThreadpoolController

import_module("scipy.linalg.cython_blas")  # SciPy has a BLAS of its own, beside NumPy's
_LIBRARIES = ThreadpoolController().select(user_api="blas").lib_controllers


def has_small_matrix_kernels() -> bool:
    kernels = {getattr(library, "architecture", None) for library in _LIBRARIES}
    return bool(kernels & {"SkylakeX", "Cooperlake", "SapphireRapids"})


class _SingleThreaded:
    """The setting belongs to the process: the first caller in sets it, the last out restores it."""

    def __init__(self) -> None:
        self._lock, self._callers = Lock(), 0
        self._before: list[int] = []

    def __enter__(self) -> None:
        with self._lock:
            self._callers += 1
            if self._callers == 1:
                self._before = [library.get_num_threads() for library in _LIBRARIES]
                for library in _LIBRARIES:
                    library.set_num_threads(1)

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._callers -= 1
            if self._callers == 0:
                self.restore()

    def restore(self) -> None:
        for library, threads in zip(_LIBRARIES, self._before, strict=False):
            library.set_num_threads(threads)
        self._before = []


_limit = _SingleThreaded()


def single_threaded_blas() -> _SingleThreaded:
    """A context manager that any number of threads may be inside at once."""
    return _limit


def _after_fork() -> None:
    global _limit
    _limit.restore()  # the threads that held it do not exist here
    _limit = _SingleThreaded()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
