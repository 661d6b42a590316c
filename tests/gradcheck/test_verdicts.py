"""Right gradients are never called wrong, and wrong ones never correct."""

import math

import numpy as np
import pytest

import manual_bp as mb
from benchmarks.gradcheck.cases import CASES, FLAT, network, relu, with_error


def verdict(f, grad, x):
    return mb.check_gradient(f, grad, x).verdict


@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.parametrize("name", CASES)
def test_a_right_gradient_is_correct(name, seed):
    report = mb.check_gradient(*CASES[name](np.random.default_rng(seed)))
    if name == "float32 ReLU net" and not report:  # kinks and rounding leave no good step
        assert report.verdict == "undecided"
        assert "sign and scale are right" in str(report)
    else:
        assert report.verdict == "correct", report


@pytest.mark.parametrize("name", [name for name in CASES if name not in FLAT])
def test_a_wrong_gradient_is_wrong_in_its_own_block(name):
    f, grad, x = CASES[name](np.random.default_rng(2))
    first, *others = mb.check_gradient(f, with_error(grad, 0.05), x).blocks
    assert first.verdict == "wrong"
    assert all(block.verdict != "wrong" for block in others)


@pytest.mark.parametrize("name", FLAT)
def test_a_slope_where_there_is_none_is_wrong(name):
    f, grad, x = FLAT[name](np.random.default_rng(2))
    assert verdict(f, lambda x: grad(x) + 3, x) == "wrong"


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("width", [2, 4, 10, 30])
def test_one_part_in_a_million_in_the_first_of_nine_layers(width, seed):
    f, grad, x = network([width] * 9)(np.random.default_rng(seed))
    first, *others = mb.check_gradient(f, with_error(grad, 1e-6), x).blocks
    assert (first.verdict, first.pattern) == ("wrong", "factor")
    assert first.factor - 1 == pytest.approx(1e-6, rel=0.1)
    assert {block.verdict for block in others} == {"correct"}


@pytest.mark.parametrize(
    "name", ["Rosenbrock", "offset of 1e9", "float32 inside f", "noise of 1e-4", "log near 1"]
)
def test_an_error_of_a_few_times_the_stated_bounds_is_caught(name):
    f, grad, x = CASES[name](np.random.default_rng(3))
    (block,) = mb.check_gradient(f, grad, x).blocks
    assert verdict(f, with_error(grad, 10 * block.precision), x) == "wrong"
    for unit in np.eye(len(x))[:3]:
        assert verdict(f, lambda x, unit=unit: grad(x) + 10 * block.tolerance * unit, x) == "wrong"


def test_a_million_entries_cost_few_calls_and_hide_nothing():
    x = np.random.default_rng(0).normal(size=10**6)
    report = mb.check_gradient(lambda x: np.sum(x * x), lambda x: 2 * x, x)
    assert report.verdict == "correct"
    assert report.calls < 200

    def grad(x):
        x[654_321] += 1e-5
        return 2 * x

    report = mb.check_gradient(lambda x: np.sum(x * x), grad, x)
    assert [entry.index for entry in report.blocks[0].entries] == [(654_321,)]
    assert report.blocks[0].entries[0].measured == pytest.approx(2 * x[654_321], abs=1e-6)
    assert report.calls < 1500


def test_many_blocks_are_tried_in_groups():
    x = list(np.random.default_rng(0).normal(size=(100, 3)))

    def grad(x):
        return [np.cos(block) * (1 + 1e-6 * (i == 57)) for i, block in enumerate(x)]

    report = mb.check_gradient(lambda x: np.sin(x).sum(), grad, x)
    assert [block.name for block in report.blocks if block.verdict != "correct"] == ["x[57]"]
    assert report.calls < 2500


@pytest.mark.parametrize(
    ("f", "grad", "x"),
    [
        (lambda x: relu(x).sum(), np.ones_like, [-1e-3, 2]),  # no mask
        (lambda x: np.sum(x + np.sin(1e3 * x) / 1e3), np.ones_like, [0.3, 1.6]),  # a lost ripple
        (lambda x: np.abs(x).sum(), lambda x: 2 * np.sign(x), [0, 0]),  # wrong beside the kink
        (abs, lambda x: np.sign(x) or 5, 0),  # no subgradient
        (lambda x: x + x * x, lambda x: 1 + 2 * x if x else 0, 0),  # wrong at x alone
        (lambda x: x * np.exp(-((x / 1e-3) ** 2)), np.zeros_like, 0),  # a narrow feature
        (lambda x: np.log(x).sum(), lambda x: [1, 1.001] / x, [1e-12, 1]),  # beside a huge entry
    ],
)
def test_wrong_gradients_that_some_step_would_pass(f, grad, x):
    assert verdict(f, grad, x) == "wrong"


