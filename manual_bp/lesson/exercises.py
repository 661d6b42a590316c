"""Drawing problems whose numbers suit a calculator."""

from collections.abc import Iterator, Sequence
from itertools import pairwise, product
from random import Random

import numpy as np

from manual_bp.core.network import Network, dashed
from manual_bp.lesson.example import Example
from manual_bp.primitives import Array

_WEIGHTS = [sign * tenths / 10 for sign, tenths in product((1, -1), range(1, 10))]
_INPUTS = [-2, -1.5, -1, -0.5, 0.5, 1, 1.5, 2]  # never 0, which would hide a weight
_SMALLEST_Z, _LARGEST_Z = 0.05, 3  # beyond these a unit is at a ReLU's corner, or saturated
_SMALLEST_DELTA = 0.005  # four decimals then still give two digits
_DRAWS = 60  # for each problem; a small network needs a few, and a large one takes the best


def problems(
    sizes: Sequence[int], variant: Sequence[str | None], m: int, lam: float, alpha: float, seed: int
) -> Iterator[Example]:
    """Problems without end, no two with the same weights."""
    _require_suitable(sizes, variant[1], m)
    rng, seen = Random(seed), set[bytes]()  # unlike NumPy's, its numbers outlast upgrades

    def draw() -> Example:
        shapes = [(outputs, inputs + 1) for inputs, outputs in pairwise(sizes)]
        net = Network([_pick(rng, _WEIGHTS, shape) for shape in shapes], *variant)  # type: ignore[arg-type]
        X, Y = _pick(rng, _INPUTS, (m, sizes[0])), _targets(rng, net, m)
        return Example(net, X, Y, lam, alpha=alpha)

    while True:
        best, least = None, (np.inf, np.inf)
        for _ in range(_DRAWS):
            example = draw()
            if example.net.unroll().tobytes() not in seen and (found := flaws(example)) < least:
                best, least = example, found
            if least == (0, 0):
                break
        if best is None:
            raise ValueError(
                f"A {dashed(sizes)} network gave only {len(seen)} different problems. "
                "Ask for fewer, or for a larger network."
            )
        seen.add(best.net.unroll().tobytes())
        yield best


def flaws(example: Example) -> tuple[int, int]:
    """How many things would make the answer doubtful, and how many would make it dull or fiddly."""
    t, relu = example.trace, example.net.hidden == "relu"
    corners, dull = 0, example.m - len(np.unique(example.X, axis=0))
    for l, z in t.z.items():
        working = z > 0 if relu and l < example.L else np.ones(z.shape, bool)
        if relu and l < example.L:
            corners += np.isclose(z, 0).sum()
            dull += (~working.any(axis=0)).sum() + (~working.any(axis=1)).sum()
            dull += working.size > 1 and working.all()  # leaving g′ out would cost nothing
        dull += ((abs(z) < _SMALLEST_Z) | (abs(z) > _LARGEST_Z)).sum()
        dull += (working & (abs(t.delta[l]) < _SMALLEST_DELTA)).sum()
    return int(corners), int(dull)


def _pick(rng: Random, values: Sequence[float], shape: tuple[int, int]) -> Array:
    return np.reshape(rng.choices(values, k=shape[0] * shape[1]), shape)


def _targets(rng: Random, net: Network, m: int) -> Array:
    """Quantities for a linear output. Otherwise classes, which take turns."""
    K = net.sizes[-1]
    if net.output == "linear":
        return _pick(rng, _INPUTS, (m, K))
    classes = max(K, 2)
    return np.eye(classes)[(int(rng.random() * classes) + np.arange(m)) % classes, -K:]


def _require_suitable(sizes: Sequence[int], output: str | None, m: int) -> None:
    if max(sizes) > Example.WIDEST or len(sizes) > Example.DEEPEST:
        raise ValueError(
            f"A sheet has room for {Example.DEEPEST} layers of {Example.WIDEST} units, but the "
            f"network is {dashed(sizes)}. Try 2-3-1."
        )
    if not 1 <= m <= Example.STEPPED:
        raise ValueError(f"A sheet has from 1 to {Example.STEPPED} examples, not {m}.")
    if output == "softmax" and sizes[-1] == 1:
        raise ValueError("A softmax of one output is always 1. Give it two, or use a sigmoid.")
