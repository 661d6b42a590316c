"""A function and its claimed gradient, as functions of one flat float64 vector."""

import math
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from itertools import repeat
from typing import Any

import numpy as np

from manual_bp.core.arrays import require_finite
from manual_bp.gradcheck import tree
from manual_bp.gradcheck.arrays import bits, is_short, jax_float64, like, to_array
from manual_bp.gradcheck.comparing import VAGUE
from manual_bp.gradcheck.fitting import norm
from manual_bp.gradcheck.report import Terms
from manual_bp.primitives import Array

_FLOAT32_NOISE = 1e-5  # of the whole gradient, what float32 may leave in a block that is truly 0


@dataclass(frozen=True, eq=False)
class Leaf:
    """One array of x, and its place among all the entries."""

    name: str
    shape: tuple[int, ...]
    span: slice

    @property
    def size(self) -> int:
        return self.span.stop - self.span.start

    def of(self, flat: Array) -> Array:
        return flat[self.span].reshape(self.shape)


class FlatFunction(ABC):
    """A subclass says how to call the user's code, and then calls `start`."""

    terms = Terms()

    def __init__(self, arrays: Iterable[tuple[str, Array]]) -> None:
        self.leaves: list[Leaf] = []
        parts, end = [], 0
        for name, array in arrays:
            require_finite(array, name)
            self.leaves.append(Leaf(name, array.shape, slice(end, end + array.size)))
            parts.append(array.ravel())
            end += array.size
        if end == 0:
            raise ValueError(f"{self.terms.x} holds no numbers, so there is no gradient to check.")
        self.x = np.concatenate(parts)
        self.calls = 0
        self.is_short = False  # whether x has floats shorter than float64
        self.widened = False  # whether the code is given float64 in their place
        self.halved = False  # whether its last gradient had 16-bit floats
        self.misshapen: dict[
            Leaf, tuple[int, ...]
        ] = {}  # the shapes that gradients should not have

    @abstractmethod
    def call(self, x: Array) -> float:
        """The function's value. It may overwrite x."""

    @abstractmethod
    def call_gradient(self, x: Array) -> Array:
        """The claimed gradient. It may overwrite x."""

    def start(self, widen: bool) -> None:
        """Evaluate at x, where an exception is the user's to see, and in float64 if that agrees."""
        self.value_at_x = self.call(self.x.copy())
        self.gradient_at_x = self.call_gradient(self.x.copy())
        if not widen:
            return
        self.widened, halved = True, self.halved
        value, gradient = self.value(self.x.copy()), self.gradient(self.x)
        change, noise = gradient - self.gradient_at_x, _FLOAT32_NOISE * norm(gradient)
        self.widened = (
            self.gains_by_widening()
            and math.isclose(value, self.value_at_x, rel_tol=VAGUE, abs_tol=_FLOAT32_NOISE)
            and all(
                norm(change[leaf.span]) <= VAGUE * norm(gradient[leaf.span]) + noise
                for leaf in self.leaves
                if leaf.size
            )
        )
        if self.widened:
            self.value_at_x, self.gradient_at_x = value, gradient
        else:
            self.halved = halved

    def gains_by_widening(self) -> bool:
        return True

    def value(self, x: Array) -> float:
        """`call`, where an exception marks the edge of the domain and gives NaN."""
        try:
            return self.call(x)
        except Exception:
            return math.nan

    def gradient(self, x: Array) -> Array:
        """`call_gradient` on a copy of x, or NaN outside the domain."""
        with suppress(Exception):
            return self.call_gradient(x.copy())
        return np.full_like(x, math.nan)

    def fit_to(self, leaf: Leaf, gradient: Array) -> Array | None:
        """A gradient's entries in the leaf's order, if they can be matched one for one.

        A shape is misshapen unless subtracting the gradient from x would pair the same entries.
        """
        if gradient.shape == leaf.shape:
            return gradient.ravel()
        if gradient.squeeze().shape == tuple(n for n in leaf.shape if n != 1):
            if math.prod(np.broadcast_shapes(gradient.shape, leaf.shape)) != leaf.size:
                self.misshapen[leaf] = gradient.shape
            return gradient.ravel()
        self.misshapen[leaf] = gradient.shape
        return gradient.T.ravel() if gradient.T.shape == leaf.shape else None


