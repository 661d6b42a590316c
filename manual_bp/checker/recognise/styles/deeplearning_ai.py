"""deeplearning.ai: a dict of W1, b1, ...; functions for forward, cost, backward and update."""

import copy
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any, Self

import numpy as np

from manual_bp.checker.recognise.exchange import LEARNING_RATE, Form, Problem
from manual_bp.checker.recognise.program import Definition, Definitions
from manual_bp.checker.recognise.styles import results
from manual_bp.checker.recognise.styles.base import Style
from manual_bp.checker.recognise.styles.roles import roles_of
from manual_bp.checker.recognise.styles.transcript import Given, Transcript

_NAMES = {
    "cache": r".*(cache|memory|store|forward).*|activations",
    "AL": r"a(l|\d|_?last|_?out|_?final)?|y_?(hat|pred\w*)|h|out(put)?s?|pred\w*|probs?",
    "keep_prob": r"keep_?probs?",
    "grads": r"grad\w*",
}
_USUAL = ("alpha", "params", "X", "y", "lam", "m", "sizes")


class DeeplearningAi(Style):
    style = "deeplearning.ai"
    units = ("", "sigmoid", "cross_entropy")
    required = ("cost",)
    binary = "likely"

    @classmethod
    def find(cls, program: Definitions) -> Iterator[Self]:
        cached = _functions(program, "^(?!.*(cost|loss))", "y", "cache")
        whole = _functions(program, "back|grad|propagate", "y", "X", "params")
        for function in dict.fromkeys(cached + whole):
            style = cls(program, function)
            style.penalised = "lam" in _roles(function).values()
            later = style.penalised - 2 * ("dropout" in function.name)
            style.promise = 7 + later if function in cached else 1
            yield style

    def conventions(self) -> dict[str, dict[str, str]]:
        forwards = _functions(self.program, "forward|fwd", "X", "params") or [
            f for f in _functions(self.program, "", "X", "params") if "y" not in _roles(f).values()
        ]
        names = {f.name: f"the forward pass is {f.name}" for f in reversed(forwards)}
        needed = {"cache", "AL"} & set(_roles(self.function).values())
        return {
            "forward": names if names and needed else {"": ""},
            "inputs": {"columns": "an example to a column", "rows": "an example to a row"},
            "letter": {"W": "", "w": ""},
            "biases": {"usual": "", "flat": "flat biases"},
        }

    def call(self, form: Form, problem: Problem, transcript: Transcript) -> None:
        rows, answer = form["inputs"] == "rows", transcript.answer
        X, Y = (problem.inputs(), problem.Y) if rows else (problem.inputs().T, problem.Y.T)
        parameters = results.named_parameters(problem, rows, form["letter"])
        if form["biases"] == "flat":
            parameters |= {key: b.ravel() for key, b in parameters.items() if "b" in key}
        plain = {"lam": problem.lam, "m": problem.m, "keep_prob": 1.0, "sizes": [*problem.sizes]}
        values = {role: (value, repr(value)) for role, value in plain.items()} | {
            "activation": transcript.give("", problem.variant[0]),
            "params": transcript.give("parameters", parameters),
            "X": transcript.give("X", X),
            "y": transcript.give("Y", Y.copy()),
        }
        if form["forward"]:
            forward = self.program.definitions[form["forward"]]
            values |= _cache_and_output(self._run("forward", forward, values, transcript), Y)
        if "AL" in values:
            answer.h = np.array(values["AL"][0]) if rows else np.array(values["AL"][0]).T
            for function in _functions(self.program, "cost|loss", "AL", "y"):
                # A cost without λ stands for the whole cost only where λ is 0.
                applies = "lam" in _roles(function).values() or not problem.lam
                name = f"J_{function.name}"
                if applies and form.get("cost", name).partition("[")[0] == name:
                    try:
                        self._run(name, function, values, transcript)
                    except Exception as error:  # the gradient can do without it
                        transcript.error = error
        parts = self._run("grads", self.function, values, transcript)
        grads, text = next((part for part in parts if isinstance(part[0], dict)), parts[-1])
        if text != "grads":
            transcript.say(f"result, grads = grads, {text}")
            answer.costs = {re.sub("^grads", "result", k): v for k, v in answer.costs.items()}
        keys = results.read_named(grads, problem, rows, answer)
        if answer.gradients:
            with suppress(Exception):  # how to call the update is only a guess
                answer.flaws |= self._update(values | {"grads": (grads, "grads")}, keys)

    def _run(
        self, target: str, function: Definition, values: dict[str, Given], transcript: Transcript
    ) -> list[Given]:
        """The members of the result if it is a short tuple, and last the whole."""
        roles = _roles(function)
        if absent := [name for name, role in roles.items() if role not in values]:
            raise results.Misfit(f"no forward function of X and parameters gives its {absent[0]}")
        f, given = self.program.objects[function.name], {k: values[v] for k, v in roles.items()}
        result = transcript.call(f"{target} = {function.name}", f, function, given)
        members = enumerate(result) if isinstance(result, tuple) and len(result) <= 3 else ()
        parts = [*((value, f"{target}[{i}]") for i, value in members), (result, target)]
        for value, text in parts if "y" in roles.values() else ():
            if (cost := results.numbers(value)) is not None and cost.size == 1:
                transcript.answer.costs[text] = cost.item()
        return parts

    def _update(self, values: dict[str, Given], keys: dict[str, str]) -> dict[str, str]:
        """The flaws of the file's own update or, if it has none, of the course's."""
        before, grads, record = values["params"][0], values["grads"][0], Transcript(written=True)
        after = copy.deepcopy(before)
        own = _functions(self.program, "update|step|descen", "params", "grads")
        if own := own or _functions(self.program, "", "params", "grads", "alpha"):
            mine = after, "new"
            record.say("new = {key: value.copy() for key, value in parameters.items()}")
            given = values | {"params": mine, "alpha": record.give("", LEARNING_RATE)}
            parts = self._run("result", own[-1], given | {"lam": (0.0, "0.0")}, record)
            after, text = next(part for part in [*parts, mine] if isinstance(part[0], dict))
        flaws = {}
        for name, value in before.items():
            grad, its = grads[keys[name.lower()]], f"grads[{keys[name.lower()]!r}]"
            flaw = results.flaw_of_update(value, after[name] if own else value - grad, grad)
            if flaw == "gradient-broadcasts":
                flaws[flaw] = f"assert np.shape({its}) == parameters[{name!r}].shape"
            elif flaw:
                test = f"assert np.vdot(parameters[{name!r}] - {text}[{name!r}], {its}) > 0"
                flaws[flaw] = "\n".join([*record.answer.script, test])
        return flaws


