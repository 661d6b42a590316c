"""From a submission to a verdict."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from manual_bp.checker.mistakes import mistake
from manual_bp.checker.options import Options
from manual_bp.checker.recognise.exchange import Failure, Stopped, Submission
from manual_bp.checker.recognise.judging import allowances, counterexample, lines, wording
from manual_bp.checker.recognise.judging.calibration import calibrate
from manual_bp.checker.recognise.judging.comparison import (
    CLOSE,
    EXACT,
    Tolerance,
    contradicts_itself,
    gap,
    right_blocks,
)
from manual_bp.checker.recognise.judging.diagnosis import Cause, Diagnosis, diagnose
from manual_bp.checker.recognise.judging.model import COST, Sample
from manual_bp.checker.recognise.judging.probing import NO_GRADIENT, Calibration, Unjudged
from manual_bp.checker.recognise.judging.survey import Survey
from manual_bp.checker.report import Report

_TOO_COARSE = 2e-3  # a tolerance that could hide a real mistake
_TINY = 1e-5  # a difference that an ε could make
_SATURATING = 2000  # times the last layer's weights
_IF_ABSENT = {"cost": "missing-cost", "penalty": "missing-regularisation"}


def judge(submission: Submission, file: str, options: Options) -> Report | None:
    rng = np.random.default_rng(options.seed)
    try:
        with np.errstate(all="ignore"):
            calibration = calibrate(submission, options, rng)
            return _Trial(calibration, Survey(calibration, options, rng), file).verdict()
    except Unjudged as stop:
        return Report.stopped(file, stop.failure, stop.verdict, stop.name) if stop.verdict else None
    except Stopped as stop:
        return Report.stopped(file, Failure(str(stop)))


class _Trial:
    def __init__(self, calibration: Calibration, survey: Survey, file: str) -> None:
        self.calibration, self.survey, self.file = calibration, survey, file
        self.subject, self.samples, self.options = survey.subject, survey.samples, survey.options
        has = {"cost": self.subject.cost, "penalty": survey.candidate.penalised}
        self.absent = [p for p in survey.candidate.required if self.options.strict and not has[p]]
        self.notes: list[str] = []

    def verdict(self) -> Report:
        survey, plain = self.survey, [s for s in self.samples if not s.problem.lam]
        if not plain:
            return self._crashed()
        if not any(s.parts[l].any() for s in plain for l in s.parts if l != COST):
            message = (
                "The gradient is still all zeros." if self.subject.gradient.key else NO_GRADIENT
            )
            return self._report("unfinished", message, blocks=self._blocks(survey.around(plain[0])))
        if unsteady := self._unsteady(plain[0]):
            return unsteady[0]
        failing = survey.failing(self.samples)
        if failing == plain != self.samples:
            return self._wrong(plain[0], [Cause("fails-at-lambda-zero", layers=())], [])
        if failing:
            return self._disagreeing(failing)
        if self._flaws():
            flawed = max(self.samples, key=lambda sample: len(sample.answer.flaws))
            return self._wrong(flawed, [], survey.around(plain[0]))
        for edge in survey.failing_edges():
            twice = gap(edge.parts[1], 2 * survey.model(edge.problem)[1]) < CLOSE
            id = "accumulator-not-reset" if twice and edge.problem.calls > 1 else survey.edges[edge]
            return self._wrong(edge, [Cause(id, layers=())], survey.around(plain[0]))
        return self._agreeing()

    def _unsteady(self, sample: Sample) -> list[Report]:
        """The report, if the same input gives different results."""
        once, twice = (self.subject(sample.problem).parts for _ in range(2))
        parts, ours = once.keys() & twice.keys(), self.survey.model(sample.problem)
        if all(np.allclose(once[l], twice[l], 1e-12, 1e-14, equal_nan=True) for l in parts):
            return []
        if any(gap(twice[l] - once[l], ours[l]) < CLOSE for l in parts - {COST}):
            return [self._report("wrong", mistakes=[mistake("accumulator-not-reset")])]
        return [self._report("undecided", wording.RANDOM)]

    def _flaws(self) -> list[str]:
        """The mistakes that need no comparison."""
        found = [id for sample in self.samples for id in sample.answer.flaws]
        if allowances.NEGATED in self.survey.model.faults:
            found = [id for id in found if id != "update-climbs"]
        return found + [_IF_ABSENT[part] for part in self.absent]

    def _agreeing(self) -> Report:
        survey, tolerance = self.survey, max(self.survey.tolerance)
        if survey.crashes or (self.calibration.cost_failure and not self.subject.cost):
            return self._crashed()
        if tolerance > _TOO_COARSE:
            return self._report("undecided", "Its results are rounded too coarsely to judge.")
        unexpected = (
            survey.model.variant[1:] == ("sigmoid", "squared") and survey.candidate.units[2]
        )
        if unexpected and not (self.subject.cost or self.options.loss):
            return self._report("undecided", wording.WHICH_LOSS)
        self.notes += self._remarks()
        what = "Cost and gradient agree with the verified ones"
        what = what if self.subject.cost else "The gradient agrees with the verified one"
        count = len(self.samples) + len(survey.edges)
        return self._report("correct", f"{what} on {count} random networks, to {tolerance:.0e}.")

    def _remarks(self) -> Iterator[str]:
        if max(self.survey.tolerance) > EXACT:
            yield "It computes in float32, or rounds, so a smaller error could not be seen."
        if not self.subject.cost:
            yield "No cost was found, so the loss was told from the gradient alone."
        if self.survey.needs_every_class:
            yield "It raises an error unless every class occurs in the batch."
        if not self.survey.shape.m:
            *inner, last = (problem := self.samples[0].problem).thetas
            steep = self.subject(replace(problem, thetas=[*inner, _SATURATING * last]))
            if not all(np.isfinite(part).all() for part in steep.parts.values()):
                yield "It gives NaN or infinity once the output saturates."
            model = allowances.guarded(self.survey.model, [steep], Tolerance(np.inf, CLOSE), True)
            yield from (f.detail for f in model.faults[len(self.survey.model.faults) :])

    def _disagreeing(self, failing: list[Sample]) -> Report:
        """Diagnose with one hidden layer, and with two, where every mistake shows."""
        by_depth = {sample.last: sample for sample in reversed(failing)}
        found = []
        for depth in sorted(by_depth)[: 2 if min(by_depth) < 3 else 1]:
            around = self.survey.around(by_depth[depth])
            found.append((*self._simplest(around), around))
        diagnosis, self.survey.model, around = max(
            found, key=lambda each: (len(each[0].ids), not each[0].unexplained)
        )
        if not diagnosis.ids and (doubt := self._doubt(failing, around[0])):
            return self._report("undecided", doubt)
        message = ""
        if diagnosis.unexplained or not diagnosis.ids:
            rest = " and the ".join(diagnosis.unexplained) or "result"
            message = f"No known mistake explains {'all of ' if diagnosis.ids else ''}the {rest}."
        pair = self.survey.failing(around[:2]) or failing
        sample = max(pair, key=lambda sample: len(self.survey.wrong_parts(sample)))
        return self._wrong(sample, diagnosis.causes, around, message)

    def _simplest(self, around: list[Sample]) -> tuple[Diagnosis, Any]:
        """Of the networks that the code may mean, the one that fewest mistakes explain in full."""
        survey, found = self.survey, []
        for variant in self.calibration.variants[:4]:
            model = survey.model if variant == survey.model.variant else survey.allowing(variant)
            found.append((diagnosis := diagnose(model, around, survey.tolerance), model))
            if not diagnosis.unexplained and len(diagnosis.ids) <= 1:
                break
        complete = [pair for pair in found if not pair[0].unexplained]
        return min(complete or found[:1], key=lambda pair: len(pair[0].ids))

    def _doubt(self, failing: list[Sample], plain: Sample) -> str:
        """Why code that disagrees, in no known way, may still be right."""
        survey, options = self.survey, self.options
        worst = max(gap(x, survey.model(s.problem)[l]) for s in failing for l, x in s.parts.items())
        if worst < _TINY and any(COST in survey.wrong_parts(sample) for sample in failing):
            return wording.ODD_EPSILON.format(worst)
        told = options.strict or (options.hidden and (options.output or options.loss))
        if told or (self.calibration.recognised and COST not in survey.wrong_parts(plain)):
            return ""
        # If nothing is recognised, the way that it was called may be the wrong one too.
        ways = [self.subject] if self.calibration.recognised else self.calibration.rivals
        exercise = ways and (self.calibration.recognised or survey.candidate.penalised)
        if exercise and all(contradicts_itself(f, plain.problem, survey.rng) for f in ways):
            return ""
        return wording.UNKNOWN_NETWORK

    def _blocks(self, around: list[Sample]) -> dict[str, dict[str, bool]]:
        blocks = right_blocks(around, self.survey.model, self.survey.tolerance)
        if "cost" in self.absent:
            penalty = {"penalty": False} if self.survey.candidate.penalised else {}
            blocks = {"cost": {"data": False} | penalty} | blocks
        if "penalty" in self.absent:
            blocks = {part: right | {"penalty": False} for part, right in blocks.items()}
        return blocks

    def _wrong(
        self, sample: Sample, causes: list[Cause], around: list[Sample], message: str = ""
    ) -> Report:
        survey = self.survey
        causes = causes + [Cause(id, layers=()) for id in self._flaws()]
        for crash in survey.crashes[:1]:
            self.notes.append("It also fails {}: {.message}".format(*wording.crash(crash)))
        report = self._report(
            "wrong",
            message,
            mistakes=wording.mistakes(causes, sample.last, survey.model.variant),
            blocks=self._blocks(around),
            counterexample=counterexample.smallest(survey, sample),
        )
        return lines.located(report, survey, sample) if survey.wrong_parts(sample) else report

    def _crashed(self) -> Report:
        failure = self.calibration.cost_failure or Failure("")
        note = "The gradient is right; it is the cost function that fails."
        if self.survey.crashes:
            network, failure = wording.crash(self.survey.crashes[0])
            note = f"That is {network}; on some others it runs."
        self.notes.append(note)
        return self._report("error", failure.message, where=failure.where, source=failure.source)

    def _report(self, verdict: str, message: str = "", **details: Any) -> Report:
        notes = [fault.detail for fault in self.survey.model.faults if fault.detail] + self.notes
        if others := self.calibration.others:
            notes.append(f"Not judged: {', '.join(others)}. --function chooses.")
        return Report(
            self.file,
            verdict,
            message=message,
            function=self.survey.candidate.name,
            style=self.survey.candidate.style,
            assumed=self.subject.assumptions() + wording.network(self.survey),
            notes=notes,
            **details,
        )
