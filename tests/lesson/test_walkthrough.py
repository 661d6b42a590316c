import math
import re

import numpy as np
import pytest

import manual_bp as mb
from manual_bp.core.tracing import quantities
from manual_bp.lesson import Example, typesetting, walkthrough
from manual_bp.variants import UNITS
from tests.lesson.pages import example

CALCULATOR = {
    "log": math.log,
    "exp": math.exp,
    "tanh": math.tanh,
    "sigmoid": lambda z: 1 / (1 + math.exp(-z)),
    "relu": lambda z: max(z, 0),
    "linear": lambda z: z,
}

# Each hidden activation and each output once.
VARIANTS = [variant for number, variant in enumerate(UNITS) if number in (0, 2, 5, 11)]


def calculate(working):
    working = " ".join(working.split())
    return eval(working.replace("−", "-").replace("×", "*").replace("²", "**2"), dict(CALCULATOR))


@pytest.fixture(scope="module", params=VARIANTS, ids="-".join)
def worked(request):
    return example([2, 4, 3, 2], m=3, variant=request.param)


def test_each_sum_comes_to_the_value_beside_it(worked, monkeypatch):
    monkeypatch.setattr(walkthrough, "brief", lambda x: typesetting.brief(x, 17))
    for step in walkthrough.steps(worked, 1)[1:]:
        for row in step.rows:
            assert calculate(row.working) == pytest.approx(row.values.hand, rel=1e-10), row


def test_the_three_ways_agree(worked):
    for step in walkthrough.steps(worked, 2):
        if step.kind in ("delta", "Delta", "grad"):
            hand, jax, differences = np.transpose([row.values for row in step.rows])
            np.testing.assert_allclose(jax, hand, rtol=0, atol=1e-13, equal_nan=False)
            np.testing.assert_allclose(differences, hand, rtol=0, atol=1e-7, equal_nan=False)


def test_every_value_of_the_trace_is_a_row(worked):
    steps = {(step.kind, step.layer): step for step in walkthrough.steps(worked, 1)}
    for name, l, equation, values in quantities(worked.trace)[1:]:
        expected = values.ravel() if name in ("Delta", "grad") else values[1]
        assert [row.values.hand for row in steps[name, l].rows] == list(expected)
        assert steps[name, l].equation == equation


def test_the_other_two_ways_do_not_use_our_gradient(monkeypatch):
    monkeypatch.setattr(mb.equations.output_delta, "__code__", (lambda a, y: y - a).__code__)
    wrong = example([2, 4, 3, 2], m=3)
    for hand, jax, differences in wrong.delta(2, 0, 0), wrong.Delta(1, 0, 1):
        assert (jax, differences) == pytest.approx((-hand, -hand), rel=1e-5)


def test_a_long_sum_says_how_long_it_is():
    steps = walkthrough.steps(example([1, 2], m=1200), 0)
    assert steps[-2].rows[0].working.endswith("+ … (1,200 terms)")


def test_a_saturated_output_shows_its_true_loss_and_no_logarithm_of_zero():
    steps = walkthrough.steps(Example(mb.Network([[[0, 50]]]), [[1]], [[0]], 0), 0)
    loss = steps[3].rows[0]
    assert loss.values.hand == 50
    assert not re.search("log", loss.working)


def test_softmax_targets_saved_in_float32():
    net = mb.Network([np.zeros((2, 2), np.float32)], output="softmax")
    worked = Example(net, np.float32([[1]]), np.float32([[0.1, 0.9]]), 0)
    assert worked.delta(2, 0, 0) == pytest.approx([0.4] * 3)


def test_an_overflow_is_refused():
    with pytest.raises(ValueError, match="overflows"):
        Example(mb.Network([[[0, 1e200]]], output="linear"), [[1]], [[0]], 0)


def test_a_relu_at_its_corner_is_noticed():
    net = mb.Network([[[0, 1]], [[0, 1]]], hidden="relu")
    assert Example(net, [[0]], [[1]], 0).at_kink
    assert not Example(net, [[1]], [[1]], 0).at_kink
