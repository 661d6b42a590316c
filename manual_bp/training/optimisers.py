"""The optimisers. Each moves the unrolled weights, reports every step, and says why it ended."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from manual_bp.equations import descend
from manual_bp.primitives import Array

Objective = Callable[..., tuple[float, Array]]  # (weights, rows) -> J, gradient
Report = Callable[[Array, float], None]  # (weights, J)
Update = Callable[[Array, Array], Array]  # (weights, gradient) -> weights

_BETA1, _BETA2, _EPSILON = 0.9, 0.999, 1e-8  # Kingma and Ba's values


class Settings(NamedTuple):
    iterations: int
    alpha: float
    batch_size: int
    examples: int
    rng: np.random.Generator


def lbfgs(objective: Objective, flat: Array, settings: Settings, report: Report) -> str:
    options = {"maxiter": settings.iterations, "maxfun": math.inf, "gtol": 1e-7, "ftol": 1e-12}
    return _minimize(objective, flat, report, "L-BFGS-B", options)


def cg(objective: Objective, flat: Array, settings: Settings, report: Report) -> str:
    """Polak and Ribière's conjugate gradient, as in the course's fmincg."""
    return _minimize(objective, flat, report, "CG", {"maxiter": settings.iterations, "gtol": 1e-7})


def gd(objective: Objective, flat: Array, settings: Settings, report: Report) -> str:
    return _iterate(
        objective, flat, settings, report, lambda w, grad: descend(w, grad, settings.alpha)
    )


def adam(objective: Objective, flat: Array, settings: Settings, report: Report) -> str:
    mean, square, t = np.zeros_like(flat), np.zeros_like(flat), 0

    def update(weights: Array, grad: Array) -> Array:
        """Both averages start at zero, and dividing by 1 − β^t takes that bias out."""
        nonlocal mean, square, t
        t += 1
        mean += (1 - _BETA1) * (grad - mean)
        square += (1 - _BETA2) * (grad * grad - square)
        unbias = math.sqrt(1 - _BETA2**t)
        rate = settings.alpha * unbias / (1 - _BETA1**t)
        return weights - rate * mean / (np.sqrt(square) + _EPSILON * unbias)

    return _iterate(objective, flat, settings, report, update)


OPTIMISERS = {"lbfgs": lbfgs, "cg": cg, "gd": gd, "adam": adam}


def minimum(objective: Objective, flat: Array, iterations: int) -> Array:
    """Where L-BFGS ends, roughly, with nobody watching."""
    from scipy.optimize import minimize

    options = {"maxiter": iterations, "ftol": 1e-5}
    return minimize(objective, flat.astype(float), jac=True, method="L-BFGS-B", options=options).x


def _minimize(
    objective: Objective, flat: Array, report: Report, method: str, options: dict[str, Any]
) -> str:
    from scipy.optimize import minimize

    def in_float64(weights: Array) -> tuple[float, Array]:
        J, grad = objective(weights)
        return J, grad.astype(float, copy=False)

    def callback(intermediate_result: Any) -> None:  # SciPy looks for this name
        report(intermediate_result.x, intermediate_result.fun)

    start = flat.astype(float)
    result = minimize(
        in_float64, start, jac=True, method=method, callback=callback, options=options
    )
    return {0: "converged", 1: "iterations"}.get(result.status, "stalled")


def _iterate(
    objective: Objective, flat: Array, settings: Settings, report: Report, update: Update
) -> str:
    """An iteration is one pass over the examples. In batches, its cost is their mean."""
    m, size = settings.examples, settings.batch_size
    if size >= m:
        _, grad = objective(flat)
        for _ in range(settings.iterations):
            flat = update(flat, grad)
            J, grad = objective(flat)
            report(flat, J)
        return "iterations"
    for _ in range(settings.iterations):
        order, total = settings.rng.permutation(m), 0.0
        for rows in np.array_split(order, math.ceil(m / size)):  # no small, noisy last batch
            J, grad = objective(flat, rows)
            flat = update(flat, grad)
            total += J * len(rows)
        report(flat, total / m)
    return "iterations"
