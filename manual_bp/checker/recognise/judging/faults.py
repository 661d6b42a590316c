"""Each known mistake, made on purpose: a replacement for one step of equations.py."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from manual_bp import equations
from manual_bp.checker.recognise.exchange import LEARNING_RATE, Variant
from manual_bp.checker.recognise.judging.model import Fault, Run
from manual_bp.equations import Layers, sigmoid, sigmoid_slope, tilde
from manual_bp.primitives import Array, zero_bias

Step = Callable[..., Any]

# What people write for g′, from z and a.
_SLOPES: dict[str, Callable[[Array, Array], Array]] = {
    "z(1 − z)": lambda z, a: z * (1 - z),
    "a(1 − a)": lambda z, a: a * (1 - a),
    "the sigmoid's derivative": lambda z, a: sigmoid_slope(sigmoid(z)),
    "the sigmoid's derivative, at a": lambda z, a: sigmoid_slope(sigmoid(a)),
    "1 − a²": lambda z, a: 1 - a**2,
    "1 − z²": lambda z, a: 1 - z**2,
    "tanh's derivative": lambda z, a: 1 - np.tanh(z) ** 2,
    "ReLU's derivative": lambda z, a: 1.0 * (z > 0),
    "g itself": lambda z, a: a,
    "1 − a": lambda z, a: 1 - a,
    "a(1 + a)": lambda z, a: a * (1 + a),
    "a(1 − z)": lambda z, a: a * (1 - z),
    "g(z) g(1 − z)": lambda z, a: a * sigmoid(1 - z),
}


def backward_faults(variant: Variant, depth: int) -> Iterator[Fault]:
    """The mistakes that change δ or Δ, likeliest first."""
    hidden, L = tuple(range(2, depth + 1)), depth + 1
    yield from output_faults(variant)
    sloped = [None, hidden, (L,), *((l,) for l in hidden if len(hidden) > 1)]
    for layers in sloped:
        if layers != (L,):
            yield Fault("missing-derivative", "slope", lambda *_: 1.0, layers=layers or hidden)
        yield Fault("derivative-of-activation", "slope", _slope_at_a, layers=layers)
        for words, slope in _SLOPES.items():
            yield Fault("wrong-derivative", "slope", _other_slope(slope), f"It is {words}.", layers)
    for words, offset in (("above", 1), ("below", -1)):
        detail = f"It is taken at the layer {words}."
        yield Fault("wrong-derivative", "hidden_delta", _slope_of_neighbour(offset), detail)
    for layers in _scopes(hidden):
        for shifted in (None, 0.0, sigmoid_slope(sigmoid(np.ones(1))).item()):
            yield Fault("wrong-bias-column", "hidden_delta", _drop_last(shifted), layers=layers)
    yield Fault("output-delta-reused", "hidden_delta", _reuse_delta)
    yield Fault("output-delta-reused", "hidden_delta", _reuse_delta_and_weights)
    for layers in _scopes(tuple(range(1, L))):
        yield replace(LAST_EXAMPLE, layers=layers)
    for summed, sign in ((False, 1), (True, 1), (False, -1), (True, -1)):
        yield Fault("updated-too-early", "hidden_delta", _update_first(summed, sign))


def output_faults(variant: Variant) -> Iterator[Fault]:
    if variant[1:] == ("sigmoid", "squared"):
        yield Fault("missing-output-derivative", "delta", _without_slope)
        return
    for slope in (
        lambda run, a: sigmoid_slope(a),
        lambda run, a: sigmoid_slope(sigmoid(a)),
        lambda run, a: run.steps.sigmoid_slope(a),  # the hidden layers' g′, right or wrong
        lambda run, a: sigmoid_slope(sigmoid(run.z[run.L])),
        lambda run, a: run.z[run.L] > 0,
    ):
        yield Fault("extra-output-derivative", "delta", _with_slope(slope))


def _without_slope(step: Step, run: Run, a: Array, y: Array) -> Array:
    return step(a, y) / run.steps.sigmoid_slope(a)


def _with_slope(slope: Callable[[Run, Array], Array]) -> Step:
    return lambda step, run, a, y: step(a, y) * slope(run, a)


def _slope_at_a(step: Step, run: Run, a: Array) -> Array:
    return step(sigmoid(a) if run.layer == run.L else run.units.g(a))


def _other_slope(slope: Callable[[Array, Array], Array]) -> Step:
    return lambda step, run, a: slope(run.z[run.layer], a)


def _slope_of_neighbour(offset: int) -> Step:
    def hidden_delta(step: Step, run: Run, Theta: Array, delta: Array, slope: Array) -> Array:
        l = max(run.layer + offset, 2)
        return step(Theta, delta, run.units.slope(run.units.g(run.z[l])))

    return hidden_delta


def _drop_last(bias_slope: float | None) -> Step:
    """The column goes before g′ multiplies, or afterwards, when g′ was padded for the bias."""

    def hidden_delta(step: Step, run: Run, Theta: Array, delta: Array, slope: Array) -> Array:
        if bias_slope is not None and np.ndim(slope):
            slope = np.insert(1.0 * slope, 0, bias_slope, axis=1)[:, :-1]
        return step(np.roll(Theta, 1, axis=1), delta, slope)

    return hidden_delta


def _reuse_delta(step: Step, run: Run, Theta: Array, delta: Array, slope: Array) -> Array:
    return step(Theta, run.units.delta(run.a[run.L], run.problem.Y), slope)


def _reuse_delta_and_weights(step: Step, run: Run, _: Array, delta: Array, slope: Array) -> Array:
    return _reuse_delta(step, run, run.Theta[run.L - 1], delta, slope)


def _update_first(summed: bool, sign: int) -> Step:
    def hidden_delta(step: Step, run: Run, Theta: Array, delta: Array, slope: Array) -> Array:
        m, Delta = run.problem.m, equations.accumulate(delta, run.a[run.layer])
        grad = equations.gradient(sign * (m if summed else 1) * Delta, Theta, run.problem.lam, m)
        return step(equations.descend(Theta, grad, LEARNING_RATE), delta, slope)

    return hidden_delta


LAST_EXAMPLE = Fault(
    "last-example-only", "accumulate", lambda step, run, delta, a: step(delta[-1:], a[-1:])
)

# Zeroing column 0 of a view, to spare it the penalty, before the forward pass has used it.
LOST_BIASES = Fault(
    "mutates-input",
    "affine",
    lambda step, run, Theta, a: step(zero_bias(Theta), a),
    "The biases are set to zero before the forward pass uses them.",
)


def layout_faults(depth: int) -> Iterator[Fault]:
    """The right numbers in the wrong places."""
    for layers in _scopes(tuple(range(1, depth + 1))):
        for start in (0, 1):  # all of Θ, or only its weights
            for read, write in ("CF", "FC"):
                scramble = _transposing(read, write, start, layers)
                yield Fault("transposed-gradient", "cost_and_gradient", scramble)
    for order in "CF":
        detail = "The layers come in reverse order."
        yield Fault("transposed-gradient", "cost_and_gradient", _reversing(order), detail)


def _transposing(read: Any, write: Any, start: int, layers: tuple[int, ...] | None) -> Step:
    def cost_and_gradient(step: Step, run: Run, *arguments: Any) -> tuple[Any, Layers]:
        J, grad = step(*arguments)
        for l in layers or grad:
            block = grad[l][:, start:]
            block[:] = block.flatten(read).reshape(block.shape, order=write)
        return J, grad

    return cost_and_gradient


def _reversing(order: Any) -> Step:
    def cost_and_gradient(step: Step, run: Run, *arguments: Any) -> tuple[Any, Layers]:
        J, grad = step(*arguments)
        flat = np.concatenate([grad[l].ravel(order) for l in reversed(grad)])
        pieces = np.split(flat, np.cumsum([g.size for g in grad.values()])[:-1])
        return J, {l: pieces[l - 1].reshape(g.shape, order=order) for l, g in grad.items()}

    return cost_and_gradient


# What is penalised in place of Θ̃: each gives Θ with zeros where it is spared.
_PENALISED: list[tuple[str, Callable[[Array], Array]]] = [
    ("bias-regularised", lambda Theta: Theta),
    ("first-row-exempt", lambda Theta: zero_bias(Theta.T).T),
    ("first-row-exempt", lambda Theta: zero_bias(zero_bias(Theta.T).T)),
]


def gradient_penalty_faults(layer: int) -> Iterator[Fault]:
    ones = ("bias-gets-lambda", lambda Theta: np.insert(tilde(Theta), 0, 1, axis=1))
    for id, penalised in (*_PENALISED, ones):
        yield Fault(id, "gradient", _gradient_penalising(penalised), layers=(layer,))


def _gradient_penalising(penalised: Callable[[Array], Array]) -> Step:
    def gradient(step: Step, run: Run, Delta: Array, Theta: Array, lam: float, m: int) -> Array:
        return step(Delta, Theta, 0.0, m) + lam / m * penalised(Theta)

    return gradient


def cost_penalty_faults(depth: int) -> Iterator[Fault]:
    for layers in _scopes(tuple(range(1, depth + 1))):
        for id, penalised in _PENALISED:
            yield Fault(id, "penalty", _cost_penalising(penalised), layers=layers)
        if layers:
            yield Fault("missing-regularisation", "penalty", lambda *_: 0.0, layers=layers)


def _cost_penalising(penalised: Callable[[Array], Array]) -> Step:
    return lambda step, run, Theta, lam: step(np.insert(penalised(Theta), 0, 0, axis=1), lam)


def unbracketed_penalty(depth: int) -> Fault:
    """`λ / (2 * m) * sum1 + sum2`"""
    return Fault(
        "regularisation-scale",
        "penalty",
        lambda step, run, Theta, lam: step(Theta, 2.0 * run.problem.m),
        "The sum of squares is added outside the factor λ/2m, even when λ is 0.",
        (depth,),
    )


def _scopes(layers: tuple[int, ...]) -> list[tuple[int, ...] | None]:
    """Everywhere, or in one layer."""
    return [None, *((l,) for l in layers if len(layers) > 1)]
