"""Derivations about one layer's units: the slopes, the losses, and each variant's δ^(L)."""

from collections.abc import Callable

import numpy as np
import sympy

from manual_bp.proofs.definitions import K, L, code, cross_entropy, g, j, k, logistic, p
from manual_bp.proofs.derivation import Chain, Fact, at_most, chain, equal
from manual_bp.proofs.notation import (
    Term,
    array,
    call,
    exp,
    log,
    named,
    partial,
    same,
    summed,
    symbol,
    term,
)

z, y = map(symbol, "zy")
zs, hs, ys = map(array, "zay")
THE_CODE = "The code, run on symbols."

# Every real z is one of these three.
ABOVE = symbol("z", positive=True), Fact("z > 0")
BELOW = symbol("z", negative=True), Fact("z < 0")
AT_ZERO = named("z", term(0)), Fact("z = 0")


def sigmoid_slope() -> list[Chain]:
    e = exp(-z)
    return [
        chain(
            named("g'(z)", partial(g(z), z)),
            (partial(logistic(z), z), "The definition of $g$."),
            (e / (1 + e) ** 2, "The chain rule. Its two minus signs cancel."),
            (logistic(z) * (e / (1 + e)), "Split the fraction in two."),
            (logistic(z) * (1 - logistic(z)), "The two fractions add up to 1."),
            (g(z) * (1 - g(z)), "Recognise $g$, twice."),
            (code("sigmoid_slope", code("sigmoid", z)), THE_CODE),
        )
    ]


def tanh_slope() -> list[Chain]:
    tanh = call(r"\tanh", sympy.tanh, z)
    return [
        chain(
            partial(tanh, z),
            (1 - tanh**2, "A standard derivative."),
            (code("tanh_slope", tanh), THE_CODE),
        )
    ]


def relu_slope() -> list[Chain]:
    return [
        chain(
            partial(call(r"\max", sympy.Max, z, term(0)), z),
            (partial(code("relu", z), z), THE_CODE),
            (term(slope), f"On this side it is a straight line of slope {slope}."),
            (code("relu_slope", code("relu", z)), THE_CODE),
            given=[side],
        )
        for (z, side), slope in [(ABOVE, 1), (BELOW, 0)]
    ]


def softplus() -> list[Chain]:
    def case(z: Term, side: Fact, value: Term, reason: str) -> Chain:
        return chain(
            log(1 + exp(z)), (value, reason), (code("softplus", z), THE_CODE), given=[side]
        )

    above, below = ABOVE[0], BELOW[0]
    return [
        case(*ABOVE, above + log(1 + exp(-above)), "Take out the factor that could overflow."),
        case(*AT_ZERO, log(term(2)), "The exponential is 1."),
        case(*BELOW, 0 + log(1 + exp(below)), "The exponential is below 1 already."),
    ]


def stable_loss() -> list[Chain]:
    def softplus(z: Term) -> Term:
        return named(rf"\mathrm{{softplus}}({z.tex})", log(1 + exp(z)))

    # The theorem "softplus" shows this equal to the shipped one for every real z.
    by_definition = np.frompyfunc(lambda x: softplus(Term("x", x)).value, 1, 1)
    return [
        chain(
            cross_entropy(named("h", g(z)), y),
            (cross_entropy(logistic(z), y), "Put in $h = g(z)$."),
            (y * log(1 + exp(-z)) + (1 - y) * log(1 + exp(z)), "Turn each fraction over."),
            (y * softplus(-z) + (1 - y) * softplus(z), "The definition of softplus."),
            (code("cross_entropy", z, y, softplus=by_definition), THE_CODE),
        )
    ]


def stable_softmax() -> list[Chain]:
    c = named("c", log(symbol("C", positive=True)))  # any real number
    generic_row = {  # the row has K entries, and its entry k stands for them all
        "row_max": lambda _: c.value,
        "row_sum": np.frompyfunc(lambda z_k: sympy.Sum(z_k, (k.value, 1, K.value)), 1, 1),
    }
    total = summed(p, K, exp(zs(p) - c))
    return [
        chain(
            _softmax(k),
            (_quotient(k), "The definition of the softmax."),
            (exp(zs(k) - c) / total, "Divide above and below by $e^c$, for any $c$."),
            (code("softmax", zs(k), **generic_row), THE_CODE),
        ),
        chain(
            -(ys(k) * log(_softmax(k))),
            (ys(k) * (log(total) - (zs(k) - c)), "The logarithm of that quotient."),
            (code("softmax_cross_entropy", zs(k), ys(k), **generic_row), THE_CODE),
        ),
    ]


