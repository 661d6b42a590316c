"""Each checker at its defaults, as a function of (f, grad, x) that returns a verdict."""

import jax
import numpy as np
import torch
from jax.test_util import check_grads
from scipy.optimize import check_grad

import manual_bp as mb
from manual_bp_reference.differences import central, relative_difference

jax.config.update("jax_enable_x64", True)


def on_one_vector(passes):
    """Give a checker of functions of a vector the same problem, unrolled."""

    def check(f, grad, x):
        blocks = x if isinstance(x, list) and np.ndim(x[0]) else [np.asarray(x)]
        ends = np.cumsum([block.size for block in blocks])[:-1]

        def rolled(flat):
            parts = np.split(np.asarray(flat), ends)
            parts = [part.reshape(block.shape) for part, block in zip(parts, blocks, strict=True)]
            return parts if blocks is x else parts[0]

        def unrolled(parts):
            return np.concatenate([np.ravel(part) for part in (parts if blocks is x else [parts])])

        flat = unrolled(x) * 1.0
        passed = passes(lambda v: f(rolled(v)), lambda v: unrolled(grad(rolled(v))), flat)
        return "correct" if passed else "wrong"

    return check


def pytorch(f, grad, x):
    class Function(torch.autograd.Function):
        @staticmethod
        def forward(context, x):
            context.x = x.detach().numpy().copy()
            return x.new_tensor(f(context.x))

        @staticmethod
        def backward(context, upstream):
            return upstream * upstream.new_tensor(grad(context.x))

    tensor = torch.tensor(x, requires_grad=True)
    return torch.autograd.gradcheck(Function.apply, tensor, raise_exception=False)


def jax_check_grads(f, grad, x):
    function = jax.custom_jvp(lambda x: np.asarray(f(x), x.dtype))
    function.defjvps(lambda tangent, _, x: tangent @ grad(x).astype(x.dtype))
    try:
        check_grads(function, (x,), order=1)
    except AssertionError:
        return False
    return True


def scipy_check_grad(f, grad, x):
    """SciPy returns a distance and no verdict, so the threshold is this benchmark's choice."""
    return check_grad(f, grad, x) <= 1e-5 * max(np.linalg.norm(grad(x)), 1)


def course(f, grad, x):
    return relative_difference(central(f, x), grad(x)) < 1e-9


CHECKERS = {
    "check_gradient": lambda f, grad, x: mb.check_gradient(f, grad, x).verdict,
    "PyTorch": on_one_vector(pytorch),
    "JAX": on_one_vector(jax_check_grads),
    "SciPy": on_one_vector(scipy_check_grad),
    "course": on_one_vector(course),
}
