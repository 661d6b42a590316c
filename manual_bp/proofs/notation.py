"""Formulas that are typeset and evaluated from one expression, so the page shows what is proved.

SymPy reorders and simplifies as it builds. A `Term` keeps the written form beside SymPy's value.

>>> x = symbol("x")
>>> slope = partial(x**2 / 2, x)
>>> print(slope.tex, "is", slope.value)
\\frac{\\partial}{\\partial x}\\,\\frac{x^{2}}{2} is x
"""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import sympy


class Binds(IntEnum):
    """How tightly a formula holds together, which decides where it needs brackets."""

    SUM = 0
    OPERATOR = 1  # Σ and ∂, which reach to the end of a product
    PRODUCT = 2
    FRACTION = 3
    SCRIPTED = 4  # has a superscript already
    ATOM = 5


@dataclass(frozen=True)
class Term:
    tex: str
    value: Any
    binds: Binds = Binds.ATOM

    def within(self, context: Binds) -> str:
        if self.binds >= context:
            return self.tex
        tall = r"\frac" in self.tex or r"\sum" in self.tex
        return rf"\left({self.tex}\right)" if tall else f"({self.tex})"

    def __add__(self, other: "Term | int") -> "Term":
        other = term(other)
        return Term(f"{self.tex} + {other.tex}", self.value + other.value, Binds.SUM)

    def __sub__(self, other: "Term | int") -> "Term":
        other = term(other)
        tex = f"{self.tex} - {other.within(Binds.OPERATOR)}"
        return Term(tex, self.value - other.value, Binds.SUM)

    def __neg__(self) -> "Term":
        return Term(f"-{self.within(Binds.OPERATOR)}", -self.value, Binds.SUM)

    def __mul__(self, other: "Term | int") -> "Term":
        other = term(other)
        left, right = self.within(Binds.PRODUCT), other.within(Binds.OPERATOR)
        dotted = right[0].isdigit() or self.binds == other.binds == Binds.FRACTION
        tex = left + (r" \cdot " if dotted else r"\,") + right
        binds = Binds.OPERATOR if other.binds == Binds.OPERATOR else Binds.PRODUCT
        return Term(tex, self.value * other.value, binds)

    def __truediv__(self, other: "Term | int") -> "Term":
        other = term(other)
        return Term(
            rf"\frac{{{self.tex}}}{{{other.tex}}}", self.value / other.value, Binds.FRACTION
        )

    def __pow__(self, power: int) -> "Term":
        return Term(f"{self.within(Binds.ATOM)}^{{{power}}}", self.value**power, Binds.SCRIPTED)

    def __radd__(self, other: int) -> "Term":
        return term(other) + self

    def __rsub__(self, other: int) -> "Term":
        return term(other) - self

    def __rmul__(self, other: int) -> "Term":
        return term(other) * self

    def __rtruediv__(self, other: int) -> "Term":
        return term(other) / self


def term(value: Term | int) -> Term:
    return value if isinstance(value, Term) else Term(str(value), sympy.Integer(value))


def symbol(tex: str, **assumptions: bool) -> Term:
    """A real number."""
    return Term(tex, sympy.Symbol(tex, real=True, **assumptions))


def index(tex: str) -> Term:
    """A whole number, 1 or more."""
    return symbol(tex, integer=True, positive=True)


def array(tex: str, layer: Term | None = None) -> Callable[..., Term]:
    """Real numbers under any subscripts: `array("z", l)(j)` is z^(l)_j."""
    layers = [layer] if layer else []

    def entry(*subscripts: Term | int) -> Term:
        below = [term(subscript) for subscript in subscripts]
        value = sympy.IndexedBase(tex, real=True)[tuple(part.value for part in layers + below)]
        written = f"{tex}_{{{''.join(part.tex for part in below)}}}"
        if layer:
            return Term(f"{written}^{{({layer.tex})}}", value, Binds.SCRIPTED)
        return Term(written, value)

    return entry


def named(name: Term | str, meaning: Term, binds: Binds = Binds.ATOM) -> Term:
    """An abbreviation: it is written as `name`, and stands for `meaning`."""
    if isinstance(name, str):
        return Term(name, meaning.value, binds)
    return Term(name.tex, meaning.value, name.binds)


def call(name: str, function: Callable[..., Any], *arguments: Term) -> Term:
    written = ", ".join(argument.tex for argument in arguments)
    return Term(f"{name}({written})", function(*(argument.value for argument in arguments)))


def exp(x: Term) -> Term:
    return Term(f"e^{{{x.tex}}}", sympy.exp(x.value), Binds.SCRIPTED)


def log(x: Term) -> Term:
    return Term(rf"\log {x.within(Binds.FRACTION)}", sympy.log(x.value), Binds.PRODUCT)


def same(i: Term, j: Term) -> Term:
    """1 if the two indices are equal, else 0."""
    return Term(f"[{i.tex} = {j.tex}]", sympy.KroneckerDelta(i.value, j.value))


def summed(k: Term, last: Term, body: Term, first: int = 1) -> Term:
    tex = rf"\sum_{{{k.tex}={first}}}^{{{last.tex}}} {body.within(Binds.OPERATOR)}"
    return Term(tex, sympy.Sum(body.value, (k.value, first, last.value)), Binds.OPERATOR)


def partial(f: Term, x: Term) -> Term:
    """∂f/∂x, which SymPy works out."""
    value = sympy.diff(f.value, x.value)
    if f.binds >= Binds.SCRIPTED:
        return Term(rf"\frac{{\partial {f.tex}}}{{\partial {x.tex}}}", value, Binds.FRACTION)
    tex = rf"\frac{{\partial}}{{\partial {x.tex}}}\,{f.within(Binds.OPERATOR)}"
    return Term(tex, value, Binds.OPERATOR)
