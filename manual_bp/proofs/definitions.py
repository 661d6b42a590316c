"""The symbols of the derivations, and E1 to E3, which are definitions and so need no proof."""

from collections.abc import Callable
from typing import Any

import numpy as np
import sympy

from manual_bp.proofs.notation import Term, array, call, exp, index, log, named, summed, symbol
from manual_bp.proofs.symbolic import code_on_symbols

# i and j are fixed but arbitrary. The others run in sums: k and p over units, n over examples
# and r over layers.
i, j, k, p, n, r = map(index, "ijkpnr")
l, L, K, m = map(index, "lLKm")
lam = symbol(r"\lambda")


def width(layer: Term) -> Term:
    s = sympy.IndexedBase("s", integer=True, positive=True)
    return Term(f"s_{{{layer.tex}}}", s[layer.value])


def Theta(layer: Term) -> Callable[..., Term]:
    return array(r"\Theta", layer)


def weighted_input(unit: Term, a: Callable[[Term], Term]) -> Term:
    """E1, for one unit of layer l + 1."""
    return Theta(l)(unit, 0) * 1 + summed(p, width(l), Theta(l)(unit, p) * a(p))


def logistic(z: Term) -> Term:
    """E2, written out."""
    return 1 / (1 + exp(-z))


def g(z: Term) -> Term:
    return named(f"g({z.tex})", logistic(z))


def cross_entropy(h: Term, y: Term) -> Term:
    """E3, for one output of one example."""
    return -(y * log(h)) - (1 - y) * log(1 - h)


def penalty() -> Term:
    """E3, without the factor λ/2m."""
    return summed(r, L - 1, summed(k, width(r + 1), summed(p, width(r), Theta(r)(k, p) ** 2)))


class _Activation(sympy.Function):
    """A function about which nothing is known, except that it has a derivative."""

    def fdiff(self, argindex: int = 1) -> Any:
        return sympy.Function("g'")(*self.args)


def any_g(z: Term) -> Term:
    return call("g", _Activation, z)


def any_g_prime(z: Term) -> Term:
    return call("g'", sympy.Function("g'"), z)


def code(name: str, *arguments: Term, **primitives: Any) -> Term:
    """What the shipped function of that name returns for these arguments."""

    def run(*values: Any) -> Any:
        result = getattr(code_on_symbols(**primitives), name)(*(np.array([[v]]) for v in values))
        return sympy.S.One * (result * 1).item()  # True and False count as 1 and 0

    return call(r"\mathtt{" + name.replace("_", r"\_") + "}", run, *arguments)


def stated() -> dict[str, list[str]]:
    """E1 to E3 in LaTeX, from the functions that the derivations use."""
    z = symbol("z")
    losses = summed(n, m, array("C")(n))
    return {
        "E1": [f"{array('z', l + 1)(k).tex} = {weighted_input(k, array('a', l)).tex}"],
        "E2": [
            f"{array('a', l)(k).tex} = {g(array('z', l)(k)).tex}",
            f"{g(z).tex} = {logistic(z).tex}",
        ],
        "E3": [
            rf"\ell(h, y) = {cross_entropy(symbol('h'), symbol('y')).tex}",
            r"C = \sum_{k=1}^{K} \ell(h_{k}, y_{k})",
            f"J = {(1 / m * losses + lam / (2 * m) * penalty()).tex}",
        ],
    }
