"""Exact simplification: every rewriting that the proofs trust, beyond SymPy's own, is here.

No number is ever sampled or rounded. An expression that these rules cannot bring to 0 is
"not proved", so a gap in them can fail a true theorem but cannot pass a false one.
"""

from collections.abc import Mapping
from functools import cache
from typing import Any

import sympy
from sympy import Add, Dummy, Expr, KroneckerDelta, Mul, Piecewise, Sum


def vanishes(expr: Expr, given: Mapping[Any, Any] | None = None) -> bool:
    """Whether an expression with sums of any length is 0. `given` rewrites what is supposed."""
    facts = {_open_sums(known): value for known, value in (given or {}).items()}
    expr = _open_sums(expr).xreplace(facts)
    expr = expr.xreplace({s: Dummy(real=True, positive=_positive(s)) for s in expr.atoms(Sum)})
    variables = Variables()
    return sympy.cancel(variables.rewrite(expr).xreplace(variables.denominators)) == 0


def _positive(total: Sum) -> bool | None:
    """A sum from 1 to a positive whole number has a term, so positive terms make it positive."""
    has_terms = all(first == 1 and last.is_positive for _, first, last in total.limits)
    return (has_terms and total.function.is_positive) or None


def _open_sums(expr: Expr) -> Expr:
    """Bring each sum to one form, innermost first, so that equal sums look the same."""

    def opened(total: Sum) -> Expr:
        body = total.function
        for limits in total.limits:
            terms = Add.make_args(sympy.expand_mul(body, deep=False))
            body = Add(*(_sum_of_product(product, *limits) for product in terms))
        return body

    return expr.replace(lambda part: isinstance(part, Sum), opened)


def _sum_of_product(product: Expr, k: Expr, first: Expr, last: Expr) -> Expr:
    factors = Mul.make_args(product)
    for factor in factors:
        if factor.is_Add and factor.has(k):  # Σ (u + v) = Σ u + Σ v
            others = product / factor
            return Add(*(_sum_of_product(others * u, k, first, last) for u in factor.args))
    for factor in factors:
        if isinstance(factor, KroneckerDelta) and k in factor.args:
            (j,) = set(factor.args) - {k}
            if not j.has(k):  # Σ_k [k = j] f(k) = f(j), if j is in range
                return product.subs(k, j) * _indicator(first <= j) * _indicator(j <= last)
    constant, varying = product.as_independent(k, as_Add=False)  # Σ c u = c Σ u
    if varying == 1:
        return constant * (last - first + 1)
    bound = _bound_index(sum(len(inner.limits) for inner in varying.atoms(Sum)))
    return constant * Sum(varying.xreplace({k: bound}), (bound, first, last))


def _indicator(condition: Any) -> Expr:
    return Piecewise((1, condition.canonical), (0, True))


@cache
def _bound_index(inner_indices: int) -> Dummy:
    """The name of an index does not matter, as long as no sum inside its own uses it too."""
    return Dummy(integer=True)


class Variables:
    """Turns formulas into quotients of polynomials, by giving the other parts new names.

    Each e^u, tanh u, logarithm and denominator becomes a variable. An identity that holds for
    all values of these variables holds for the values that they really have.
    """

    def __init__(self) -> None:
        self.denominators: dict[Dummy, Expr] = {}
        self._names: dict[Any, Dummy] = {}
        self._exponents: dict[Dummy, Expr] = {}
        self.rewrite = cache(self._rewrite)

    def cancels(self, expr: Expr) -> bool:
        """Whether it multiplies out to 0. Denominators stay single variables, so this scales."""
        expr = self.rewrite(expr)
        renamed = {}
        for name, meaning in self.denominators.items():
            renamed[meaning] = name  # in numerators too
            if meaning - 1 in self._exponents:
                renamed[meaning - 1] = name - 1  # 1 + e^u is d, so e^u is d − 1
        return _multiplied_out(expr.xreplace(renamed)) == 0

    def _rewrite(self, expr: Expr) -> Expr:
        if not isinstance(expr, Add | Mul | sympy.Pow | sympy.exp | sympy.log | sympy.tanh):
            return expr
        parts = [self.rewrite(part) for part in expr.args]
        if isinstance(expr, sympy.exp):
            return self._exponential(sympy.expand(parts[0]))
        if isinstance(expr, sympy.tanh):
            return self._name(("tanh", sympy.expand(parts[0])), real=True)
        if isinstance(expr, sympy.log):
            logarithms = sympy.expand_log(sympy.log(self._factored(parts[0])))
            return logarithms.replace(sympy.log, self._logarithm)
        if expr.is_Pow and parts[1].is_negative:
            return self._factored(parts[0]) ** parts[1]
        return expr.func(*parts)

    def _exponential(self, u: Expr) -> Expr:
        multiple, part = u.primitive()
        if multiple.is_Integer and multiple > 1:
            return self._exponential(part) ** multiple
        if -u in self._exponents.values():
            return 1 / self._exponential(-u)
        if not u.is_real:
            return sympy.exp(u)
        name = self._name(("exp", u), positive=True)
        self._exponents[name] = u
        return name

    def _logarithm(self, x: Expr) -> Expr:
        return self._exponents.get(x, sympy.log(x))  # log e^u = u

    def _factored(self, expr: Expr) -> Expr:
        """A product of powers of variables."""

        def name(factor: Expr) -> Dummy:
            variable = self._name(factor, real=True, positive=factor.is_positive or None)
            self.denominators[variable] = factor
            return variable

        product = sympy.factor(expr.xreplace(self.denominators))
        powers = (factor.as_base_exp() for factor in Mul.make_args(product))
        return Mul(*((name(base) if base.is_Add else base) ** power for base, power in powers))

    def _name(self, meaning: Any, **assumptions: bool | None) -> Dummy:
        return self._names.setdefault(meaning, Dummy(**assumptions))


def _multiplied_out(expr: Expr) -> Any:
    """The same as a fraction of sparse polynomials, which is many times faster than `expand`."""
    generators = list(expr.atoms(sympy.Symbol, sympy.Function))
    return sympy.field(generators or [Dummy()], sympy.ZZ)[0].from_expr(expr)
