"""The code under test, once it is known how to call it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from manual_bp.checker.recognise.exchange import Answer, Candidate, Form, Problem, Submission
from manual_bp.checker.recognise.judging.model import COST, Sample


class Reading(NamedTuple):
    """One function, called in one way, and one of the things that it returns."""

    candidate: Candidate
    form: Form
    key: str  # empty for the gradient of code that gives only a cost, which counts as zeros


@dataclass(frozen=True)
class Subject:
    submission: Submission
    gradient: Reading
    cost: Reading | None

    @property
    def separate(self) -> Reading | None:
        """The cost, if it comes from a function of its own."""
        return self.cost if self.cost and self.cost.candidate != self.gradient.candidate else None

    def ask(self, reading: Reading, problem: Problem, script: bool = False) -> Answer:
        form = reading.form | {"cost": self.cost.key if self.cost else ""}
        return self.submission.run(reading.candidate.index, form, problem, script)

    def __call__(self, problem: Problem, script: bool = False) -> Sample:
        answer = self.ask(self.gradient, problem, script)
        costs = {} if self.separate else answer.costs
        if self.separate and (self.separate.candidate.penalised or not problem.lam):
            other = self.ask(self.separate, problem)
            costs, answer.flaws = other.costs, other.flaws | answer.flaws
            answer.failure = answer.failure or other.failure
        zeros = [] if self.gradient.key else [0 * theta for theta in problem.thetas]
        parts = dict(enumerate(answer.gradients.get(self.gradient.key, zeros), start=1))
        if self.cost and self.cost.key in costs:
            parts = {COST: np.array([[costs[self.cost.key]]])} | parts
        return Sample(problem, parts, answer)

    def assumptions(self) -> list[str]:
        candidate, form, _ = self.gradient
        words = [values.get(form[name], "") for name, values in candidate.conventions.items()]
        words += [f"the cost is {self.separate.candidate.name}"] if self.separate else []
        return list(filter(None, words))
