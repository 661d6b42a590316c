"""What must hold whatever an oracle says. Both sides of a law may err by the rounding bound."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import manual_bp as mb
from manual_bp.verification.case import Case
from manual_bp.verification.drawing import build_case, small_recipe
from manual_bp_reference import rounding


def cases():
    return st.integers(0).map(lambda seed: build_case(**small_recipe(np.random.default_rng(seed))))


def gradient(*problem):
    return mb.unroll(mb.cost_and_gradient(*problem)[1])


def assert_is_gradient(flat, case):
    deltas = list(mb.trace(*case).delta.values())
    bound = rounding.bounds(*case.for_oracles(), deltas, case.net.dtype).grads
    assert (abs(flat - gradient(*case)) <= 2 * mb.unroll(bound)).all()


@given(cases())
def test_the_batch_is_the_mean_of_its_examples(case):
    net, X, Y, lam = case
    singles = [gradient(net, [x], [y], lam / len(X)) for x, y in zip(X, Y, strict=True)]
    assert_is_gradient(np.mean(singles, axis=0, dtype=float), case)


@given(cases())
def test_the_order_of_examples_does_not_matter(case):
    order = np.random.default_rng(0).permutation(len(case.X))
    assert_is_gradient(gradient(case.net, case.X[order], case.Y[order], case.lam), case)


@given(cases())
def test_permuting_hidden_units_permutes_the_gradient(case):
    rng, (first, *hidden, last) = np.random.default_rng(0), case.net.sizes
    orders = [np.arange(first), *map(rng.permutation, hidden), np.arange(last)]

    def permuted(matrices):
        return [m[orders[l + 1]][:, [0, *orders[l] + 1]] for l, m in enumerate(matrices)]

    twin = Case(mb.Network(permuted(case.net.thetas), *case.net.variant), *case[1:])
    assert_is_gradient(mb.unroll(permuted(mb.cost_and_gradient(*case)[1])), twin)


@given(cases())
def test_lambda_never_touches_the_bias(case):
    free, penalised = (mb.cost_and_gradient(*case[:3], lam)[1] for lam in (0, 7))
    assert all(np.array_equal(a[:, 0], b[:, 0]) for a, b in zip(free, penalised, strict=True))


@given(cases())
def test_unrolling_round_trips(case):
    again = case.net.with_params(case.net.unroll())
    assert (again, again.dtype) == (case.net, case.net.dtype)


@given(cases())
def test_every_way_to_the_cost_is_the_same(case):
    assert mb.cost(*case) == mb.cost_and_gradient(*case)[0] == mb.trace(*case).cost