def loss_by_activation() -> list[Chain]:
    a_j, y_j = hs(j), ys(j)
    losses = summed(k, K, cross_entropy(hs(k), ys(k)))
    return [
        chain(
            partial(named("C", losses), a_j),
            (partial(cross_entropy(a_j, y_j), a_j), "Of the $K$ terms, only term $j$ can move."),
            (-(y_j / a_j) + (1 - y_j) / (1 - a_j), "The slope of $\\log x$ is $1/x$."),
            ((a_j - y_j) / (a_j * (1 - a_j)), "Put both over one denominator."),
            given=[at_most(j, K)],
        )
    ]


def output_delta() -> list[Chain]:
    a_j, y_j = _sigmoid(j), ys(j)
    by_activation = (a_j - y_j) / (a_j * (1 - a_j))
    return [
        chain(
            *_delta(named("C^{(L)}", summed(k, K, cross_entropy(_sigmoid(k), ys(k))))),
            (
                by_activation * partial(a_j, zs(j)),
                "The chain rule: $z$ moves $a$, which moves $C$.",
            ),
            (by_activation * (a_j * (1 - a_j)), "The second factor is $g'$, which E4 gives."),
            (named(array("a", L)(j), a_j) - y_j, "It cancels the denominator exactly."),
            (code("output_delta", a_j, y_j), THE_CODE),
            given=[at_most(j, K)],
        )
    ]


def softmax_delta() -> list[Chain]:
    a_j, y_j, targets = _softmax(j), ys(j), summed(k, K, ys(k))
    log_a = zs(k) - log(summed(p, K, exp(zs(p))))
    return [
        chain(
            *_delta(-summed(k, K, ys(k) * log(_softmax(k)))),
            (-summed(k, K, ys(k) * partial(log_a, zs(j))), "The logarithm of the softmax."),
            (-summed(k, K, ys(k) * (same(k, j) - a_j)), "Every output depends on every $z$."),
            (a_j * targets - y_j, "Split the sum."),
            (a_j - y_j, "The targets sum to 1."),
            (code("output_delta", a_j, y_j), THE_CODE),
            given=[at_most(j, K), equal(targets, term(1))],
        )
    ]


def sigmoid_squared_delta() -> list[Chain]:
    a_j, y_j = _sigmoid(j), ys(j)
    return [
        chain(
            *_delta(_squared_error(_sigmoid)),
            ((a_j - y_j) * partial(a_j, zs(j)), "The chain rule, on the one term that moves."),
            ((a_j - y_j) * a_j * (1 - a_j), "E4. There is no denominator to cancel it."),
            (code("sigmoid_squared_delta", a_j, y_j), THE_CODE),
            given=[at_most(j, K)],
        )
    ]


def linear_delta() -> list[Chain]:
    a_j, y_j = named(hs(j), zs(j)), ys(j)
    return [
        chain(
            *_delta(_squared_error(lambda unit: named(hs(unit), zs(unit)))),
            ((a_j - y_j) * partial(a_j, zs(j)), "The chain rule, on the one term that moves."),
            (a_j - y_j, "The output is $z$ itself, so its slope is 1."),
            (code("output_delta", code("linear", zs(j)), y_j), THE_CODE),
            given=[at_most(j, K)],
        )
    ]


def _sigmoid(unit: Term) -> Term:
    return named(hs(unit), g(zs(unit)))


def _softmax(unit: Term) -> Term:
    return named(hs(unit), _quotient(unit))


def _quotient(unit: Term) -> Term:
    return exp(zs(unit)) / summed(p, K, exp(zs(p)))


def _squared_error(output: Callable[[Term], Term]) -> Term:
    return summed(k, K, (output(k) - ys(k)) ** 2 / 2)


def _delta(loss: Term) -> tuple[Term, tuple[Term, str]]:
    """How each of these chains opens."""
    slope = partial(loss, zs(j))
    return named(r"\delta_{j}^{(L)}", slope), (slope, r"The definition of $\delta$, for this loss.")
