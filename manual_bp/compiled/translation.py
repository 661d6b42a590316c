"""equations.py as two lists of steps: for a block of examples, and for a run of weights."""

import operator
from functools import lru_cache, reduce
from itertools import pairwise

from manual_bp.compiled.fusion import fused
from manual_bp.compiled.graph import Graph, Matrix, Total, given, on_biases, recording, total
from manual_bp.compiled.native.jit import Target
from manual_bp.compiled.native.tasks import Field
from manual_bp.compiled.steps import KernelCalls
from manual_bp.compiled.views import Rows, View

RUN = 2048  # weights that are finished together, in the nearest cache


@lru_cache(maxsize=32)
def block_steps(
    target: Target, sizes: tuple[int, ...], variant: tuple[str, str, str], rows: int, m: int
) -> KernelCalls:
    """E1 to E7 on at most `rows` of the m examples. The loss and Δ add to earlier blocks'."""
    graph, size = Graph(), target.itemsize
    X, Y = (
        given(graph, View(base, 0, (Rows(rows), width), (width * size, size)))
        for base, width in ((Field.X, sizes[0]), (Field.Y, sizes[-1]))
    )
    Theta = {l: given(graph, view) for l, view in _layers(Field.WEIGHTS, sizes, size).items()}
    loss, Delta = recording.backprop(Theta, X, Y, recording.UNITS[variant])
    results: dict[Matrix, View] = {}
    for l, view in _layers(Field.SUMS, sizes, size).items():
        bias, rest = Delta[l]
        results |= {bias: view.columns(0, 1), rest: view.columns(1, view.shape[1])}
    return fused(target, graph, results, recording.cost(loss, {}, 0, m))


def run_steps(
    biases: bool, target: Target, other_sums: list[int], numbers: int, lam: float, m: int
) -> KernelCalls:
    """E8 and the penalty on a run of the unrolled weights, which are all `biases` or none.

    One share's Δ is in the result, and the others' are at the addresses `other_sums`.
    λ and m lie at the address `numbers`, so that the same machine code serves all values.
    """
    graph, size = Graph(), target.itemsize

    def run(base: Field, offset: int = 0, columns: int = 1) -> View:
        return View(base, offset, (Rows(RUN), columns), (size, 0))

    sums = [run(Field.RESULT), *(run(Field.OFFSET, address) for address in other_sums)]
    Delta = reduce(operator.add, (given(graph, view) for view in sums))
    Theta = given(graph, run(Field.WEIGHTS))
    constants = (given(graph, View(Field.ZERO, numbers + at, (1, 1), (0, 0))) for at in (0, size))
    grad = (on_biases if biases else recording).gradient(Delta, Theta, *constants)
    if biases:
        J = 0 * total(Theta)  # or an infinite bias might not show in J
    else:  # the penalty skips a first column as the bias, so it is given the run twice over
        J = recording.cost(Total(), {1: given(graph, run(Field.WEIGHTS, columns=2))}, lam, m)
    return fused(target, graph, {grad: sums[0]}, J)


def _layers(base: Field, sizes: tuple[int, ...], size: int) -> dict[int, View]:
    """The matrices in an unrolled vector, where they lie column by column."""
    start, layers = 0, {}
    for l, (inputs, units) in enumerate(pairwise(sizes), start=1):
        layers[l] = View(base, start, (units, inputs + 1), (size, units * size))
        start += units * (inputs + 1) * size
    return layers
