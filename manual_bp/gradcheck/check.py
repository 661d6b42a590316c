"""The check from start to end."""

import math
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from manual_bp.gradcheck.blocks import confirm_together, is_vague, judge
from manual_bp.gradcheck.corners import Surroundings, judge_non_finite
from manual_bp.gradcheck.point import Point
from manual_bp.gradcheck.problem import Claim
from manual_bp.gradcheck.report import Block, GradientReport
from manual_bp.gradcheck.tree import Leaf
from manual_bp.terminal import progress_bar

_MANY = 32  # more blocks than this are first tried in groups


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
    # Steps that overflow or leave the domain are part of the search, and no news to the user.
    with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
        problem = Claim(f, grad, x)
        leaves = [leaf for leaf in problem.tree.leaves if math.prod(leaf.shape)]
        if not math.isfinite(problem.value_at_x):
            blocks = [Block(leaf.name, leaf.shape, "undecided") for leaf in leaves]
            note = f"f(x) is {problem.value_at_x}, so it has no gradient there. Try another x."
            return GradientReport(tuple(blocks), problem.calls, (note,))
        widened = problem.widened and problem.narrow
        try:
            point = Point(problem, problem.tree.flat, problem.value_at_x, problem.gradient_at_x)
            with progress_bar(show=len(point.x) > 10_000) as bar:
                judged = _judge_all(point, leaves)
                blocks = list(bar.track(judged, len(leaves), description="Checking the gradient"))
        finally:
            problem.restore()
    notes = ("x is shorter than float64; f and grad were given it in float64.",) if widened else ()
    return GradientReport(tuple(blocks), problem.calls, notes)


def assert_gradient(f: Callable[[Any], Any], grad: Callable[[Any], Any], x: Any) -> GradientReport:
    """`check_gradient` for tests: raise AssertionError, with the report, unless it is correct."""
    __tracebackhide__ = True  # pytest then points at the caller's line
    report = check_gradient(f, grad, x)
    if not report:
        raise AssertionError(str(report))
    return report


def _judge_all(point: Point, leaves: list[Leaf]) -> Iterator[Block]:
    surroundings = Surroundings(point)
    size = math.isqrt(len(leaves)) if len(leaves) > _MANY else 1
    for start in range(0, len(leaves), size):
        group = leaves[start : start + size]
        confirmed = confirm_together(point, group) if size > 1 else {}
        for leaf in group:
            block = confirmed.get(leaf) or _judge(surroundings, leaf)
            yield _transposed(block) if leaf.name in point.problem.transposed else block


def _judge(surroundings: Surroundings, leaf: Leaf) -> Block:
    point = surroundings.point
    if not np.isfinite(point.gradient[leaf.span]).all():
        return judge_non_finite(point, leaf)
    block = judge(point, leaf)
    if block.verdict == "wrong":
        return surroundings.review(leaf, block)
    if not block.difference and is_vague(point, block):
        return surroundings.reconsider(leaf, block)
    return block


def _transposed(block: Block) -> Block:
    """The verdict on a gradient that had to be transposed to have its block's shape."""
    note = f"grad has shape {block.shape[::-1]}. Its transpose is {block.verdict}."
    return Block(block.name, block.shape, "wrong", pattern="transpose", notes=(note, *block.notes))