@pytest.mark.parametrize(
    ("f", "grad", "x"),
    [
        (math.log, lambda x: 1 / x, 1e-9),  # raises beyond the edge
        (lambda x: x * np.exp(-((x / 1e-8) ** 2)),
         lambda x: (1 - 2 * (x / 1e-8) ** 2) * np.exp(-((x / 1e-8) ** 2)), 0),
        (lambda x: np.sin(x).sum(), lambda _: np.cos([0.3, 1.6]), [0.3, 1.6]),  # right at x alone
        (lambda x: relu(x[0]) - relu(x[1]), lambda x: [1, -1] * (x > 0), [0, 0]),
        (lambda x: x[0] + 1e-17 * x[1], lambda x: [1, 0.1 + 0.2 - 0.3 + 1e-17], [0, 0]),
        (np.median, lambda x: np.argsort(np.argsort(x)) == 1, [1, 1, 1]),
        (lambda x: np.sin(np.float16(x)).sum(), lambda x: np.cos(np.float16(x)), [0.3, 1.6, 2]),
    ],
)  # fmt: skip
def test_right_gradients_that_some_step_would_fail(f, grad, x):
    assert verdict(f, grad, x) == "correct"


@pytest.mark.parametrize(
    ("f", "grad", "x", "cause"),
    [
        (lambda x: 1e20 + x @ x, lambda x: 3 * x, [0.3, 1.6], "Rounding"),
        (lambda x: 1e20 + x @ x, np.zeros_like, [0.3, 1.6], "Rounding"),
        (lambda x: 1 - np.tanh(x), lambda x: -(np.cosh(x) ** -2), 30, "Rounding"),
        (lambda x: np.mean(np.float32(100 + 1e-8 * x) * [1, -1]), lambda x: [5e-9, -5e-9], [0, 1],
         "Rounding"),
        (lambda x: round(x @ x, 3), np.zeros_like, [0.3, 1.6], "one slope over tiny steps"),
        (lambda x: x + np.sin(1e7 * x) / 1e7, np.ones_like, 0.3, "one slope over tiny steps"),
        (lambda x: np.sum(x + np.floor(1e3 * x) / 1e3), np.ones_like, [1, 2], "jumps"),
        (np.sqrt, lambda x: 0.5 / np.sqrt(x), 0, "no derivative"),
        (np.linalg.norm, lambda x: x / np.linalg.norm(x), [0, 0], "no derivative"),
        (np.log, lambda x: 1 / x, -1, "f(x) is nan"),
    ],
)  # fmt: skip
def test_what_cannot_be_told_is_undecided_with_its_cause(f, grad, x, cause):
    report = mb.check_gradient(f, grad, x)
    assert report.verdict == "undecided"
    assert cause in str(report)


def test_overwhelming_noise_is_named():
    rng = np.random.default_rng(0)
    report = mb.check_gradient(lambda x: np.sin(x) + rng.normal(), np.cos, 0.5)
    assert report.verdict == "undecided"
    assert "different values for the same x" in str(report)


@pytest.mark.parametrize("bad", [math.nan, math.inf])
def test_a_non_finite_entry_of_a_smooth_function_is_wrong(bad):
    report = mb.check_gradient(
        lambda x: x["a"] @ x["a"] + x["b"],
        lambda x: {"a": [2 * x["a"][0], bad], "b": 1},
        {"a": [1, 2], "b": 3},
    )
    a, b = report.blocks
    assert (a.verdict, a.pattern, b.verdict) == ("wrong", "not-finite", "correct")
    assert [(entry.index, round(entry.measured, 6)) for entry in a.entries] == [((1,), 4)]


def test_data_rounded_to_float32_on_one_side_is_no_proof_of_a_mistake():
    rng = np.random.default_rng(0)
    A, x = rng.normal(size=(20, 5)), rng.normal(size=5)
    report = mb.check_gradient(
        lambda x: np.sum((np.float32(A) @ x) ** 2), lambda x: 2 * A.T @ (A @ x), x
    )
    assert report.verdict == "undecided"
    assert "float32" in str(report)
    errors = 1 + 1e-6 * rng.normal(size=5)
    assert verdict(lambda x: x @ x, lambda x: 2 * x * errors, x) == "wrong"


def test_a_kink_in_one_entry_does_not_hide_a_wrong_branch_in_another():
    x = np.r_[0, 2e-3, np.linspace(1, 2, 50)]
    assert verdict(lambda x: relu(x).sum(), lambda x: 1.0 * (x > 5e-3), x) == "wrong"


def pooled(x):
    return x.reshape(-1, 4).max(axis=1)


def is_largest(x):
    return x.reshape(-1, 4) == pooled(x)[:, None]


TIED = np.maximum(np.random.default_rng(0).normal(size=400), 0).round(1)


