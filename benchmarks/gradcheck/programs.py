"""Random PyTorch programs, whose gradients come from autograd: functions that nobody chose."""

import numpy as np
import torch
from torch.nn import functional as F

UNARY = [
    torch.sin, torch.tanh, torch.sigmoid, torch.erf, torch.atan, torch.abs, torch.relu,
    torch.square, F.softplus, F.gelu, F.elu, F.silu, F.hardtanh, F.leaky_relu, F.softshrink,
    lambda a: torch.exp(a.clamp(max=20)),
    lambda a: torch.log(a.abs() + 1e-6),
    lambda a: torch.sqrt(a * a + 1e-8),
    lambda a: 1 / (a * a + 1e-3),
    lambda a: torch.sin(300 * a),
    lambda a: a.softmax(-1),
    lambda a: a.cumsum(0),
    lambda a: a.sort(-1).values,
    lambda a: F.layer_norm(a, a.shape[-1:]),
    lambda a: a - a.mean(0),
    lambda a: a.T,
    lambda a: a + a.floor(),
    lambda a: a * 1e3,
    lambda a: a * 1e-3,
    lambda a: a + 100,
]  # fmt: skip
BINARY = [torch.add, torch.sub, torch.mul, torch.matmul, torch.maximum, torch.logaddexp]
REDUCE = [torch.sum, torch.mean, torch.max, torch.linalg.norm, lambda a: a.flatten().logsumexp(0)]


def program(seed, dtype=torch.float64):
    """(f, grad, x) for two square matrices put through a few random steps, in `dtype`."""
    rng = np.random.default_rng(seed)
    n = rng.choice([2, 3, 5, 12])
    x = [rng.normal(size=(n, n)) * 10 ** rng.uniform(-2, 1) for _ in range(2)]
    if rng.random() < 0.2:  # zeros and ties, which put x on kinks
        x = [np.round(block) for block in x]
    before, after = (rng.choice(UNARY, (2, rng.integers(1, 3))) for _ in range(2))
    join, reduce = rng.choice(BINARY), rng.choice(REDUCE)
    weights = torch.tensor(rng.normal(size=(n, n)), dtype=dtype)

    def run(steps, a):
        for step in steps:
            a = step(a)
        return a

    def cost(blocks):
        a, b = (run(steps, block.to(dtype)) for steps, block in zip(before, blocks, strict=True))
        return reduce(weights * run(after[0], join(a, b)))

    def grad(x):
        blocks = [torch.tensor(block, requires_grad=True) for block in x]
        return [block.numpy() for block in torch.autograd.grad(cost(blocks), blocks)]

    return lambda x: cost([torch.from_numpy(block) for block in x]).item(), grad, x
