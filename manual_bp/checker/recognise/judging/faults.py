"""Each known mistake, made on purpose: a replacement for one step of equations.py."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from manual_bp import equations
from manual_bp.checker.recognise.exchange import LEARNING_RATE, Variant
from manual_bp.checker.recognise.judging.model import Fault, Pass, Step
from manual_bp.equations import sigmoid, sigmoid_slope, tilde
from manual_bp.primitives import Array, zero_bias

Slope = Callable[[Array, Array], Any]

# What people write for g′, from z and a.
_SLOPES: dict[str, Slope] = {
    "z(1 − z)": lambda z, a: z * (1 - z),
    "a(1 − a)": lambda z, a: a * (1 - a),
    "1 − a²": lambda z, a: 1 - a**2,
    "1 − z²": lambda z, a: 1 - z**2,
    "g itself": lambda z, a: a,
    "the sigmoid's derivative": lambda z, a: sigmoid_slope(sigmoid(z)),
    "the sigmoid's derivative, at a": lambda z, a: sigmoid_slope(sigmoid(a)),
    "tanh's derivative": lambda z, a: 1 - np.tanh(z) ** 2,
    "ReLU's derivative": lambda z, a: 1.0 * (z > 0),
    "g(z) g(1 − z)": lambda z, a: a * sigmoid(1 - z),
}
# What they multiply δ at the output by.
_OUTPUT_SLOPES: list[Callable[[Pass, Array], Any]] = [
    lambda run, a: sigmoid_slope(a),
    lambda run, a: sigmoid_slope(sigmoid(a)),
    lambda run, a: run.steps.sigmoid_slope(a),  # the hidden layers' g′, right or wrong
    lambda run, a: sigmoid_slope(sigmoid(run.z[run.L])),
    lambda run, a: run.z[run.L] > 0,
]
# What they penalise in place of Θ̃: Θ, with zeros where it is spared.
_PENALISED: list[tuple[str, Callable[[Array], Array]]] = [
    ("bias-regularised", lambda Theta: Theta),
    ("first-row-exempt", lambda Theta: zero_bias(Theta.T).T),
    ("first-row-exempt", lambda Theta: zero_bias(zero_bias(Theta.T).T)),
]

LAST_EXAMPLE = Fault("last-example-only", "accumulate", lambda f, run, d, a: f(d[-1:], a[-1:]))
LOST_BIASES = Fault(
    "mutates-input",
    "affine",
    lambda step, run, Theta, a: step(zero_bias(Theta), a),
    "The biases are set to zero before the forward pass uses them.",
)


def known_faults(variant: Variant, depth: int) -> list[Fault]:
    """Every mistake of one step, likeliest first. A diagnosis finds the first seven as factors."""
    return [
        Fault("wrong-sign", "delta", lambda f, run, a, y: -f(a, y)),
        Fault("missing-mean", "gradient", lambda f, run, D, T, lam, m: f(D * m, T, lam, m)),
        Fault("mean-twice", "gradient", lambda f, run, D, T, lam, m: f(D / m, T, lam, m)),
        Fault("missing-regularisation", "gradient", lambda f, run, D, T, lam, m: f(D, T, 0, m)),
        Fault("regularisation-scale", "gradient", lambda f, run, D, T, lam, m: f(D, T, lam * m, m)),
        Fault("missing-mean", "gradient", lambda f, run, D, T, lam, m: f(D, T, lam, 1)),
        Fault("regularisation-scale", "gradient", lambda f, run, D, T, lam, m: f(D, T, lam / 2, m)),
        *backward_faults(variant, depth),
        *gradient_penalty_faults(),
        *cost_penalty_faults(depth),
    ]


def output_faults(variant: Variant) -> Iterator[Fault]:
    if variant[1:] == ("sigmoid", "squared"):
        yield Fault("missing-output-derivative", "delta", _without_slope)
        return
    for slope in _OUTPUT_SLOPES:
        yield Fault("extra-output-derivative", "delta", partial(_with_slope, slope))
    if variant[1] == "softmax":
        yield Fault("softmax-entrywise", "delta", lambda step, run, a, y: -y * (1 - a))


def backward_faults(variant: Variant, depth: int) -> Iterator[Fault]:
    """The mistakes that change δ or Δ by more than a factor, likeliest first."""
    hidden, L = tuple(range(2, depth + 1)), depth + 1
    yield from output_faults(variant)
    for layers in [None, hidden, (L,), *scopes(hidden)[1:]]:
        if layers != (L,):
            yield Fault("missing-derivative", "slope", lambda *_: 1.0, layers=layers or hidden)
        yield Fault("derivative-of-activation", "slope", _slope_at_a, layers=layers)
        yield from (wrong_slope(slope, words, layers) for words, slope in _SLOPES.items())
    for words, offset in (("above", 1), ("below", -1)):
        detail = f"It is taken at the layer {words}."
        yield Fault("wrong-derivative", "hidden_delta", partial(_slope_beside, offset), detail)
    if variant[1:] == ("sigmoid", "squared"):
        yield Fault("raw-error-sent-back", "hidden_delta", _raw_error, layers=(depth,))
        yield Fault("raw-error-sent-back", "hidden_delta", _raw_error)
    for layers in scopes(hidden):
        for padding in (None, 0.0, sigmoid_slope(sigmoid(np.ones(1))).item()):
            yield Fault(
                "wrong-bias-column", "hidden_delta", partial(_drop_last, padding), "", layers
            )
    for weights_too in (False, True):
        yield Fault("output-delta-reused", "hidden_delta", partial(_reuse_delta, weights_too))
    for layers in scopes(tuple(range(1, L))):
        yield LAST_EXAMPLE._replace(layers=layers)
        for of_all in (np.sum, np.mean):
            yield Fault(
                "bias-summed-without-axis", "accumulate", partial(_pool, of_all), "", layers
            )
        yield Fault("bias-before-derivative", "accumulate", _bias_before_slope, layers=layers)
        yield Fault("weight-for-input", "accumulate", _weight_for_input, layers=layers)
    yield Fault("accumulator-not-reset", "accumulate", _running_sums)
    for summed, sign in ((False, 1), (True, 1), (False, -1), (True, -1)):
        yield Fault("updated-too-early", "hidden_delta", partial(_update_first, summed, sign))


def wrong_slope(slope: Slope, words: str, layers: tuple[int, ...] | None) -> Fault:
    def replacement(step: Step, run: Pass, a: Array) -> Any:
        return slope(run.z[run.layer], a)

    return Fault("wrong-derivative", "slope", replacement, f"It is {words}.", layers)


def gradient_penalty_faults() -> Iterator[Fault]:
    ones = ("bias-gets-lambda", lambda Theta: np.insert(tilde(Theta), 0, 1, axis=1))
    for id, penalised in (*_PENALISED, ones):
        yield Fault(id, "gradient", partial(_gradient_penalising, penalised))


def cost_penalty_faults(depth: int) -> Iterator[Fault]:
    for layers in scopes(tuple(range(1, depth + 1))):
        for id, penalised in _PENALISED:
            yield Fault(id, "penalty", partial(_cost_penalising, penalised), layers=layers)
        if layers:
            yield Fault("missing-regularisation", "penalty", lambda *_: 0.0, layers=layers)


def unbracketed_penalty(depth: int) -> Fault:
    """`λ / (2 * m) * sum1 + sum2`"""
    detail = "The sum of squares is added outside the factor λ/2m, even when λ is 0."
    fault = Fault("regularisation-scale", "penalty", lambda f, run, T, lam: f(T, 2.0 * run.m))
    return fault._replace(detail=detail, layers=(depth,))


def scopes(layers: tuple[int, ...]) -> list[tuple[int, ...] | None]:
    """Everywhere, or in one layer."""
    return [None, *((l,) for l in layers if len(layers) > 1)]


def _without_slope(step: Step, run: Pass, a: Array, y: Array) -> Any:
    return step(a, y) / run.steps.sigmoid_slope(a)


def _with_slope(
    slope: Callable[[Pass, Array], Any], step: Step, run: Pass, a: Array, y: Array
) -> Any:
    return step(a, y) * slope(run, a)


def _slope_at_a(step: Step, run: Pass, a: Array) -> Any:
    return step(sigmoid(a) if run.layer == run.L else run.units.g(a))


def _slope_beside(offset: int, step: Step, run: Pass, Theta: Array, delta: Array, _: Array) -> Any:
    return step(Theta, delta, run.units.slope(run.units.g(run.z[max(run.layer + offset, 2)])))


def _raw_error(step: Step, run: Pass, Theta: Array, delta: Array, slope: Array) -> Any:
    error = _without_slope(run.units.delta, run, run.a[run.L], run.Y)
    for l in range(run.L - 1, run.layer, -1):
        error = step(run.Theta[l], error, 1)
    return step(Theta, error, slope)


def _drop_last(
    padding: Any, step: Step, run: Pass, Theta: Array, delta: Array, slope: Array
) -> Any:
    """The column goes before g′ multiplies, or afterwards, when g′ was padded for the bias."""
    if padding is not None and np.ndim(slope):
        slope = np.insert(1.0 * slope, 0, padding, axis=1)[:, :-1]
    return step(np.roll(Theta, 1, axis=1), delta, slope)


def _reuse_delta(both: bool, step: Step, run: Pass, Theta: Array, _: Array, slope: Array) -> Any:
    return step(
        run.Theta[run.L - 1] if both else Theta, run.units.delta(run.a[run.L], run.Y), slope
    )


def _update_first(
    summed: bool, sign: int, step: Step, run: Pass, Theta: Array, *rest: Array
) -> Any:
    Delta = sign * (run.m if summed else 1) * equations.accumulate(rest[0], run.a[run.layer])
    grad = equations.gradient(Delta, Theta, run.lam, run.m)
    return step(equations.descend(Theta, grad, LEARNING_RATE), *rest)


def _pool(of_all: Step, step: Step, run: Pass, delta: Array, a: Array) -> Any:
    Delta = step(delta, a)
    Delta[:, 0] = of_all(Delta[:, 0])
    return Delta


def _bias_before_slope(step: Step, run: Pass, delta: Array, a: Array) -> Any:
    Delta, l = step(delta, a), run.layer + 1
    if l < run.L:
        Delta[:, 0] = (run.delta[l + 1] @ tilde(run.Theta[l])).sum(axis=0)
    elif run.units.loss is run.steps.sigmoid_squared:
        Delta[:, 0] = (delta / sigmoid_slope(run.a[l])).sum(axis=0)
    return Delta


def _weight_for_input(step: Step, run: Pass, delta: Array, a: Array) -> Any:
    return step(delta, a)[:, :1] * np.insert(tilde(run.Theta[run.layer]), 0, 1, axis=1)


def _running_sums(step: Step, run: Pass, delta: Array, a: Array) -> Any:
    """Code that takes one example at a time gives, for each, the sum so far."""
    return step(delta * np.arange(run.m, 0, -1)[:, None], a)


def _gradient_penalising(
    penalised: Step, step: Step, run: Pass, Delta: Array, Theta: Array, lam: float, m: int
) -> Any:
    return step(Delta, Theta, 0.0, m) + lam / m * penalised(Theta)


def _cost_penalising(penalised: Step, step: Step, run: Pass, Theta: Array, lam: float) -> Any:
    return step(np.insert(penalised(Theta), 0, 0, axis=1), lam)
