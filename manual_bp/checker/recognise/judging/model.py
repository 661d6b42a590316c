"""The verified equations, run with any number of faults in them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property, partial
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from manual_bp.checker.recognise.exchange import Answer, Problem, Variant
from manual_bp.equations import Layers, Units
from manual_bp.primitives import Array, zero_bias
from manual_bp.substitution import substitute
from manual_bp.variants import UNITS

COST = 0
Parts = dict[int, Array]  # J under COST and ∂J/∂Θ^(l) under l, as far as there are any
Step = Callable[..., Any]


class Fault(NamedTuple):
    """A replacement for one step: `replacement(step, run, *arguments)`.

    `step` names a function of equations.py or a field of Units. An empty id marks a difference
    that is no mistake.
    """

    id: str
    step: str
    replacement: Step
    detail: str = ""
    layers: tuple[int, ...] | None = None  # None is all


class Pass:
    """The equations with some faults in them. A replacement may look at the pass so far."""

    def __init__(self, variant: Variant, faults: Iterable[Fault], **primitives: Any) -> None:
        self.steps = steps = substitute(**primitives)
        self.layer, self.lam = 0, 0.0  # the l of the step under way
        self.Theta, self.z, self.a, self.delta = Layers(), Layers(), Layers(), Layers()
        names = {role: f.__name__ for role, f in UNITS[variant]._asdict().items()}
        for fault in faults:  # a later one wraps an earlier one
            # An output unit's g′ is the sigmoid's, whatever the hidden units are.
            also = ["sigmoid_slope"] * (fault.step == "slope")
            for name in {names.get(fault.step, fault.step), *also}:
                setattr(steps, name, partial(self._apply, fault, getattr(steps, name)))
        steps.forward = partial(self._forward, steps.forward)
        steps.backward = partial(self._backward, steps.backward)
        self.units = Units(*(getattr(steps, name) for name in names.values()))

    def _forward(self, step: Step, Theta: Layers, X: Array, units: Units) -> tuple[Layers, Layers]:
        self.Theta, self.L, self.m = Theta, len(Theta) + 1, len(X)
        self.z, self.a = step(Theta, X, units)
        return self.z, self.a

    def _backward(self, step: Step, Theta: Layers, a: Layers, Y: Array, units: Units) -> Any:
        self.Y = Y
        return step(Theta, a, Y, units)

    def _apply(self, fault: Fault, step: Step, *arguments: Any) -> Any:
        known = {id(array): l for layers in (self.Theta, self.a) for l, array in layers.items()}
        self.layer = next((known[id(x)] for x in arguments if id(x) in known), self.layer)
        if fault.step == "accumulate":
            self.delta[self.layer + 1] = arguments[0]
        if fault.layers is None or self.layer in fault.layers:
            return fault.replacement(step, self, *arguments)
        return step(*arguments)


def with_faults(
    variant: Variant, faults: Iterable[Fault], **primitives: Any
) -> tuple[SimpleNamespace, Units]:
    """The steps, as `substitute(**primitives)` gives them, and the units. Run `forward` first."""
    run = Pass(variant, faults, **primitives)
    return run.steps, run.units


@dataclass(frozen=True)
class Hypothesis:
    """What some code may compute."""

    variant: Variant
    faults: tuple[Fault, ...] = ()

    def plus(self, *faults: Fault) -> "Hypothesis":
        return Hypothesis(self.variant, self.faults + faults)

    @cached_property
    def run(self) -> Pass:
        return Pass(self.variant, self.faults)

    def __call__(self, problem: Problem, penalised: bool = True) -> Parts:
        """A fault that cannot occur in layers of these widths gives nothing."""
        run, Theta = self.run, dict(enumerate(problem.thetas, start=1))
        run.lam = problem.lam
        try:
            J, grad = run.steps.cost_and_gradient(
                Theta, problem.X, problem.Y, problem.lam * penalised, run.units
            )
        except ValueError:
            return {}
        grad = grad if problem.biases else {l: zero_bias(g) for l, g in grad.items()}
        return {COST: np.array([[J]])} | grad


@dataclass(frozen=True, eq=False)
class Sample:
    """What the code gave for a problem."""

    problem: Problem
    parts: Parts
    answer: Answer = field(default_factory=Answer)

    @property
    def last(self) -> int:
        return len(self.problem.thetas)

    @property
    def ran(self) -> bool:
        return self.last in self.parts and not self.answer.failure
