"""Backward passes that PyTorch or JAX calls."""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import manual_bp as mb

torch = pytest.importorskip("torch")

X, W = np.random.default_rng(0).normal(size=(2, 3, 3))


def verdicts(layer, *inputs, **keywords):
    report = mb.check_layer(layer, *inputs, **keywords)
    return {block.name: block.verdict for block in report.blocks}


def product(gradients):
    """A classic Function for x @ w × n, whose backward pass is gradients(g × n, x, w)."""

    class Product(torch.autograd.Function):
        @staticmethod
        def forward(ctx, x, w, n=1):
            ctx.save_for_backward(x, w)
            ctx.n = n
            return x @ w * n

        @staticmethod
        def backward(ctx, g):
            found = gradients(g * ctx.n if ctx.n != 1 else g, *ctx.saved_tensors)
            return (*found, None)[: len(ctx.needs_input_grad)]

    return Product


RIGHT = product(lambda g, x, w: (g @ w.mH, x.mH @ g))
TRANSPOSED = product(lambda g, x, w: (g @ w.mH, g.mH @ x))


@pytest.mark.parametrize("dtype", [torch.float64, torch.float32, torch.bfloat16])
def test_a_function(dtype):
    x, w = torch.tensor(X, dtype=dtype), torch.tensor(W, dtype=dtype)
    assert mb.check_layer(RIGHT, x, w, 2)
    assert verdicts(TRANSPOSED.apply, x, w) == {"x": "correct", "w": "wrong"}
    assert not x.requires_grad


def test_a_function_in_the_newer_style_given_numpy_arrays():
    class Cube(torch.autograd.Function):
        forward = staticmethod(lambda x: (x**3, x.argmax()))
        setup_context = staticmethod(lambda ctx, inputs, output: ctx.save_for_backward(*inputs))
        backward = staticmethod(lambda ctx, g, _: 3.000003 * g * ctx.saved_tensors[0] ** 2)

    (block,) = mb.check_layer(Cube, X).blocks
    assert (block.name, block.factor) == ("x", pytest.approx(1 + 1e-6, abs=1e-9))


def test_requires_grad_chooses_the_inputs():
    omitting = product(lambda g, x, w: (g @ w.T, None))
    x, w = torch.tensor(X), torch.tensor(W)
    assert verdicts(omitting, x, w) == {"x": "correct", "w": "undecided"}
    assert verdicts(omitting, x.requires_grad_(), w) == {"x": "correct"}
    assert verdicts(omitting, x, w.requires_grad_()) == {"x": "correct", "w": "wrong"}
    with torch.no_grad():
        assert mb.check_layer(RIGHT, x, w)
    assert x.grad is None


def test_broadcast_and_sparse_tensors_pass_through():
    ones, eye = torch.ones(1).double().expand(3, 3), torch.eye(3).double().to_sparse()
    assert mb.check_layer(lambda x, ones, eye: eye @ x * ones, torch.tensor(X), ones=ones, eye=eye)


def test_complex_tensors_in_pytorchs_convention():
    x, w = torch.tensor(X + 1j * W), torch.tensor(W - 2j * X)
    assert mb.check_layer(RIGHT, x, w)
    assert mb.check_layer(product(lambda g, x, w: (g @ w.T, x.T @ g)), x, w).verdict == "wrong"


def test_a_module_with_dropout_batch_norm_and_a_function():
    class Custom(torch.nn.Module):
        def __init__(self, function):
            super().__init__()
            self.function, self.w = function, torch.nn.Parameter(torch.tensor(W).float())

        def forward(self, x):
            return self.function.apply(x, self.w)

    def model(function):
        layers = torch.nn.BatchNorm1d(3), torch.nn.Dropout(0.2), Custom(function)
        return torch.nn.Sequential(torch.nn.ELU(inplace=True), *layers)

    torch.manual_seed(0)
    right, x, state = model(RIGHT), torch.randn(5, 3), torch.get_rng_state()
    report = mb.assert_layer(right, x)
    assert "self.1.running_mean" in report.side_effects[0].text
    found = verdicts(model(TRANSPOSED), x)
    assert [name for name in found if found[name] != "correct"] == ["self.3.w"]
    assert state.equal(torch.get_rng_state())
    assert not right[1].running_mean.any()
    assert right[1].num_batches_tracked == 0
    assert all(p.grad is None and p.dtype == torch.float32 for p in right.parameters())


