"""The estimates and comparisons that other features use."""

import math

import numpy as np
import pytest

from manual_bp.gradcheck import Estimate, agrees, common_factor, find_pattern, slope

X = np.random.default_rng(0).normal(size=20_000)


def test_a_smooth_function_takes_six_calls():
    steps = []
    value, error = slope(lambda t: steps.append(t) or math.exp(t))
    assert abs(value - 1) < error < 3e-9
    assert (len(steps), steps[0]) == (6, 0)


@pytest.mark.parametrize(
    ("f", "truth", "typical"),
    [
        (lambda t: np.sin(X + t), np.cos(X), 1e-8),
        (lambda t: np.sin(X + 300 * t), 300 * np.cos(X), 1e-4),
        (lambda t: (1e6 + np.exp(X + t)) - 1e6, np.exp(X), 1e-3),
        (lambda t: np.maximum(1e-5 * X + t, 0), X > 0, 1e-9),
        (lambda t: np.abs(1e-5 * X + t) + np.sin(X + t), np.sign(X) + np.cos(X), 1e-6),
        (lambda t: np.log(1e-5 * np.exp(X / 9) + t), 1e5 / np.exp(X / 9), 1),
        (lambda t: np.sin(np.float32(X / 9 + 1 + t)), np.cos(X / 9 + 1), 1),
    ],
    ids=["smooth", "curved", "cancelling", "ReLU", "kinks", "edge", "float32"],
)
def test_the_bound_holds_for_each_entry(f, truth, typical):
    value, error = slope(f)
    known = np.isfinite(error)
    assert known.mean() > 0.95
    assert np.all(abs(value - truth)[known] <= error[known])
    assert np.median(error) < typical


def test_no_derivative_gives_an_infinite_error_in_that_entry_alone():
    value, error = slope(lambda t: [abs(t), math.nan, np.sqrt(t), 1.0, 3 * t])
    assert np.isinf(error[:3]).all()
    assert np.all(abs(value[3:] - [0, 3]) <= error[3:])
    assert error[3:].max() < 1e-9


TRUTH = Estimate(np.array([[1.0, 2, 0], [-4, 5, 7]]), 1e-9)


@pytest.mark.parametrize("factor", [1, -1, 0, 0.2, -300, 1 + 1e-6])
def test_the_common_factor(factor):
    assert common_factor(factor * TRUTH.value, TRUTH) == pytest.approx(factor, rel=1e-9)


def test_no_factor_is_guessed():
    assert common_factor([1, 2.001], Estimate([1, 2], 1e-9)) is None
    assert common_factor([1, 2.001], Estimate([1, 2], 1e-9), rounding=1e-3) == 1
    assert common_factor([1, 2], Estimate([1, 2], 0.5)) is None
    assert common_factor([0, 0], Estimate([0, 0], 1e-9)) is None
    assert common_factor([0, 2], Estimate([1, 2], 1e-9)) is None
    assert common_factor([math.nan, 2], Estimate([1, 2], [math.inf, 1e-9])) is None
    assert common_factor([9, 4], Estimate([math.nan, 2], [math.inf, 1e-9])) == 2


def test_nan_agrees_with_nothing():
    assert agrees([1, 5], Estimate([1, math.nan], [0, math.inf]))
    assert not agrees([1, math.nan], Estimate([1, math.nan], [0, math.inf]))


@pytest.mark.parametrize(
    ("name", "spoil"),
    [("sign", np.negative), ("transpose", np.transpose), ("factor", lambda G: G / 5),
     ("zero", np.zeros_like), ("order", lambda G: G.T.reshape(G.shape)), ("reversed", np.fliplr),
     (None, np.square), (None, np.copy)],
)  # fmt: skip
def test_patterns(name, spoil):
    pattern = find_pattern(spoil(TRUTH.value), TRUTH)
    assert (pattern and pattern.name) == name