def _cache_and_output(parts: list[Given], Y: Any) -> dict[str, Given]:
    cache, text = next((p for p in parts if isinstance(p[0], dict | list | tuple)), parts[-1])
    if isinstance(cache, dict):
        keys = [key for key in cache if re.fullmatch(r"A\d+", str(key))]
        parts = parts + [(cache[key], f"{text}[{key!r}]") for key in keys[-1:]]
    outputs = [part for part in parts if getattr(part[0], "shape", None) == Y.shape]
    return {"cache": (cache, text)} | ({"AL": outputs[0]} if outputs else {})


@lru_cache
def _roles(function: Definition) -> dict[str, str]:
    """The role of each argument to pass; "" for a required one that is not understood."""
    found = {}
    for position, name in enumerate(function.parameters):
        roles = [role for role, words in _NAMES.items() if re.fullmatch(words, name.lower())]
        roles += [role for role in _USUAL if role in roles_of(name)]
        if roles or position < function.required:
            found[name] = roles[0] if roles else "activation" if "activ" in name else ""
    return found


def _functions(program: Definitions, words: str, *needed: str) -> list[Definition]:
    """Those with such a name and these roles. Only an update may take a learning rate."""
    return [
        function
        for function in program.definitions.values()
        if re.search(words, function.name, re.IGNORECASE)
        and not (function.methods or re.search("check|test|numer", function.name, re.IGNORECASE))
        and set(needed) <= set(roles := _roles(function).values())
        and all(roles)
        and ("alpha" not in roles or "grads" in needed)
    ]
