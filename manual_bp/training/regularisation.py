"""Choosing λ. A noisy table needs a hundred times as much of it as a clean curve does."""

import math
from functools import partial

import numpy as np

from manual_bp.compiled import Objective
from manual_bp.core.network import Network
from manual_bp.primitives import Array
from manual_bp.training.coordinates import lbfgs_coordinates
from manual_bp.training.optimisers import minimum

_LAMBDAS = [30, 10, 3, 1, 0.3, 0.1, 0.03, 0.01, 0.003]
_USUAL = 1.0  # the course's λ, which matters less as the examples grow many
_FEWEST, _MOST = 20, 1000  # fewer examples cannot spare any, and more make the search slow
_FOLDS = 4
_ITERATIONS = 100  # enough for a weak λ to show that it overfits


def choose_lambda(
    net: Network, X: Array, Y: Array, iterations: int, rng: np.random.Generator
) -> tuple[float, dict[float, float]]:
    """λ, and the cross-validated loss of each one that was tried."""
    m = len(X)
    if m < _FEWEST or _is_truth_table(X):
        return min(0.1, m / 1000), {}
    if m > _MOST:
        return _USUAL, {}
    order = np.lexsort((rng.random(m), *Y.T))  # so that each fold has its share of each class
    folds = [order[k::_FOLDS] for k in range(_FOLDS)]
    coordinates = lbfgs_coordinates(net)
    unpenalised = coordinates.of(Objective(net, X, Y))

    def loss(lam: float) -> float:
        objective, total = coordinates.of(Objective(net, X, Y, lam)), 0.0
        for fold in folds:
            others = partial(objective, rows=np.delete(np.arange(m), fold))
            try:
                flat = minimum(others, net.unroll(), min(iterations, _ITERATIONS))
                total += unpenalised(flat, fold)[0] * len(fold)
            except ValueError:  # a weight has overflowed; if it does so in training, that says why
                return math.inf
        return total / m

    # Two starts, as every λ that is too strong to leave the straight line looks alike.
    losses = {lam: loss(lam) for lam in (_USUAL, _USUAL / 10)}
    while True:
        k = _LAMBDAS.index(best := min(losses, key=losses.__getitem__))
        untried = [lam for lam in _LAMBDAS[max(k - 1, 0) : k + 2] if lam not in losses]
        if not untried:
            return float(best), losses
        losses[untried[0]] = loss(untried[0])


def _is_truth_table(X: Array) -> bool:
    """With every combination of its inputs given, there is nothing to generalise to."""
    m, n = X.shape
    return m == 2**n and all(len(set(x)) == 2 for x in X.T) and len(np.unique(X, axis=0)) == m
