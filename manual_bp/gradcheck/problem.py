"""The user's f and grad, as functions of one flat vector that cannot disturb each other."""

import math
import sys
from collections.abc import Callable
from contextlib import nullcontext, suppress
from typing import Any

import numpy as np

from manual_bp.gradcheck.fitting import norm
from manual_bp.gradcheck.tree import Tree, is_narrow, to_array
from manual_bp.primitives import Array


class Claim:
    """Every call gets a new copy of x, and every result is copied before the next call."""

    def __init__(self, f: Callable[[Any], Any], grad: Callable[[Any], Any], x: Any) -> None:
        for name, function in ("f", f), ("grad", grad):
            if not callable(function):
                raise ValueError(
                    f"{name} must be a function of x, but it is of type {type(function).__name__}; "
                    "the order is check_gradient(f, grad, x)."
                )
        self.f, self.grad, self.tree = f, grad, Tree(x)
        self.calls = 0
        self.widened = False
        # At x itself an exception is the user's to see. Elsewhere it marks the edge of a domain.
        value = self._call(f, self.tree.flat.copy())
        self.value_at_x = _number(value)
        gradient = self._call(grad, self.tree.flat.copy())
        self.gradient_at_x, self.transposed = self.tree.read(gradient)
        self.narrow = any(is_narrow(leaf.original) for leaf in self.tree.leaves)
        if self.narrow or ("jax" in sys.modules and is_narrow(value)):
            self._widen()
        self.halved = not self.widened and self.tree.has_halves(gradient)

    def value(self, flat: Array) -> float:
        """f, or NaN where it is undefined. It may overwrite `flat`."""
        try:
            return _number(self._call(self.f, flat))
        except Exception:
            return math.nan

    def gradient(self, flat: Array) -> Array:
        """grad, or NaN where f or grad is undefined."""
        # f goes first, as a backward pass often reads what the forward pass has stored.
        if math.isfinite(self.value(flat.copy())):
            with suppress(Exception):
                return self.tree.read(self._call(self.grad, flat.copy()))[0]
        return np.full_like(flat, math.nan)

    def restore(self) -> None:
        """If f and grad store their argument in a model, leave x there."""
        self.widened = False
        self.gradient(self.tree.flat)

    def _call(self, function: Callable[[Any], Any], flat: Array) -> Any:
        self.calls += 1
        jax = sys.modules.get("jax") if self.widened else None
        with jax.enable_x64(True) if jax else nullcontext():
            return function(self.tree.build(flat, self.widened))

    def _widen(self) -> None:
        """Go on in float64, which shows far more, if f and grad give the same answers in it."""
        self.widened = True
        value, gradient = self.value(self.tree.flat.copy()), self.gradient(self.tree.flat)
        if norm(gradient - self.gradient_at_x) <= 0.01 * norm(gradient) and math.isclose(
            value, self.value_at_x, rel_tol=0.01, abs_tol=1e-5
        ):
            self.value_at_x, self.gradient_at_x = value, gradient
        else:
            self.widened = False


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
            "sum it with fixed weights, and pass those weights back in grad."
        )
    return array.item()
