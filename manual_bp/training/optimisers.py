"""The optimisers. Each moves the unrolled weights, and reports after every iteration."""

import math
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

import numba
import numpy as np

from manual_bp.equations import descend
from manual_bp.primitives import Array

Objective = Callable[..., tuple[float, Array]]  # (weights, rows) -> J, gradient
Report = Callable[[Array, float], None]  # (weights, J)
Update = Callable[[Array, Array], Array]  # (weights, gradient) -> weights

_BETA1, _BETA2, _EPSILON = 0.9, 0.999, 1e-8  # Kingma and Ba's values


class Schedule(NamedTuple):
    iterations: int
    alpha: float
    batch_size: int
    examples: int
    rng: np.random.Generator


def lbfgs(objective: Objective, flat: Array, schedule: Schedule, report: Report) -> None:
    options = {"maxiter": schedule.iterations, "maxfun": math.inf, "gtol": 1e-7, "ftol": 1e-12}
    _minimize(objective, flat, report, "L-BFGS-B", options)


def cg(objective: Objective, flat: Array, schedule: Schedule, report: Report) -> None:
    """Polak and Ribière's conjugate gradient, as in the course's fmincg."""
    _minimize(objective, flat, report, "CG", {"maxiter": schedule.iterations, "gtol": 1e-7})


def gd(objective: Objective, flat: Array, schedule: Schedule, report: Report) -> None:
    _iterate(objective, flat, schedule, report, lambda w, grad: descend(w, grad, schedule.alpha))


def adam(objective: Objective, flat: Array, schedule: Schedule, report: Report) -> None:
    mean, square, t = np.zeros_like(flat), np.zeros_like(flat), 0

    def update(weights: Array, grad: Array) -> Array:
        nonlocal t
        t += 1
        _adam_step(weights, grad, mean, square, schedule.alpha, t)
        return weights

    _iterate(objective, flat, schedule, report, update)


OPTIMISERS = {"lbfgs": lbfgs, "cg": cg, "gd": gd, "adam": adam}


def _compiled(function: Callable[..., None]) -> Callable[..., None]:
    compiled: Any = numba.njit(function, error_model="numpy")
    with suppress(RuntimeError):  # there is no folder that we may write to
        compiled.enable_caching()
    return compiled


@_compiled
def _adam_step(flat: Array, grad: Array, mean: Array, square: Array, alpha: float, t: int) -> None:
    """In place. Both averages start at zero, and dividing by 1 − β^t takes that bias out."""
    rate, unbias = alpha / (1 - _BETA1**t), 1 / (1 - _BETA2**t)
    for i in range(len(flat)):
        mean[i] = _BETA1 * mean[i] + (1 - _BETA1) * grad[i]
        square[i] = _BETA2 * square[i] + (1 - _BETA2) * grad[i] ** 2
        flat[i] -= rate * mean[i] / (math.sqrt(unbias * square[i]) + _EPSILON)


def _minimize(
    objective: Objective, flat: Array, report: Report, method: str, options: dict[str, Any]
) -> None:
    from scipy.optimize import minimize

    def in_float64(weights: Array) -> tuple[float, Array]:
        J, grad = objective(weights)
        return J, grad.astype(float, copy=False)

    def callback(intermediate_result: Any) -> None:  # SciPy looks for this name
        report(intermediate_result.x, intermediate_result.fun)

    start = flat.astype(float)
    minimize(in_float64, start, jac=True, method=method, callback=callback, options=options)


def _iterate(
    objective: Objective, flat: Array, schedule: Schedule, report: Report, update: Update
) -> None:
    """An iteration is one pass over the examples. In batches, its cost is their mean."""
    m, size = schedule.examples, schedule.batch_size
    if size >= m:
        _, grad = objective(flat)
        for _ in range(schedule.iterations):
            flat = update(flat, grad)
            J, grad = objective(flat)
            report(flat, J)
        return
    for _ in range(schedule.iterations):
        order, total = schedule.rng.permutation(m), 0.0
        for rows in np.array_split(order, math.ceil(m / size)):  # no small, noisy last batch
            J, grad = objective(flat, rows)
            flat = update(flat, grad)
            total += J * len(rows)
        report(flat, total / m)
