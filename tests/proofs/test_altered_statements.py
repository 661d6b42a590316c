"""A theorem must fail when what it says is changed."""

import inspect
from dataclasses import replace

import pytest
import sympy

from manual_bp.proofs import layers, networks, symbolic, units
from manual_bp.proofs.catalogue import SMALL_NETWORK, derivations
from manual_bp.proofs.derivation import Derivation
from manual_bp.proofs.misprints import refutations


def by_name(theorem):
    return theorem.name


@pytest.mark.parametrize("theorem", derivations(), ids=by_name)
def test_every_line_of_a_derivation_is_checked(theorem):
    for c, chain in enumerate(theorem.chains):
        for s, step in enumerate(chain.steps):
            steps = list(chain.steps)
            steps[s] = step._replace(result=step.result + 1)
            chains = [*theorem.chains[:c], replace(chain, steps=steps), *theorem.chains[c + 1 :]]
            assert replace(theorem, derive=chains.copy).flaw().startswith(f"step {s + 1} ")


@pytest.mark.parametrize("theorem", derivations(), ids=by_name)
def test_every_supposition_is_needed(theorem):
    for chain in theorem.chains:
        for fact in chain.given:
            if fact.known is not sympy.true:  # the sign of z is part of its symbol
                fewer = [other for other in chain.given if other is not fact]
                assert replace(chain, given=fewer).flaw(), fact.tex


SLIPS = [
    (units.sigmoid_slope, "g(z) * (1 - g(z))", "g(z) * (1 + g(z))"),
    (units.tanh_slope, "1 - tanh**2", "1 - tanh"),
    (units.relu_slope, "(BELOW, 0)", "(BELOW, 1)"),
    (units.softplus, "above + log", "0 + log"),
    (units.stable_loss, "y * softplus(-z)", "y * softplus(z)"),
    (units.stable_softmax, "exp(zs(p) - c)", "exp(zs(p))"),
    (units.loss_by_activation, "(a_j - y_j) /", "(y_j - a_j) /"),
    (units.output_delta, "a_j) - y_j,", "a_j) * a_j * (1 - a_j) - y_j,"),
    (units.softmax_delta, "same(k, j) - a_j", "1 - a_j"),
    (units.sigmoid_squared_delta, " * a_j * (1 - a_j)", ""),
    (units.linear_delta, "(a_j - y_j, ", "(2 * (a_j - y_j), "),
    (layers.bias_drops_out, "(W(k, j) * any", "((W(k, j) + W(k, 0)) * any"),
    (layers.hidden_delta, "W(k, j) * next_delta(k)", "W(j, k) * next_delta(k)"),
    (layers.hidden_delta, "W(k, j) * next_delta(k)", "W(k, j - 1) * next_delta(k)"),
    (layers.hidden_delta, "summed(k, outputs, W(k, j)", "summed(k, inputs, W(k, j)"),
    (layers.hidden_delta, "any_g_prime(z(j))", "any_g_prime(any_g(z(j)))"),
    (layers.accumulate, "next_delta(n, i) * source", "next_delta(n, j) * a(n, i)"),
    (layers.accumulate, "next_delta(n, i) * source", "next_delta(m, i) * source"),
    (layers.gradient, "lam / m * W(i, j)", "lam * W(i, j)"),
    (layers.gradient, "(_Delta(bias) / m,", "(_Delta(bias) / m + lam / m * W(i, bias),"),
    (layers.descend, "-summed(", "summed("),
]


@pytest.mark.parametrize(("derive", "right", "wrong"), SLIPS)
def test_a_likely_slip_in_a_derivation_is_caught(derive, right, wrong):
    source, scope = inspect.getsource(derive), dict(derive.__globals__)
    assert right in source
    exec(source.replace(right, wrong), scope)
    assert "does not follow" in Derivation("", "", "", scope[derive.__name__]).flaw()


def test_every_derivation_has_a_slip():
    assert {derive for derive, *_ in SLIPS} == {theorem.derive for theorem in derivations()}


def test_the_code_is_not_proved_against_another_cost(monkeypatch):
    def with_a_bias_penalised(thetas, X, Y, lam, variant):
        return symbolic.stated_cost(thetas, X, Y, lam, variant) + lam * thetas[0][0, 0] ** 2

    monkeypatch.setattr(networks, "stated_cost", with_a_bias_penalised)
    assert SMALL_NETWORK.flaw()


@pytest.mark.parametrize("theorem", refutations(), ids=by_name)
def test_a_refutation_needs_a_wrong_misprint_and_a_right_correction(theorem):
    example = theorem.counterexample
    harmless = example._replace(printed=example.corrected)
    uncorrected = example._replace(corrected=example.printed)
    inexact = example._replace(printed=sympy.Float(0.3))
    for altered in (harmless, uncorrected, inexact):
        assert replace(theorem, example=lambda altered=altered: altered).flaw()


def test_the_counterexamples_match_values_worked_out_on_paper():
    found = {t.name: (t.counterexample.truth, t.counterexample.printed) for t in refutations()}
    assert found == {
        "misprint-vector": ((3, 1), (1, 1)),
        "misprint-shape": ((3, 2), (3, 1)),
        "misprint-index": ((1, 1), (2, 1)),
        "misprint-penalty": (7, sympy.S("5/2")),
        "misprint-sigmoid": (sympy.S("2/9"), 1),
        "misprint-twice": (sympy.S("-1/4"), sympy.S("-1/16")),
        "misprint-bias": ((3, 1), (4, 1)),
        "misprint-input": (sympy.S("-1/4"), sympy.S("-1/16")),
        "misprint-swapped": (-1, sympy.S("1/2")),
    }
