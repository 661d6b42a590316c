"""The code under test, once it is known how to call it."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from manual_bp.checker.recognise.exchange import Answer, Candidate, Form, Problem, Submission
from manual_bp.checker.recognise.judging.model import Result


class Reading(NamedTuple):
    """One function, called in one way, and one of the things that it returns."""

    candidate: Candidate
    form: Form
    key: str


@dataclass(frozen=True)
class Subject:
    submission: Submission
    gradient: Reading
    cost: Reading | None

    @property
    def separate(self) -> bool:
        """The cost comes from a function of its own."""
        return self.cost is not None and self.cost.candidate != self.gradient.candidate

    def __call__(self, problem: Problem, script: bool = False) -> Result:
        form = self.gradient.form | {"cost": self.cost.key if self.cost else ""}
        answer = self.submission.run(self.gradient.candidate.index, form, problem, script)
        costs = answer.costs
        if self.cost and self.separate:
            costs = {}
            if self.cost.candidate.penalised or not problem.lam:
                other = self.submission.run(self.cost.candidate.index, self.cost.form, problem)
                costs = other.costs
                answer = replace(
                    answer,
                    mutated=answer.mutated or other.mutated,
                    failure=answer.failure or other.failure,
                )
        cost = costs.get(self.cost.key) if self.cost else None
        return Result(cost, answer.gradients.get(self.gradient.key), answer)

    def cost_script(self, problem: Problem) -> Answer | None:
        """The written call of the cost function, if that is another than the gradient's."""
        if self.cost and self.separate:
            return self.submission.run(self.cost.candidate.index, self.cost.form, problem, True)
        return None

    @property
    def assumptions(self) -> list[str]:
        candidate, form, _ = self.gradient
        words = [values.get(form[name], "") for name, values in candidate.conventions.items()]
        if self.cost and self.separate:
            words.append(f"the cost is {self.cost.candidate.name}")
        return list(filter(None, words))
