import sys

import numpy as np
import pytest

import manual_bp as mb
from manual_bp.core.tracing import quantities
from manual_bp.lesson import handouts, walkthrough
from manual_bp.lesson.calculation import Calculation
from manual_bp.lesson.example import Example, default_example
from manual_bp.lesson.oracles import OtherWays
from manual_bp.variants import UNITS
from tests.lesson.pages import example, gives, words, workings

# Each hidden activation and each output once.
VARIANTS = [variant for number, variant in enumerate(UNITS) if number in (0, 2, 5, 11)]


def key(example):
    return handouts.keys({"Key": example})


def steps(example):
    return walkthrough.steps(Calculation(example))


def test_the_calculator_of_these_tests_is_strict():
    assert gives("1 / 3", "0.3333")
    assert not gives("1 / 3", "0.3334")
    assert not gives("1 × (1 − 1)", "−5.4e−6")
    assert not gives("0.3993 − 0.4", "−0.000781")


@pytest.mark.parametrize("variant", UNITS, ids="-".join)
def test_each_working_as_printed_gives_its_result_as_printed(variant):
    rng = np.random.default_rng(1)
    whole = [rng.integers(-2, 3, shape) for shape in [(3, 3), (2, 4)]]  # these saturate
    tenths = [rng.integers(-4, 5, shape) / 10 for shape in [(3, 3), (2, 4)]]  # these cancel
    X, Y = [[1, 2], [3, 1], [2, 3]], np.eye(2)[[0, 1, 0]]
    cases = [Example(mb.Network(thetas, *variant), X, Y, 0.1) for thetas in (whole, tenths)]
    for case in [*cases, example([2, 3, 2, 2], 2, variant)]:
        rows = workings(key(case))
        assert len(rows) > 3 * case.net.n_params
        assert [row for row in rows if row[0] and not gives(*row)] == []
        saturated = max(abs(z).max() for z in case.trace.z.values()) > 9
        assert saturated or all(working for working, _ in rows)


def test_a_working_has_no_more_digits_than_it_needs():
    rows = workings(key(default_example()))
    assert rows[0] == ("0.1 + 0.8 × 1 + (−0.4) × 0.5", "0.7")
    assert ("(1.2 × (−0.3993) + (−0.6) × 0.491) × 0.6682 × (1 − 0.6682)", "−0.1715") in rows


def test_every_operand_of_the_cost_is_worked_out():
    rows = workings(key(default_example()))
    assert ("0.8² + (−0.4)² + 0.5² + 0.9² + (−0.7)² + 0.6²", "2.71") in rows
    assert ("0.1 / 2 × (2.71 + 3.84)", "0.3275") in rows
    assert rows[10:13] == [
        ("−1 × ln(0.6007) − (1 − 1) × ln(1 − 0.6007)", "0.5097"),
        ("−0 × ln(0.49095) − (1 − 0) × ln(1 − 0.49095)", "0.6752"),
        ("0.5097 + 0.6752", "1.1849"),
    ]
    assert "ln is the natural logarithm" in words(key(default_example()))


@pytest.mark.parametrize("m", [3, Example.STEPPED + 5])
@pytest.mark.parametrize("variant", VARIANTS, ids="-".join)
def test_every_value_of_the_trace_is_a_row(variant, m):
    worked = example([2, 4, 3, 2], m, variant, alpha=0.3)
    new = mb.gradient_step(worked.net, worked.X, worked.Y, 0.3, worked.lam)
    expected = [*quantities(worked.trace)[1:], ("cost", 4, "E3", np.array(worked.trace.cost))]
    expected += [("updated", l, "E9", theta) for l, theta in new.Theta.items()]
    all_steps = steps(worked)
    for name, l, equation, values in expected:
        rows = [row for s in all_steps if s[:3] == (name, l, equation) for row in s.rows]
        found = [row.result.value for row in rows if row.entry is not None]
        shown = values[: Example.STEPPED] if name in ("z", "a", "delta") else values
        assert found == pytest.approx(shown.ravel(), rel=1e-12, abs=1e-15)


def test_the_terms_of_a_sum_over_examples_are_labelled_and_complete():
    page = key(example([1, 2], m=1200))
    assert page.count("<small>example 12</small>") == 5  # the losses, and four entries of Δ
    assert page.count("<small>the other 1,188</small>") == 5
    assert all(gives(*row) for row in workings(page))
    assert "The first 200 examples’ values" in page


@pytest.mark.parametrize("variant", VARIANTS, ids="-".join)
def test_the_three_ways_agree(variant):
    pytest.importorskip("jax")
    worked = example([2, 4, 3, 2], 3, variant)
    others = OtherWays(worked)
    for step in steps(worked):
        for row in step.rows if step.kind in ("delta", "Delta", "grad") else ():
            found = others.values(step.kind, step.layer, row.entry)
            assert found["JAX"] == pytest.approx(row.result.value, rel=0, abs=1e-13)
            assert found["Differences"] == pytest.approx(row.result.value, rel=0, abs=1e-7)


def test_the_other_ways_do_not_use_our_gradient(monkeypatch):
    monkeypatch.setattr(mb.equations.output_delta, "__code__", (lambda a, y: y - a).__code__)
    wrong = example([2, 4, 3, 2], m=3)
    c, others = Calculation(wrong), OtherWays(wrong)
    for place in ("delta", 2, (0, 0)), ("Delta", 1, (0, 1)):
        found = np.array(list(others.values(*place).values()))
        assert found == pytest.approx(-c.worked.at(*place).value, rel=1e-5)


def test_a_saturated_output_shows_its_true_loss_and_no_logarithm_of_zero():
    rows = workings(key(Example(mb.Network([[[0, 50]]]), [[1]], [[0]], 0)))
    assert rows[2] == (None, "50")


def test_a_sum_that_is_zero_on_paper_leaves_a_relu_without_slope():
    net = mb.Network([[[0.1, 0.2, -0.3]], [[0, 1]]], hidden="relu")
    worked = Calculation(Example(net, [[1, 1]], [[1]], 0)).worked
    assert 0.2 - 0.3 + 0.1 > 0
    assert (worked.z[2][0, 0].value, worked.delta[2][0, 0].value) == (0, 0)


def test_a_branch_on_a_value_is_refused():
    with pytest.raises(TypeError, match="cannot be recorded"):
        bool(Calculation(default_example()).lam > 0)


def test_softmax_targets_saved_in_float32():
    net = mb.Network([np.zeros((2, 2), np.float32)], output="softmax")
    worked = Example(net, np.float32([[1]]), np.float32([[0.1, 0.9]]), 0)
    assert worked.Y.sum() == 1
    assert worked.trace.delta[2][0, 0] == pytest.approx(0.4)


@pytest.mark.parametrize(("weight", "alpha"), [(1e200, 0.5), (1e100, 1e300)])
def test_an_overflow_is_refused(weight, alpha):
    with pytest.raises(ValueError, match="overflows"):
        Example(mb.Network([[[0, weight]]], output="linear"), [[1]], [[0]], 0, alpha=alpha)


def test_a_relu_at_its_corner_is_noticed(monkeypatch):
    monkeypatch.setitem(sys.modules, "jax", None)
    net = mb.Network([[[0, 1]], [[0, 1]]], hidden="relu")
    assert OtherWays(Example(net, [[0]], [[1]], 0)).at_kink
    assert not OtherWays(Example(net, [[1]], [[1]], 0)).at_kink
