import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import manual_bp as mb
from manual_bp.variants import UNITS
from manual_bp.verification.drawing import build_case


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize(
    ("output", "y", "J", "delta"),
    [
        ("sigmoid", [1, 0], 0, [0, 0]),
        ("sigmoid", [0, 1], 2e9, [1, -1]),
        ("sigmoid", [0.5, 0.5], 1e9, [0.5, -0.5]),
        ("softmax", [1, 0], 0, [0, 0]),
        ("softmax", [0, 1], 2e9, [1, -1]),
    ],
)
def test_the_cost_is_exact_at_a_billion(output, y, J, delta, dtype):
    net = mb.Network([np.array([[1e9, 0], [-1e9, 0]], dtype)], output=output)
    problem = net, np.zeros((1, 1), dtype), [y]
    with np.errstate(all="raise"):
        found, (grad,) = mb.cost_and_gradient(*problem)
    assert (found, grad[:, 0].tolist()) == (J, delta)
    found, flat = mb.Objective(*problem)(net.unroll())
    assert (found, flat[:2].tolist()) == (J, delta)


def test_a_tiny_loss_keeps_its_digits():
    assert mb.cost(mb.Network([[[40, 0]]]), [[0]], [1]) == pytest.approx(np.exp(-40), 1e-15, 0)


@pytest.mark.parametrize("variant", UNITS)
def test_inputs_are_neither_changed_nor_shared(variant):
    net, X, Y, lam = build_case([3, 4, 2], 5, variant, lam=1)
    X.flags.writeable = Y.flags.writeable = False
    t = mb.trace(net, X, Y, lam)
    results = [mb.forward(net, X), *mb.cost_and_gradient(net, X, Y, lam)[1], *t.a.values()]
    assert not any(np.shares_memory(r, given) for r in results for given in (X, Y, *net.thetas))


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
@pytest.mark.parametrize(
    "disguise",
    [
        np.ndarray.tolist,
        np.matrix,
        pd.DataFrame,
        np.asfortranarray,
        np.ma.masked_array,
        lambda a: a.astype(np.uint8),
        lambda a: a.astype(">f8"),
        lambda a: a.astype(object),
        lambda a: pd.DataFrame(a).convert_dtypes(),
        lambda a: np.repeat(a, 2, axis=1)[:, ::2],
        lambda a: a[::-1].copy()[::-1],
    ],
)
def test_any_array_like_gives_the_same_result(disguise):
    rng = np.random.default_rng(0)
    first, second, X = (rng.integers(3, size=s).astype(float) for s in [(4, 4), (2, 5), (6, 3)])
    Y = rng.integers(2, size=(6, 2)).astype(float)
    J, grads = mb.cost_and_gradient(mb.Network([first, second]), X, Y, 1)
    expected = pytest.approx([J, *mb.unroll(grads)], rel=1e-12, abs=0)
    problem = mb.Network([disguise(first), disguise(second)]), disguise(X), disguise(Y), 1
    J, grads = mb.cost_and_gradient(*problem)
    assert [J, *mb.unroll(grads)] == expected
    assert all(type(grad) is np.ndarray for grad in grads)
    J, flat = mb.Objective(*problem)(problem[0].unroll())
    assert [J, *flat] == expected


@pytest.mark.parametrize("variant", UNITS)
@pytest.mark.parametrize(
    ("weights", "data", "result"), [("f4", "f4", "f4"), ("f4", "f8", "f8"), ("f8", "f4", "f8")]
)
def test_only_float32_weights_and_data_stay_float32(weights, data, result, variant):
    net, X, Y, _ = build_case([2, 3, 2], 4, variant, dtype=weights)
    problem = net, X.astype(data), Y.astype(float), np.float64(1)
    assert {grad.dtype for grad in mb.cost_and_gradient(*problem)[1]} == {np.dtype(result)}
    assert mb.Objective(*problem)(net.unroll())[1].dtype == result


def test_a_float32_gradient_does_not_drift_over_millions_of_examples():
    net = mb.Network([np.zeros((2, 2), np.float32)])
    X, Y = np.ones((3_000_000, 1), np.float32), np.full((3_000_000, 2), 0.4, np.float32)
    for flat in mb.unroll(mb.cost_and_gradient(net, X, Y)[1]), mb.Objective(net, X, Y)([0] * 4)[1]:
        assert flat == pytest.approx([0.1] * 4, rel=1e-4)


def test_one_output_takes_flat_targets_without_broadcasting():
    net, X, Y, _ = build_case([2, 1], 5)
    assert mb.cost(net, X, Y[:, 0]) == mb.cost(net, X, Y)


def test_trace_numbers_the_layers_as_the_equations_do():
    t = mb.trace(*build_case([3, 4, 5, 2], 6))
    assert {l: a.shape for l, a in t.a.items()} == {1: (6, 3), 2: (6, 4), 3: (6, 5), 4: (6, 2)}
    assert list(t.z) == list(t.delta) == [2, 3, 4]
    assert {l: d.shape for l, d in t.Delta.items()} == {1: (4, 4), 2: (5, 5), 3: (2, 6)}


def test_predict():
    one = mb.Network([[[0, 1]]])
    assert mb.predict(one, [[-1], [0], [1]], ["no", "yes"]).tolist() == ["no", "yes", "yes"]
    assert mb.predict(mb.Network([[[40, 0], [50, 0]]]), [[0]]) == [1]  # both h round to 1
    with pytest.raises(ValueError, match="2 classes apart, not 3"):
        mb.predict(one, [[0]], "abc")


@pytest.mark.parametrize(
    ("gate", "answers"),
    [(mb.gates.AND, [0, 0, 0, 1]), (mb.gates.OR, [0, 1, 1, 1]), (mb.gates.XOR, [0, 1, 1, 0])],
)
def test_gates(gate, answers):
    assert mb.predict(gate, mb.gates.TRUTH_TABLE).tolist() == answers
    assert mb.predict(mb.gates.NOT, [[0], [1]]).tolist() == [1, 0]


def test_importing_loads_only_numpy_and_changes_no_setting():
    program = """
import os, sys, numpy
settings = lambda: (numpy.geterr(), numpy.get_printoptions(), dict(os.environ))
before, loaded = settings(), set(sys.modules)
import manual_bp
assert settings() == before
print(*{name.split(".")[0] for name in set(sys.modules) - loaded} - sys.stdlib_module_names)
"""
    printed = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert set(printed.split()) - {"numpy"} == {"manual_bp"}
