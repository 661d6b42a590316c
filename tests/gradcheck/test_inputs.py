"""Whatever form x takes, and however f and grad behave."""

import re
import subprocess
import sys
from collections import namedtuple

import numpy as np
import pytest

import manual_bp as mb

Pair = namedtuple("Pair", "w b")


def test_nested_structures_keep_their_form_and_name_their_blocks():
    x = {"layers": [Pair(np.ones((2, 3)), 2), (np.arange(3), None)], "empty": np.zeros(0)}

    def f(x):
        pair, (v, nothing) = x["layers"]
        assert nothing is None
        return pair.b * np.sum(pair.w @ v)

    def grad(x):
        pair, (v, _) = x["layers"]
        first = pair.b * np.tile(v, (2, 1)), np.sum(pair.w @ v)
        return {"empty": [], "layers": (first, [pair.b * pair.w.sum(0), None])}

    report = mb.assert_gradient(f, grad, x)
    assert [(block.name, block.shape) for block in report.blocks] == [
        ("x['layers'][0].w", (2, 3)),
        ("x['layers'][0].b", ()),
        ("x['layers'][1][0]", (3,)),
    ]


@pytest.mark.parametrize(
    "x",
    [2, 2.0, np.float32(2), np.array(2), [1, 2], (1, 2.5), [[1, 2], [3, 4]], np.uint8([1, 200]),
     np.float16([1, 2]), np.asfortranarray([[1.0, 2], [3, 4]]), np.arange(1.0, 9)[::2]],
    ids=repr,
)  # fmt: skip
def test_numbers_lists_and_arrays(x):
    assert mb.check_gradient(lambda x: np.sum(x**3) / 7, lambda x: 3 * x**2 / 7, x)
    assert not mb.check_gradient(lambda x: np.sum(x**3) / 7, lambda x: 3 * x**2 // 7, x)


def test_keys_such_as_dW_and_rows_for_vectors():
    def grad(x):
        return {"dW": 2 * x["W"][None], "dA": "not a parameter"}

    assert mb.check_gradient(lambda x: x["W"] @ x["W"], grad, {"W": np.array([1.0, 2])})


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
def test_a_matrix_keeps_its_product():
    assert mb.check_gradient(lambda x: x * x.T, lambda x: 2 * x, np.matrix([[1.0, 2]]))


def test_pandas_is_matched_by_label():
    pd = pytest.importorskip("pandas")
    x = pd.Series({"a": 1.0, "b": 2.0})
    assert mb.check_gradient(lambda s: s.a * s.b, lambda s: pd.Series({"b": s.a, "a": s.b}), x)


def test_functions_may_overwrite_their_argument_and_reuse_a_buffer():
    x, value, buffer = np.array([0.3, 1.2, -2]), np.zeros(1), np.zeros(3)

    def f(x):
        value[0] = np.sin(x, out=x).sum()
        return value

    def grad(x):
        np.cos(x, out=buffer)
        x[:] = 0
        return buffer

    assert mb.check_gradient(f, grad, x)
    assert mb.check_gradient(f, lambda x: np.negative(grad(x), out=buffer), x).verdict == "wrong"
    assert x.tolist() == [0.3, 1.2, -2]


def test_a_layer_that_stores_its_forward_pass_is_left_at_x():
    stored, x = {}, np.float32([0, 1.5, -2])

    def forward(x):
        stored["x"] = x
        return np.abs(x).sum()

    assert mb.check_gradient(forward, lambda _: np.sign(stored["x"]), x)
    np.testing.assert_array_equal(stored["x"], x, strict=True)


def test_float32_is_widened_only_where_that_works():
    x = np.float32([0.3, 1.2, -2])

    def strict(x):
        assert x.dtype == np.float32
        return np.sin(x).sum()

    assert "float64" in mb.assert_gradient(lambda x: np.sin(x).sum(), np.cos, x).notes[0]
    assert mb.assert_gradient(strict, np.cos, x).notes == ()


def test_the_check_is_repeatable_and_leaves_global_state_alone():
    def state():
        return np.geterr(), np.random.get_state()[1].tolist()  # noqa: NPY002

    before = state()
    assert mb.check_gradient(np.sin, np.sin, 1) == mb.check_gradient(np.sin, np.sin, 1)
    assert state() == before


def test_jax_in_its_default_precision():
    import jax

    with jax.enable_x64(False):
        X = jax.numpy.linspace(-1, 1, 12).reshape(4, 3)
        x = {"w": X.T / 2, "b": jax.numpy.ones(4)}
        f = jax.jit(lambda x: jax.nn.relu(X @ x["w"] + x["b"]).var())
        grad = jax.jit(jax.grad(f))
        assert max(block.precision for block in mb.assert_gradient(f, grad, x).blocks) < 1e-4
        report = mb.check_gradient(f, lambda x: grad(x) | {"b": 1.001 * grad(x)["b"]}, x)
        assert [block.verdict for block in report.blocks] == ["correct", "wrong"]
        assert not jax.config.jax_enable_x64


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_pytorch_module(dtype):
    torch = pytest.importorskip("torch")
    torch.manual_seed(0)
    model = torch.nn.Sequential(torch.nn.Linear(3, 4), torch.nn.Tanh(), torch.nn.Linear(4, 1))
    X = torch.randn(5, 3, dtype=getattr(torch, dtype))
    x = dict(model.to(X.dtype).named_parameters()) | {"unused": torch.ones(2, requires_grad=True)}

    def f(x):
        return torch.func.functional_call(model, x, X).square().mean()

    def grad(x):
        f(x).backward()
        return {name: tensor.grad for name, tensor in x.items()}

    assert mb.check_gradient(f, grad, x)
    assert mb.check_gradient(lambda x: 1.01 * f(x), grad, x).verdict == "wrong"
    assert all(tensor.grad is None for tensor in x.values())


def test_random_programs_raise_no_false_alarm():
    torch = pytest.importorskip("torch")
    from benchmarks.gradcheck.programs import program

    # Those named by number have rounding, saturation or jumps that mimic a wrong slope.
    doubles = [program(seed) for seed in [*range(15), 37, 210]]
    singles = [program(seed, torch.float32) for seed in [21, 28, 42, 78, 505, 596, 5465]]
    verdicts = [mb.check_gradient(*problem).verdict for problem in doubles + singles]
    assert "wrong" not in verdicts
    assert verdicts[:15].count("correct") >= 14


@pytest.mark.parametrize(
    ("f", "grad", "x", "message"),
    [
        (np.sum, np.ones(2), [1, 2], "grad must be a function"),
        (
            np.sin,
            np.cos,
            [1, 2],
            "f must return one number, but it returned an array of shape (2,)",
        ),
        (lambda x: (x, 1), np.cos, 1, "returned a tuple"),
        (lambda x: None, np.cos, 1, "returned None"),
        (np.sum, lambda x: None, [1, 2], "grad returned None"),
        (np.sum, np.sum, [1, 2], "x has shape (2,), but its gradient has shape ()"),
        (np.sum, np.ravel, np.ones((2, 3)), "x has shape (2, 3), but its gradient has shape (6,)"),
        (len, lambda x: {"b": 1}, {"a": 1}, "has the key 'a', but its gradient is a dict with"),
        (len, lambda x: x[:1], [np.ones(2)] * 2, "its gradient is a list of length 1"),
        (len, lambda x: np.array(1.0), [np.ones(2)] * 2, "its gradient is an array of shape ()"),
        (np.sum, np.ones_like, [1, np.nan], "x[1] is nan"),
        (np.sum, np.ones_like, [1j, 2], "x must hold real numbers"),
        (len, np.ones_like, {"name": "relu"}, "x['name'] must hold real numbers"),
        (np.sum, np.ones_like, [], "x holds no numbers"),
    ],
)
def test_bad_input_names_its_cause(f, grad, x, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        mb.check_gradient(f, grad, x)


def test_an_exception_at_x_itself_reaches_the_user():
    with pytest.raises(KeyError, match="typo"):
        mb.check_gradient(lambda x: x["typo"], lambda x: x, {"a": 1})


def test_no_framework_is_imported():
    code = (
        "import sys, manual_bp as mb; assert mb.check_gradient(abs, lambda x: 1, 2); "
        "assert not {'jax', 'torch', 'scipy', 'numba', 'pandas'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
