"""This package's signature, `f(thetas, X, Y, lam)` at any depth, which is also an adapter's.

With a learning rate too, the function takes a training step and returns the new weights.
"""

import re
from typing import Any

from manual_bp.checker.recognise.exchange import ADAPTER, LEARNING_RATE, Form, Problem
from manual_bp.checker.recognise.program import Definition, Definitions
from manual_bp.checker.recognise.styles import results
from manual_bp.checker.recognise.styles.base import Style
from manual_bp.checker.recognise.styles.ng import Ng, order
from manual_bp.checker.recognise.styles.transcript import Transcript
from manual_bp.core.network import Network


class Native(Ng):
    style = "native"
    units = ("", "", "")

    def __init__(self, program: Definitions, function: Definition, owner: Definition | None = None):
        super().__init__(program, function, owner)
        if self.steps:
            self.ways = [way for way in self.ways if "alpha" in way.values()] or [
                {name: "alpha" if role == "lam" else role for name, role in way.items()}
                for way in self.ways
            ]
            self.penalised = any("lam" in way.values() for way in self.ways)
            self.required = ["penalty"]
            if function.name != ADAPTER:
                named = re.search("step|update|back", function.name, re.IGNORECASE)
                self.promise = 2 * bool(self.sure and named)
        self.ways = [way for way in self.ways if "params" in way.values()]
        self.depths = Style.depths

    @property
    def fits(self) -> bool:
        return bool(self.ways)

    def conventions(self) -> dict[str, dict[str, str]]:
        conventions = super().conventions()
        conventions["labels"] = {"one-hot": "", "1..K": "labels 1..K", "0..K-1": "labels 0..K−1"}
        conventions["inputs"] = {k: v for k, v in conventions["inputs"].items() if "flat" not in k}
        if self.function.name == ADAPTER:  # it was written for us, so there is nothing to guess
            conventions = {k: dict(list(v.items())[:1]) for k, v in conventions.items()}
        return conventions

    def layouts(self) -> dict[str, dict[str, str]]:
        step = ", and one step of gradient descent" * self.steps
        layouts = {"list": f"a list of Θ{step}", "network": f"a Network{step}"}
        if any(name in ("net", "network") for name in self.function.parameters):
            layouts = dict(reversed(layouts.items()))
        if self.steps:  # Ng reads only gradients, so a step on unrolled parameters is read here
            return {
                "params": layouts | {"flat": f"a flat vector{step}"},
                "order": {"rows": "", "columns": "unrolled by columns"},
            }
        return {"params": layouts}

    def parameters(self, form: Form, problem: Problem) -> Any:
        if form["params"] == "network":
            return Network(problem.thetas, *problem.variant)
        if form["params"] == "flat":
            return super().parameters(form, problem)
        return problem.matrices()

    def read(self, result: Any, params: Any, form: Form, problem: Problem, to: Transcript) -> None:
        answer = to.answer
        if isinstance(result, Network):
            result = result.thetas
            to.say("result = result.thetas")
        results.read(result, problem, order(form), answer)
        if not self.steps:
            return
        if not answer.gradients:  # the step was taken in place
            to.say(f"result = {next(k for k, v in self.ways[0].items() if v == 'params')}")
            results.read(params, problem, order(form), answer)
        answer.costs.clear()  # it might be the cost before the step or after it
        to.let("before", problem.thetas)
        for key, after in answer.gradients.items():
            pairs = zip(problem.thetas, after, strict=True)
            answer.gradients[key] = [(old - new) / LEARNING_RATE for old, new in pairs]
            answer.layers[key] = [
                f"((before[{l}] - {text}) / {LEARNING_RATE})"
                for l, text in enumerate(answer.layers[key])
            ]