@pytest.mark.parametrize(
    ("f", "each_takes_all", "shared", "x"),
    [
        (np.max, lambda x: 1.0 * (x == x.max()), lambda x: np.eye(5)[x.argmax()], np.ones(5)),
        (lambda x: abs(x).max(), lambda x: np.sign(x) * (abs(x) == abs(x).max()),
         lambda x: np.sign(x) * np.eye(3)[abs(x).argmax()], [2, -2, 1]),
        (lambda x: max(x[0] + x[1], x[2]),
         lambda x: [x[0] + x[1] >= x[2]] * 2 + [x[0] + x[1] <= x[2]],
         lambda x: [x[0] + x[1] > x[2]] * 2 + [x[0] + x[1] <= x[2]], [1, 2, 3]),
        (lambda x: pooled(x).sum(), lambda x: is_largest(x).ravel(),
         lambda x: (is_largest(x) / is_largest(x).sum(1, keepdims=True)).ravel(), TIED),
        (lambda x: np.maximum(*x).sum(), lambda x: [x[0] >= x[1], x[1] >= x[0]],
         lambda x: [x[0] >= x[1], x[1] > x[0]], [np.array([1.0, 2]), np.array([1.0, 3])]),
    ],
    ids=["max", "absolute values", "sums", "pooling", "across blocks"],
)  # fmt: skip
def test_tied_entries_must_share_the_gradient(f, each_takes_all, shared, x):
    report = mb.check_gradient(f, each_takes_all, x)
    assert {(block.verdict, block.pattern) for block in report.blocks} == {("wrong", "ties")}
    assert verdict(f, shared, x) == "correct"


def test_a_stub_of_zeros_does_not_pass_where_the_gradient_vanishes():
    def f(x):
        return (np.tanh(x["w"]) @ x["v"] - 1) ** 2 / 2

    def grad(x):
        h = np.tanh(x["w"])
        return {"w": (h @ x["v"] - 1) * x["v"] * (1 - h * h), "v": (h @ x["v"] - 1) * h}

    x = {"w": np.zeros(3), "v": np.zeros(3)}
    assert verdict(f, grad, x) == "correct"
    report = mb.check_gradient(f, lambda x: {"w": 0 * x["w"], "v": None}, x)
    assert [block.verdict for block in report.blocks] == ["undecided"] * 2
    assert "A short way off it is wrong" in str(report)
    assert verdict(lambda x: x @ x, lambda x: x, np.zeros(3)) == "undecided"


@pytest.mark.parametrize(("given", "returned"), [((4, 1), (4,)), ((4,), (4, 1)), ((1, 4), (4, 1))])
def test_a_shape_that_an_update_would_broadcast_is_wrong(given, returned):
    report = mb.check_gradient(
        lambda x: np.sum(x**2), lambda x: 2 * x.reshape(returned), np.ones(given)
    )
    assert (report.verdict, report.blocks[0].pattern) == ("wrong", "shape")


@pytest.mark.parametrize("size", [40, 4000])
@pytest.mark.parametrize(
    ("huge", "wrong", "right"), [(1e12, "wrong", "correct"), (1e20, "undecided", "undecided")]
)
def test_a_huge_entry_hides_no_others(huge, wrong, right, size):
    def judged(factor):
        return verdict(
            lambda x: huge * x[0] ** 2 + np.sin(x[1:]).sum(),
            lambda x: np.r_[2 * huge * x[0], factor * np.cos(x[1:])],
            np.ones(size),
        )

    assert [judged(-1), judged(0), judged(1)] == [wrong, wrong, right]


@pytest.mark.parametrize("scale", [1, 10, 30])
def test_float32_arithmetic_returned_as_float64(scale):
    def grad(x):
        return np.cos(np.float32(x)).astype(float) / 21

    for x in scale * np.random.default_rng(0).normal(size=(3, 21)):
        assert verdict(lambda x: np.sin(x).mean(), grad, x) == "correct"
    assert verdict(lambda x: np.sin(x).mean(), with_error(grad, 1e-3), x) == "wrong"


@pytest.mark.parametrize(("dtype", "z"), [(np.float32, 18), (np.float64, 38)])
def test_a_minus_y_after_a_has_rounded_to_one(dtype, z):
    def judged(factor, z):
        def grad(z):
            return factor * (1 / (1 + np.exp(-z.astype(dtype))) - 1)

        return mb.check_gradient(lambda z: np.logaddexp(0, -z).sum(), grad, dtype([z, z + 1]))

    assert judged(1, z).verdict == "undecided"
    assert "rounded to 1" in str(judged(1, z))
    assert judged(2, z).verdict == judged(2, 3).verdict == "wrong"


@pytest.mark.parametrize(("stairs", "size"), [(10, 2000), (1000, 200), (10_000, 200)])
def test_floor_in_float32_is_no_proof_of_a_mistake(stairs, size):
    def f(x):
        return np.sum(np.sin(np.float32(x)) + np.floor(np.float32(stairs * x)) / stairs)

    x = np.random.default_rng(1).normal(size=size)
    assert verdict(f, lambda x: np.cos(np.float32(x)), x) != "wrong"
