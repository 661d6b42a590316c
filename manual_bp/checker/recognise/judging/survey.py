"""Running the code on many networks, and finding those on which it is not the equations."""

from dataclasses import replace
from itertools import cycle, islice

from numpy.random import Generator

from manual_bp.checker.options import Options
from manual_bp.checker.recognise.exchange import Variant
from manual_bp.checker.recognise.judging import allowances
from manual_bp.checker.recognise.judging.comparison import Tolerance, measure_tolerance, wrong_parts
from manual_bp.checker.recognise.judging.model import Hypothesis, Sample
from manual_bp.checker.recognise.judging.probing import Calibration
from manual_bp.checker.recognise.judging.problems import Shape

_NETWORKS, _IF_SLOW = 16, 4
_LAMBDAS = (0.0, 0.7, 0.0, 3.0, 12.5)


class Survey:
    """`model` is the equations, with all that is no mistake allowed for."""

    def __init__(self, calibration: Calibration, options: Options, rng: Generator) -> None:
        self.subject, self.shape = calibration.subject, calibration.shape
        self.options, self.rng = options, rng
        self.candidate = self.subject.gradient.candidate
        self.model, self.tolerance = Hypothesis(calibration.variants[0]), Tolerance()
        shapes = self._shapes()
        self.depths = sorted({shape.depth for shape in shapes})
        plan = islice(zip(cycle(shapes), cycle(_LAMBDAS)), _IF_SLOW if self.shape.m else _NETWORKS)
        runs = [self._run(shape, i % 7, lam) for i, (shape, lam) in enumerate(plan)]
        self.samples = [run for run in runs if run.last in run.parts]
        self.crashes = [run for run in runs if not run.ran]
        self.edges: dict[Sample, str] = {}  # unusual runs, and what it is called to fail there
        self.needs_every_class = False
        if self.failing(self.samples):
            steady = [sample.problem for sample in self.samples[: len(runs) // 4]]
            self.tolerance = measure_tolerance(self.subject, steady, rng)
            self.model = self.allowing(self.model.variant)

    def wrong_parts(self, sample: Sample) -> list[int]:
        return wrong_parts(sample.parts, self.model(sample.problem), self.tolerance)

    def failing(self, samples: list[Sample]) -> list[Sample]:
        return list(filter(self.wrong_parts, samples))

    def allowing(self, variant: Variant) -> Hypothesis:
        model, strict = Hypothesis(variant), self.options.strict
        if not strict:
            model = allowances.scaled(model, self.samples, free_half=not self.options.loss)
        return allowances.guarded(model, self.samples, self.tolerance, clips=not strict)

    def failing_edges(self) -> list[Sample]:
        """Code that refuses a batch without some class has said so, and is spared such batches."""
        like = replace(self.samples[0].problem, lam=_LAMBDAS[1] * self.candidate.penalised)
        for id, problem in self.shape.edges(self.rng, like, deep=len(self.depths) > 3):
            if self.needs_every_class and problem.m == 1:
                continue
            if (sample := self.subject(problem)).ran:
                self.edges[sample] = id
            elif id == "fails-without-a-class":
                self.needs_every_class = True
            else:
                self.crashes.append(sample)
        edges = list(self.edges)
        self.model = allowances.guarded(self.model, edges, self.tolerance, not self.options.strict)
        return self.failing(edges)

    def around(self, sample: Sample) -> list[Sample]:
        """Runs of one size and several m, each without λ and then with it."""
        problems, runs = [sample.problem], []
        for extra in (1, 4) if self.shape.m else (1, 4, 9, 2):
            m = self.shape.examples(sizes := sample.problem.sizes, extra)
            problems.append(self.shape.draw(self.rng, self.model.variant, sizes, m))
        for problem in problems:
            runs.append(self.subject(replace(problem, lam=0.0)))
            if self.candidate.penalised:
                lam = round(problem.m * self.rng.uniform(0.3, 1), 1) + 0.037  # like no constant
                runs.append(self.subject(replace(problem, lam=lam)))
        return runs

    def _run(self, shape: Shape, extra: int = 0, lam: float = 0) -> Sample:
        sizes, lam = shape.sizes(self.rng), lam * self.candidate.penalised
        m = shape.examples(sizes, extra)
        return self.subject(shape.draw(self.rng, self.model.variant, sizes, m, lam))

    def _shapes(self) -> list[Shape]:
        """Code is held to a depth if it gets through it at all, if only with equal widths."""
        shapes = [replace(self.shape, widths="unequal"), self.shape]
        for depth in self.candidate.depths if not self.shape.fixed else ():
            for widths in ("unequal", "hidden equal", "equal") if depth > self.shape.depth else ():
                run = self._run(shape := replace(self.shape, depth=depth, widths=widths))
                if run.ran and run.parts[run.last].any():
                    shapes += [replace(shape, widths="unequal"), shape]
                    break
                if widths == "unequal" and run.answer.h is not None:
                    shapes.append(shape)
        return list(dict.fromkeys(shapes))
