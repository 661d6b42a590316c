"""`check_gradient` from start to end."""

import math
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from manual_bp.gradcheck.report import Block, GradientReport, assert_correct
from manual_bp.gradcheck.scalar.blocks import confirm_together
from manual_bp.gradcheck.scalar.function import FlatFunction, GivenFunction, Leaf
from manual_bp.gradcheck.scalar.nearby import Surroundings
from manual_bp.gradcheck.scalar.point import Point

_MANY = 32  # more blocks than this are first tried in groups
_LARGE = 100_000  # entries, from which the check takes long enough for a progress bar


def check_gradient(f: Callable[[Any], Any], grad: Callable[[Any], Any], x: Any) -> GradientReport:
    """Is `grad(x)` the gradient of the scalar function `f` at `x`?

    `x` is a number, an array (NumPy, JAX or PyTorch), or lists, tuples and dicts of them, and
    `grad` returns the same structure. There is no step or tolerance to choose: the report's
    `verdict` is "correct", "wrong" or "undecided", and its `blocks` say how sharply or where.

    >>> check_gradient(lambda x: np.sum(x**3), lambda x: 3 * x**2, [1, 2, 3]).verdict
    'correct'
    >>> check_gradient(lambda x: np.sum(x**3), lambda x: x**2, [1, 2, 3]).blocks[0].notes
    ('grad is 1/3 of the true gradient.',)
    """
    with quietly():
        function = GivenFunction(f, grad, x)
        notes = []
        if not math.isfinite(function.value_at_x):
            notes = [f"f(x) is {function.value_at_x}, so it has no gradient there. Try another x."]
        elif function.widened and function.is_short:
            notes = ["x is shorter than float64; f and grad were given it in float64."]
        try:
            blocks = judge_blocks(function)
        finally:
            function.restore()
    return GradientReport(blocks, function.calls, tuple(notes))


def assert_gradient(f: Callable[[Any], Any], grad: Callable[[Any], Any], x: Any) -> GradientReport:
    """`check_gradient` for tests: raise AssertionError, with the report, unless it is correct."""
    __tracebackhide__ = True  # pytest then points at the caller's line
    return assert_correct(check_gradient(f, grad, x))


@contextmanager
def quietly() -> Iterator[None]:
    """Steps that overflow or leave the domain are part of the search, and no news to the user."""
    with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
        yield


def judge_blocks(function: FlatFunction, point: Point | None = None) -> tuple[Block, ...]:
    """The verdict on each array of x, at x itself unless another point is given."""
    point = point or Point(function, function.x, function.value_at_x, function.gradient_at_x)
    leaves = [leaf for leaf in function.leaves if leaf.size]
    if not math.isfinite(point.value):
        return tuple(Block(leaf.name, leaf.shape, "undecided") for leaf in leaves)
    surroundings = Surroundings(point)
    judged = _judge_each(surroundings, leaves)
    if len(point.x) < _LARGE:
        blocks = dict(judged)
    else:
        from manual_bp.terminal import progress_bar  # Rich takes longer to load than a small check

        with progress_bar() as bar:
            blocks = dict(bar.track(judged, len(leaves), description="Checking the gradient"))
    blocks |= surroundings.wrong_at_ties([x for x in leaves if blocks[x].verdict != "wrong"])
    return tuple(_with_shape(function, leaf, block) for leaf, block in blocks.items())


def _judge_each(surroundings: Surroundings, leaves: list[Leaf]) -> Iterator[tuple[Leaf, Block]]:
    size = math.isqrt(len(leaves)) if len(leaves) > _MANY else 1
    for start in range(0, len(leaves), size):
        group = leaves[start : start + size]
        confirmed = confirm_together(surroundings.point, group) if size > 1 else {}
        for leaf in group:
            yield leaf, confirmed.get(leaf) or surroundings.judge(leaf)


def _with_shape(function: FlatFunction, leaf: Leaf, block: Block) -> Block:
    """A gradient of the wrong shape is wrong, whatever the verdict on its numbers."""
    if (shape := function.misshapen.get(leaf)) is None:
        return block
    pattern, note = "shape", f"{function.terms.grad} has shape {shape}"
    if math.prod(shape) == leaf.size == max(leaf.shape) == max(shape):
        note += f", which an update would broadcast. Its numbers are {block.verdict}."
    elif shape == leaf.shape[::-1]:
        pattern, note = "transpose", f"{note}. Its transpose is {block.verdict}."
    else:
        return Block(leaf.name, leaf.shape, "wrong", pattern=pattern, notes=(f"{note}.",))
    return Block(leaf.name, leaf.shape, "wrong", pattern=pattern, notes=(note, *block.notes))
