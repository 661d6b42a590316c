"""`check_layer` from start to end."""

import math
import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from manual_bp.gradcheck import tree
from manual_bp.gradcheck.arrays import is_complex, is_instance, is_short, is_tensor
from manual_bp.gradcheck.layers.adapter import Adapter, Arguments, Values, floats, signature
from manual_bp.gradcheck.layers.behaviour import Behaviour
from manual_bp.gradcheck.layers.draws import Draws
from manual_bp.gradcheck.layers.frameworks import JaxLayer, TorchLayer
from manual_bp.gradcheck.layers.objects import LayerObject
from manual_bp.gradcheck.layers.pairs import FunctionPair, call_forward
from manual_bp.gradcheck.layers.projection import Projection
from manual_bp.gradcheck.layers.signatures import call_forms
from manual_bp.gradcheck.layers.snapshot import Snapshot
from manual_bp.gradcheck.report import Block, LayerReport, assert_correct, in_brief
from manual_bp.gradcheck.scalar.check import judge_blocks, quietly
from manual_bp.gradcheck.scalar.function import Leaf
from manual_bp.gradcheck.scalar.point import Point

_GENERIC = 0.25  # how far arrays of zeros or ones are moved, to where they hide nothing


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
    roots = {"self": layer, "inputs": inputs, **keywords}
    watch = partial(Snapshot, roots, through_code=True)
    start = watch()
    draws = Draws(start.values.values())

    def restart() -> None:
        start.restore()
        draws.rewind()

    with quietly(), draws.seeding_new_generators():
        try:
            readings = []
            for adapter in _adapters(layer, inputs, keywords, draws, restart):
                restart()
                readings.append(_judge(adapter, draws, watch))
                if all(block.verdict != "wrong" for block in readings[-1].blocks):
                    return readings[-1]
            return min(
                readings, key=lambda report: sum(b.pattern == "shape" for b in report.blocks)
            )
        finally:
            restart()


def assert_layer(layer: Any, /, *inputs: Any, **keywords: Any) -> LayerReport:
    """`check_layer` for tests: raise AssertionError, with the report, unless it is correct."""
    __tracebackhide__ = True  # pytest then points at the caller's line
    return assert_correct(check_layer(layer, *inputs, **keywords))


def _adapters(
    layer: Any, inputs: tuple[Any, ...], keywords: Values, draws: Draws, restart: Callable[[], None]
) -> Iterator[Adapter]:
    """Each way to read the layer. Where there are several, one that is right will do."""
    torch, leaves = sys.modules.get("torch"), [leaf for _, leaf in tree.leaves(inputs, "")]
    is_function = torch and isinstance(layer, type) and issubclass(layer, torch.autograd.Function)
    is_object = not is_function and hasattr(layer, "forward") and hasattr(layer, "backward")
    is_pair = isinstance(layer, tuple | list) and len(layer) == 2 and all(map(callable, layer))
    if is_pair or is_object:
        yield from _handwritten(
            layer if is_pair else (layer.forward, layer.backward),
            None if is_pair else layer,
            inputs,
            keywords,
            draws,
            restart,
        )
    elif (
        is_function
        or is_instance(layer, "torch.nn", "Module")
        or (callable(layer) and any(map(is_tensor, leaves)))
    ):
        yield TorchLayer(layer, inputs, keywords)
    elif callable(layer) and _is_for_jax(layer, inputs):
        yield JaxLayer(layer, inputs, keywords)
    else:
        raise ValueError(
            "layer must be a pair (forward, backward), an object with those two methods, or a "
            f"PyTorch or JAX function given that library's arrays, but it is {tree.brief(layer)}."
        )


def _is_for_jax(function: Any, inputs: tuple[Any, ...]) -> bool:
    jax = sys.modules.get("jax")
    return jax is not None and (
        isinstance(function, jax.custom_vjp | jax.custom_jvp | jax.stages.Wrapped)
        or any(isinstance(leaf, jax.Array) for leaf in jax.tree.leaves(inputs))
    )


