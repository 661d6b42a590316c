"""The two sides of a proof about the code: the shipped functions on symbols, and E3 as printed."""

from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np
import sympy
from sympy import Expr, exp, log

from manual_bp.primitives import Array
from manual_bp.substitution import substitute


def code_on_symbols(**replacements: Any) -> SimpleNamespace:
    """equations.py and variants.py, with SymPy's functions for NumPy's."""
    primitives = {
        "exp": np.frompyfunc(exp, 1, 1),
        "log": np.frompyfunc(log, 1, 1),
        "log1p": np.frompyfunc(lambda x: log(1 + x), 1, 1),
        "tanh": np.frompyfunc(sympy.tanh, 1, 1),
        "maximum": np.frompyfunc(sympy.Max, 2, 1),
        "row_max": _any_real_numbers,
    }
    return substitute(**primitives | replacements)


def _any_real_numbers(rows: Array) -> Array:
    """One unknown for each row: what holds for every shift holds for the row's maximum.

    Every real number is some log c, and written so it comes out of an exponential as a factor.
    """
    return np.array([[log(sympy.Dummy("c", positive=True))] for _ in rows])


# From here on the mathematics is stated afresh, a number at a time, using none of the code.

Vector = Sequence[Expr]


def _sigmoid(z: Vector) -> Vector:
    return [1 / (1 + exp(-z_k)) for z_k in z]


ACTIVATIONS: dict[str, Callable[[Vector], Vector]] = {
    "sigmoid": _sigmoid,
    "tanh": lambda z: [sympy.tanh(z_k) for z_k in z],
    "softmax": lambda z: [exp(z_k) / sum(map(exp, z)) for z_k in z],
    "linear": lambda z: z,
}


def stated_loss(thetas: Sequence[Any], x: Vector, y: Vector, variant: Sequence[str]) -> Expr:
    """The loss of one example, by E1, E2 and E3."""
    hidden, output, loss = variant
    a = x
    for l, theta in enumerate(thetas, start=1):
        z = [sum(w * a_j for w, a_j in zip(row, [1, *a], strict=True)) for row in theta]
        a = ACTIVATIONS[hidden if l < len(thetas) else output](z)
    pairs = list(zip(a, y, strict=True))
    if loss == "squared":
        return sum((h_k - y_k) ** 2 for h_k, y_k in pairs) / 2
    if output == "softmax":
        return -sum(y_k * log(h_k) for h_k, y_k in pairs)
    return -sum(y_k * log(h_k) + (1 - y_k) * log(1 - h_k) for h_k, y_k in pairs)


def stated_cost(thetas: Sequence[Any], X: Any, Y: Any, lam: Expr, variant: Sequence[str]) -> Expr:
    """J, by E3."""
    m = len(X)
    losses = sum(stated_loss(thetas, x, y, variant) for x, y in zip(X, Y, strict=True))
    squares = sum(w**2 for theta in thetas for row in theta for w in row[1:])
    return losses / m + lam / (2 * m) * squares
