from itertools import product

import numpy as np
from sklearn.datasets import make_moons
from sklearn.linear_model import LogisticRegression

import manual_bp as mb


def test_a_small_noisy_table_is_not_overfitted():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(5200, 8))
    y = X[:, 0] - X[:, 1] + 1.5 * rng.normal(size=len(X)) > 0
    seen, unseen = (X[:200], y[:200]), (X[200:], y[200:])
    linear = LogisticRegression().fit(*seen).score(*unseen)
    assert mb.train(*seen).score(*unseen).accuracy > linear - 0.02
    assert mb.train(*seen, lam=0.1).score(*unseen).accuracy < linear - 0.02


def test_a_clean_curve_is_not_flattened():
    X, y = make_moons(1200, noise=0.1, random_state=0)
    model = mb.train(X[:150], y[:150])
    assert model.score(X[150:], y[150:]).accuracy > 0.98
    assert model.history.lam == min(model.history.lam_losses, key=model.history.lam_losses.get)


def test_a_whole_truth_table_is_fitted():
    X = np.array(list(product([0, 1], repeat=5)))
    y = (X[:, 0] ^ X[:, 1]) | X[:, 2:].all(axis=1)
    model = mb.train(X, y)
    assert (model.score(X, y).accuracy, model.history.lam_losses) == (1, {})
