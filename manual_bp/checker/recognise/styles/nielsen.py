"""Michael Nielsen's book: a class with `weights`, `biases` and `backprop(x, y)` for one example."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, Self

import numpy as np

from manual_bp.checker.recognise.exchange import Form, Problem
from manual_bp.checker.recognise.program import Program
from manual_bp.checker.recognise.styles.base import Misfit, Style, joined, methods, numbers
from manual_bp.checker.recognise.styles.roles import size_values
from manual_bp.checker.recognise.styles.transcript import Transcript

_SHAPES = {"column": (-1, 1), "flat": (-1,)}


class Nielsen(Style):
    style = "nielsen"
    loss = ""
    promise = 7

    @classmethod
    def find(cls, program: Program) -> Iterator[Self]:
        for method, owner in methods(program, r"_*back(ward)?_?prop\w*|_*backward|\w*gradients?"):
            if method.required == 2:
                style = cls(program, method, owner)
                style.sure = method.name.lower().startswith("back") and style.mentions("biases")
                style.promise = 7 if style.sure else 1
                yield style

    def conventions(self) -> dict[str, dict[str, str]]:
        return {
            "vectors": {"column": "one example at a time", "flat": "one flat example at a time"},
            "labels": {"one-hot": "", "0..K-1": "labels 0..K−1"},
            "result": {"b, w": "", "w, b": "the weights' gradient first"},
        }

    def call(self, form: Form, problem: Problem, transcript: Transcript) -> None:
        shape, answer = _SHAPES[form["vectors"]], transcript.answer
        net = self.instance(transcript, size_values(problem))
        for words, arrays in (
            ("weights?|ws?", [theta[:, 1:].copy() for theta in problem.thetas]),
            ("bias(es)?|bs?", [theta[:, 0].reshape(shape).copy() for theta in problem.thetas]),
        ):
            name = next((k for k in vars(net) if re.fullmatch(f"_*({words})", k.lower())), None)
            if name is None or not isinstance(getattr(net, name), list):
                raise Misfit("its class keeps no lists called weights and biases")
            setattr(net, name, transcript.parameters(f"net.{name}", arrays))
        xs = transcript.let("xs", [x.reshape(shape).copy() for x in problem.X])
        targets = [y.reshape(shape).copy() for y in problem.Y]
        labels = problem.Y.argmax(axis=1).tolist()
        ys = transcript.let("ys", targets if form["labels"] == "one-hot" else labels)

        with suppress(Exception):  # both are optional, but they tell which network is meant
            forward = next(k for k in dir(net) if re.fullmatch("feed_?forward|forward", k.lower()))
            outputs = [getattr(net, forward)(x.copy()).copy() for x in xs]
            answer.h = np.array(outputs, dtype=np.float64).reshape(problem.Y.shape)
            J = f"np.mean([net.cost.fn(net.{forward}(x), y) for x, y in zip(xs, ys)])"
            answer.costs[J] = float(np.mean(list(map(net.cost.fn, outputs, targets))))

        transcript.say(f"nablas = [net.{self.function.name}(x, y) for x, y in zip(xs, ys)]")
        each = []
        for x, y in zip(xs, ys, strict=True):
            result = getattr(net, self.function.name)(x, y)
            if result is None:
                return
            each.append(_gradient(result, form, problem))
        answer.gradients["nablas"] = [np.mean(layer, axis=0) for layer in zip(*each, strict=True)]
        answer.layers["nablas"] = [
            f"np.mean([np.c_[b[{l}], w[{l}]] for {form['result']} in nablas], axis=0)"
            for l in range(len(problem.thetas))
        ]


def _gradient(result: Any, form: Form, problem: Problem) -> list[Any]:
    if numbers(result) is not None or [len(part) for part in result] != [len(problem.thetas)] * 2:
        raise Misfit("it does not return (nabla_b, nabla_w), each with an array for every layer")
    biases, weights = result if form["result"] == "b, w" else reversed(result)
    layers = zip(biases, weights, problem.thetas, strict=True)
    return [joined(*layer, f"layer {l}") for l, layer in enumerate(layers, start=1)]
