"""The worked example as steps, each with its arithmetic written out."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from manual_bp.equations import penalty
from manual_bp.lesson.example import Example, ThreeWays
from manual_bp.lesson.typesetting import brief

_MOST_TERMS = 4  # of a sum over examples

_LOSSES = {
    ("sigmoid", "cross_entropy"): "−{y} × log({a}) − (1 − {y}) × log(1 − {a})",
    ("softmax", "cross_entropy"): "−{y} × log({a})",
    ("sigmoid", "squared"): "({a} − {y})² / 2",
    ("linear", "squared"): "({a} − {y})² / 2",
}
_SLOPES = {"sigmoid": "{a} × (1 − {a})", "tanh": "(1 − {a}²)", "relu": "{slope}"}


class Row(NamedTuple):
    symbol: str  # LaTeX
    working: str  # a newline marks the best place to break it
    values: ThreeWays


class Step(NamedTuple):
    """`kind` and `layer` name what is worked out, as in a trace: "delta", 2."""

    kind: str
    layer: int
    equation: str
    rows: list[Row]


def steps(example: Example, n: int) -> list[Step]:
    """Example n forward and back, then the sums over all examples."""
    L = example.L
    plan = [("x", 1, "E1", _inputs)]
    for l in range(2, L + 1):
        plan += [("z", l, "E1", _weighted_inputs), ("a", l, "E2", _activations)]
    plan += [("cost", L, "E3", _cost), ("delta", L, "E5", _output_deltas)]
    plan += [("delta", l, "E6", _hidden_deltas) for l in range(L - 1, 1, -1)]
    for l in range(L - 1, 0, -1):
        plan += [("Delta", l, "E7", _sums), ("grad", l, "E8", _gradients)]
    return [Step(kind, l, label, list(rows(example, l, n))) for kind, l, label, rows in plan]


def _inputs(example: Example, l: int, n: int) -> Iterator[Row]:
    for j, x in enumerate(example.X[n]):
        yield Row(_unit("a", l, j), "", ThreeWays(x))
    for k, y in enumerate(example.Y[n]):
        yield Row(f"y_{k + 1}", "", ThreeWays(y))


def _weighted_inputs(example: Example, l: int, n: int) -> Iterator[Row]:
    t = example.trace
    for j, (bias, *weights) in enumerate(example.net.Theta[l - 1]):
        working = f"{brief(bias)} + {_products(weights, t.a[l - 1][n])}"
        yield Row(_unit("z", l, j), working, ThreeWays(t.z[l][n, j]))


def _activations(example: Example, l: int, n: int) -> Iterator[Row]:
    net, z = example.net, example.trace.z[l][n]
    kind = net.output if l == example.L else net.hidden
    for j, a in enumerate(example.trace.a[l][n]):
        working = f"{kind}({brief(z[j])})"
        if kind == "softmax":
            exponentials = [f"exp({brief(z_k)})" for z_k in z]
            working = f"{exponentials[j]} / ({' + '.join(exponentials)})"
        yield Row(_unit("a", l, j), working, ThreeWays(a))


def _cost(example: Example, l: int, n: int) -> Iterator[Row]:
    net, t = example.net, example.trace
    losses = net.units.loss(t.z[l], example.Y)
    for k, (a, y) in enumerate(zip(t.a[l][n], example.Y[n], strict=True)):
        working = _LOSSES[net.output, net.loss].format(a=_operand(a), y=_operand(y))
        if net.loss == "cross_entropy" and brief(a) in ("0", "1"):
            working = ""  # a has rounded, so its logarithms would be wrong; the code uses z
        yield Row(rf"\ell_{k + 1}", working, ThreeWays(losses[n, k]))
    of_each = losses.sum(axis=1)
    working = " + ".join(map(brief, of_each[:_MOST_TERMS])) + _remaining(example.m)
    yield Row(r"\text{all losses}", working, ThreeWays(of_each.sum()))
    squares = sum(2 * penalty(theta, 1) for theta in net.thetas)
    penalties = sum(penalty(theta, example.lam) for theta in net.thetas)
    working = f"{brief(example.lam)} / 2 × {brief(squares)}"
    yield Row(r"\text{penalty}", working, ThreeWays(penalties))
    working = f"({brief(of_each.sum())} + {brief(penalties)}) / {example.m}"
    yield Row("J", working, example.cost())


def _output_deltas(example: Example, l: int, n: int) -> Iterator[Row]:
    for k, (a, y) in enumerate(zip(example.trace.a[l][n], example.Y[n], strict=True)):
        working = f"{brief(a)} − {_operand(y)}"
        if example.net.variant[1:] == ("sigmoid", "squared"):
            working = f"({working}) × {_SLOPES['sigmoid'].format(a=brief(a))}"
        yield Row(_unit(r"\delta", l, k), working, example.delta(l, n, k))


def _hidden_deltas(example: Example, l: int, n: int) -> Iterator[Row]:
    net, t = example.net, example.trace
    slopes = net.units.slope(t.a[l][n])
    for j, a in enumerate(t.a[l][n]):
        slope = _SLOPES[net.hidden].format(a=_operand(a), slope=brief(slopes[j]))
        working = f"({_products(net.Theta[l][:, j + 1], t.delta[l + 1][n])})\n× {slope}"
        yield Row(_unit(r"\delta", l, j), working, example.delta(l, n, j))


def _sums(example: Example, l: int, n: int) -> Iterator[Row]:
    t = example.trace
    for i, j in np.ndindex(t.Delta[l].shape):
        deltas = t.delta[l + 1][:_MOST_TERMS, i]
        sources = t.a[l][:_MOST_TERMS, j - 1] if j else np.ones_like(deltas)
        working = _products(deltas, sources) + _remaining(example.m)
        yield Row(rf"\Delta_{{{i + 1}{j}}}^{{({l})}}", working, example.Delta(l, i, j))


def _gradients(example: Example, l: int, n: int) -> Iterator[Row]:
    for (i, j), weight in np.ndenumerate(example.net.Theta[l]):
        total = brief(example.trace.Delta[l].item(i, j))
        if j:
            total = f"({total} + {_products([example.lam], [weight])})"
        symbol = rf"\partial J / \partial \Theta_{{{i + 1}{j}}}^{{({l})}}"
        yield Row(symbol, f"{total} / {example.m}", example.grad(l, i, j))


def _unit(symbol: str, l: int, j: int) -> str:
    return f"{symbol}_{j + 1}^{{({l})}}"


def _operand(x: float) -> str:
    return f"({brief(x)})" if x < 0 else brief(x)


def _products(left: Iterable[float], right: Iterable[float]) -> str:
    return " + ".join(f"{_operand(u)} × {_operand(v)}" for u, v in zip(left, right, strict=True))


def _remaining(m: int) -> str:
    return f" + … ({m:,} terms)" if m > _MOST_TERMS else ""