def _handwritten(
    passes: tuple[Any, Any],
    owner: Any,
    inputs: tuple[Any, ...],
    keywords: Values,
    draws: Draws,
    restart: Callable[[], None],
) -> Iterator[Adapter]:
    forward, backward = passes
    arguments = Arguments(forward, inputs, keywords)
    try:
        signature(forward).bind(*inputs, **keywords)
    except TypeError as error:
        cure = "Pass an instance, not its class." if isinstance(owner, type) else ""
        raise ValueError(
            f"forward{signature(forward)} cannot take these inputs: {error}. {cure}".strip()
        ) from None
    result = call_forward(forward, arguments.with_values(arguments.copies()), keywords)
    if result is None:
        raise ValueError("forward returned None; it must return its outputs.")
    errors, found = [], False
    for form in call_forms(backward, arguments, result):
        restart()
        try:
            adapter = (
                FunctionPair(passes, arguments, form)
                if owner is None
                else LayerObject(owner, arguments, form, draws)
            )
        except Exception as error:
            errors.append(error)
            continue
        found = True
        yield adapter
        if any(map(is_complex, [*adapter.variables.values(), *floats(form.split(result)[0])])):
            adapter.conjugates = True
            adapter.notes.append(
                "Complex gradients were read as JAX's, the conjugates of PyTorch's."
            )
            yield adapter
    if errors and not found:
        raise errors[-1]
    if not found:
        raise ValueError(
            f"backward{signature(backward)} must take (upstream, cache) if forward returns "
            f"(out, cache), and otherwise (upstream, {', '.join(arguments.names[: len(inputs)])}). "
            f"forward returned {tree.brief(result)}."
        )


def _judge(adapter: Adapter, draws: Draws, watch: Callable[[], Snapshot]) -> LayerReport:
    adapter.prepare()
    prepared = watch()

    def rewind() -> None:
        prepared.restore(everything=False)
        draws.rewind()

    layer = Projection(adapter, rewind)
    point = Point(layer, layer.x, layer.value_at_x, layer.gradient_at_x)
    if not math.isfinite(point.value):
        note = "forward gives NaN for these inputs, so it has no gradient there. Try others."
        return LayerReport(judge_blocks(layer), layer.calls, (note,))
    behaviour = Behaviour(layer, point, draws, watch)
    side_effects, nonlinear = tuple(behaviour.side_effects()), behaviour.nonlinear()
    layer.gradient(layer.x)
    prepared.skip_unchanged()  # which spares copying large constants before every call

    blocks = judge_blocks(layer, point)
    if all(block.verdict != "wrong" for block in blocks):
        blocks = _away_from_defaults(point, blocks)
    leaves = [leaf for leaf in layer.leaves if leaf.size]
    blocks = tuple(
        _amend(layer, leaf, b, nonlinear.get(leaf)) for leaf, b in zip(leaves, blocks, strict=True)
    )
    return LayerReport(blocks, layer.calls, tuple(_notes(layer)), side_effects)


def _away_from_defaults(point: Point, blocks: tuple[Block, ...]) -> tuple[Block, ...]:
    """A scale of ones or a bias of zeros hides a backward pass that leaves it out."""
    x, moved = point.x.copy(), []
    for leaf in point.function.leaves:
        if leaf.size and any(np.all(x[leaf.span] == default) for default in (0, 1)):
            x[leaf.span] += _GENERIC * point.random(point.wide[leaf.span])
            moved.append(leaf.name)
    if not moved or not (other := point.moved_to(x)):
        return blocks
    note = f"This shows only when {in_brief(moved)} are moved from all zeros or all ones."
    note = note if len(moved) > 1 else note.replace(" are moved", " is moved")
    return tuple(
        replace(there, notes=(note, *there.notes)) if there.verdict == "wrong" else here
        for here, there in zip(blocks, judge_blocks(point.function, other), strict=True)
    )


def _amend(layer: Projection, leaf: Leaf, block: Block, nonlinear: str | None) -> Block:
    """Add what is known of a block beyond its slopes."""
    name = next(name for name, leaves in layer.parts.items() if leaf in leaves)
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
