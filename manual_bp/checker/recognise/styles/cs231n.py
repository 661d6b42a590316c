"""Stanford's CS231n: a class with a dict `params`, and `loss(X, y, reg)` giving (loss, grads)."""

import re
from collections.abc import Iterator
from typing import Self

import numpy as np

from manual_bp.checker.recognise.exchange import Form, Problem
from manual_bp.checker.recognise.program import Definitions
from manual_bp.checker.recognise.styles import results
from manual_bp.checker.recognise.styles.base import Style, methods
from manual_bp.checker.recognise.styles.roles import by_name, roles_of, size_values
from manual_bp.checker.recognise.styles.transcript import Transcript

_ROLES = ("X", "y", "lam", "params")


class Cs231n(Style):
    style = "cs231n"
    units = ("relu", "softmax", "cross_entropy")

    @classmethod
    def find(cls, program: Definitions) -> Iterator[Self]:
        # In the course's first year the parameters were an argument, called `model`.
        functions = [(d, None) for d in program.definitions.values() if "model" in d.parameters]
        losses = [pair for pair in methods(program) if "loss" in pair[0].name.lower()]
        for function, owner in [*functions, *losses]:
            style = cls(program, function, owner)
            roles = set((by_name(function, _ROLES) or {}).values())
            if {"X", "y"} <= roles and ("params" in style.words if owner else "lam" in roles):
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
        parameters, net = results.named_parameters(problem, transposed=True), None
        if self.owner:
            net = self.instance(
                transcript, size_values(problem.sizes, problem.m) | {"lam": reg}, dtype=np.float64
            )
            for key, own in getattr(net, "params", {}).items():
                if key not in parameters:
                    raise results.Misfit(f"it has a parameter {key!r}, which this network has not")
                if key.startswith("b") and np.size(own) == parameters[key].size:
                    parameters[key] = parameters[key].reshape(np.shape(own))
            net.params = parameters
        y = problem.Y.copy() if form["labels"] == "one-hot" else problem.Y.argmax(axis=1)
        values = {
            "params": transcript.give("net.params" if self.owner else "model", parameters),
            "X": transcript.give("X", problem.inputs()),
            "y": transcript.give("y", y),
            "lam": transcript.give("reg", reg),
        }
        given = {k: values[role] for k, role in (by_name(self.function, _ROLES) or {}).items()}
        result = self.invoke("loss, grads", net, given, problem, transcript)
        if isinstance(result, tuple | list) and len(result) == 2:
            if (loss := results.numbers(result[0])) is not None and loss.size == 1:
                transcript.answer.costs["loss"] = loss.item()
            results.read_named(result[1], problem, True, transcript.answer)
        elif self.owner and any(re.search("grad|back", name) for name in self.owner.methods):
            raise results.Misfit("another method gives the gradient")
