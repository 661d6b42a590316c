"""Trying each way of calling one function, and keeping the one that best fits a known network.

A score is a sum of evidence. What depends only on the forward pass says which network is meant,
even if the code has a bug; the rest breaks ties.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.linalg import norm
from numpy.random import Generator

from manual_bp.checker.options import Options
from manual_bp.checker.recognise.exchange import (
    ADAPTER,
    Answer,
    Candidate,
    Failure,
    Form,
    Submission,
    Variant,
)
from manual_bp.checker.recognise.judging.comparison import CLOSE, gap, size
from manual_bp.checker.recognise.judging.faults import LAST_EXAMPLE, output_faults
from manual_bp.checker.recognise.judging.model import COST, Hypothesis
from manual_bp.checker.recognise.judging.problems import Shape
from manual_bp.checker.recognise.judging.subject import Reading, Subject
from manual_bp.primitives import Array

_FORWARD, _RECOGNISED, _PARALLEL, _EQUAL, _DETAIL = 3, 1, 0.6, 0.2, 0.02  # each outweighs the rest
_NO_CHANCE = 1e-7  # a single number that agrees this well does not do so by chance
_PROBES = 4  # with λ = 0; then comes the first again, with λ > 0
_IF_SLOW = 72  # ways of calling, where each takes thousands of examples
NO_GRADIENT = "It returns no gradient. If another function does, check that one."


class Unjudged(Exception):
    """No gradient could be had. An empty verdict means that our guess may be at fault."""

    def __init__(self, verdict: str, failure: Failure, name: str = "") -> None:
        self.verdict, self.failure, self.name = verdict, failure, name


@dataclass(frozen=True)
class Calibration:
    subject: Subject
    shape: Shape
    variants: list[Variant]  # what the code may mean, likeliest first
    score: float
    exact: bool
    cost_failure: Failure | None
    rivals: list[Subject]  # every way of calling it that gave a cost and a gradient
    others: tuple[str, ...] = ()  # functions in the file that were not judged

    @property
    def recognised(self) -> bool:
        return bool(self.score >= _RECOGNISED - _DETAIL)

    def beats(self, other: "Calibration") -> bool:
        return self.score > other.score + _EQUAL / 2


class _Match(NamedTuple):
    score: float
    exact: bool
    variant: Variant
    reading: Reading


def forms(candidate: Candidate, options: Options) -> list[Form]:
    choices = {
        name: [value for value in values if getattr(options, name, None) in (None, value)]
        for name, values in candidate.conventions.items()
    }
    choices |= {"arguments": [options.arguments]} if options.arguments else {}
    return [dict(zip(choices, values, strict=True)) for values in product(*choices.values())]


@dataclass
class Probing:
    submission: Submission
    group: list[Candidate]  # one function, in each style that it might be
    others: list[Candidate]
    options: Options
    rng: Generator
    fruitless: list[Answer] = field(default_factory=list)

    def at(self, shape: Shape) -> Calibration | None:
        """The best way to call it on networks of this shape, if any gives numbers."""
        sizes, first = shape.sizes(self.rng), self.group[0]
        variants = [
            v for v in self.options.allowed(first.units) if sizes[-1] > 1 or "softmax" not in v
        ]
        if not variants:
            return None
        m = shape.examples(sizes)
        self.probes = [shape.draw(self.rng, variants[0], sizes, m) for _ in range(_PROBES)]
        self.probes.append(replace(self.probes[0], lam=1.5 * first.penalised))
        self.expected: dict[Variant, _Expected] = {}
        self.variants = variants
        gradients, costs, failure = list[_Match](), list[_Match](), None
        for candidate in self.group:
            ways = forms(candidate, self.options)[: _IF_SLOW if shape.m else None]
            for form, answers in self._attempts(candidate, ways, True):
                new = self._matches(candidate, form, answers, list(answers[0].gradients) or [""])
                own = self._matches(candidate, form, answers, list(answers[0].costs), cost=True)
                gradients, costs, failure = gradients + new, costs + own, answers[0].failure
                if any(g.exact and (not c or c.exact) for g, c in _paired(new, own)):
                    break
            else:
                continue
            break
        if not gradients:
            return None
        if not costs:
            costs, failure = self._companions(max(gradients, key=lambda g: g.score), failure)
        pairs = sorted(_paired(gradients, costs), key=lambda pair: -_total(pair))
        if _total(pairs[0]) < _RECOGNISED - _DETAIL:  # then go by the style
            pairs = [pair for pair in pairs if pair[0].variant == variants[0]]
        (gradient, cost), score = pairs[0], _total(pairs[0])
        near = [g for g, c in pairs if _total((g, c)) > score - _PARALLEL]
        subjects = [Subject(self.submission, g.reading, c and c.reading) for g, c in pairs]
        return Calibration(
            subjects[0],
            shape,
            [g.variant for g in near if g.reading == gradient.reading],
            score,
            gradient.exact and (not cost or cost.exact),
            failure,
            list({id(s.gradient.form): s for s in reversed(subjects) if s.cost}.values()),
        )

    def _attempts(
        self, candidate: Candidate, ways: list[Form], judged: bool
    ) -> Iterator[tuple[Form, list[Answer]]]:
        """Each way of calling that gives numbers, unless an earlier way gave the same."""
        seen, start = set(), self.probes[0].thetas[0]
        for form in ways:
            answer = self.submission.run(candidate.index, form, self.probes[0])
            stopped = answer.failure or answer.misfit
            if not answer.gradients and stopped:
                self.fruitless.append(answer)
            if judged:
                moved = [norm(g[0] - start) / norm(start) for g in answer.gradients.values()]
                if max(moved) < 0.7 if moved else answer.flaws and not stopped:
                    raise Unjudged("", Failure("It takes a step, and gives no gradient."))
                if not (moved or answer.costs or stopped) or "NotImplemented" in str(
                    answer.failure
                ):
                    raise Unjudged("unfinished", Failure(NO_GRADIENT), candidate.name)
            last = [layers[-1].tobytes() for layers in answer.gradients.values()]
            mark = (str(answer.costs), *last, *answer.flaws, form.get("penalty"))
            if (last or not stopped) and mark not in seen:
                seen.add(mark)
                rest = [self.submission.run(candidate.index, form, p) for p in self.probes[1:]]
                yield form, [answer, *rest]

    def _matches(
        self, c: Candidate, form: Form, answers: list[Answer], keys: list[str], cost: bool = False
    ) -> list[_Match]:
        """Of equals, the first in this list wins, so it starts with the last that is returned."""
        told = bool(self.options.loss or self.options.strict)
        self.expected = self.expected or {v: _Expected(v, self.probes, told) for v in self.variants}
        return [
            _Match(*(e.of_cost if cost else e.of_gradient)(answers, key), v, Reading(c, form, key))
            for key in reversed(keys)
            for v, e in self.expected.items()
        ]

    def _companions(
        self, like: _Match, failure: Failure | None
    ) -> tuple[list[_Match], Failure | None]:
        """What separate cost functions give, or the error of one that should have run."""
        (gradient, usual, _), named = like.reading, self.options.cost
        found = [
            c
            for c in self.others
            if (c.name == named if named else re.search("cost|loss|objective|^J$", c.name, re.I))
            and (c.style, "arguments" in c.conventions) == (gradient.style, True)
            and c.name != gradient.name
            and (named or gradient.name != ADAPTER)
        ]
        if named and not found:
            raise Unjudged("error", Failure(f"No function called {named} can give the cost."))
        costs: list[_Match] = []
        for candidate in sorted(found, key=lambda c: not c.penalised):
            if costs and gradient.penalised and not candidate.penalised:
                break
            ways = forms(candidate, replace(self.options, arguments=None))
            ways.sort(key=lambda form: len(form.items() - usual.items()))
            start = len(self.fruitless)
            for form, answers in self._attempts(candidate, ways, False):
                # A neighbour that has a gradient of its own is another solution, not our cost.
                if named or not (answers[0].gradients and candidate.helper):
                    new = self._matches(candidate, form, answers, list(answers[0].costs), cost=True)
                    if like.exact and any(c and c.exact for _, c in _paired([like], new)):
                        return new, None
                    costs += new
            for answer in self.fruitless[start:][:1] if not candidate.helper else ():
                if answer.failure and (answer.failure.certain or ways[0] == usual):
                    failure = answer.failure
        return costs, None if costs else failure


def _paired(gradients: list[_Match], costs: list[_Match]) -> Iterator[tuple[_Match, _Match | None]]:
    """Two functions may want their data in different shapes, but must mean the same by it."""
    for g in gradients:
        candidate, form, _ = g.reading
        fitting = (
            c
            for c in costs
            if c.variant == g.variant
            and (c.reading.form is form or c.reading.candidate.name != candidate.name)
            and c.reading.form.get("order") == form.get("order")
            and {c.reading.form.get("labels"), form.get("labels")} != {"1..K", "0..K-1"}
        )
        yield g, max(fitting, key=lambda c: c.score, default=None)


def _total(pair: tuple[_Match, _Match | None]) -> float:
    return round(sum(match.score for match in pair if match), 6)


class _Expected:
    """One network's results on the probes. Each method gives a score, and whether all is equal."""

    def __init__(self, variant: Variant, probes: list[Any], loss_is_known: bool) -> None:
        model = Hypothesis(variant)
        self.parts = [model(probe) for probe in probes]
        self.h = model.run.a[model.run.L]
        # These reach the last layer. Unless the loss is known, the second is the other loss's δ.
        faults = [LAST_EXAMPLE, *[next(output_faults(variant))] * loss_is_known]
        lookalikes = [self.parts[0], *(model.plus(fault)(probes[0]) for fault in faults)]
        self.outlines = [_outlines(parts[max(parts)]) for parts in lookalikes]

    def of_cost(self, answers: list[Answer], key: str) -> tuple[float, bool]:
        theirs = np.array([answer.costs.get(key, np.nan) for answer in answers])
        ratios = theirs / [parts[COST].item() for parts in self.parts]
        equal, plain = abs(ratios - 1) < CLOSE, ratios[:_PROBES]
        forward = gap(plain / plain[0], 1) < CLOSE / 10 or (abs(ratios - 1) < _NO_CHANCE).any()
        score = _FORWARD * (forward or equal[:_PROBES].all()) + _EQUAL * equal[0]
        return score + _DETAIL * (3 * equal[-1] + (theirs[-1] != theirs[0])), equal.all()

    def of_gradient(self, answers: list[Answer], key: str) -> tuple[float, bool]:
        plain, *_, penalised = every = [answer.gradients.get(key) for answer in answers]
        if not plain:
            return -_EQUAL, True
        gaps = np.array(
            [
                [gap(layers[l - 1], parts[l]) if layers else np.inf for l in parts if l != COST]
                for layers, parts in zip(every, self.parts, strict=True)
            ]
        )
        weights = [(g[:, 1:], self.parts[0][l][:, 1:]) for l, g in enumerate(plain, start=1)]
        parallel = [gap(a * np.vdot(b, b) / np.vdot(a, b), b) < CLOSE / 3 for a, b in weights]
        outline = min(min(map(gap, _outlines(plain[-1]), known)) for known in self.outlines)
        recognised = outline < CLOSE / 3 or any(parallel) or (gaps.max(axis=1) < CLOSE).any()
        score = _RECOGNISED * recognised + _PARALLEL * np.mean(parallel)
        score += _FORWARD * (answers[0].h is not None and gap(answers[0].h, self.h) < CLOSE)
        score += _EQUAL * np.mean(gaps[0] < CLOSE) - _DETAIL / 10 * min(gaps[0].max(), 3)
        if penalised:
            added, ours = (penalised[0] - plain[0])[-1, 1:], (self.parts[-1][1] - self.parts[0][1])
            score += _DETAIL * (added.any() + 2 * (gap(added, ours[-1, 1:]) < CLOSE))
        broadcasts = "gradient-broadcasts" in answers[0].flaws
        return score - _DETAIL / 2 * broadcasts, gaps.max() < CLOSE and not broadcasts


def _outlines(layer: Array) -> list[Array]:
    """The last layer's entries, in any order and scale, depend on little but the forward pass."""
    return [np.sort(abs(part), axis=None) / size(part) for part in (layer, layer[:, 1:])]
