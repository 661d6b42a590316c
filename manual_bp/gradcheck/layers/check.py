"""`check_layer` from start to end."""

import math
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from manual_bp.gradcheck.arrays import is_short
from manual_bp.gradcheck.layers.adapter import Adapter
from manual_bp.gradcheck.layers.behaviour import Behaviour
from manual_bp.gradcheck.layers.frameworks import TorchLayer
from manual_bp.gradcheck.layers.given import GivenLayer
from manual_bp.gradcheck.layers.pairs import FunctionPair
from manual_bp.gradcheck.layers.projection import Projection
from manual_bp.gradcheck.report import Block, LayerReport, assert_correct, in_brief
from manual_bp.gradcheck.scalar.check import judge_blocks, quietly
from manual_bp.gradcheck.scalar.point import Line, Point
from manual_bp.gradcheck.scalar.steps import judge_line
from manual_bp.gradcheck.tape.passes import SourceLine, faulty_lines

_GENERIC = 0.25  # how far arrays of zeros or ones are moved, to where they hide nothing
_TRACED = 3  # wrong gradients, at most, are followed back to a line


def check_layer(layer: Any, /, *inputs: Any, **keywords: Any) -> LayerReport:
    """Is a layer's backward pass right for its forward pass, at these inputs?

    `layer` is a pair `(forward, backward)`, an object with those two methods, a
    `torch.autograd.Function` or module, or a `jax.custom_vjp` function. In a pair, either
    `forward(*inputs)` returns `(out, cache)` for `backward(upstream, cache)`, or it returns only
    its outputs, for `backward(upstream, *inputs)`. `backward` returns a gradient for each
    floating-point input. Other inputs, and all `keywords`, are passed on as they are.

    >>> def forward(x, w):
    ...     return x @ w
    >>> def backward(upstream, x, w):
    ...     return upstream @ w, x.T @ upstream  # w.T is right
    >>> report = check_layer((forward, backward), np.eye(2), np.array([[1.0, 2], [3, 4]]))
    >>> [(block.name, block.verdict) for block in report.blocks]
    [('x', 'wrong'), ('w', 'correct')]
    """
    given, reports = GivenLayer(layer, inputs, keywords), []
    with quietly(), given.draws.seeding_new_generators():
        try:
            for adapter in given.readings():
                given.restore()
                reports.append(_judge(given, adapter))
                if all(block.verdict != "wrong" for block in reports[-1].blocks):
                    return reports[-1]
        finally:
            given.restore()
    # A misreading shows as a wrong shape, or as a backward pass that ignores its upstream gradient.
    return min(reports, key=lambda r: sum(b.pattern in ("shape", "nonlinear") for b in r.blocks))


def assert_layer(layer: Any, /, *inputs: Any, **keywords: Any) -> LayerReport:
    """`check_layer` for tests: raise AssertionError, with the report, unless it is correct."""
    __tracebackhide__ = True  # pytest then points at the caller's line
    return assert_correct(check_layer(layer, *inputs, **keywords))


def _judge(given: GivenLayer, adapter: Adapter) -> LayerReport:
    watch, draws = partial(given.snapshot, adapter.arguments.names), given.draws
    adapter.prepare()
    prepared = watch()

    def rewind() -> None:
        prepared.restore()
        draws.rewind()

    layer = Projection(adapter, rewind)
    point = Point(layer, layer.x, layer.value_at_x, layer.gradient_at_x)
    if not math.isfinite(point.value):
        note = "forward gives NaN for these inputs, so it has no gradient there. Try others."
        return LayerReport(judge_blocks(layer), layer.calls, (note,))
    behaviour = Behaviour(layer, point, draws, watch)
    side_effects, nonlinear = tuple(behaviour.side_effects()), behaviour.nonlinear()
    layer.gradient(layer.x)
    prepared.watch_only_changed()

    blocks = judge_blocks(layer, point)
    if all(block.verdict != "wrong" for block in blocks):
        point, blocks = _away_from_defaults(point, blocks)
    if isinstance(adapter, TorchLayer) and behaviour.outputs_drift:
        doubt = "The module updates state that its outputs depend on. Check it after eval()."
        adapter.doubts |= dict.fromkeys(adapter.parameters, doubt)  # as under spectral norm
    blocks = tuple(_amend(layer, block, nonlinear.get(block.name)) for block in blocks)
    wrong = [layer.variable_of[block.name] for block in blocks if block.verdict == "wrong"]
    source = _source(given, layer, point, wrong) if isinstance(adapter, FunctionPair) else ()
    return LayerReport(blocks, layer.calls, tuple(_notes(layer)), side_effects, source)