def test_a_module_that_holds_its_own_iteration_constant():
    torch.manual_seed(0)
    layer = torch.nn.utils.parametrizations.spectral_norm(torch.nn.Linear(3, 3))
    layer.parametrizations.weight.original.data = torch.tensor(W).float()
    report = mb.check_layer(layer, torch.tensor(X).float())
    assert report.verdict == "undecided"
    assert "after eval()" in str(report)
    assert mb.check_layer(layer.eval(), torch.tensor(X).float())


@pytest.mark.parametrize(
    ("gradients", "kind"),
    [
        (lambda g, x, w: (g @ w.T, x.T @ g.neg_().neg()), "upstream"),
        (lambda g, x, w: (g @ w.T, x.neg_().neg().T @ g), "input"),
    ],
)
def test_a_function_that_overwrites(gradients, kind):
    report = mb.check_layer(product(gradients), torch.tensor(X), torch.tensor(W))
    assert [effect.kind for effect in report.side_effects] == [kind]
    assert report.verdict == "undecided"


def test_a_function_that_overwrites_what_it_saved():
    class Square(torch.autograd.Function):
        forward = staticmethod(lambda ctx, x: ctx.save_for_backward(2 * x) or x * x)
        backward = staticmethod(lambda ctx, g: ctx.saved_tensors[0].mul_(g))

    assert [effect.kind for effect in mb.check_layer(Square, X).side_effects] == ["cache"]


def test_check_gradient_takes_a_classic_function_through_autograd():
    def f(p):
        return RIGHT.apply(p["x"], p["w"]).sin().sum()

    def grad(p):
        return dict(zip(p, torch.autograd.grad(f(p), list(p.values())), strict=True))

    p = {"x": torch.tensor(X, requires_grad=True), "w": torch.tensor(W, requires_grad=True)}
    assert mb.check_gradient(f, grad, p)


def scaled_product(gradients, forward_factor=1):
    @partial(jax.custom_vjp, nondiff_argnums=(0,))
    def layer(scale, params, x, eps):
        return scale * params["w"] * x + eps, jnp.argmax(x.real)

    def forward(scale, params, x, eps):
        out, index = layer(scale, params, x, eps)
        return (forward_factor * out, index), (params["w"], x)

    def backward(scale, saved, upstream):
        dw, dx = gradients(scale * upstream[0], *saved)
        return {"w": dw}, dx, None

    layer.defvjp(forward, backward)
    return layer


@pytest.mark.parametrize("array", [np.asarray, jnp.float32], ids=["NumPy", "float32"])
def test_a_custom_vjp(array):
    with jax.enable_x64(False):
        inputs = 2.0, {"w": array(W)}, array(X), 0.1
        assert mb.check_layer(scaled_product(lambda g, w, x: (g * x, g * w)), *inputs)
        found = verdicts(scaled_product(lambda g, w, x: (g * x, g * w * 1.0001)), *inputs)
        assert found == {"params['w']": "correct", "x": "wrong"}
        assert not jax.config.jax_enable_x64


def test_complex_arrays_in_jaxs_convention():
    inputs = 2.0, {"w": W - 2j * X}, X + 1j * W, 0.1
    assert mb.check_layer(scaled_product(lambda g, w, x: (g * x, g * w)), *inputs)
    conjugated = scaled_product(lambda g, w, x: (g * x.conj(), g * w.conj()))
    assert mb.check_layer(conjugated, *inputs).verdict == "wrong"


def test_a_forward_rule_that_differs_from_the_function():
    layer = scaled_product(lambda g, w, x: (g * x, g * w), forward_factor=2)
    report = mb.check_layer(layer, 2.0, {"w": W}, X, 0.1)
    assert (report.verdict, report.side_effects[0].kind) == ("wrong", "outputs")


def test_a_function_of_python_floats_that_cannot_be_compiled():
    sine = jax.custom_vjp(lambda x: jnp.sin(x) if x > 0 else x)
    sine.defvjp(lambda x: (sine(x), x), lambda x, g: (g * np.cos(x),))
    assert mb.assert_layer(sine, 3.0).blocks[0].precision < 1e-5
