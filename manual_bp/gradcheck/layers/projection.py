"""A layer as a scalar function: its outputs, summed with random weights.

With those weights as its upstream gradient, a right backward pass gives that function's gradient.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from manual_bp.gradcheck.arrays import bits, is_complex, is_short, jax_float64, like, to_numbers
from manual_bp.gradcheck.comparing import SINGLE, common_factor
from manual_bp.gradcheck.fitting import norm, slope
from manual_bp.gradcheck.layers.adapter import Adapter, ForwardPass, Values
from manual_bp.gradcheck.report import LayerReport
from manual_bp.gradcheck.scalar.function import FlatFunction, Leaf
from manual_bp.primitives import Array


class Projection(FlatFunction):
    """A complex variable is two blocks, and its gradient is ∂/∂real + i ∂/∂imag.

    `rewind` puts the layer's state and its random draws back, and precedes every call.
    """

    terms = LayerReport.terms

    def __init__(self, adapter: Adapter, rewind: Callable[[], None]) -> None:
        self.adapter, self.rewind = adapter, rewind
        self.fixed: Values = {}  # variables with infinities in them, such as additive masks
        arrays: dict[tuple[str, str], Array] = {}
        for name, value in adapter.variables.items():
            array = to_numbers(value, name)
            if np.isinf(array).any():
                self.fixed[name] = value
            elif is_complex(array):
                arrays |= {(name, ".real"): array.real, (name, ".imag"): array.imag}
            else:
                arrays[name, ""] = array
        if not any(array.size for array in arrays.values()):
            raise ValueError(
                "The layer has no floating-point input or parameter with a gradient to check. "
                "Integers are passed through as they are, so write 2.0 for 2."
            )
        super().__init__((name + part, array) for (name, part), array in arrays.items())
        self.parts: dict[str, list[Leaf]] = {}
        for (name, _), leaf in zip(arrays, self.leaves, strict=True):
            self.parts.setdefault(name, []).append(leaf)
        self.variable_of = {name + part: name for name, part in arrays}  # by a block's name
        self.complex_for_real: set[str] = set()
        self.rng = np.random.default_rng(1)
        self.rate = 1.0  # of the updates that stand for gradients

        rewind()
        self.first_outputs = self.forward(self.x.copy()).outputs
        if not self.first_outputs:
            raise ValueError("forward must return floating-point numbers, but it returned none.")
        # An infinite output, such as a masked logit, has no slope and gets no upstream gradient.
        self.finite = [~np.isinf(to_numbers(output, "output")) for output in self.first_outputs]
        self.masked = not all(finite.all() for finite in self.finite)
        self.upstream = self.random_upstream()
        self.is_short = any(map(is_short, [*adapter.variables.values(), *self.first_outputs]))
        self.start(widen=self.is_short)
        if adapter.updated:
            self._find_rate()

    def call(self, x: Array) -> float:
        self.rewind()
        self.calls += 1
        with jax_float64(self.widened):
            return self.project(self.adapter.outputs(self.values(x)))

    def call_gradient(self, x: Array) -> Array:
        self.rewind()
        return self.backward(self.forward(x))

    def gains_by_widening(self) -> bool:
        """Not if the layer shortens what it is given."""
        with suppress(Exception):
            self.rewind()
            return not any(map(is_short, self.forward(self.x.copy()).outputs))
        return False

    def forward(self, x: Array) -> ForwardPass:
        """The forward pass, from whatever state the layer is in."""
        self.calls += 1
        with jax_float64(self.widened):
            return self.adapter.forward(self.values(x))

    def backward(self, run: ForwardPass, upstream: list[Any] | None = None) -> Array:
        """The flat gradient, for `self.upstream` unless one is given, as `typed` makes it."""
        self.calls += 1
        with jax_float64(self.widened):
            gradients = run.backward(upstream or self.typed(run, self.upstream))
        self.halved = any(bits(value) == 16 for value in [*gradients.values(), *run.outputs])
        flat = np.zeros_like(self.x)
        for name, leaves in self.parts.items():
            if gradients.get(name) is None:
                continue
            array = self._convention(to_numbers(gradients[name], f"The gradient for {name}"))
            is_spare = len(leaves) == 1 and is_complex(array)  # the imaginary part
            if is_spare and norm(array.imag) > SINGLE * norm(array.real):
                self.complex_for_real.add(name)
            for leaf, part in zip(leaves, (array.real, array.imag), strict=False):
                if (entries := self.fit_to(leaf, part)) is not None:
                    flat[leaf.span] = entries / (self.rate if name in self.adapter.updated else 1)
        return flat

    def values(self, x: Array) -> Values:
        values = {
            name: like(v, to_numbers(v, name).copy(), self.widened)
            for name, v in self.fixed.items()
        }
        for name, (real, *imaginary) in self.parts.items():
            array = np.asarray(real.of(x) + 1j * imaginary[0].of(x)) if imaginary else real.of(x)
            values[name] = like(self.adapter.variables[name], array, self.widened)
        return values

    def project(self, outputs: list[Any]) -> float:
        total = 0.0
        for output, weights, finite in zip(outputs, self.upstream, self.finite, strict=True):
            array = to_numbers(output, "The output of forward")
            total += np.sum(weights.conj() * (np.where(finite, array, 0) if self.masked else array))
        return float(total.real)

    def random_upstream(self) -> list[Array]:
        """Weights of either sign and about unit size, which the outputs' own types hold exactly."""
        upstream = []
        for output, finite in zip(self.first_outputs, self.finite, strict=True):
            draws = self.rng.uniform(-1, 1, (2, *finite.shape))
            real, imaginary = draws + np.copysign(0.5, draws)
            weights = np.asarray(finite * (real + 1j * imaginary if is_complex(output) else real))
            upstream.append(to_numbers(like(output, weights), "upstream"))
        return upstream

    def typed(self, run: ForwardPass, upstream: list[Array]) -> list[Any]:
        """New copies of an upstream gradient, in the types of a pass's outputs."""
        pairs = zip(run.outputs, upstream, strict=True)
        return [like(output, np.array(self._convention(array))) for output, array in pairs]

    def _convention(self, array: Array) -> Array:
        return array.conj() if self.adapter.conjugates else array

    def _find_rate(self) -> None:
        """Take the learning rate from the first update that is a positive multiple of a slope."""
        updated = [
            leaf for name in self.parts if name in self.adapter.updated for leaf in self.parts[name]
        ]
        for leaf in updated:
            lines = np.zeros((3, len(self.x)))
            lines[:, leaf.span] = self.rng.normal(size=(3, leaf.size))
            estimate = slope(partial(self._values_along, lines))
            rate = common_factor(lines @ self.gradient_at_x, estimate, SINGLE)
            if rate and rate > 0:
                self.rate = float(f"{rate:.7g}")
                break
        if not self.is_short:  # the rate is known to no more digits than a float32 has
            self.is_short = self.widened = True
        self.gradient_at_x = self.gradient(self.x)

    def _values_along(self, lines: Array, t: float) -> list[float]:
        return [self.value(self.x + t * line) for line in lines]
