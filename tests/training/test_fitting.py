import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_wine

import manual_bp as mb
from manual_bp.files import read_data
from manual_bp.training.samples import xor

RNG = np.random.default_rng(0)
X = RNG.normal(size=(120, 2))
SIDE = (X[:, 0] * X[:, 1] > 0).astype(int)


def test_the_course_digits(course_data):
    X, y, *_ = read_data(course_data / "ex4data1.mat")
    model = mb.train(X, y, 25, lam=1, iterations=50)
    assert model.net.sizes == (400, 25, 10)
    assert (model.predict(X) == y).mean() >= 0.95


@pytest.mark.parametrize("optimizer", ["lbfgs", "cg"])
def test_the_published_optimum(course_data, optimizer):
    """Andrew Ng, Machine Learning (Coursera), exercise 2."""
    X, y, *_ = read_data(course_data / "ex2data1.txt")
    model = mb.train(X, y, 0, lam=0, optimizer=optimizer)
    assert model.score(X, y)[1:3] == pytest.approx((0.203, 0.89), abs=5e-4)
    assert model.raw_net.unroll() == pytest.approx([-25.161, 0.206, 0.201], abs=5e-4)


@pytest.mark.parametrize(
    ("hidden", "optimizer"), [(4, "lbfgs"), (25, "lbfgs"), (4, "cg"), (4, "gd"), (4, "adam")]
)
def test_xor_is_learned_from_19_of_20_seeds(hidden, optimizer):
    X, y, *_ = xor()
    models = [mb.train(X, y, hidden, optimizer=optimizer, seed=seed) for seed in range(20)]
    assert sum(model.score(X, y).accuracy == 1 for model in models) >= 19


@pytest.mark.parametrize("optimizer", ["lbfgs", "cg", "gd", "adam"])
def test_defaults_work_on_raw_columns_and_repeat(optimizer):
    X, y = load_wine(return_X_y=True)  # its columns run from 0.1 to 1,680
    first, again, other = (mb.train(X, y, optimizer=optimizer, seed=seed) for seed in (1, 1, 2))
    assert first.score(X, y).accuracy > 0.98
    assert first.net == again.net != other.net


def test_columns_whose_squares_overflow_and_underflow():
    raw = X * [1e200, 1e-200]
    assert mb.train(raw, X[:, 0] > X[:, 1]).score(raw, X[:, 0] > X[:, 1]).accuracy > 0.95


def test_units_do_not_matter():
    units = 1e9, 1e-9
    plain, raw = mb.train(X, SIDE, iterations=8), mb.train((X + 50) * units, SIDE, iterations=8)
    np.testing.assert_allclose(raw.outputs((X + 50) * units), plain.outputs(X), atol=1e-8)


def test_the_scaling_is_as_documented():
    rare = np.arange(len(X)) == 7
    raw = np.column_stack([RNG.uniform(1e9, 1e9 + 1, len(X)), rare, np.full(len(X), 4)])
    shift, scale = mb.train(raw, SIDE, iterations=1).input_scaling
    np.testing.assert_allclose(shift, raw.mean(axis=0), rtol=1e-14)
    np.testing.assert_allclose(scale, [raw[:, 0].std(), 1 / 6, 1], rtol=1e-9)


def test_a_constant_column_has_no_say():
    constant = np.resize([0.3, 0.1 + 0.2], len(X))
    model = mb.train(np.column_stack([X, constant]), SIDE, lam=0, iterations=20)
    assert np.array_equal(model.outputs([[1, 1, 0.3]]), model.outputs([[1, 1, 1e6]]))


@pytest.mark.parametrize(
    "labels", [("no", "yes"), (-1, 7), (0.5, 2.5), (False, True), (3, "x"), (2**70, 2**70 + 1)]
)
def test_labels_come_back_as_they_were(labels):
    y = [labels[side] for side in (X[:, 0] > 0).astype(int)]
    assert repr(mb.train(X, y, 0, lam=0).predict(X).tolist()) == repr(y)


def test_quantities_go_through_the_linear_output():
    y = 3e5 + 1e4 * np.sin(X[:, 0]) * X[:, 1]
    model = mb.train(X, y, activation="tanh")
    assert (model.net.output, model.classes, model.predict(X).shape) == ("linear", None, y.shape)
    error = np.sqrt(np.mean((model.predict(X) - y) ** 2))
    assert model.score(X, y).rms_error == pytest.approx(error)
    assert error < 0.1 * y.std()


def test_no_hidden_layer_and_a_linear_output_is_least_squares():
    Y = RNG.normal([5, -300], [1, 40], (len(X), 2))
    best = np.linalg.lstsq(np.column_stack([np.ones(len(X)), X]), Y)[0].T
    np.testing.assert_allclose(mb.train(X, Y, (), lam=0).raw_net.thetas[0], best, atol=1e-4)


