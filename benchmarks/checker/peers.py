"""Four gradient checkers, at their defaults. Each says whether it objects to `grad`."""

import jax
import numpy as np
import torch
from jax.test_util import check_grads
from scipy.optimize import check_grad

from manual_bp_reference.differences import central, relative_difference

jax.config.update("jax_enable_x64", True)
torch.set_num_threads(1)


def torch_gradcheck(f, grad, x):
    class Cost(torch.autograd.Function):
        @staticmethod
        def forward(context, x):
            context.x = x.detach().numpy().copy()
            return torch.tensor(f(context.x), dtype=torch.float64)

        @staticmethod
        def backward(context, above):
            return above * torch.from_numpy(grad(context.x))

    start = torch.tensor(x, requires_grad=True)
    return not torch.autograd.gradcheck(Cost.apply, start, raise_exception=False)


def jax_check_grads(f, grad, x):
    cost = jax.custom_vjp(lambda x: np.float64(f(np.array(x))))
    cost.defvjp(lambda x: (cost(x), grad(np.array(x))), lambda slope, above: (above * slope,))
    try:
        check_grads(cost, (x,), order=1, modes=["rev"])
    except AssertionError:
        return True
    return False


def course_check(f, grad, x):
    return not relative_difference(central(f, x), grad(x)) < 1e-9


def scipy_check_grad(f, grad, x):
    """It returns a distance and has no threshold; 1e-5 is some way above that of right code."""
    return not check_grad(f, grad, x) < 1e-5


PEERS = {
    "torch.autograd.gradcheck": torch_gradcheck,
    "jax.test_util.check_grads": jax_check_grads,
    "the course's check": course_check,
    "scipy.optimize.check_grad": scipy_check_grad,
}
