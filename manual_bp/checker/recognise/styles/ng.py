"""Exercise 4 of Andrew Ng's course: `J, grad = nnCostFunction(params, ..., X, y, λ)`."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np

from manual_bp.checker.recognise.exchange import ADAPTER, LEARNING_RATE, Form, Problem
from manual_bp.checker.recognise.program import Definition, Definitions
from manual_bp.checker.recognise.styles import results
from manual_bp.checker.recognise.styles.base import OTHER, Style, methods
from manual_bp.checker.recognise.styles.roles import assignments, roles_of, size_values
from manual_bp.checker.recognise.styles.transcript import Transcript

_GRADIENT = r"back|grad|deriv|jac|(^|_)bp|nn_?cost|cost.*nn"
_COST = r"cost|loss|objective|^j$"
_ARGUMENTS = 7  # the exercise's, which may go by any names


class Ng(Style):
    style = "ng"

    def __init__(self, program: Definitions, function: Definition, owner: Definition | None = None):
        super().__init__(program, function, owner)
        self.ways = assignments(function, self.steps)
        roles = set(self.ways[0].values()) if self.ways else set()
        self.penalised = "lam" in roles or "lam" in self.borrowed.values()
        self.sure = all(map(roles_of, function.parameters[: function.required]))
        if not {"sizes", "widths"} & {*roles, *self.borrowed.values()}:
            self.depths = (3,) if "theta3" in roles else (2,)
        self.binary = "no excuse" if "outputs" in roles else "possible"
        gradient, cost, other = (
            re.search(w, function.name, re.I) for w in (_GRADIENT, _COST, OTHER)
        )
        named = bool(gradient or cost)
        self.promise = 1 + self.sure + named + self.penalised
        self.promise += self.sure + ("hidden" in roles) if gradient else 0
        if other or not (self.sure or named or len(function.parameters) == _ARGUMENTS):
            self.promise = 0
        if function.name == ADAPTER:
            self.promise = 9

    @cached_property
    def steps(self) -> bool:
        """`learning_rate` is also a name for λ, so it takes a second clue to mean α."""
        roles = [roles_of(name) for name in self.function.parameters]
        named = re.search(rf"step|update|^{ADAPTER}$", self.function.name, re.IGNORECASE)
        return any("alpha" in found for found in roles) and bool(
            named or any("lam" in found and "alpha" not in found for found in roles)
        )

    @classmethod
    def find(cls, program: Definitions) -> Iterator[Self]:
        functions = [(d, None) for d in program.definitions.values() if not d.methods]
        for function, owner in [*functions, *methods(program)]:
            if (
                3 <= len(function.parameters) <= 12
                and (found := cls(program, function, owner)).fits
            ):
                yield found

    @property
    def fits(self) -> bool:
        return not self.steps and self.function.name != ADAPTER

    def conventions(self) -> dict[str, dict[str, str]]:
        ways = [
            ",".join(way.get(name, "") for name in self.function.parameters) for way in self.ways
        ]
        conventions = {
            "arguments": {way: "" if self.sure else f"arguments {way}" for way in ways},
            "arrays": {"array": ""},
            "inputs": {
                "rows": "",
                "ones": "X has its column of ones",
                "ones-counted": "X has its column of ones, which the input size counts",
                "columns": "an example to a column",
                "ones-columns": "an example to a column, under a row of ones",
                "flat": "X flattened",
                "ones-flat": "X flattened, with its ones",
            },
            **self.layouts(),
            "labels": {"1..K": "labels 1..K", "0..K-1": "labels 0..K−1", "one-hot": "one-hot y"},
            "y": {"flat": "", "column": "y a column", "row": "y has a column for each example"},
        }
        if not any("inputs" in roles.values() for roles in (*self.ways, self.borrowed)):
            del conventions["inputs"]["ones-counted"]
        if "roll" in self.words:  # the course's last output is the digit 0
            conventions["labels"]["one-hot-rolled"] = "one-hot y, the last output's class first"
        if self.words & {"iloc", "values", "to_numpy"}:
            conventions["y"]["pandas"] = "y from pandas"
        if self.words & {"matrix", "mat", "asmatrix", "multiply", "A", "A1"}:
            conventions["arrays"]["matrix"] = "np.matrix arguments"
        return conventions

    def layouts(self) -> dict[str, dict[str, str]]:
        if self.ways and "params" not in self.ways[0].values():
            return {"order": {"rows": "", "columns": "the gradient unrolled by columns"}}
        return {
            "params": {"flat": "", "column": "the parameters in a column"},
            "order": {"rows": "unrolled by rows", "columns": "unrolled by columns"},
        }

    def values(self, form: Form, problem: Problem) -> dict[str, Any]:
        values: dict[str, Any] = {f"theta{l}": t for l, t in enumerate(problem.matrices(), start=1)}
        values |= {"X": _inputs(form, problem), "y": _labels(form, problem)}
        if form["arrays"] == "matrix":
            values = {k: np.asmatrix(v) if np.ndim(v) == 2 else v for k, v in values.items()}
        values["params"] = self.parameters(form, problem)
        values |= size_values(problem.sizes, problem.m) | {
            "lam": problem.lam,
            "alpha": LEARNING_RATE,
            "flag": True,
        }
        return values | {"inputs": values["inputs"] + ("counted" in form["inputs"])}

    def parameters(self, form: Form, problem: Problem) -> Any:
        flat = np.concatenate([theta.ravel(order(form)) for theta in problem.matrices()])
        return flat[:, None] if form.get("params") == "column" else flat

    def lent_names(self) -> list[str]:
        """Sizes always; data and λ only if no argument brings them."""
        absent = {"X", "y", "lam"} - set(self.ways[0].values() if self.ways else ())
        return super().lent_names() + [k for k, role in self.borrowed.items() if role in absent]

    def call(self, form: Form, problem: Problem, transcript: Transcript) -> None:
        values, given = self.values(form, problem), {}
        for name, role in zip(self.function.parameters, form["arguments"].split(","), strict=False):
            if role == "params" and self.steps:  # it may change them
                given[name] = transcript.let(name, values[role]), name
            elif role:
                given[name] = transcript.give(name, values[role])
        net = self.owner and self.instance(transcript, values)
        asked = problem if self.owner and not self.steps else replace(problem, calls=1)
        result = self.invoke("result", net, given, asked, transcript)
        self.read(result, values["params"], form, problem, transcript)

    def read(self, result: Any, params: Any, form: Form, problem: Problem, to: Transcript) -> None:
        results.read(result, problem, order(form), to.answer)


def order(form: Form) -> Literal["C", "F"]:
    return "F" if form.get("order") == "columns" else "C"


def _inputs(form: Form, problem: Problem) -> Any:
    X = np.insert(problem.inputs(), 0, 1, axis=1) if "ones" in form["inputs"] else problem.inputs()
    return X.T if "columns" in form["inputs"] else X.ravel() if "flat" in form["inputs"] else X


def _labels(form: Form, problem: Problem) -> Any:
    if form["labels"].startswith("one-hot"):
        y = np.roll(problem.Y, int("rolled" in form["labels"]), axis=1)
    elif problem.Y.shape[1] == 1:
        y = problem.Y[:, 0].astype(int)
    else:
        y = problem.Y.argmax(axis=1) + (form["labels"] == "1..K")
    if form["y"] == "pandas":
        import pandas as pd

        return pd.Series(y) if y.ndim == 1 else pd.DataFrame(y)
    table = y.reshape(problem.m, -1)
    return {"flat": y, "column": table, "row": table.T}[form["y"]]