@pytest.mark.parametrize(
    ("y", "output", "expected"),
    [
        (np.arange(240) % 40, None, ("sigmoid", 40, True)),
        (np.arange(240) % 3 * 0.5, None, ("sigmoid", 3, True)),
        (np.arange(240) % 2, "softmax", ("softmax", 2, True)),
        (np.arange(240) % 3, "linear", ("linear", 1, False)),
        (np.arange(240) * 1000, None, ("linear", 1, False)),
        (np.linspace(0, 1, 240), "sigmoid", ("sigmoid", 1, False)),
        (np.eye(3)[np.arange(240) % 3], None, ("sigmoid", 3, True)),
        (np.eye(2)[np.arange(240) % 2], None, ("sigmoid", 2, True)),
        (np.ones((240, 3)), None, ("sigmoid", 3, False)),
    ],
)
def test_what_the_targets_are_taken_for(y, output, expected):
    model = mb.train(np.tile(X, (2, 1)), y, 2, output=output, iterations=1)
    assert (model.net.output, model.net.sizes[-1], bool(model.classes)) == expected
    J = model.score(np.tile(X, (2, 1)), y, model.history.lam).cost
    assert pytest.approx(model.history.cost[-1], rel=1e-12) == J


@pytest.mark.parametrize("optimizer", ["lbfgs", "cg", "gd", "adam"])
def test_float32_stays_float32(optimizer):
    single = X.astype(np.float32)
    model = mb.train(single, X[:, 0] > 0, 4, optimizer=optimizer)
    assert model.net.dtype == model.outputs(single).dtype == np.float32
    assert model.score(single, X[:, 0] > 0).accuracy > 0.95


def test_frames_are_matched_by_name():
    frame = pd.DataFrame(X, columns=["a", "b"]) * [1, 1000]
    model = mb.train(frame, pd.Series(SIDE).map({0: "n", 1: "p"}).astype("category"))
    shuffled = frame.assign(note="x")[["note", "b", "a"]]
    assert np.array_equal(model.predict(shuffled), model.predict(frame.to_numpy()))


def test_blocks_of_rows_give_the_plain_forward_pass():
    model, many = mb.train(X, SIDE, 600, iterations=2), np.tile(X, (5, 1))
    expected = mb.forward(model.net, model.input_scaling.apply(many))
    np.testing.assert_allclose(model.outputs(many), expected, rtol=1e-11)


def test_held_out_examples_are_stratified_and_never_seen():
    y = np.where(np.arange(len(X)) == 0, 2, SIDE)
    model = mb.train(X, y, held_out=0.25, iterations=20)
    held = model.history.held_out
    assert np.bincount(y[held], minlength=3) == pytest.approx(np.bincount(y) / 4, abs=1.5)
    assert 0 not in held
    altered = X.copy()
    altered[held] *= 100
    assert mb.train(altered, y, held_out=0.25, iterations=20).net == model.net


@pytest.mark.parametrize("optimizer", ["lbfgs", "adam"])
def test_early_stopping_keeps_the_best_on_held_out(optimizer):
    noise = np.random.default_rng(1).integers(0, 2, len(X))
    model = mb.train(X, noise, lam=0, optimizer=optimizer, patience=5)
    _, losses, best, stopped, _, held, *_ = model.history
    assert (stopped, best, len(losses)) == ("early", np.argmin(losses), best + 6)
    assert model.score(X[held], noise[held]).cost == pytest.approx(min(losses), rel=1e-12)


@pytest.mark.parametrize(
    ("y", "settings", "cause"),
    [
        (SIDE, {"optimizer": "newton"}, "one of lbfgs, cg, gd, adam"),
        (SIDE, {"iterations": 0}, "iterations must be a whole number"),
        (SIDE, {"learning_rate": 0.1}, "lbfgs .* takes no learning rate"),
        (SIDE, {"optimizer": "gd", "learning_rate": 0}, "above 0"),
        (SIDE, {"lam": -1}, "zero or more"),
        (SIDE, {"held_out": 20}, "such as 0.2"),
        (SIDE, {"held_out": 0.001}, "leaves none to hold out"),
        (SIDE, {"hidden": "relu"}, "use activation"),
        (SIDE, {"hidden": [10**6, 10**6]}, "2-1000000-1000000-1 network .* GB of memory"),
        (SIDE[1:], {}, "X has 120 rows"),
        (SIDE * 0, {}, "one class only"),
        (np.where(np.arange(120) == 3, np.nan, SIDE), {}, r"y\[3\] is nan"),
        (["a", "b", None] * 40, {}, r"y\[2\] is None"),
        ([f"name {i}" for i in range(120)], {}, "the right column"),
        (["a", "b"] * 60, {"output": "linear"}, "numbers"),
    ],
)
def test_bad_input_is_named(y, settings, cause):
    with pytest.raises(ValueError, match=cause):
        mb.train(X, y, **settings)


def test_many_repeating_whole_numbers_are_in_doubt():
    with pytest.raises(ValueError, match="could be classes or quantities"):
        mb.train(np.tile(X, (2, 1)), 100 + np.arange(240) % 40)
