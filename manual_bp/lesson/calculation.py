"""An example, put through equations.py on numbers that record their arithmetic."""

from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from manual_bp import equations
from manual_bp.equations import Layers, Units
from manual_bp.lesson.arithmetic import PRIMITIVES, Arithmetic, Number
from manual_bp.lesson.example import Example
from manual_bp.primitives import Array
from manual_bp.substitution import substitute


class Worked(NamedTuple):
    """Like a trace, with arrays of Number."""

    z: Layers
    a: Layers
    losses: Array  # of each example and output
    loss: Array  # of each example
    total_loss: Number
    cost: Number
    delta: Layers
    Delta: Layers
    grad: Layers
    updated: Layers

    def at(self, kind: str, l: int, entry: tuple[int, ...]) -> Number:
        found = getattr(self, kind)
        return np.asarray(found[l] if isinstance(found, dict) else found)[entry]


class Calculation:
    """Past Example.STEPPED, the examples come in only as their sums: `more_loss`, `more_Delta`."""

    def __init__(self, example: Example, on_paper: bool = False) -> None:
        """`on_paper` takes the loss from h, so that it follows from a learner's own h."""
        self.example, self.on_paper, self.record = example, on_paper, Arithmetic()
        net, given, first = example.net, self.record.given, Example.STEPPED
        self.Theta = {l: given(theta) for l, theta in net.Theta.items()}
        self.X, self.Y = given(example.X[:first]), given(example.Y[:first])
        self.lam, self.alpha = given(example.lam), given(example.alpha)
        self.more = example.m - len(self.X)
        if self.more:
            rest = example.X[first:], example.Y[first:]
            loss, Delta = equations.backprop(net.Theta, *rest, net.units)
            self.more_loss, self.more_Delta = given(loss), {l: given(Delta[l]) for l in Delta}
        self.steps = substitute(**PRIMITIVES)
        self.units = self.steps.UNITS[net.variant]
        self.worked = self.run(self.steps, self.units)

    @np.errstate(all="ignore")
    def run(self, steps: SimpleNamespace, units: Units, log: Any = np.log) -> Worked:
        """E1 to E9 by `steps`, which may have a mistake in them."""
        Theta, lam, m, L = self.Theta, self.lam, self.example.m, self.example.L
        z, a = steps.forward(Theta, self.X, units)
        losses = (
            self.loss_on_paper(a[L], self.Y, log) if self.on_paper else units.loss(z[L], self.Y)
        )
        each = losses.sum(axis=1)
        loss = steps.total(each)
        delta, Delta = steps.backward(Theta, a, self.Y, units)
        if self.more:
            loss, Delta = loss + self.more_loss, {l: Delta[l] + self.more_Delta[l] for l in Theta}
        grad = {l: steps.gradient(Delta[l], Theta[l], lam, m) for l in Theta}
        updated = {l: steps.descend(Theta[l], grad[l], self.alpha) for l in Theta}
        cost = steps.cost(loss, Theta, lam, m)
        return Worked(z, a, losses, each, loss, cost, delta, Delta, grad, updated)

    def loss_on_paper(self, h: Array, y: Array, log: Any = np.log) -> Array:
        """E3 as it is printed, from h. The code starts from z."""
        if self.example.net.loss == "squared":
            return self.steps.squared(h, y)
        if self.example.net.output == "softmax":
            return -y * log(h)
        return -y * log(h) - (1 - y) * log(1 - h)

    def givens_of(self, other: Example) -> dict[int, float]:
        """What to change in the record to work another example of the same shape."""
        ours = *self.Theta.values(), self.X, self.Y, self.lam, self.alpha
        theirs: list[Any] = [*other.net.thetas, other.X, other.Y, other.lam, other.alpha]
        return {
            number.index: float(value)
            for numbers, values in zip(ours, theirs, strict=True)
            for number, value in zip(np.ravel(numbers), np.ravel(values), strict=True)
        }

    def for_page(self) -> dict[str, Any]:
        """What the page needs to replay it. Call this last: workings add to the record."""
        moves = [
            (old.index, new.index)
            for l, theta in self.Theta.items()
            for old, new in zip(theta.flat, self.worked.updated[l].flat, strict=True)
        ]
        return {"program": self.record.program(), "cost": self.worked.cost.index, "moves": moves}