def _away_from_defaults(point: Point, blocks: tuple[Block, ...]) -> tuple[Point, tuple[Block, ...]]:
    """A scale of ones or a bias of zeros hides a backward pass that leaves it out."""
    x, moved = point.x.copy(), []
    for leaf in point.function.leaves:
        if leaf.size and any(np.all(x[leaf.span] == default) for default in (0, 1)):
            x[leaf.span] += _GENERIC * point.random(point.wide[leaf.span])
            moved.append(leaf.name)
    if not moved or not (other := point.moved_to(x)):
        return point, blocks
    # Such an omission is gross, so one line through everything shows whether to look closer.
    if not judge_line(Line(other, slice(None), other.random(other.wide))).disagrees:
        return point, blocks
    note = f"This shows only with other values than all zeros or all ones in {in_brief(moved)}."
    return other, tuple(
        replace(there, notes=(note, *there.notes)) if there.verdict == "wrong" else here
        for here, there in zip(blocks, judge_blocks(point.function, other), strict=True)
    )


def _source(
    given: GivenLayer, layer: Projection, point: Point, wrong: list[str]
) -> tuple[SourceLine, ...]:
    """The lines that the first few wrong gradients lead back to, the most suspected first."""

    def run(name: str) -> tuple[list[Any], list[Any], Any]:
        layer.rewind()
        forward = layer.forward(point.x.copy())
        upstream = layer.typed(forward, layer.upstream)
        return forward.outputs, upstream, forward.backward(upstream)[name]

    votes: dict[SourceLine, float] = defaultdict(float)
    for name in wrong[:_TRACED]:
        with suppress(Exception):  # code that cannot be followed keeps its verdict
            for rank, line in enumerate(faulty_lines(given.layer, partial(run, name)), 1):
                votes[line] += 1 / rank**2
    return tuple(sorted(votes, key=lambda line: -votes[line]))


def _amend(layer: Projection, block: Block, nonlinear: str | None) -> Block:
    """Add what is known of a block beyond its slopes."""
    name = layer.variable_of[block.name]
    if name in layer.complex_for_real:
        note = "Its gradient is complex, though it is real. Take the real part."
        block = replace(block, verdict="wrong", notes=(note, *block.notes))
    if nonlinear and block.pattern != "shape":
        if block.verdict != "wrong":
            block = Block(block.name, block.shape, "wrong")
        block = replace(block, pattern="nonlinear", factor=None, notes=(nonlinear, *block.notes))
    doubt = layer.adapter.doubts.get(name)
    if name in layer.adapter.updated and nonlinear:
        doubt = "backward stores no gradient for it, and its update is no plain gradient step."
    if doubt and block.verdict == "wrong":
        return replace(block, verdict="undecided", notes=(*block.notes, doubt))
    return block


def _notes(layer: Projection) -> Iterator[str]:
    adapter = layer.adapter
    yield from adapter.notes
    if layer.fixed:
        yield f"Not checked, as they hold infinities: {', '.join(layer.fixed)}."
    if updated := [name for name in adapter.variables if name in adapter.updated]:
        names = in_brief(updated)
        yield f"backward updates {names}; its step was checked as {-layer.rate:g} × the gradient."
    if layer.widened and any(map(is_short, adapter.variables.values())):
        yield "The inputs are shorter than float64; the layer was given them in float64."
