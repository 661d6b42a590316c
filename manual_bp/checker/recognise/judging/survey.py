"""Running the code on many networks, at every depth that it was written for."""

from dataclasses import replace
from itertools import cycle

import numpy as np
from numpy.random import Generator

from manual_bp.checker.recognise.exchange import Variant
from manual_bp.checker.recognise.judging.diagnosis import Sample
from manual_bp.checker.recognise.judging.model import Result
from manual_bp.checker.recognise.judging.probing import Calibration
from manual_bp.checker.recognise.judging.problems import Shape, Widths, draw

_NETWORKS = 24
_LAMBDAS = (0.0, 0.7, 0.0, 3.0, 12.5)
_WIDTHS: tuple[Widths, ...] = ("unequal", "hidden equal", "equal")


class Survey:
    """`samples` are the runs that gave a gradient, and `crashes` the runs that should have."""

    def __init__(self, calibration: Calibration, rng: Generator) -> None:
        self.subject, self.shape, self.rng = calibration.subject, calibration.shape, rng
        self.variant: Variant = calibration.models[0].variant
        self.penalised = self.subject.gradient.candidate.penalised
        shapes = self._shapes()
        self.depths = sorted({shape.depth for shape in shapes})
        runs = []
        count = 4 if self.shape.large else _NETWORKS
        for i, shape, lam in zip(range(count), cycle(shapes), cycle(_LAMBDAS), strict=False):
            wide = i >= count - 4
            sizes = shape.sizes(rng, wide)
            runs.append(self.run(sizes, shape.examples(sizes, 110 if wide else i % 7), lam))
        self.samples = [run for run in runs if run.result.grads]
        self.crashes = [run for run in runs if not run.result.grads or run.result.answer.failure]

    def run(self, sizes: tuple[int, ...], m: int, lam: float) -> Sample:
        problem = draw(self.rng, sizes, m, lam * self.penalised, self.variant)
        return Sample(problem, self.subject(problem))

    def around(self, failing: Sample) -> tuple[list[Sample], list[Sample]]:
        """Pairs of runs of one size, without and with λ: some to fit on, and fresh ones."""
        sizes, runs = failing.problem.sizes, []
        extras = (None, 1, 4, 6) if self.shape.large else (None, 1, 4, 9, 2, 7)
        for extra in extras:
            problem = failing.problem
            if extra is not None:
                m = self.shape.examples(sizes, extra)
                problem = draw(self.rng, sizes, m, m * self.rng.uniform(0.3, 1), self.variant)
            lams = (0.0, problem.lam or 0.75 * problem.m) if self.penalised else (0.0,)
            runs.append(
                [Sample(p, self.subject(p)) for p in (replace(problem, lam=x) for x in lams)]
            )
        cut = len(runs) * 2 // 3
        return [s for pair in runs[:cut] for s in pair], [s for pair in runs[cut:] for s in pair]

    def _shapes(self) -> list[Shape]:
        """Code is held to a depth if it gets through it at all, if only with equal widths."""
        shapes = [
            replace(self.shape, widths=w) for w in dict.fromkeys(("unequal", self.shape.widths))
        ]
        for depth in self.subject.gradient.candidate.depths if not self.shape.fixed else ():
            if depth > self.shape.depth:
                kinds = [replace(self.shape, depth=depth, widths=widths) for widths in _WIDTHS]
                results = (self._try(kind) for kind in kinds)
                if (first := next(results)).answer.h is not None or _whole(first):
                    shapes.append(kinds[0])
                if not _whole(first):
                    passed = [k for k, r in zip(kinds[1:], results, strict=True) if _whole(r)]
                    shapes += [kinds[0], passed[0]] if passed else []
        return shapes

    def _try(self, shape: Shape) -> Result:
        sizes = shape.sizes(self.rng)
        return self.run(sizes, shape.examples(sizes, 0), 0.0).result


def _whole(result: Result) -> bool:
    return bool(result.grads and np.any(result.grads[-1]))
