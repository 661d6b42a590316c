"""What one gradient cannot show: linearity, arrays overwritten, and state kept between calls."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from manual_bp.gradcheck.arrays import to_numbers
from manual_bp.gradcheck.fitting import norm
from manual_bp.gradcheck.layers.adapter import ForwardPass
from manual_bp.gradcheck.layers.draws import Draws
from manual_bp.gradcheck.layers.projection import Projection
from manual_bp.gradcheck.layers.snapshot import Snapshot, is_same
from manual_bp.gradcheck.report import SideEffect, in_brief
from manual_bp.gradcheck.scalar.function import Leaf
from manual_bp.gradcheck.scalar.point import Point
from manual_bp.primitives import Array

_SOLVER = 1e-4  # calls may differ by this much, relatively, through an iterative solver's tolerance
_LARGE = 2.0**10  # times the usual upstream gradient, which takes it past any usual clipping


class Behaviour:
    """`watch` takes a snapshot of the layer's state."""

    def __init__(
        self, layer: Projection, point: Point, draws: Draws, watch: Callable[[], Snapshot]
    ) -> None:
        self.layer, self.point, self.draws, self.watch = layer, point, draws, watch
        self.repeats = self._is_close(layer.value(layer.x.copy())) and not self._differing(
            layer.gradient(layer.x), point.gradient
        )
        self.outputs_drift = False  # whether a step changes the next one's outputs
        # Other inputs in the same domain: each array's entries, moved along by one.
        moves = {leaf: 0 if self._is_parameter(leaf) else 1 for leaf in layer.leaves}
        self.elsewhere = np.concatenate(
            [np.roll(layer.x[leaf.span], moves[leaf]) for leaf in moves]
        )
        if not np.isfinite(layer.gradient(self.elsewhere)).all():
            self.elsewhere = layer.x

    def nonlinear(self) -> dict[str, str]:
        """The blocks whose gradient is not linear in the upstream gradient, and in what way."""
        if not self.repeats:
            return {}
        layer, u, v = self.layer, self.layer.upstream, self.layer.random_upstream()

        def gradient(a: float, b: float) -> Array:
            layer.rewind()
            run = layer.forward(layer.x.copy())
            return layer.backward(
                run, layer.typed(run, [a * p + b * q for p, q in zip(u, v, strict=True)])
            )

        of_u, of_v = self.point.gradient, gradient(0, 1)
        size = np.abs(of_u) + np.abs(of_v)
        large = 8.0 if layer.halved else _LARGE  # float16 would overflow
        tests = {
            "It is not zero when the upstream gradient is.": (gradient(0, 0), 0 * size),
            "It is not linear in the upstream gradient.": (gradient(1, -1), of_u - of_v),
            "It is not linear in the upstream gradient: large ones are clipped or rescaled.": (
                gradient(large, 0) / large,
                of_u,
            ),
        }
        found: dict[str, str] = {}
        ignoring = set(layer.leaves) - set(self._differing(of_u, of_v, size))
        for words, (actual, expected) in tests.items():
            for leaf in self._differing(actual, expected, size):
                ignores = leaf in ignoring and "It ignores the upstream gradient."
                found.setdefault(leaf.name, ignores or words)
        return found

    def side_effects(self) -> Iterator[SideEffect]:
        effects = list(self._within_one_call())
        yield from effects
        if self.repeats and not any(effect.kind == "outputs" for effect in effects):
            yield from self._between_calls()

    def _within_one_call(self) -> Iterator[SideEffect]:
        layer = self.layer
        layer.rewind()
        run, given = layer.forward(layer.x.copy()), layer.values(layer.x.copy())

        def overwritten() -> list[str]:
            return [name for name, value in run.inputs.items() if not is_same(value, given[name])]

        if by_forward := overwritten():
            yield _overwrites("input", f"forward overwrites its input {in_brief(by_forward)}")
        if self.repeats and not self._is_close(layer.project(run.outputs)):
            text = "forward gives other outputs when a backward pass is to follow."
            yield SideEffect("outputs", "wrong", text)

        outputs = [to_numbers(output, "output").copy() for output in run.outputs]
        upstream, position = layer.typed(run, layer.upstream), self.draws.position()
        cache = Snapshot(run.cache()) if run.cache else None
        layer.backward(run, upstream)
        if by_backward := [name for name in overwritten() if name not in by_forward]:
            yield _overwrites("input", f"backward overwrites the input {in_brief(by_backward)}")
        if not all(map(is_same, upstream, layer.typed(run, layer.upstream))):
            yield _overwrites("upstream", "backward overwrites its upstream gradient")
        if self.draws.position() != position:
            text = "backward draws random numbers, which must be the ones that forward drew."
            yield SideEffect("random", "correct", text)
        elif not all(map(is_same, run.outputs, outputs)):
            yield _overwrites("cache", "backward overwrites its cache, which is forward's output")
        elif self.repeats and not by_backward:
            yield from self._second_backward(run, cache)

    def _second_backward(self, run: ForwardPass, cache: Snapshot | None) -> Iterator[SideEffect]:
        names = [str(place) for place in cache.overwritten()] if cache else []
        if cache and not names:
            return
        try:
            spoilt = bool(self._differing(self.layer.backward(run), self.point.gradient))
        except Exception as error:
            spoilt = bool(names) or "inplace" in str(error)  # PyTorch's word for it
        if spoilt:
            where = f" ({in_brief(names)})" if names and names != ["cache"] else ""
            text = f"backward overwrites its cache{where}, so a second call of it goes wrong."
            yield SideEffect("cache", "undecided", text)

    def _between_calls(self) -> Iterator[SideEffect]:
        carried = self._carried()
        where = f" in {in_brief(carried)}" if carried else ""
        kept = f"The layer keeps state{where} from one call to the next"
        same_outputs, differing = self._after_another_step({})
        if same_outputs and not differing:
            if not self._outlasts_another_forward():
                text = (
                    "backward relies on state outside its arguments, so it goes wrong if forward "
                    "is called twice first, as when a layer is used in two places."
                )
                yield SideEffect("state", "undecided", text)
            elif carried:
                yield SideEffect("state", "correct", f"{kept}, which changes no result.")
            return
        resets = self.layer.adapter.resets()
        if resets and self._after_another_step(resets) == (True, []):
            yield SideEffect("state", "correct", f"{kept}, until {next(iter(resets))} is called.")
        elif not same_outputs:
            self.outputs_drift = True
            text = f"{kept}, so a second call does not repeat the first, which alone was checked."
            yield SideEffect("state", "undecided", text)
        elif carried and all(self._is_parameter(leaf) for leaf in differing):
            text = f"{kept}. Its gradients are right only if these are zeroed between steps."
            yield SideEffect("state", "undecided", text)
        else:
            names = in_brief([leaf.name for leaf in differing])
            text = f"{kept}: in a second call, the gradient for {names} is wrong."
            yield SideEffect("state", "wrong", text)

    def _carried(self) -> list[str]:
        """The state that differs after one step and after two of the same."""
        layer, snapshots = self.layer, []
        layer.rewind()
        for _ in range(2):
            self.draws.rewind()
            with suppress(Exception):
                layer.backward(layer.forward(layer.x.copy()))
            snapshots.append(self.watch())
        return [str(place) for place in snapshots[0].changes(snapshots[1])]

    def _after_another_step(self, resets: dict[str, Callable[[], Any]]) -> tuple[bool, list[Leaf]]:
        """After a step elsewhere: are the outputs as before, and which gradients are not?"""
        layer = self.layer
        layer.rewind()
        try:
            layer.backward(layer.forward(self.elsewhere.copy()))
            for reset in resets.values():
                reset()
            self.draws.rewind()
            run = layer.forward(layer.x.copy())
            same = self._is_close(layer.project(run.outputs))
            return same, self._differing(layer.backward(run), self.point.gradient)
        except Exception:
            return False, []

    def _outlasts_another_forward(self) -> bool:
        layer = self.layer
        if layer.adapter.is_stateless:
            layer.rewind()
            with suppress(Exception):  # a framework that notices does no harm
                run = layer.forward(layer.x.copy())
                layer.forward(self.elsewhere.copy())
                return not self._differing(layer.backward(run), self.point.gradient)
        return True

    def _is_close(self, value: float) -> bool:
        """Whether the projected outputs are those of the first call."""
        outputs = zip(self.layer.first_outputs, self.layer.finite, strict=True)
        size = sum(
            norm(np.where(finite, to_numbers(output, "output"), 0))
            for output, finite in outputs
            if finite.size
        )
        return abs(value - self.point.value) <= 10 * self.point.rounding * size

    def _differing(self, actual: Array, expected: Array, size: Array | None = None) -> list[Leaf]:
        """The blocks in which two gradients differ by far more than rounding in ones of `size`."""
        size = np.nan_to_num(expected if size is None else size, posinf=0, neginf=0)
        rounding = self.point.rounding
        gaps = np.where(np.isfinite(expected), actual - expected, 0)
        relative, floor = max(_SOLVER, 10 * rounding), rounding * norm(size)
        return [
            leaf
            for leaf in self.layer.leaves
            if leaf.size and not norm(gaps[leaf.span]) <= relative * norm(size[leaf.span]) + floor
        ]

    def _is_parameter(self, leaf: Leaf) -> bool:
        return self.layer.variable_of[leaf.name] in self.layer.adapter.parameters


def _overwrites(kind: str, what: str) -> SideEffect:
    text = f"{what}. That is a mistake if anything else uses that array; work on a copy."
    return SideEffect(kind, "undecided", text)
