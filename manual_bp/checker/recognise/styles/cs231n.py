"""Stanford's CS231n: a class with a dict `params`, and `loss(X, y, reg)` giving (loss, grads)."""

from collections.abc import Iterator
from typing import Self

import numpy as np

from manual_bp.checker.recognise.exchange import Form, Problem
from manual_bp.checker.recognise.program import Program
from manual_bp.checker.recognise.styles.base import (
    Misfit,
    Style,
    methods,
    named_parameters,
    numbers,
    read_named,
)
from manual_bp.checker.recognise.styles.roles import by_name, roles_of, size_values
from manual_bp.checker.recognise.styles.transcript import Transcript

_ROLES = ("X", "y", "lam", "params")


class Cs231n(Style):
    style = "cs231n"
    hidden = "relu"
    output = "softmax"
    promise = 7

    @classmethod
    def find(cls, program: Program) -> Iterator[Self]:
        # In the course's first year the parameters were an argument, called `model`.
        functions = [(d, None) for d in program.definitions.values() if "model" in d.parameters]
        for function, owner in [*functions, *methods(program, r"\w*loss\w*")]:
            style = cls(program, function, owner)
            roles = set((by_name(function, _ROLES) or {}).values())
            if {"X", "y"} <= roles and (style.mentions("params") if owner else "lam" in roles):
                names = function.parameters + (owner.parameters if owner else ())
                style.penalised = any({"lam", "alpha"} & set(roles_of(n)) == {"lam"} for n in names)
                style.promise = 7 if function.name in ("loss", "two_layer_net") else 1
                yield style

    def conventions(self) -> dict[str, dict[str, str]]:
        return {
            "labels": {"0..K-1": "", "one-hot": "one-hot y"},
            "penalty": {"half": "the penalty ½ λ ‖W‖²", "whole": "the penalty λ ‖W‖²"},
        }

    def call(self, form: Form, problem: Problem, transcript: Transcript) -> None:
        reg = problem.lam / problem.m / (1 if form["penalty"] == "half" else 2)
        parameters, name = named_parameters(problem, transposed=True), self.function.name
        if self.owner:
            net = self.instance(transcript, size_values(problem) | {"lam": reg}, dtype=np.float64)
            for key, own in getattr(net, "params", {}).items():
                if key not in parameters:
                    raise Misfit(f"it has a parameter {key!r}, which this network has not")
                if key.startswith("b") and np.size(own) == parameters[key].size:
                    parameters[key] = parameters[key].reshape(np.shape(own))
            net.params = transcript.parameters("net.params", parameters)
            f, name = getattr(net, name), f"net.{name}"
        else:
            f = self.program.get(name)
            transcript.parameters("model", parameters)
        y = problem.Y.copy() if form["labels"] == "one-hot" else problem.Y.argmax(axis=1)
        values = {
            "X": transcript.argument("X", problem.X.copy()),
            "y": transcript.argument("y", y),
            "lam": transcript.argument("", reg),
            "params": (parameters, "model"),
        }
        given = {k: values[role] for k, role in (by_name(self.function, _ROLES) or {}).items()}
        result = transcript.call("loss, grads", name, f, self.function.parameters, **given)
        if isinstance(result, tuple | list) and len(result) == 2:
            if (loss := numbers(result[0])) is not None and loss.size == 1:
                transcript.answer.costs["loss"] = loss.item()
            read_named(result[1], problem, True, transcript)
