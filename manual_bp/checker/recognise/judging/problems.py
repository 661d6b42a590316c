"""Random networks that leave a bug nowhere to hide, and right code no excuse to fail.

Biases are never zero, widths differ from each other and from m, and every class occurs. No unit
saturates or sits on a kink, and no layer's gradient vanishes. `edges` then breaks these rules.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numpy.random import Generator

from manual_bp import equations
from manual_bp.checker.recognise.exchange import Problem, Variant
from manual_bp.primitives import Array, zero_bias
from manual_bp.variants import UNITS

_ROUND = (-1.0, -0.5, 0.5, 1.0, 2.0)
_LARGE = 100_000  # entries of X, past which a problem is not drawn again to make it fair
_MANY, _WIDE, _DEEP = 600, (130, 140), 11  # past 512 examples, 128 units, and W9


@dataclass(frozen=True)
class Shape:
    """The networks that some code can take. None means any."""

    depth: int  # the number of Θ
    outputs: int | None = None
    fixed: tuple[int, ...] | None = None
    m: int | None = None
    widths: str = "unequal"  # or "hidden equal", or "equal"
    biases: bool = True

    def sizes(self, rng: Generator) -> tuple[int, ...]:
        outputs = self.outputs or int(rng.integers(3, 6))
        pool = [width for width in range(3, max(10, self.depth + 4)) if width != outputs]
        inputs, *hidden = map(int, rng.permutation(pool)[: self.depth])
        if self.widths != "unequal":
            hidden = [outputs if self.widths == "equal" else hidden[0]] * len(hidden)
        return self.fixed or (inputs, *hidden, outputs)

    def examples(self, sizes: tuple[int, ...], extra: int = 0) -> int:
        """More than any layer has units, where that is cheap, so that no two dimensions agree."""
        return self.m or max(min(max(sizes), 28), sizes[-1]) + 2 + extra

    def draw(
        self, rng: Generator, variant: Variant, sizes: tuple[int, ...], m: int, lam: float = 0.0
    ) -> Problem:
        for _ in range(1 if m * sizes[0] > _LARGE else 50):
            thetas = [rng.uniform(-2, 2, (n, k + 1)) / np.sqrt(k + 1) for k, n in pairwise(sizes)]
            for theta in thetas:
                theta[:, 0] = rng.uniform(0.2, 0.8, len(theta)) * rng.choice((-1, 1, 1), len(theta))
            X = rng.uniform(-1.5, 1.5, (m, sizes[0]))
            problem = self._problem(thetas, X, lam, variant)
            if fair(problem):
                break
        return replace(problem, Y=rng.permutation(problem.Y))

    def rounded(self, rng: Generator, like: Problem, sizes: tuple[int, ...], m: int) -> Problem:
        """A problem to work by hand. If it is large, all but a corner of each matrix is zero."""

        def matrix(rows: int, columns: int) -> Array:
            result, corner = np.zeros((rows, columns)), 3 if max(sizes) > 10 else None
            result[:corner, :corner] = rng.choice(_ROUND, result[:corner, :corner].shape)
            return result

        thetas = [matrix(units, inputs + 1) for inputs, units in pairwise(sizes)]
        return self._problem(thetas, matrix(m, sizes[0]), float(like.lam > 0), like.variant)

    def _problem(self, thetas: list[Array], X: Array, lam: float, variant: Variant) -> Problem:
        outputs = len(thetas[-1])
        Y = np.eye(max(outputs, 2))[np.arange(len(X)) % max(outputs, 2), :outputs]
        thetas = thetas if self.biases else list(map(zero_bias, thetas))
        return Problem(thetas, X, Y, lam, variant, self.biases)

    def edges(self, rng: Generator, like: Problem, deep: bool) -> Iterator[tuple[str, Problem]]:
        """Problems that some code fails on alone, each with the name of that mistake."""

        def drawn(sizes: tuple[int, ...], m: int = 0) -> Problem:
            return self.draw(rng, like.variant, sizes, m or self.examples(sizes), like.lam)

        yield "fails-on-second-call", replace(like, calls=2)
        yield "fails-on-integers", replace(like, X=(1.5 * like.X).round(), integers=True)
        first, last = np.eye(like.sizes[-1])[[0, -1]]
        Y = np.where((first == like.Y).all(axis=1, keepdims=True), last * (len(last) > 1), like.Y)
        yield "fails-without-a-class", replace(like, Y=Y)
        if not self.m:
            yield "fails-on-one-example", replace(like, X=like.X[:1], Y=last[None])
            yield "fails-on-many-examples", drawn(like.sizes, _MANY)
        if not self.fixed and self.widths == "unequal":
            wide = (*_WIDE, *like.sizes[2:])
            yield "fails-on-large-networks", drawn(wide, wide[-1] + 2)
            if deep:
                yield "fails-on-large-networks", drawn(replace(self, depth=_DEEP).sizes(rng))


def fair(problem: Problem) -> bool:
    Theta, units = dict(enumerate(problem.thetas, start=1)), UNITS[problem.variant]
    z, a = equations.forward(Theta, problem.X, units)
    _, Delta = equations.backward(Theta, a, problem.Y, units)
    *hidden, last = z.values()
    return bool(
        abs(last).max() < (3 if problem.variant[1] == "softmax" else 5)
        and (problem.variant[0] != "relu" or all(abs(layer).min() > 1e-4 for layer in hidden))
        and (len(Theta) == _DEEP or all(abs(D).max() > 1e-3 * problem.m for D in Delta.values()))
    )
