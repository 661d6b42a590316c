"""What it means to agree with an oracle. No tolerance here is chosen: each is an error bound."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from importlib.util import find_spec
from typing import Any, NamedTuple

import numpy as np

from manual_bp.compiled import Objective, Schedule, can_compile
from manual_bp.core.functions import cost_and_gradient, trace
from manual_bp.primitives import Array
from manual_bp.verification.case import Case
from manual_bp_reference import Derivatives, differences, forward, precise, rounding

Implementation = Callable[[Case], Derivatives]

SATURATED = 20  # beyond this |z|, a sigmoid is within 2e-9 of 0 or 1
WELL_CONDITIONED = 1e-12  # in float64; the same number of roundoffs in float32
_MPMATH_BUDGET = 2500  # multiplications in a forward pass for each layer


class OracleComparison(NamedTuple):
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


class Findings(NamedTuple):
    """What came of one case."""

    comparisons: list[OracleComparison]
    saturated: bool
    well_conditioned: bool  # rounding can move none of J, the δs and the gradients by much

    @property
    def failure(self) -> str | None:
        """The first disagreement, which is the earliest step of backprop to go wrong."""
        return next((str(c) for c in self.comparisons if not c.ok), None)


def plain(case: Case) -> Derivatives:
    return Derivatives(*cost_and_gradient(*case), list(trace(*case).delta.values()))


def compiled(case: Case, schedule: Schedule | None = None) -> Derivatives:
    J, flat = Objective(*case, schedule=schedule)(case.net.unroll())
    return Derivatives(J, case.net.reshape(flat), [])


def compiled_in_pieces(case: Case) -> Derivatives:
    """Cut so finely that even a few examples cross the edges of blocks and threads."""
    m = len(case.X)
    return compiled(case, Schedule(block=min(1 + m // 8, 100), threads=3, divided=m == 1))


def implementations() -> dict[str, Implementation]:
    """Those that can run here."""
    fast = {"compiled": compiled, "compiled, in pieces": compiled_in_pieces}
    return {"NumPy": plain, **(fast if can_compile() else {})}


def has_jax() -> bool:
    """JAX is not built for every machine."""
    return find_spec("jax") is not None


def compare(case: Case, checked: Mapping[str, Implementation] | None = None) -> Findings:
    """J, every δ and every gradient of each implementation, against each oracle that applies."""
    problem = thetas, X, *_ = case.for_oracles()
    results = {name: run(case) for name, run in (checked or implementations()).items()}
    jax = None
    if has_jax():
        from manual_bp_reference import embedding

        jax = embedding.differentiate(*problem)
    # The bounds need only the sizes of the δs, and the directions only the gradient's signs.
    rough = jax or plain(case)
    ours = theirs = rounding.bounds(*problem, rough.deltas)
    if case.net.dtype != np.float64:
        ours = rounding.bounds(*problem, rough.deltas, case.net.dtype)
    expected, e_ours, e_theirs = map(_in_order, (rough, ours, theirs))
    allowed = {quantity: e_ours[quantity] + e_theirs[quantity] for quantity in expected}

    rng, zs = np.random.default_rng(0), forward.weighted_inputs(thetas, X, case.net.hidden)
    directions = [_direction(grad, rng) for grad in rough.grads]
    saturated = any(abs(z).max() > SATURATED for z in zs)
    slopes: dict[str, Sequence[differences.Estimate | None]] = {
        "finite differences": differences.directional(*problem, directions, theirs.cost)
    }
    if saturated and len(X) * case.net.n_params * len(thetas) <= _MPMATH_BUDGET:
        slopes["mpmath"] = precise.directional(*problem, directions)
    J = forward.cost_from(zs[-1], thetas, *problem[2:])

    rows: list[_Row] = []
    for name, found in results.items():
        if jax:
            values = _in_order(found)
            rows += [(name, "jax.grad", q, values[q], expected[q], allowed[q]) for q in values]
        rows.append((name, "finite differences", "J", found.cost, J, allowed["J"]))
        for l, layer in enumerate(zip(found.grads, ours.grads, directions, strict=True)):
            slope, e_slope = _slope(*layer)
            rows += [
                (name, oracle, f"∂J/∂Θ{l + 1}", slope, known.value, e_slope + known.error)
                for oracle, estimates in slopes.items()
                if (known := estimates[l])
            ]
    limit = WELL_CONDITIONED * float(np.finfo(case.net.dtype).eps) / np.finfo(np.float64).eps
    scales, bounds = _largest(expected.values()), _largest(allowed.values())
    return Findings(_judged(rows), saturated, bool((bounds <= limit * scales)[scales > 0].all()))


_Row = tuple[str, str, str, Any, Any, Any]  # a comparison's names, then value, expected and bound


def _in_order(result: Derivatives) -> dict[str, Any]:
    """Each quantity, in the order that backprop computes them."""
    quantities: dict[str, Any] = {"J": result.cost}
    for i in reversed(range(len(result.grads))):
        if result.deltas:
            quantities[f"δ{i + 2}"] = result.deltas[i]
        quantities[f"∂J/∂Θ{i + 1}"] = result.grads[i]
    return quantities


def _direction(grad: Array, rng: np.random.Generator) -> Array:
    """Random, but uphill in every entry, so that the slope is no remnant of cancellation."""
    return np.copysign(rng.uniform(0.1, 1, grad.shape), grad)


def _slope(grad: Array, e_grad: Array, direction: Array) -> tuple[Any, Any]:
    if grad.shape != direction.shape:
        return np.nan, np.nan
    summing = grad.size * np.finfo(np.float64).eps * abs(grad)
    return np.vdot(grad, direction), np.vdot(e_grad + summing, abs(direction))


@np.errstate(over="ignore", invalid="ignore")
def _judged(rows: list[_Row]) -> list[OracleComparison]:
    """All rows' entries end to end, as NumPy takes far longer over each small array alone."""
    *names, values, expected, bounds = zip(*rows, strict=True)
    pairs = zip(map(np.asarray, values), map(np.asarray, expected), strict=True)
    values = tuple(ours if ours.shape == right.shape else right * np.nan for ours, right in pairs)
    (value, starts), (right, _), (bound, _) = map(_joined, (values, expected, bounds))
    error = np.where(np.isfinite(bound), abs(value - right), np.nan)
    numbers = np.maximum.reduceat([abs(right), error, bound, error / bound], starts, axis=1)
    return list(map(OracleComparison, *names, *numbers.tolist()))


def _largest(arrays: Iterable[Any]) -> Array:
    entries, starts = _joined(arrays)
    return np.maximum.reduceat(abs(entries), starts)


def _joined(arrays: Iterable[Any]) -> tuple[Array, Array]:
    """The entries of all, and where each array starts among them."""
    flat = [np.asarray(array).ravel() for array in arrays]
    return np.concatenate(flat), np.cumsum([0, *map(len, flat[:-1])])
