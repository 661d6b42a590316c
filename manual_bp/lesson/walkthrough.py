"""A calculation as steps, each row with its working.

A row's result is what equations.py gave. Its working is a formula in earlier results.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from operator import add
from typing import Any, NamedTuple

import numpy as np

from manual_bp.lesson.arithmetic import Number
from manual_bp.lesson.calculation import Calculation

_quoted = np.frompyfunc(Number.quote, 1, 1)


class Row(NamedTuple):
    symbol: str  # LaTeX
    result: Number
    working: Number | None = None
    entry: tuple[int, ...] | None = None  # where the result is in its array of a trace
    labels: Sequence[str] = ()  # one for each term of the working


class WorkedStep(NamedTuple):
    """`kind` and `layer` name what is worked out, as in a trace: "delta", 2."""

    kind: str
    layer: int
    equation: str
    n: int | None  # the example, or None for them all
    rows: list[Row]


@np.errstate(all="ignore")  # a working may take the logarithm of 0; it is then not shown
def steps(c: Calculation, penalised: bool = True) -> list[WorkedStep]:
    """Each example forward and back, then the sums over them all, and a step of descent."""
    L, plan = c.example.L, list[tuple[Any, ...]]()
    for n in range(len(c.X)):
        plan += [("x", 1, "E1", n, _inputs(c, n))]
        for l in range(2, L + 1):
            plan += [("z", l, "E1", n, _weighted_inputs(c, l, n))]
            plan += [("a", l, "E2", n, _activations(c, l, n))]
        plan += [("loss", L, "E3", n, _loss(c, n)), ("delta", L, "E5", n, _output_deltas(c, n))]
        plan += [("delta", l, "E6", n, _hidden_deltas(c, l, n)) for l in range(L - 1, 1, -1)]
    plan += [("cost", L, "E3", None, _cost(c, penalised))]
    for l in range(L - 1, 0, -1):
        plan += [("Delta", l, "E7", None, _sums(c, l))]
        plan += [("grad", l, "E8", None, _gradients(c, l, penalised))]
    plan += [("updated", l, "E9", None, _updates(c, l)) for l in range(L - 1, 0, -1)]
    return [WorkedStep(kind, l, label, n, list(rows)) for kind, l, label, n, rows in plan]


def _inputs(c: Calculation, n: int) -> Iterator[Row]:
    yield from (Row(f"a_{{{j}}}^{{(1)}}", x) for j, x in enumerate(c.X[n], start=1))
    yield from (Row(f"y_{{{k}}}", y) for k, y in enumerate(c.Y[n], start=1))


def _weighted_inputs(c: Calculation, l: int, n: int) -> Iterator[Row]:
    a = _quoted(c.worked.a[l - 1][n])
    workings = [_sum([row[0], *row[1:] * a]) for row in _quoted(c.Theta[l - 1])]
    return _unit_rows("z", l, n, c.worked.z[l], workings)


def _activations(c: Calculation, l: int, n: int) -> Iterator[Row]:
    z = _quoted(c.worked.z[l][n])
    if l < c.example.L:
        workings = c.units.g(z)
    elif c.example.net.output == "softmax":  # on paper, without the shift
        workings = np.exp(z) / _sum(np.exp(z))
    else:
        workings = c.units.output(z)
    return _unit_rows("a", l, n, c.worked.a[l], workings)


def _loss(c: Calculation, n: int) -> Iterator[Row]:
    workings = c.loss_on_paper(_quoted(c.worked.a[c.example.L][n]), _quoted(c.Y[n]))
    losses, whole = c.worked.losses[n], f"C_{{{n + 1}}}"
    if len(losses) == 1:
        yield Row(whole, losses[0], workings[0], (n,))
        return
    for k, (loss, working) in enumerate(zip(losses, workings, strict=True), start=1):
        yield Row(rf"\ell(h_{{{k}}}, y_{{{k}}})", loss, working)
    yield Row(whole, c.worked.loss[n], _sum(_quoted(losses)), (n,))


def _output_deltas(c: Calculation, n: int) -> Iterator[Row]:
    L = c.example.L
    workings = c.units.delta(_quoted(c.worked.a[L][n]), _quoted(c.Y[n]))
    return _unit_rows(r"\delta", L, n, c.worked.delta[L], workings)


def _hidden_deltas(c: Calculation, l: int, n: int) -> Iterator[Row]:
    collected = _quoted(c.steps.tilde(c.Theta[l])).T @ _quoted(c.worked.delta[l + 1][n])
    workings = collected * c.units.slope(_quoted(c.worked.a[l][n]))
    return _unit_rows(r"\delta", l, n, c.worked.delta[l], workings)


def _cost(c: Calculation, penalised: bool) -> Iterator[Row]:
    losses = [*c.worked.loss, c.more_loss] if c.more else c.worked.loss
    yield Row(r"\text{losses}", c.worked.total_loss, _sum(_quoted(losses)), labels=_examples(c))
    total = c.worked.total_loss.quote()
    if penalised:
        squares = []
        for l, theta in c.Theta.items():
            weights = c.steps.tilde(theta).ravel()
            squares.append(_sum(weights**2))
            symbol = rf"\Vert \tilde{{\Theta}}^{{({l})}} \Vert^2"
            yield Row(symbol, squares[-1], _sum(_quoted(weights) ** 2))
        penalty = _sum(c.steps.penalty(theta, c.lam) for theta in c.Theta.values())
        yield Row(r"\text{penalty}", penalty, c.lam.quote() / 2 * _sum(_quoted(squares)))
        total += penalty.quote()
    yield Row("J", c.worked.cost, total / c.example.m, entry=())


def _sums(c: Calculation, l: int) -> Iterator[Row]:
    workings = c.steps.accumulate(_quoted(c.worked.delta[l + 1]), _quoted(c.worked.a[l]))
    if c.more:
        workings += _quoted(c.more_Delta[l])
    rows = _weight_rows(r"\Delta", l, c.worked.Delta[l], workings)
    return (row._replace(labels=_examples(c)) for row in rows)


def _gradients(c: Calculation, l: int, penalised: bool) -> Iterator[Row]:
    Delta, m = _quoted(c.worked.Delta[l]), c.example.m
    workings = Delta / m
    if penalised:
        workings[:, 1:] = c.steps.gradient(Delta, _quoted(c.Theta[l]), c.lam.quote(), m)[:, 1:]
    return _weight_rows(r"\partial J / \partial \Theta", l, c.worked.grad[l], workings)


def _updates(c: Calculation, l: int) -> Iterator[Row]:
    workings = c.steps.descend(_quoted(c.Theta[l]), _quoted(c.worked.grad[l]), c.alpha.quote())
    return _weight_rows(r"\text{new }\Theta", l, c.worked.updated[l], workings)


def _unit_rows(letter: str, l: int, n: int, results: Any, workings: Any) -> Iterator[Row]:
    for j, working in enumerate(workings):
        yield Row(f"{letter}_{{{j + 1}}}^{{({l})}}", results[n, j], working, (n, j))


def _weight_rows(letter: str, l: int, results: Any, workings: Any) -> Iterator[Row]:
    comma = "," if max(results.shape) > 9 else ""
    for (i, j), result in np.ndenumerate(results):
        yield Row(f"{letter}_{{{i + 1}{comma}{j}}}^{{({l})}}", result, workings[i, j], (i, j))


def _examples(c: Calculation) -> list[str]:
    labels = [f"example {n + 1}" for n in range(len(c.X))]
    return [*labels, f"the other {c.more:,}"] if c.more else labels


def _sum(terms: Iterable[Any]) -> Any:
    return reduce(add, terms)
