"""Watching a run: its history, its best weights, and when it must stop."""

import math
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import numpy as np

from manual_bp.primitives import Array
from manual_bp.training.optimisers import Objective

_RISE, _RISE_ITERATIONS = 2, 10  # twice the first cost, ten times in a row, is divergence
_EXPLOSION = 1e6


class Diverged(ValueError):
    """The cost rose where it should have fallen."""


class _Stop(Exception):
    pass


class Monitor:
    """The best weights have the lowest cost or, given `patience`, the lowest held-out loss."""

    def __init__(
        self, objective: Objective, held_out: Objective | None, patience: int | None, start: Array
    ) -> None:
        self._objective, self._held_out, self._patience = objective, held_out, patience
        self.cost: list[float] = []
        self.held_out_loss: list[float] = []
        self.best, self.weights = 0, start
        self.stopped: str | None = None
        self._at_start = [objective(start)]  # what the optimiser will ask for first
        self.report(start, self._at_start[0][0])

    def objective(self, flat: Array, rows: Array | None = None) -> tuple[float, Array]:
        if self.stopped:
            raise _Stop
        if self._at_start and rows is None:
            return self._at_start.pop()
        try:
            return self._objective(flat, rows)
        except ValueError:  # a weight has overflowed
            self.cost.append(math.nan)
            raise self._diverged() from None

    def report(self, flat: Array, J: float) -> None:
        self.cost.append(float(J))
        first, recent = self.cost[0], self.cost[-_RISE_ITERATIONS:]
        if not (J <= _EXPLOSION * first < math.inf and np.isfinite(flat).all()):
            raise self._diverged()
        if min(recent) > _RISE * first:
            raise self._diverged()
        if self._held_out:
            self.held_out_loss.append(self._held_out(flat)[0])
        scores, now = self.held_out_loss if self._patience else self.cost, len(self.cost) - 1
        if now == 0 or scores[now] < scores[self.best]:
            self.best, self.weights = now, flat.copy()
        elif self._patience and now - self.best >= self._patience:
            self.stopped = "early"

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Run an optimiser in here. It ends at its next step once there is a reason to stop."""
        with _on_interrupt(lambda: setattr(self, "stopped", "interrupted")), suppress(_Stop):
            yield
        if not self.stopped and len(self.cost) > 1 and min(self.cost[1:]) > self.cost[0]:
            raise self._diverged()

    def _diverged(self) -> Diverged:
        return Diverged(
            f"Training diverged: the cost went from {self.cost[0]:.3g} to {self.cost[-1]:.3g} by "
            f"iteration {len(self.cost) - 1}."
        )


@contextmanager
def _on_interrupt(action: Callable[[], None]) -> Iterator[None]:
    """Ctrl-C only takes note, so that it cannot land in the middle of compiled code."""
    in_main_thread = threading.current_thread() is threading.main_thread()
    if not in_main_thread or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return
    signal.signal(signal.SIGINT, lambda *_: action())
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
