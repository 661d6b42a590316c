"""Trying each way of calling one function on four probes, and keeping the one that fits best."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import NamedTuple

from numpy.random import Generator

from manual_bp.checker.options import Options
from manual_bp.checker.recognise.exchange import RAN, Answer, Candidate, Failure, Form, Submission
from manual_bp.checker.recognise.judging.allowances import readings
from manual_bp.checker.recognise.judging.comparison import Tolerance, agree
from manual_bp.checker.recognise.judging.evidence import RECOGNISED, Expectation, outlines
from manual_bp.checker.recognise.judging.model import Hypothesis, Result
from manual_bp.checker.recognise.judging.problems import Shape, draw
from manual_bp.checker.recognise.judging.subject import Reading, Subject
from manual_bp.checker.recognise.styles.ng import ADAPTER

_CLOSE = Tolerance(1e-3, 1e-5)  # close enough to stop looking; the verdict is stricter
_NO_GRADIENT = Failure("It returns no gradient. If another function does, check that one.")


class Unjudged(Exception):
    """No gradient could be had."""

    def __init__(self, verdict: str, failure: Failure, name: str = "") -> None:
        self.verdict, self.failure, self.name = verdict, failure, name


@dataclass(frozen=True)
class Calibration:
    subject: Subject
    shape: Shape
    models: list[Hypothesis]  # what the code may mean, likeliest first
    score: float
    exact: bool
    cost_failure: Failure | None
    rivals: list[Subject]  # other ways of calling it that gave a cost and a gradient
    others: tuple[str, ...] = ()  # functions in the file that were not judged

    @property
    def recognised(self) -> bool:
        return self.score >= RECOGNISED


class _Attempt(NamedTuple):
    candidate: Candidate
    form: Form
    answers: list[Answer]


class _Pairing(NamedTuple):
    score: float
    model: Hypothesis
    gradient: Reading
    cost: Reading | None


def forms(candidate: Candidate, options: Options) -> list[Form]:
    choices = {
        name: [value for value in values if getattr(options, name, None) in (None, value)]
        for name, values in candidate.conventions.items()
    }
    if options.arguments:
        choices["arguments"] = [options.arguments]
    return [dict(zip(choices, values, strict=True)) for values in product(*choices.values())]


@dataclass
class Probing:
    """The search at one shape. `failures` gathers the errors of the calls that gave nothing."""

    submission: Submission
    group: list[Candidate]  # one function, in each style that it might be
    others: list[Candidate]
    options: Options
    shape: Shape
    rng: Generator
    failures: list[Failure]

    def __post_init__(self) -> None:
        candidate, sizes = self.group[0], self.shape.sizes(self.rng)
        self.variants = sorted(
            (v for v in self.options.variants if sizes[-1] > 1 or v[1] != "softmax"),
            key=lambda v: (v[0] != candidate.hidden, v[1] != candidate.output),
        )
        m, variant = self.shape.examples(sizes, 0), (self.variants or self.options.variants)[0]
        self.probes = [draw(self.rng, sizes, m, 0.0, variant) for _ in range(3)]
        self.probes.append(replace(self.probes[0], lam=1.5 * candidate.penalised))

    @cached_property
    def expectations(self) -> list[Expectation]:
        strict = self.options.loss is not None
        models = (model for variant in self.variants for model in readings(variant, strict))
        return [Expectation(model, self.probes, strict) for model in models]

    def calibration(self) -> Calibration | None:
        attempts: list[_Attempt] = []
        exact: list[Expectation] = []
        for attempt in self._attempts() if self.variants else ():
            attempts.append(attempt)
            if exact := [e for e in self.expectations if _exact(attempt, e)]:
                attempts = [attempt]
                break
        if not attempts:
            return None
        has_cost = any(attempt.answers[0].costs for attempt in attempts)
        costs, cost_failure = ([], None) if has_cost else self._companions(attempts[0])
        expectations = self.expectations if costs or not exact else exact
        pairings = [p for attempt in attempts for p in _pairings(attempt, costs, expectations)]
        if max(pairing.score for pairing in pairings) < RECOGNISED:  # then go by the style
            pairings = [p for p in pairings if p.model.variant[:2] == pairings[0].model.variant[:2]]
        best, *rest = sorted(pairings, key=lambda pairing: -round(pairing.score, 6))
        near = [p.model for p in rest if p.gradient == best.gradient and p.score > best.score - 0.6]
        chosen = next(attempt for attempt in attempts if attempt.form == best.gradient.form)
        rivals = {id(p.gradient.form): Subject(self.submission, *p[2:]) for p in reversed(rest)}
        return Calibration(
            Subject(self.submission, best.gradient, best.cost),
            self.shape,
            [best.model, *near[:4]],
            best.score,
            bool(exact) and (not costs or best.score > 5),
            cost_failure or chosen.answers[0].failure,
            [rival for rival in rivals.values() if rival.cost],
        )

    def _attempts(self) -> Iterator[_Attempt]:
        """Each way of calling that gives a gradient, unless an earlier way gave the same."""
        seen = set()
        for candidate in self.group:
            for form in forms(candidate, self.options):
                answer = self.submission.run(candidate.index, form, self.probes[0])
                if answer.gradients:
                    last = [layers[-1].tobytes() for layers in answer.gradients.values()]
                    if (mark := (str(answer.costs), *last, form.get("penalty"))) not in seen:
                        seen.add(mark)
                        yield self._completed(candidate, form, answer)
                    continue
                failure = answer.failure or Failure(f"It ran, but {answer.misfit}.")
                if not (answer.failure or answer.misfit) or "NotImplemented" in failure.message:
                    raise Unjudged("unfinished", _NO_GRADIENT, candidate.name)
                if not answer.failure:
                    failure = replace(failure, progress=RAN - 1)
                self.failures.append(failure)

    def _completed(self, candidate: Candidate, form: Form, first: Answer) -> _Attempt:
        rest = [self.submission.run(candidate.index, form, probe) for probe in self.probes[1:]]
        return _Attempt(candidate, form, [first, *rest])

    def _companions(self, like: _Attempt) -> tuple[list[_Attempt], Failure | None]:
        """The attempts of separate cost functions, or the error of one that should have run."""
        attempts: list[_Attempt] = []
        failures, named, gradient = [], self.options.cost, like.candidate
        found = [
            c
            for c in self.others
            if (c.name == named if named else re.search("cost|loss|objective|^J$", c.name, re.I))
            and c.name != gradient.name
            and c.style == gradient.style
            and "arguments" in c.conventions
            and (named or gradient.name != ADAPTER)
        ]
        if named and not found:
            raise Unjudged("error", Failure(f"No function called {named} can give the cost."))
        for candidate in sorted(found, key=lambda c: not c.penalised):
            if attempts and gradient.penalised and not candidate.penalised:
                break
            ways = forms(candidate, replace(self.options, arguments=None))
            for form in sorted(ways, key=lambda form: len(form.items() - like.form.items())):
                answer = self.submission.run(candidate.index, form, self.probes[0])
                # A neighbour that has a gradient of its own is another solution, not our cost.
                if answer.costs and (named or not (answer.gradients and candidate.helper)):
                    attempts.append(self._completed(candidate, form, answer))
                    both = [
                        replace(a, costs=b.costs)
                        for a, b in zip(like.answers, attempts[-1].answers, strict=True)
                    ]
                    together = like._replace(answers=both)
                    if _compatible(form, like.form) and any(
                        _exact(together, e) for e in self.expectations
                    ):
                        return attempts[-1:], None
                elif answer.failure and candidate.sure and not candidate.helper:
                    failures.append(answer.failure)
        return attempts, None if attempts else max(failures, key=lambda f: f.progress, default=None)


def _exact(attempt: _Attempt, expectation: Expectation) -> bool:
    first = attempt.answers[0]
    return any(
        all(
            agree(Result(answer.costs.get(cost), answer.gradients.get(key)), expected, _CLOSE)
            for answer, expected in zip(attempt.answers, expectation.results, strict=True)
        )
        for key in first.gradients
        for cost in first.costs or [""]
    )


def _pairings(
    attempt: _Attempt, companions: list[_Attempt], expectations: list[Expectation]
) -> Iterator[_Pairing]:
    """The gradient and the cost that best fit each model. Of equals, the last returned wins."""
    plain, penalised = attempt.answers[0].gradients, attempt.answers[3].gradients
    gradients = [
        (Reading(*attempt[:2], key), (plain[key], outlines(plain[key][-1]), penalised.get(key)))
        for key in reversed(plain)
    ]
    alike = sorted(companions, key=lambda c: len(c.form.items() - attempt.form.items()))
    costs = [
        (Reading(*other[:2], key), [answer.costs.get(key) for answer in other.answers])
        for other in [attempt, *(c for c in alike if _compatible(c.form, attempt.form))]
        for key in reversed(other.answers[0].costs)
    ]
    for expectation in expectations:
        score, gradient = _best([(expectation.of_gradients(*seen), r) for r, seen in gradients])
        bonus, cost = (
            _best([(expectation.of_costs(seen), r) for r, seen in costs]) if costs else (0, None)
        )
        score += bonus + expectation.of_outputs(attempt.answers[0].h)
        yield _Pairing(score, expectation.model, gradient, cost)


def _best(scored: list[tuple[float, Reading]]) -> tuple[float, Reading]:
    return max(scored, key=lambda pair: round(pair[0], 2))


def _compatible(one: Form, other: Form) -> bool:
    """Two functions may want their data in different shapes, but must mean the same by it."""
    labels = {one.get("labels"), other.get("labels")}
    return one.get("order") == other.get("order") and labels != {"1..K", "0..K-1"}
