"""deeplearning.ai: a dict of W1, b1, ...; a forward function with caches; a backward function."""

import re
from collections.abc import Iterator
from typing import Any, Self

import numpy as np

from manual_bp.checker.recognise.exchange import Form, Problem
from manual_bp.checker.recognise.program import Definition, Program
from manual_bp.checker.recognise.styles.base import (
    Misfit,
    Style,
    named_parameters,
    numbers,
    read_named,
)
from manual_bp.checker.recognise.styles.roles import roles_of
from manual_bp.checker.recognise.styles.transcript import Transcript

Given = tuple[Any, str]  # a value, and how a test would write it

_NAMES = {
    "cache": r".*(cache|memory|store|forward).*|activations",
    "AL": r"a(l|\d|_?last|_?out|_?final)?|y_?(hat|pred\w*)|h|out(put)?s?|pred\w*|probs?",
    "keep_prob": r"keep_?probs?",
}


class DeeplearningAi(Style):
    style = "deeplearning.ai"
    hidden = "relu"
    binary = "likely"

    @classmethod
    def find(cls, program: Program) -> Iterator[Self]:
        for function in _functions(program, "back|grad|propagate", {"y"}):
            style, roles = cls(program, function), set(_roles(function).values())
            texts = {c for code in program.reach(function) for c in code.co_consts}
            if "cache" in roles or ({"X", "params"} <= roles and texts & {"W", "W1", "w1"}):
                style.penalised = "lam" in roles
                style.promise = 7 + style.penalised - 2 * ("dropout" in function.name)
                yield style

    def conventions(self) -> dict[str, dict[str, str]]:
        forwards = _functions(self.program, "forward|fwd", {"X", "params"})
        names = {f.name: f"the forward pass is {f.name}" for f in reversed(forwards)}
        needed = {"cache", "AL"} & set(_roles(self.function).values())
        return {
            "forward": names if names and needed else {"": ""},
            "inputs": {"columns": "an example to a column", "rows": "an example to a row"},
            "letter": {"W": "", "w": ""},
        }

    def call(self, form: Form, problem: Problem, transcript: Transcript) -> None:
        rows, answer = form["inputs"] == "rows", transcript.answer
        X, Y = (problem.X, problem.Y) if rows else (problem.X.T, problem.Y.T)
        parameters = named_parameters(problem, rows, form["letter"])
        plain = {"lam": problem.lam, "m": problem.m, "keep_prob": 1.0, "sizes": [*problem.sizes]}
        values = {role: (value, repr(value)) for role, value in plain.items()} | {
            "activation": (problem.variant[0], repr(problem.variant[0])),
            "params": (transcript.parameters("parameters", parameters), "parameters"),
            "X": transcript.argument("X", X.copy()),
            "y": transcript.argument("Y", Y.copy()),
        }

        def run(target: str, function: Definition) -> list[Given]:
            roles = _roles(function)
            if absent := [name for name, role in roles.items() if role not in values]:
                raise Misfit(f"no forward function of X and parameters gives its {absent[0]}")
            f, given = self.program.get(function.name), {k: values[v] for k, v in roles.items()}
            parts = _parts(
                transcript.call(target, function.name, f, function.parameters, **given), target
            )
            if "y" in roles.values():
                scalars = ((numbers(value), text) for value, text in parts)
                answer.costs |= {t: x.item() for x, t in scalars if x is not None and x.size == 1}
            return parts

        if form["forward"]:
            values |= _cache_and_output(
                run("forward", self.program.definitions[form["forward"]]), Y, problem
            )
        if "AL" in values:
            answer.h = np.array(values["AL"][0]) if rows else np.array(values["AL"][0]).T
            for function in _functions(self.program, "cost|loss", {"AL", "y"}):
                # A cost without λ stands for the whole cost only where λ is 0.
                applies = "lam" in _roles(function).values() or not problem.lam
                name = f"J_{function.name}"
                if applies and form.get("cost", name).partition("[")[0] == name:
                    with transcript.aside():
                        run(name, function)
        parts = run("grads", self.function)
        grads, text = next((part for part in parts if isinstance(part[0], dict)), parts[-1])
        if text != "grads":
            transcript.say(f"result, grads = grads, {text}")
            answer.costs = {re.sub("^grads", "result", k): v for k, v in answer.costs.items()}
        read_named(grads, problem, rows, transcript)


def _parts(result: Any, name: str) -> list[Given]:
    """The members of a short tuple, and last the whole; a long tuple is a cache."""
    members = enumerate(result) if isinstance(result, tuple) and len(result) <= 3 else ()
    return [*((value, f"{name}[{i}]") for i, value in members), (result, name)]


def _cache_and_output(parts: list[Given], Y: Any, problem: Problem) -> dict[str, Given]:
    cache, text = next((p for p in parts if isinstance(p[0], dict | list | tuple)), parts[-1])
    if isinstance(cache, dict):
        key = f"A{len(problem.thetas)}"
        parts = [*parts, (cache.get(key), f"{text}[{key!r}]")]
    outputs = [part for part in parts if getattr(part[0], "shape", None) == Y.shape]
    return {"cache": (cache, text)} | ({"AL": outputs[0]} if outputs else {})


def _roles(function: Definition) -> dict[str, str]:
    """The role of each argument to pass; "" for a required one that is not understood."""
    found = {}
    for position, name in enumerate(function.parameters):
        roles = [role for role, words in _NAMES.items() if re.fullmatch(words, name.lower())]
        if "alpha" not in roles_of(name):
            roles += [r for r in roles_of(name) if r in ("params", "X", "y", "lam", "m", "sizes")]
        if position < function.required:
            found[name] = roles[0] if roles else "activation" * ("activ" in name)
        elif roles:
            found[name] = roles[0]
    return found


def _functions(program: Program, words: str, needed: set[str]) -> list[Definition]:
    return [
        function
        for function in program.definitions.values()
        if re.search(words, function.name, re.IGNORECASE)
        and not re.search("check|test|numer|descent", function.name, re.IGNORECASE)
        and needed <= set(roles := _roles(function).values())
        and all(roles)
    ]
