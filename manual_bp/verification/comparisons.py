"""What it means to agree with an oracle. No tolerance here is chosen: each is an error bound."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from manual_bp.compiled import Objective, Schedule
from manual_bp.core.functions import cost_and_gradient, trace
from manual_bp.primitives import Array
from manual_bp.verification.case import Case
from manual_bp_reference import Derivatives, differences, embedding, precise, rounding

Implementation = Callable[[Case], Derivatives]

SATURATED = 20  # beyond this |z|, a sigmoid is within 2e-9 of 0 or 1
_MPMATH_BUDGET = 2500  # multiplications in a forward pass for each layer


class Comparison(NamedTuple):
    """One array against one oracle. Each number is the largest over its entries."""

    implementation: str
    oracle: str
    quantity: str
    scale: float
    error: float
    bound: float
    used: float  # error / bound: each entry is held to its own bound

    @property
    def ok(self) -> bool:
        return self.used <= 1  # false for NaN

    @property
    def relative_error(self) -> float:
        return self.error / self.scale if self.scale else 0.0

    def __str__(self) -> str:
        return (
            f"{self.quantity} ({self.implementation}) differs from {self.oracle} by "
            f"{self.error:.1e} on a scale of {self.scale:.1e}: {self.used:.1e} times what "
            "rounding allows"
        )


def plain(case: Case) -> Derivatives:
    return Derivatives(*cost_and_gradient(*case), list(trace(*case).delta.values()))


def compiled(case: Case, schedule: Schedule | None = None) -> Derivatives:
    J, flat = Objective(*case, schedule=schedule)(case.net.unroll())
    return Derivatives(J, case.net.reshape(flat), [])


def compiled_in_pieces(case: Case) -> Derivatives:
    """Cut so finely that even a few examples cross the edges of blocks and threads."""
    return compiled(case, Schedule(block=min(1 + len(case.X) // 8, 100), share=1, threads=3))


IMPLEMENTATIONS = {"NumPy": plain, "compiled": compiled, "compiled, in pieces": compiled_in_pieces}


def compare(
    case: Case, implementations: Mapping[str, Implementation] = IMPLEMENTATIONS
) -> list[Comparison]:
    """J, every δ and every gradient of each implementation, against each oracle that applies."""
    problem = case.for_oracles()
    jax = embedding.differentiate(*problem)
    theirs = rounding.bounds(*problem, jax.deltas)
    ours = theirs
    if case.net.dtype != np.float64:
        ours = rounding.bounds(*problem, jax.deltas, case.net.dtype)

    rng = np.random.default_rng(0)
    directions = [_direction(grad, rng) for grad in jax.grads]
    slopes: dict[str, Sequence[differences.Estimate | None]] = {
        "finite differences": differences.directional(*problem, directions, theirs.cost)
    }
    if len(case.X) * case.net.n_params * len(directions) <= _MPMATH_BUDGET and is_saturated(case):
        slopes["mpmath"] = precise.directional(*problem, directions)

    comparisons = []
    for name, implementation in implementations.items():
        found = implementation(case)
        for quantity, (value, expected, e_ours, e_theirs) in _in_order(found, jax, ours, theirs):
            comparisons.append(
                _judge(name, "jax.grad", quantity, value, expected, e_ours + e_theirs)
            )
        for oracle, estimates in slopes.items():
            layers = zip(found.grads, ours.grads, directions, estimates, strict=True)
            for l, (grad, e_grad, direction, estimate) in enumerate(layers, start=1):
                if estimate is not None:
                    slope, e_slope = _slope(grad, e_grad, direction)
                    numbers = slope, estimate.value, e_slope + estimate.error
                    comparisons.append(_judge(name, oracle, f"∂J/∂Θ{l}", *numbers))
    return comparisons


def require_agreement(comparisons: list[Comparison]) -> None:
    """Raise on the first disagreement, which is the earliest step of backprop to go wrong."""
    for comparison in comparisons:
        if not comparison.ok:
            raise Disagreement(str(comparison))


class Disagreement(AssertionError):
    """An implementation and an oracle differ by more than rounding."""


def is_saturated(case: Case) -> bool:
    return any(abs(z).max() > SATURATED for z in trace(*case).z.values())


def _in_order(*results: Derivatives) -> Iterator[tuple[str, list[Any]]]:
    """Each quantity of the first result, in the order that backprop computes them."""
    yield "J", [result.cost for result in results]
    for i in reversed(range(len(results[1].grads))):
        if results[0].deltas:
            yield f"δ{i + 2}", [result.deltas[i] for result in results]
        yield f"∂J/∂Θ{i + 1}", [result.grads[i] for result in results]


def _direction(grad: Array, rng: np.random.Generator) -> Array:
    """Random, but uphill in every entry, so that the slope is no remnant of cancellation."""
    return np.copysign(rng.uniform(0.1, 1, grad.shape), grad)


def _slope(grad: Array, e_grad: Array, direction: Array) -> tuple[Any, Any]:
    summing = grad.size * np.finfo(np.float64).eps * abs(grad)
    return np.vdot(grad, direction), np.vdot(e_grad + summing, abs(direction))


def _judge(
    implementation: str, oracle: str, quantity: str, value: Any, expected: Any, bound: Any
) -> Comparison:
    errors = np.abs(value - expected)
    if np.shape(value) != np.shape(expected) or not np.isfinite(bound).all():
        errors = errors * np.nan
    # In order: the scale, the error, the bound, and the share of the bound that is used.
    with np.errstate(over="ignore"):
        numbers = np.abs(expected), errors, np.asarray(bound), errors / bound
    return Comparison(implementation, oracle, quantity, *(float(x.max()) for x in numbers))
