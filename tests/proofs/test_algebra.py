"""The rewriting rules are trusted by every proof, so they are tested apart from the proofs."""

import random

import pytest
import sympy
from sympy import IndexedBase, KroneckerDelta, Rational, Sum, exp, log, symbols, tanh

from manual_bp.proofs.algebra import Variables, vanishes
from manual_bp.proofs.catalogue import derivations

x, y = symbols("x y", real=True)
j, k, p, n = symbols("j k p n", integer=True, positive=True)
u, v = IndexedBase("u", real=True), IndexedBase("v", real=True)
IN_RANGE = {(j <= n).canonical: True}


def total(body, index=k, first=1):
    return Sum(body, (index, first, n))


TRUE = [
    total(u[k]) - total(u[p], p),
    total(x * u[k] + 1) - x * total(u[k]) - n,
    total(KroneckerDelta(k, j) * u[k]) - u[j],
    total(total(u[k, p], p)) - total(total(u[p, k]), p),
    total(total(u[k] * v[p], p)) - total(u[k]) * total(v[k]),
    log(1 + exp(x)) - x - log(1 + exp(-x)),
    exp(2 * x) / exp(y) - exp(x) ** 2 * exp(-y),
]

FALSE = [
    total(u[k]) - total(u[k], first=0),
    total(u[k]) - Sum(u[k], (k, 1, n + 1)),
    total(u[k] * v[k]) - total(u[k]) * total(v[k]),
    total(u[k] * v[j]) - total(u[j] * v[k]),
    total(total(u[k, p] * v[p], p)) - total(total(u[k, p] * v[k], p)),
    total(total(u[k, p], p)) - n * total(u[k, k]),
    total(total(total(u[k, p, j], j), p)) - total(total(total(u[p, p, j], j), p)),
    total(total(total(u[k, p, j], j), p)) - total(total(total(u[p, k, j] * v[k], j), p)),
    total(total(total(u[k, p, p, j], j), p)) - total(total(total(u[k, k, p, j], j), p)),
    total(KroneckerDelta(k, j + 1) * u[k]) - u[j + 1],  # j + 1 may be past the end
    total(KroneckerDelta(k, j) * u[k], first=2) - u[j],
    total(1 / (u[k] + v[k])) - total(1 / u[k]) - total(1 / v[k]),
    log(total(u[k]) ** 2) - 2 * log(total(u[k])),  # the sum may be negative
]

FALSE_WITHOUT_SUMS = [
    log(x**2) - 2 * log(x),
    log(x * y) - log(x) - log(y),
    exp(x) - exp(-x),
    exp(2 * x) - exp(x),
    exp(x / 2) - exp(x),
    tanh(x) - tanh(y),
    1 / (1 + exp(x)) - 1 / (1 + exp(y)),
    1 / (1 + exp(x)) - 1 / (1 + exp(-x)),
    x * Rational(1, 10**40),
]


@pytest.mark.parametrize("expr", TRUE, ids=str)
def test_identities_vanish(expr):
    assert vanishes(expr, IN_RANGE)


@pytest.mark.parametrize("expr", [*FALSE, *FALSE_WITHOUT_SUMS, sympy.nan], ids=str)
def test_near_misses_do_not(expr):
    assert not vanishes(expr, IN_RANGE)


@pytest.mark.parametrize("expr", FALSE_WITHOUT_SUMS, ids=str)
def test_near_misses_do_not_cancel(expr):
    assert not Variables().cancels(expr)


@pytest.mark.parametrize("theorem", derivations(), ids=lambda theorem: theorem.name)
def test_each_step_also_holds_with_its_sums_written_out(theorem):
    """A second opinion that uses none of the rules: fixed widths, and random fractions."""
    rng = random.Random(0)
    fixed = {"i": 2, "j": 1, "k": 2, "l": 1, "L": 3, "K": 3, "m": 2, "P": 3}
    for chain in theorem.chains:
        for step in chain.steps:
            gap = sympy.S(step.result.value - chain.start.value)
            gap = gap.replace(lambda e: e.is_Indexed and e.base.name == "s", lambda _: sympy.S(2))
            gap = gap.subs({s: fixed[s.name] for s in gap.free_symbols if s.name in fixed}).doit()
            unknowns = [gap.atoms(sympy.core.function.AppliedUndef), gap.atoms(sympy.Indexed)]
            for group in [*unknowns, gap.atoms(sympy.Symbol)]:
                values = {
                    part: Rational(rng.randint(1, 96), -97 if part.is_negative else 97)
                    for part in sorted(group, key=str)
                }
                if theorem.name == "softmax-delta":
                    values |= {e: Rational(e.indices[0], 6) for e in group if str(e)[:2] == "y["}
                gap = gap.xreplace(values)
            assert abs(gap.evalf(50)) < 1e-40, step.reason
