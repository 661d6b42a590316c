import signal

import numpy as np
import pytest
from sklearn.neural_network._stochastic_optimizers import AdamOptimizer

import manual_bp as mb
from manual_bp.training.monitor import Monitor
from manual_bp.training.optimisers import Settings, adam, cg, gd, lbfgs

X = np.random.default_rng(0).normal(size=(30, 2))
Y = (X[:, 0] > X[:, 1]).astype(int)


def test_gradient_descent_is_e9():
    net, costs = mb.Network.random([2, 3, 1], 5), []
    model = mb.train(
        X, Y, 3, lam=1, optimizer="gd", learning_rate=0.7, iterations=9, scale=False, seed=5
    )
    for _ in range(9):
        costs.append(mb.cost(net, X, Y, 1))
        net = mb.gradient_step(net, X, Y, 0.7, 1)
    np.testing.assert_allclose(model.net.unroll(), net.unroll(), rtol=1e-11)
    np.testing.assert_allclose(model.history.cost[:-1], costs, rtol=1e-12)


def test_adam_agrees_with_scikit_learn():
    """The two add ε at different points of the bias correction, so its gradients are large."""

    def bowl(flat):
        return 0.0, 1e6 * np.array([1, 5, 20]) * flat

    path, theirs = [], [np.ones(3)]
    adam(bowl, np.ones(3), Settings(30, 0.01, 1, 1, None), lambda w, _: path.append(w.copy()))
    reference = AdamOptimizer(theirs, 0.01)
    for ours in path:
        reference.update_params(theirs, [bowl(theirs[0])[1]])
        np.testing.assert_allclose(ours, theirs[0], rtol=1e-11)
    assert len(path) == 30


def test_each_pass_takes_every_example_once_in_a_new_order():
    batches = []

    def objective(flat, rows):
        batches.append(rows.tolist())
        return rows.mean(), flat

    costs = []
    gd(
        objective,
        np.ones(1),
        Settings(2, 0.1, 4, 10, np.random.default_rng(0)),
        lambda _, J: costs.append(J),
    )
    first, second = np.concatenate(batches).reshape(2, 10).tolist()
    assert list(map(len, batches)) == [4, 3, 3] * 2
    assert sorted(first) == sorted(second) == list(range(10))
    assert first != second
    assert costs == pytest.approx([4.5, 4.5])


@pytest.mark.parametrize(
    ("inputs", "settings", "cause"),
    [
        (X, {"learning_rate": 50}, "learning rate 50 is probably too large; try 5"),
        (X, {"learning_rate": 50, "iterations": 1}, "learning rate"),
        (X, {"learning_rate": 1e308, "batch_size": 2, "lam": 0}, "learning rate"),
        (X, {"learning_rate": 1e4, "optimizer": "adam"}, "learning rate"),
        (X, {"lam": 1e4}, "λ is so large"),
        (X * 1e4, {"scale": False, "activation": "relu"}, "not scaled"),
        (X * 1e200, {"scale": False, "activation": "relu", "optimizer": "lbfgs"}, "not scaled"),
    ],
)
def test_divergence_stops_with_its_cause(inputs, settings, cause):
    with pytest.raises(ValueError, match="diverged.*" + cause):
        mb.train(inputs, X[:, 0], **{"optimizer": "gd"} | settings)


@pytest.mark.parametrize("optimizer", ["lbfgs", "cg", "gd", "adam"])
def test_ctrl_c_keeps_the_best_model_so_far(monkeypatch, optimizer):
    report = Monitor.report

    def report_then_interrupt(self, flat, J):
        report(self, flat, J)
        if len(self.cost) == 6:
            signal.raise_signal(signal.SIGINT)

    five = mb.train(X, Y, optimizer=optimizer, iterations=5)
    monkeypatch.setattr(Monitor, "report", report_then_interrupt)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    model = mb.train(X, Y, optimizer=optimizer)
    assert signal.signal(signal.SIGINT, before) is signal.default_int_handler
    assert (model.history.stopped, model.net) == ("interrupted", five.net)


@pytest.mark.parametrize("optimiser", [lbfgs, cg])
def test_only_a_minimum_is_called_converged(optimiser):
    def ended(slope, iterations=50):
        def bowl(flat):
            return np.cosh(flat).sum(), slope * np.sinh(flat)

        settings = Settings(iterations, 0, 1, 1, None)
        return optimiser(bowl, np.array([1.0, 3]), settings, lambda *_: None)

    assert [ended(1), ended(1, iterations=1), ended(-1)] == ["converged", "iterations", "stalled"]