class GivenFunction(FlatFunction):
    """The f, grad and x of `check_gradient`. Every call gets a new copy of x."""

    def __init__(self, f: Callable[[Any], Any], grad: Callable[[Any], Any], x: Any) -> None:
        for name, function in ("f", f), ("grad", grad):
            if not callable(function):
                raise ValueError(
                    f"{name} must be a function of x, but it is of type {type(function).__name__}; "
                    "the order is check_gradient(f, grad, x)."
                )
        named = list(tree.leaves(x, "x"))
        super().__init__((name, to_array(original, name)) for name, original in named)
        self.f, self.grad = f, grad
        self.form = tree.rebuild(x, repeat(...))
        self.originals = [original for _, original in named]
        self.is_short = any(map(is_short, self.originals))
        self.start(
            self.is_short or ("jax" in sys.modules and is_short(self._run(f, self.x.copy())))
        )

    def call(self, x: Array) -> float:
        return _number(self._run(self.f, x))

    def call_gradient(self, x: Array) -> Array:
        gradient = self._run(self.grad, x)
        if gradient is None:
            raise ValueError("grad returned None; it must return the gradient.")
        parts = list(tree.counterparts(self.form, gradient, "x"))
        self.halved = any(bits(part) == 16 for part in parts)
        flat = np.zeros_like(self.x)
        for leaf, original, part in zip(self.leaves, self.originals, parts, strict=True):
            if part is None:  # PyTorch's word for a parameter that f does not use
                continue
            if _has_same_labels(part, original):
                part = part.reindex_like(original)
            array = to_array(part, f"The gradient for {leaf.name}")
            if (entries := self.fit_to(leaf, array)) is None:
                raise ValueError(
                    f"{leaf.name} has shape {leaf.shape}, but its gradient has shape "
                    f"{array.shape}; grad must return one number for each entry of x."
                )
            flat[leaf.span] = entries
        return flat

    def gradient(self, x: Array) -> Array:
        # f goes first, as a backward pass often reads what the forward pass has stored.
        defined = math.isfinite(self.value(x.copy()))
        return super().gradient(x) if defined else np.full_like(x, math.nan)

    def restore(self) -> None:
        """If f and grad store their argument in a model, leave x there."""
        self.widened = False
        self.gradient(self.x)

    def _run(self, function: Callable[[Any], Any], x: Array) -> Any:
        self.calls += 1
        with jax_float64(self.widened):
            pairs = zip(self.originals, self.leaves, strict=True)
            arrays = (like(original, leaf.of(x), self.widened) for original, leaf in pairs)
            return function(tree.rebuild(self.form, arrays))


def _number(value: Any) -> float:
    if isinstance(value, float):
        return float(value)
    if value is None or isinstance(value, tuple):
        found = "None" if value is None else "a tuple; pass lambda x: f(x)[0]"
        raise ValueError(f"f must return one number, but it returned {found}.")
    array = to_array(value, "The value of f")
    if array.size != 1:
        raise ValueError(
            f"f must return one number, but it returned an array of shape {array.shape}; "
            "check_layer takes functions of that kind."
        )
    return array.item()


def _has_same_labels(a: Any, b: Any) -> bool:
    """Whether these are pandas objects whose labels differ only in their order."""
    if not (hasattr(a, "axes") and hasattr(b, "axes")) or a.shape != b.shape:
        return False
    return all(p.is_unique and set(p) == set(q) for p, q in zip(a.axes, b.axes, strict=True))
