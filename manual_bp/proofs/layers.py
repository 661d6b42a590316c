"""Derivations that join one layer to the next: E6 to E9, with every width left as a symbol.

SymPy takes the chain rule as given: for first derivatives, the loss C^(l+1) may be replaced by its
linear part Σ_k δ_k z_k. That is `loss_moves` in coq/Calculus.v, where it is proved.
"""

from manual_bp.proofs.definitions import (
    L,
    Theta,
    any_g,
    any_g_prime,
    code,
    i,
    j,
    k,
    l,
    lam,
    m,
    n,
    p,
    penalty,
    weighted_input,
    width,
)
from manual_bp.proofs.derivation import Chain, at_most, chain
from manual_bp.proofs.notation import (
    Binds,
    Term,
    array,
    index,
    named,
    partial,
    same,
    summed,
    symbol,
    term,
)

W, z, a = Theta(l), array("z", l), array("a", l)
next_z, next_delta = array("z", l + 1), array(r"\delta", l + 1)
inputs, outputs = width(l), width(l + 1)
CHAIN_RULE = "The chain rule: add up the routes through the next layer."


def bias_drops_out() -> list[Chain]:
    bias, z_j = named(f"({(W(k, 0) * 1).tex})", W(k, 0)), z(j)
    return [
        chain(
            partial(_next_z_from_z(k), z_j),
            (partial(weighted_input(k, lambda p: any_g(z(p))), z_j), "E1 and E2."),
            (
                summed(p, inputs, W(k, p) * partial(any_g(z(p)), z_j)) + partial(bias, z_j),
                "Differentiate term by term.",
            ),
            (
                summed(p, inputs, W(k, p) * any_g_prime(z(p)) * same(p, j)) + 0,
                "The bias unit is the constant 1. No $z$ moves it, so column 0 drops out.",
            ),
            (W(k, j) * any_g_prime(z_j), "Only the term with $p = j$ is left."),
            given=[at_most(j, inputs)],
        )
    ]


def hidden_delta() -> list[Chain]:
    loss = summed(k, outputs, next_delta(k) * _next_z_from_z(k))
    slope = any_g_prime(z(j))
    return [
        chain(
            named(array(r"\delta", l)(j), partial(loss, z(j))),
            (partial(named("C^{(l)}", loss), z(j)), r"The definition of $\delta$."),
            (
                partial(named("C^{(l + 1)}(z^{(l + 1)})", loss, Binds.PRODUCT), z(j)),
                "Layer $l$ reaches the loss only through the next layer's $z$.",
            ),
            (summed(k, outputs, next_delta(k) * partial(_next_z_from_z(k), z(j))), CHAIN_RULE),
            (summed(k, outputs, next_delta(k) * W(k, j) * slope), "The slope of one route."),
            (
                summed(k, outputs, W(k, j) * next_delta(k)) * slope,
                "Take out $g'$. The sum runs down column $j$ of $\\Theta$, hence the transpose.",
            ),
            given=[at_most(j, inputs)],
        )
    ]


def accumulate() -> list[Chain]:
    def case(column: Term, source: Term, reason: str) -> Chain:
        weight = W(i, column)
        routes = next_delta(n, k) * partial(_next_z_of_example(k), weight)
        return chain(
            _Delta(column),
            (
                partial(named(r"\sum_{n=1}^{m} C_{n}", _summed_loss(), Binds.OPERATOR), weight),
                "Its definition: the slope of all the losses together.",
            ),
            (summed(n, m, summed(k, outputs, routes)), CHAIN_RULE),
            (summed(n, m, summed(k, outputs, next_delta(n, k) * same(k, i) * source)), reason),
            (summed(n, m, next_delta(n, i) * source), "Only the term with $k = i$ is left."),
            given=[at_most(i, outputs), *([at_most(j, inputs)] if column is j else [])],
        )

    return [
        case(j, a(n, j), "By E1 the weight feeds unit $i$ alone, and multiplies one activation."),
        case(term(0), term(1), "A bias feeds unit $i$ alone, and multiplies the constant 1."),
    ]


def gradient() -> list[Chain]:
    J = named("J", 1 / m * _summed_loss() + lam / (2 * m) * penalty())
    squares = named(r"\sum_{r,k,p \ge 1} (\Theta_{kp}^{(r)})^{2}", penalty(), Binds.OPERATOR)

    def by_terms(column: Term) -> tuple[Term, str]:
        by_weight = partial(squares, W(i, column))
        return _Delta(column) / m + lam / (2 * m) * by_weight, "E3, with E7 for its first term."

    bias = term(0)
    return [
        chain(
            partial(J, W(i, j)),
            by_terms(j),
            (_Delta(j) / m + lam / (2 * m) * (2 * W(i, j)), "One square holds this weight."),
            (_Delta(j) / m + lam / m * W(i, j), "The 2 cancels, which is why E3 has it."),
            given=[at_most(l, L - 1), at_most(i, outputs), at_most(j, inputs)],
        ),
        chain(
            partial(J, W(i, bias)),
            by_terms(bias),
            (_Delta(bias) / m, "The squares start at column 1, so none holds a bias."),
        ),
    ]


def descend() -> list[Chain]:
    alpha, count = symbol(r"\alpha"), index("P")
    theta = array(r"\theta")(p)
    slope = named(r"\frac{\partial J}{\partial \theta_{p}}", array("G")(p), Binds.FRACTION)
    moved = theta - alpha * slope
    J = named("J", summed(p, count, slope * moved))
    return [
        chain(moved, (code("descend", theta, slope, alpha), "The code, run on symbols.")),
        chain(
            named(r"\left.\frac{\partial J}{\partial \alpha}\right|_{\alpha=0}", partial(J, alpha)),
            (
                summed(p, count, slope * partial(moved, alpha)),
                "The chain rule, over all $P$ weights.",
            ),
            (-summed(p, count, slope**2), "Minus a sum of squares, which is never positive."),
        ),
    ]


def _next_z_from_z(unit: Term) -> Term:
    return named(next_z(unit), weighted_input(unit, lambda p: any_g(z(p))))


def _next_z_of_example(unit: Term) -> Term:
    return named(next_z(n, unit), weighted_input(unit, lambda p: a(n, p)))


def _summed_loss() -> Term:
    return summed(n, m, summed(k, outputs, next_delta(n, k) * _next_z_of_example(k)))


def _Delta(column: Term) -> Term:
    return named(array(r"\Delta", l)(i, column), partial(_summed_loss(), W(i, column)))
