"""The measurements behind the lesson's plots and the figures quoted beside them."""

from typing import NamedTuple

import numpy as np

from manual_bp import gates
from manual_bp.core.functions import cost, cost_and_gradient, gradient_step
from manual_bp.core.network import Network, unroll
from manual_bp.lesson.example import Example
from manual_bp.primitives import Array
from manual_bp.variants import HIDDEN
from manual_bp_reference.differences import central, relative_difference

DEEP_SIZES = (16,) * 11 + (1,)
XOR_SIZES, XOR_RATE, XOR_STEPS = (2, 3, 1), 2, 500


class StepErrors(NamedTuple):
    steps: Array
    central: Array
    one_sided: Array


class Descent(NamedTuple):
    costs: list[float]
    net: Network


def step_errors(example: Example) -> StepErrors:
    """How far finite differences are from backprop, for each size of step."""
    net, data = example.net, (example.X, example.Y, example.lam)
    weights, exact = net.unroll(), unroll(example.trace.grad.values())

    def J(flat: Array) -> float:
        return cost(net.with_params(flat), *data)

    def one_sided(step: float) -> Array:
        moved = weights + step * np.eye(len(weights))
        return (np.array([J(flat) for flat in moved]) - J(weights)) / step

    steps = np.logspace(-14, -1, 27)
    return StepErrors(
        steps,
        np.array([relative_difference(central(J, weights, step), exact) for step in steps]),
        np.array([relative_difference(one_sided(step), exact) for step in steps]),
    )


def gradient_sizes() -> dict[str, list[float]]:
    """Each layer's mean |∂J/∂Θ| in a deep network: the same weights under each activation."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(64, DEEP_SIZES[0]))
    Y = X[:, :1] > 0
    nets = {hidden: Network.random(DEEP_SIZES, 0, hidden=hidden) for hidden in HIDDEN}
    return {
        hidden: [abs(grad).mean() for grad in cost_and_gradient(net, X, Y)[1]]
        for hidden, net in nets.items()
    }


def learn_xor() -> Descent:
    X, y = gates.TRUTH_TABLE, [0, 1, 1, 0]
    net, costs = Network.random(XOR_SIZES, 0), []
    for _ in range(XOR_STEPS):
        costs.append(cost(net, X, y))
        net = gradient_step(net, X, y, XOR_RATE)
    return Descent([*costs, cost(net, X, y)], net)
