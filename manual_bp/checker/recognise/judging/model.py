"""The verified equations, run with any number of faults in them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property, partial
from types import SimpleNamespace
from typing import Any

import numpy as np

from manual_bp.checker.recognise.exchange import Answer, Problem, Variant
from manual_bp.equations import Layers, Units
from manual_bp.primitives import Array
from manual_bp.substitution import substitute
from manual_bp.variants import UNITS


@dataclass(frozen=True)
class Result:
    """A cost and a gradient, theirs or ours. None where there is none."""

    cost: float | None
    grads: list[Array] | None
    answer: Answer = field(default_factory=Answer)


@dataclass(frozen=True, eq=False)
class Fault:
    """A replacement for one step: `replacement(step, run, *arguments)`.

    `step` names a function of equations.py or a field of Units. An empty id marks a difference
    that is no mistake.
    """

    id: str
    step: str
    replacement: Callable[..., Any]
    detail: str = ""
    layers: tuple[int, ...] | None = None  # None is all
    block: str = ""  # "bias" or "weights", if only one


class Run:
    """What a replacement may look at: the pass that it is part of."""

    problem: Problem
    Theta: Layers
    z: Layers
    a: Layers
    layer: int  # the l of the step under way
    units: Units

    def __init__(self, steps: SimpleNamespace) -> None:
        self.steps = steps

    @property
    def L(self) -> int:
        return len(self.Theta) + 1

    def apply(self, fault: Fault, step: Callable[..., Any], *arguments: Any) -> Any:
        known = {id(array): l for layers in (self.Theta, self.a) for l, array in layers.items()}
        self.layer = next((known[id(x)] for x in arguments if id(x) in known), self.layer)
        if fault.layers is None or self.layer in fault.layers:
            return fault.replacement(step, self, *arguments)
        return step(*arguments)

    def record(self, forward: Callable[..., Any], *arguments: Any) -> tuple[Layers, Layers]:
        self.z, self.a = forward(*arguments)
        return self.z, self.a


@dataclass(frozen=True)
class Hypothesis:
    variant: Variant
    faults: tuple[Fault, ...] = ()  # a later one wraps an earlier one

    def plus(self, faults: Iterable[Fault]) -> "Hypothesis":
        return Hypothesis(self.variant, (*self.faults, *faults))

    def __call__(self, problem: Problem) -> Result:
        """A fault that cannot occur in layers of these widths gives an empty result."""
        run = self._run
        run.problem, run.layer, run.a = problem, 0, {}
        run.Theta = dict(enumerate(problem.thetas, start=1))
        try:
            with np.errstate(all="ignore"):
                J, grad = run.steps.cost_and_gradient(
                    run.Theta, problem.X, problem.Y, problem.lam, run.units
                )
        except ValueError:
            return Result(None, None)
        return Result(float(J), list(grad.values()), Answer(h=run.a[run.L]))

    @cached_property
    def _run(self) -> Run:
        run = Run(steps := substitute())
        names = {role: f.__name__ for role, f in UNITS[self.variant]._asdict().items()}
        steps.forward = partial(run.record, steps.forward)
        for fault in self.faults:
            # An output unit's g′ is the sigmoid's, whatever the hidden units are.
            also = ["sigmoid_slope"] if fault.step == "slope" else []
            for name in {names.get(fault.step, fault.step), *also}:
                setattr(steps, name, partial(run.apply, fault, getattr(steps, name)))
        run.units = Units(*(getattr(steps, name) for name in names.values()))
        return run
