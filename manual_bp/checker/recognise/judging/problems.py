"""Random networks that leave a bug nowhere to hide, and right code no excuse to fail.

Biases are never zero, widths differ from each other and from m, and every class occurs. No unit
saturates or sits on a kink, and no layer's gradient vanishes.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np
from numpy.random import Generator

from manual_bp import equations
from manual_bp.checker.recognise.exchange import Problem, Variant
from manual_bp.variants import UNITS

Widths = Literal["unequal", "hidden equal", "equal"]

_ROUND = (-1.0, -0.5, 0.5, 1.0, 2.0)
_LARGE = 100_000  # entries of X, past which each call is slow enough to ration


@dataclass(frozen=True)
class Shape:
    """The networks that some code can take. None means any."""

    depth: int  # the number of Θ
    outputs: int | None = None
    fixed: tuple[int, ...] | None = None
    m: int | None = None
    widths: Widths = "unequal"

    def sizes(self, rng: Generator, wide: bool = False) -> tuple[int, ...]:
        if self.fixed:
            return self.fixed
        outputs = self.outputs or int(rng.integers(3, 6))
        pool = [w for w in (range(11, 24) if wide else range(3, 10)) if w != outputs]
        inputs, *hidden = map(int, rng.permutation(pool)[: self.depth])
        if self.widths != "unequal":
            hidden = [outputs if self.widths == "equal" else hidden[0]] * len(hidden)
        return (inputs, *hidden, outputs)

    def examples(self, sizes: tuple[int, ...], extra: int) -> int:
        """More than any layer has units, where that is cheap, so that no two dimensions agree."""
        return self.m or max(min(max(sizes), 28), sizes[-1]) + 2 + extra

    @property
    def large(self) -> bool:
        return bool(self.fixed and (self.m or 30) * self.fixed[0] > _LARGE)


def draw(rng: Generator, sizes: tuple[int, ...], m: int, lam: float, variant: Variant) -> Problem:
    for _ in range(1 if m * sizes[0] > _LARGE else 50):
        thetas = [
            np.column_stack(
                (
                    rng.uniform(0.2, 0.8, units) * rng.choice((-1, 1, 1), units),
                    rng.uniform(-2, 2, (units, inputs)) / np.sqrt(inputs + 1),
                )
            )
            for inputs, units in pairwise(sizes)
        ]
        X = rng.uniform(-1.5, 1.5, (m, sizes[0]))
        problem = Problem(thetas, X, rng.permutation(_targets(m, sizes[-1])), lam, variant)
        if fair(problem):
            break
    return problem


def rounded(
    rng: Generator,
    sizes: tuple[int, ...],
    m: int,
    lam: float,
    variant: Variant,
    corner: int | None = None,
) -> Problem:
    """A problem to work by hand. Past `corner` rows and columns, every entry is zero."""

    def matrix(rows: int, columns: int) -> np.ndarray:
        result = np.zeros((rows, columns))
        result[:corner, :corner] = rng.choice(_ROUND, result[:corner, :corner].shape)
        return result

    thetas = [matrix(units, inputs + 1) for inputs, units in pairwise(sizes)]
    return Problem(thetas, matrix(m, sizes[0]), _targets(m, sizes[-1]), lam, variant)


def fair(problem: Problem) -> bool:
    Theta, units = dict(enumerate(problem.thetas, start=1)), UNITS[problem.variant]
    z, a = equations.forward(Theta, problem.X, units)
    _, Delta = equations.backward(Theta, a, problem.Y, units)
    *hidden, last = z.values()
    return bool(
        abs(last).max() < (3 if problem.variant[1] == "softmax" else 5)
        and (problem.variant[0] != "relu" or all(abs(layer).min() > 1e-4 for layer in hidden))
        and all(abs(layer).max() > 1e-3 * problem.m for layer in Delta.values())
    )


def _targets(m: int, outputs: int) -> np.ndarray:
    classes = max(outputs, 2)
    return np.eye(classes)[np.arange(m) % classes, :outputs]
