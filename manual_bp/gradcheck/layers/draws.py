"""Holding a layer's random draws fixed, by rewinding the generators that it can reach."""

import pickle
import random
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np

from manual_bp.gradcheck.arrays import is_instance

Accessors = tuple[Callable[[], Any], Callable[[Any], Any]]  # get and set a generator's state


class Draws:
    """The global generators of NumPy, Python and PyTorch, and any among `values`."""

    def __init__(self, values: Iterable[Any]) -> None:
        self._seeds = random.Random(0)
        shared = [np.random, random, getattr(sys.modules.get("torch"), "default_generator", None)]
        generators = {id(value): value for value in (*shared, self._seeds, *values)}
        self._accessors = list(filter(None, map(_accessors, generators.values())))
        self._states = [get() for get, _ in self._accessors]

    def rewind(self) -> None:
        for (_, set_state), state in zip(self._accessors, self._states, strict=True):
            set_state(state)

    def position(self) -> bytes:
        """Something that changes with every draw."""
        states = (get() for get, _ in self._accessors)
        return pickle.dumps(
            [state.numpy() if hasattr(state, "numpy") else state for state in states]
        )

    @contextmanager
    def seeding_new_generators(self) -> Iterator[None]:
        """Within this, on this thread, `default_rng()` with no seed is rewound like the rest."""
        module: Any = np.random.bit_generator
        entropy, thread = module.randbits, threading.get_ident()

        def randbits(count: int) -> int:
            return (self._seeds.getrandbits if threading.get_ident() == thread else entropy)(count)

        module.randbits = randbits
        try:
            yield
        finally:
            module.randbits = entropy


def _accessors(value: Any) -> Accessors | None:
    if isinstance(value, np.random.Generator):
        bits = value.bit_generator
        return partial(getattr, bits, "state"), partial(setattr, bits, "state")
    if value is np.random or isinstance(value, np.random.RandomState):
        return partial(value.get_state, legacy=False), value.set_state
    if value is random or type(value) is random.Random:
        return value.getstate, value.setstate
    if is_instance(value, "torch", "Generator"):
        return value.get_state, value.set_state
    return None
