"""The faulty line of a backward pass that is handed its upstream gradients."""

import linecache
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from manual_bp.gradcheck.tape.graph import ancestors, descendants, in_order
from manual_bp.gradcheck.tape.locating import Locator
from manual_bp.gradcheck.tape.memory import Tape
from manual_bp.gradcheck.tape.recorder import Recorder
from manual_bp.gradcheck.tape.replay import Replay, Values
from manual_bp.gradcheck.tape.swapping import own_functions, reachable, recording
from manual_bp.primitives import Array

_MOST_OPERATIONS = 100_000
_POINTS = 3


class SourceLine(NamedTuple):
    file: str
    line: int
    text: str


def faulty_lines(
    layer: object, run: Callable[[], tuple[Sequence[Array], Sequence[Array], Array]]
) -> list[SourceLine]:
    """Where a wrong gradient is likeliest to go wrong, or nothing if that cannot be told.

    `run` takes the functions that `layer` leads to forward and back. It returns the very arrays
    that were the outputs, those that were handed in as their upstream gradients, and the gradient.
    """
    recorder, tape = Recorder(), Tape()

    def limit(_: object) -> None:
        if len(tape.nodes) > _MOST_OPERATIONS:
            raise OverflowError

    try:
        with recording(recorder, own_functions(reachable(layer))), np.errstate(all="ignore"):
            recorder.tape, recorder.on_node = tape, limit
            results, upstream, claimed = run()
            outputs, seeds = ([tape.read(a, recorder.site) for a in x] for x in (results, upstream))
            gradient = tape.read(claimed, recorder.site)
    except OverflowError:
        return []
    if not (gradient.function and all(node.function for node in outputs)):
        return []

    def loss(values: Values) -> object:
        return np.sum([np.vdot(values[o], values[s]) for o, s in zip(outputs, seeds, strict=True)])

    # The backward pass is linear, so other upstream gradients serve as other points.
    rng = np.random.default_rng(0)
    points = [{seed: rng.standard_normal(seed.shape) for seed in seeds} for _ in range(_POINTS)]
    needed = ancestors([gradient, *outputs], lambda node: [] if node in seeds else node.parents)
    backward = descendants(seeds, in_order(needed))
    with np.errstate(all="ignore"):
        found = Locator(Replay(needed), points, loss, outputs, set(seeds), backward).divergence(
            gradient
        )
    places = dict.fromkeys((s.span.file, s.span.line) for s in found.suspects)
    return [SourceLine(*place, linecache.getline(*place).strip()) for place in places if place[0]]
