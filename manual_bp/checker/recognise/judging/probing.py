"""Trying each way of calling one function, and keeping the one that best fits a known network."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any, NamedTuple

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
from manual_bp.checker.recognise.judging.evidence import EQUAL, PARALLEL, RECOGNISED, Expectation
from manual_bp.checker.recognise.judging.problems import Shape
from manual_bp.checker.recognise.judging.subject import Reading, Subject

_PROBES = 4  # with λ = 0; then comes the first again, with λ > 0
_IF_SLOW = 72  # ways of calling, where each takes thousands of examples
_NEAR = 0.7  # what lies this near the weights, relatively, is new weights and not a gradient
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
        return self.score >= RECOGNISED

    def beats(self, other: "Calibration") -> bool:
        return self.score > other.score + EQUAL / 2


class _Match(NamedTuple):
    reading: Reading
    variant: Variant
    score: float
    exact: bool


_Way = tuple[Candidate, Form]
_Pair = tuple[_Match, _Match | None]  # a gradient, and its cost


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
        sizes, allowed = shape.sizes(self.rng), self.options.allowed(self.group[0].units)
        self.variants = [v for v in allowed if sizes[-1] > 1 or "softmax" not in v]
        self.probes = [
            shape.draw(self.rng, allowed[0], sizes, shape.examples(sizes)) for _ in range(_PROBES)
        ]
        self.probes.append(replace(self.probes[0], lam=1.5 * self.group[0].penalised))
        self.expectations: dict[Variant, Expectation] = {}
        ways = [(c, form) for c in self.group for form in forms(c, self.options)]
        gradients, costs, failure = list[_Match](), list[_Match](), None
        for way, answers in self._attempts(ways[: _IF_SLOW if shape.m else None], judged=True):
            new = self._matches(way, answers, Expectation.of_gradient, answers[0].gradients or [""])
            own = self._matches(way, answers, Expectation.of_cost, answers[0].costs)
            gradients, costs, failure = gradients + new, costs + own, answers[0].failure
            if any(map(_exact, _paired(new, own))):
                break
        if not gradients:
            return None
        if not costs:
            costs, failure = self._companions(max(gradients, key=lambda g: g.score), failure)
        pairs = sorted(_paired(gradients, costs), key=lambda pair: -_total(pair))
        if _total(pairs[0]) < RECOGNISED:  # then go by the style
            pairs = [pair for pair in pairs if pair[0].variant == self.variants[0]]
        score, reading = _total(pairs[0]), pairs[0][0].reading
        near = [g for g, c in pairs if g.reading == reading and _total((g, c)) > score - PARALLEL]
        subjects = [Subject(self.submission, g.reading, c and c.reading) for g, c in pairs]
        rivals = list({id(s.gradient.form): s for s in reversed(subjects) if s.cost}.values())
        variants = [match.variant for match in near]
        return Calibration(subjects[0], shape, variants, score, _exact(pairs[0]), failure, rivals)

    def _attempts(self, ways: list[_Way], judged: bool) -> Iterator[tuple[_Way, list[Answer]]]:
        """Each way of calling that gives numbers, unless an earlier way gave the same."""
        seen = set()
        for candidate, form in ways:
            answer = self.submission.run(candidate.index, form, self.probes[0])
            if judged:
                self._require_backprop(answer, candidate.name)
            last = [layers[-1].tobytes() for layers in answer.gradients.values()]
            mark = (str(answer.costs), *last, *answer.flaws, form.get("penalty"))
            if not last and (answer.failure or answer.misfit):
                self.fruitless.append(answer)
            elif mark not in seen:
                seen.add(mark)
                rest = [self.submission.run(candidate.index, form, p) for p in self.probes[1:]]
                yield (candidate, form), [answer, *rest]

    def _require_backprop(self, answer: Answer, name: str) -> None:
        """A function that takes a step of its own is for the earlier stages to judge."""
        start, ran = self.probes[0].thetas[0], not (answer.failure or answer.misfit)
        moved = [norm(layers[0] - start) / norm(start) for layers in answer.gradients.values()]
        if (moved and max(moved) < _NEAR) or (ran and answer.flaws and not moved):
            raise Unjudged("", Failure("It takes a step."))
        if (ran and not (moved or answer.costs)) or "NotImplemented" in str(answer.failure):
            raise Unjudged("unfinished", Failure(NO_GRADIENT), name)

    def _matches(self, way: _Way, answers: list[Answer], score: Any, keys: Any) -> list[_Match]:
        """Of equals, the first in this list wins, so it starts with the last that is returned."""
        if not self.expectations:
            told = bool(self.options.loss or self.options.strict)
            self.expectations = {v: Expectation(v, self.probes, told) for v in self.variants}
        return [
            _Match(Reading(*way, key), variant, *score(expectation, answers, key))
            for key in reversed(keys)
            for variant, expectation in self.expectations.items()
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
            for way, answers in self._attempts([(candidate, form) for form in ways], judged=False):
                # A neighbour that has a gradient of its own is another solution, not our cost.
                if named or not (answers[0].gradients and candidate.helper):
                    new = self._matches(way, answers, Expectation.of_cost, answers[0].costs)
                    if any(pair[1] and _exact(pair) for pair in _paired([like], new)):
                        return new, None
                    costs += new
            for answer in self.fruitless[start:][:1] if not candidate.helper else ():
                if answer.failure and (answer.failure.certain or ways[0] == usual):
                    failure = answer.failure
        return costs, None if costs else failure


def _paired(gradients: list[_Match], costs: list[_Match]) -> Iterator[_Pair]:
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


def _total(pair: _Pair) -> float:
    return round(float(sum(match.score for match in pair if match)), 6)


def _exact(pair: _Pair) -> bool:
    return all(match.exact for match in pair if match)
