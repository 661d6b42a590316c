"""From a submission to a verdict."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from manual_bp.checker.options import Options
from manual_bp.checker.recognise.exchange import CERTAIN, Failure, Stopped, Submission
from manual_bp.checker.recognise.judging import counterexample, wording
from manual_bp.checker.recognise.judging.calibration import calibrate
from manual_bp.checker.recognise.judging.comparison import (
    EXACT,
    Function,
    agree,
    cost_gap,
    layer_gaps,
    measure_tolerance,
    self_consistent,
)
from manual_bp.checker.recognise.judging.diagnosis import Diagnosis, Explanation, Sample, diagnose
from manual_bp.checker.recognise.judging.location import compare_blocks, where_to_look
from manual_bp.checker.recognise.judging.model import Hypothesis
from manual_bp.checker.recognise.judging.probing import Calibration, Unjudged
from manual_bp.checker.recognise.judging.survey import Survey
from manual_bp.checker.report import Report
from manual_bp.core.network import dashed

_TOO_COARSE = 2e-3  # a tolerance that could hide a real mistake
_TINY = 1e-5


def judge(submission: Submission, file: str, options: Options) -> Report | None:
    rng = np.random.default_rng(options.seed)
    try:
        with np.errstate(all="ignore"):
            calibration = calibrate(submission, options, rng)
            return _Trial(calibration, options, rng, file).verdict()
    except Unjudged as stop:
        if stop.verdict == "error" and stop.failure.progress < CERTAIN:
            return None
        return Report.stopped(file, stop.failure, stop.verdict, stop.name)
    except Stopped as stop:
        return Report.stopped(file, Failure(str(stop)))


class _Trial:
    def __init__(
        self, calibration: Calibration, options: Options, rng: np.random.Generator, file: str
    ) -> None:
        self.calibration, self.options, self.rng, self.file = calibration, options, rng, file
        self.subject, self.model = calibration.subject, calibration.models[0]
        self.reference: Function = self.model
        self.candidate = self.subject.gradient.candidate
        self.survey = Survey(calibration, rng)
        self.samples = self.survey.samples
        self.mutated = any(result.answer.mutated for _, result in self.samples)
        self.notes: list[str] = []

    def verdict(self) -> Report:
        if not self.samples:
            return self._crashed()
        if not any(
            np.any(g) for p, result in self.samples if not p.lam for g in result.grads or []
        ):
            return self._report("unfinished", "The gradient is still all zeros.")
        if not self._repeatable():
            return self._report(
                "undecided",
                "The same input gives different results. Turn off dropout and any other "
                "randomness, and look for a value that survives from one call to the next.",
            )
        steady = [problem for problem, _ in self.samples[: 1 if self.survey.shape.large else 4]]
        self.tolerance = measure_tolerance(self.subject, steady, self.rng)
        failing = self._failing()
        return self._disagreeing(failing) if failing else self._agreeing()

    def _failing(self) -> list[Sample]:
        pairs = ((sample, self.reference(sample.problem)) for sample in self.samples)
        return [sample for sample, ours in pairs if not agree(sample.result, ours, self.tolerance)]

    def _repeatable(self) -> bool:
        problem, first = self.samples[0]
        again = self.subject(problem)
        pairs = zip(
            [first.cost or 0, *(first.grads or [])],
            [again.cost or 0, *(again.grads or [])],
            strict=False,
        )
        return all(np.allclose(a, b, 1e-12, 1e-14, equal_nan=True) for a, b in pairs)

    def _agreeing(self) -> Report:
        if self.mutated:
            return self._wrong(self.samples[0], *self._diagnose(self.samples[:1])[1:])
        if self.survey.crashes or (self.calibration.cost_failure and not self.subject.cost):
            return self._crashed()
        if max(self.tolerance) > _TOO_COARSE:
            return self._report("undecided", "Its results are rounded too coarsely to judge.")
        unexpected = self.model.variant[1:] == ("sigmoid", "squared") and self.candidate.loss
        if unexpected and not (self.subject.cost or self.options.loss):
            return self._report(
                "undecided",
                "The gradient is right for squared error, but has a g′ too many for the "
                "cross-entropy of this course. No cost says which is meant; pass --loss.",
            )
        self.notes += self._remarks()
        if self.subject.cost:
            what = "Cost and gradient agree with the verified ones"
        else:
            what = "The gradient agrees with the verified one"
        networks = f"{len(self.samples)} random networks"
        return self._report("correct", f"{what} on {networks}, to {max(self.tolerance):.0e}.")

    def _disagreeing(self, failing: list[Sample]) -> Report:
        sample, diagnosis, samples = self._diagnose(failing)
        # An ε, or another reading of the loss, may explain some or all of it.
        guards = [[f for f in side.model.faults if "ε" in f.detail] for side in diagnosis]
        self.notes += [fault.detail for faults in guards for fault in faults]
        self.reference = Diagnosis(
            *(Explanation(self.model.plus(g), True, 0) for g in guards)
        ).predict
        failing = self._failing()
        if not failing:
            return self._agreeing()
        if not diagnosis.ids and not self.mutated and (doubt := self._doubt(failing, samples[0])):
            return self._report("undecided", doubt)
        return self._wrong(sample, diagnosis, samples)

    def _diagnose(self, failing: list[Sample]) -> tuple[Sample, Diagnosis, list[Sample]]:
        """With two hidden layers, where every mistake shows; with one, if that tells the same."""
        by_depth = {len(s.problem.thetas): s for s in reversed(failing)}
        deep = min((depth for depth in by_depth if depth >= 3), default=max(by_depth))
        found = self._diagnose_at(by_depth[deep], self.calibration.models)
        if min(by_depth) < deep:
            shallow = self._diagnose_at(by_depth[min(by_depth)], [self.model])
            if shallow[1].ids >= found[1].ids and shallow[1].complete >= found[1].complete:
                return shallow
        return found

    def _diagnose_at(
        self, sample: Sample, models: list[Hypothesis]
    ) -> tuple[Sample, Diagnosis, list[Sample]]:
        samples, fresh = self.survey.around(sample)
        found = []
        for model in models:
            diagnosis = diagnose(model, samples, fresh, self.tolerance)
            found.append((diagnosis, model))
            if diagnosis.complete and len(diagnosis.ids) <= 1:
                break
        complete = [pair for pair in found if pair[0].complete] or found[:1]
        diagnosis, self.model = min(complete, key=lambda pair: len(pair[0].ids))
        return sample, diagnosis, samples

    def _doubt(self, failing: list[Sample], plain: Sample) -> str:
        """Why code that disagrees, in no known way, may still be right."""
        pairs = [(result, self.reference(problem)) for problem, result in failing]
        cost = max(cost_gap(*pair) for pair in pairs)
        layers = layer_gaps(*max(pairs, key=lambda pair: max(layer_gaps(*pair))))
        spread = min(layers) > self.tolerance.gradient or max(layers) <= self.tolerance.gradient
        if max(cost, *layers) < _TINY and spread and cost > self.tolerance.cost:
            return (
                f"It differs by {max(cost, *layers):.0e}, as an ε or a rounding would, but in a "
                "place that is not known here. Take the ε out to get a verdict."
            )
        told = self.options.hidden and (self.options.output or self.options.loss)
        known_cost = cost_gap(plain.result, self.reference(plain.problem)) <= self.tolerance.cost
        if told or (self.subject.cost and known_cost):
            return ""
        advice = (
            "If it should be, the forward pass or the loss is at fault: name the network with "
            "--activation and --output-units. If not, use manual_bp.check_gradient."
        )
        # If nothing is recognised, the way that it was called may be the wrong one too.
        ways = [self.subject, *([] if self.calibration.recognised else self.calibration.rivals)]
        if self.subject.cost and any(self_consistent(f, plain.problem, self.rng) for f in ways):
            return f"The gradient fits the cost, but the cost is not one known here. {advice}"
        if not self.subject.cost and not self.calibration.recognised:
            return f"The network is not one known here, and there is no cost to go by. {advice}"
        return ""

    def _wrong(self, sample: Sample, diagnosis: Diagnosis, samples: list[Sample]) -> Report:
        depth = len(sample.problem.thetas)
        mistakes = wording.mistakes(diagnosis, depth, self.mutated)
        blocks = compare_blocks(samples, self.reference, self.tolerance)
        unexplained = ""
        if not diagnosis.complete or not mistakes:
            sides = zip(("cost", "gradient"), diagnosis, strict=True)
            rest = " and the ".join(name for name, side in sides if not side.complete) or "result"
            unexplained = f"No known mistake explains {'all of ' * bool(diagnosis.ids)}the {rest}."
            unexplained += f" {where_to_look(blocks, samples[0])}"
        if self.survey.crashes:
            self.notes.append(f"It also fails {self._crash()[0]}: {self._crash()[1].message}")
        problem = sample.problem
        if not problem.lam and self.survey.penalised:
            problem = samples[1].problem
        setting = counterexample.Setting(self.subject, self.reference, self.tolerance)
        small = counterexample.smallest(setting, diagnosis, problem, self.survey.shape, self.rng)
        return self._report(
            "wrong",
            unexplained,
            mistakes=mistakes,
            blocks=blocks,
            counterexample=counterexample.describe(setting, small),
        )

    def _remarks(self) -> Iterator[str]:
        if max(self.tolerance) > EXACT:
            yield "It computes in float32, or rounds, so a smaller error could not be seen."
        if not self.subject.cost:
            yield "No cost was found, so the loss was told from the gradient alone."
        if any(result.answer.touched for _, result in self.samples):
            yield "It overwrites the X or y that it is given, so a second call may go wrong."
        if failure := self.calibration.cost_failure:
            yield f"A cost function could not run ({failure.where}): {failure.message}"
        if not self.survey.shape.large:
            problem = self.samples[0].problem
            *inner, last = problem.thetas
            result = self.subject(replace(problem, thetas=[*inner, 2000 * last]))
            if not all(np.isfinite(x).all() for x in [result.cost or 0, *(result.grads or [])]):
                yield "It gives NaN or infinity once the output saturates."

    def _crash(self) -> tuple[str, Failure]:
        problem, result = self.survey.crashes[0]
        misfit = result.answer.misfit or "it returns no gradient"
        network = f"on a {dashed(problem.sizes)} network with λ = {problem.lam:g}"
        return network, result.answer.failure or Failure(f"It ran, but {misfit}.")

    def _crashed(self) -> Report:
        if self.survey.crashes:
            network, failure = self._crash()
            self.notes.append(f"That is {network}; on some others it runs.")
        else:
            failure = self.calibration.cost_failure or Failure("")
            self.notes.append("The gradient is right; it is the cost function that fails.")
        return self._report("error", failure.message, where=failure.where, source=failure.source)

    def _report(self, verdict: str, message: str, **details: Any) -> Report:
        assumed = [*self.subject.assumptions, *wording.units(self.model)]
        assumed += wording.networks(self.survey.shape, self.survey.depths)
        assumed += ["no penalty"] * (not self.candidate.penalised)
        if others := self.calibration.others:
            self.notes.append(f"Not judged: {', '.join(others)}. --function chooses.")
        return Report(
            self.file,
            verdict,
            message=message,
            function=self.candidate.name,
            style=self.candidate.style,
            assumed=assumed,
            notes=self.notes,
            **details,
        )
