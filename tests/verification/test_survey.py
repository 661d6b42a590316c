"""The property suite, and the tests of it."""

import sys

import numpy as np
import pytest

from manual_bp import equations as right
from manual_bp.substitution import substitute
from manual_bp.variants import UNITS
from manual_bp.verification.comparisons import compare, plain
from manual_bp.verification.drawing import build_case
from manual_bp.verification.reports import survey_text
from manual_bp.verification.survey import survey
from manual_bp_reference import Derivatives


def test_backprop_agrees_with_the_oracles_on_random_networks():
    pytest.importorskip("jax")
    tally = survey(1000, seed=2027)
    assert tally.ok, survey_text(tally, 2027)
    assert tally.networks == 1000
    assert set(tally.covered["layers"]) == set(range(2, 13))
    sizes = {
        trait: len(tally.covered[trait])
        for trait in ("hidden", "output", "targets", "weights", "λ")
    }
    assert sizes == {"hidden": 4, "output": 4, "targets": 3, "weights": 3, "λ": 2}
    assert len(tally.oracles) == 6
    assert tally.oracles["jax.grad", "float64"].worst_error < 1e-12


def test_every_network_is_another():
    nets = []
    survey(150, 3, {"noted": lambda case: nets.append(case.net) or plain(case)})
    assert len(set(nets)) == len(nets) == 150


def test_a_network_that_is_drawn_again_is_not_counted(monkeypatch):
    recipes = iter([{"sizes": [1, width], "m": 1} for width in (1, 1, 2, 1, 3)])
    monkeypatch.setattr("manual_bp.verification.survey.small_recipe", lambda _: next(recipes))
    assert survey(3, seed=0).covered["widths"] == {1: 4, 2: 1, 3: 1}


def with_steps(**steps):
    equations = substitute(**steps)

    def implementation(case):
        net, X, Y, lam = case
        J, grad = equations.cost_and_gradient(net.Theta, X, Y, lam, equations.UNITS[net.variant])
        return Derivatives(J, list(grad.values()), [])

    return {"planted": implementation}


FAULTS = {
    "E1": {"affine": lambda Theta, a: a @ Theta[:, 1:].T},
    "E2": {"sigmoid": lambda z: right.sigmoid(-z)},
    "E3 loss": {"cross_entropy": lambda z, y: y * right.softplus(-z)},
    "E3 penalty": {"penalty": lambda Theta, lam: lam * (Theta**2).sum() / 2},
    "E4": {"sigmoid_slope": lambda a: right.sigmoid_slope(right.sigmoid(a))},
    "E5": {"output_delta": lambda a, y: (a - y) * a * (1 - a)},
    "E6": {"hidden_delta": lambda Theta, delta, slope: delta @ Theta[:, :-1] * slope},
    "E7": {"accumulate": lambda delta, a: right.accumulate(delta[-1:], a[-1:])},
    "E8": {"gradient": lambda Delta, Theta, lam, m: (Delta + lam * Theta) / m},
    "kink": {"relu_slope": lambda a: a >= 0},
    "shape": {"gradient": lambda *given: right.gradient(*given).T},
    "NaN": {"gradient": lambda Delta, *_: Delta * np.nan},
}


@pytest.mark.parametrize("with_jax", [True, False])
@pytest.mark.parametrize("fault", FAULTS)
def test_a_planted_fault_is_caught_and_shrunk(fault, with_jax, monkeypatch):
    pytest.importorskip("jax") if with_jax else monkeypatch.setitem(sys.modules, "jax", None)
    tally = survey(300, seed=0, checked=with_steps(**FAULTS[fault]))
    assert not tally.ok
    assert len(tally.counterexample.net.sizes) <= 3
    assert len(tally.counterexample.X) <= 2


def test_the_replay_rebuilds_the_counterexample_exactly(capsys):
    case = build_case([2, 3, 2], 2, ("tanh", "softmax", "cross_entropy"), lam=0.1, dtype="float32")
    exec(case.replay(), again := {})
    assert (again["net"], again["lam"], again["net"].dtype) == (case.net, 0.1, np.float32)
    assert np.array_equal(again["X"], case.X)
    assert np.array_equal(again["Y"], case.Y)


@pytest.mark.parametrize("seed", range(5))
def test_a_billionth_in_the_first_of_nine_layers_is_caught(seed):
    def slightly_off(case):
        J, (first, *rest), deltas = plain(case)
        return Derivatives(J, [first * (1 + 1e-9), *rest], deltas)

    pytest.importorskip("jax")
    found = compare(build_case([4] + [6] * 7 + [3], 5, seed=seed), {"off": slightly_off})
    assert {c.quantity for c in found.comparisons if not c.ok} == {"∂J/∂Θ1"}


@pytest.mark.parametrize("oracle", ["jax.grad", "finite differences", "mpmath"])
def test_each_oracle_can_object_on_its_own(oracle):
    if oracle == "jax.grad":
        pytest.importorskip("jax")
    case = build_case([2, 3, 2], 3, scale=40, lam=1)
    comparisons = compare(case, with_steps(**FAULTS["E8"])).comparisons
    assert any(not c.ok for c in comparisons if c.oracle == oracle)


@pytest.mark.parametrize("variant", UNITS)
def test_z_at_exactly_zero(variant):
    case = build_case([2, 3, 2], 3, variant)
    first, second = (theta.copy() for theta in case.net.thetas)
    first[:], second[:, 0] = 0, 0
    case = case._replace(net=type(case.net)([first, second], *variant))
    assert compare(case).failure is None
