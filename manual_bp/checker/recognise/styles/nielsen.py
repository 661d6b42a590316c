"""Michael Nielsen's book: a class with `weights`, `biases` and `backprop(x, y)` for one example."""

import copy
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any, Self

import numpy as np

from manual_bp.checker.recognise.exchange import LEARNING_RATE, Form, Problem
from manual_bp.checker.recognise.program import Definitions
from manual_bp.checker.recognise.styles import results
from manual_bp.checker.recognise.styles.base import OTHER, Style, methods
from manual_bp.checker.recognise.styles.roles import roles_of, size_values
from manual_bp.checker.recognise.styles.transcript import Transcript

_LISTS = {"weights": [(4, 5), (3, 4)], "column": [(4, 1), (3, 1)], "flat": [(4,), (3,)]}  # 5-4-3


class Nielsen(Style):
    style = "nielsen"
    units = ("sigmoid", "sigmoid", "")
    required = ()

    @classmethod
    def find(cls, program: Definitions) -> Iterator[Self]:
        for method, owner in methods(program):
            if method.required == 2 and not re.search(f"{OTHER}|update|cost", method.name, re.I):
                style = cls(program, method, owner)
                style.sure = bool(re.search("back|grad", method.name, re.IGNORECASE))
                style.promise = 7 if re.match("_*back_?prop", method.name, re.IGNORECASE) else 1
                # Under any other name it must look as if it takes one example, and nothing else.
                if style.sure or (method.parameters[0] != "X" and len(method.parameters) == 2):
                    yield style

    def conventions(self) -> dict[str, dict[str, str]]:
        return {
            "vectors": {"column": "one example at a time", "flat": "one flat example at a time"},
            "labels": {"one-hot": "", "0..K-1": "labels 0..K−1"},
            "result": {"b, w": "", "w, b": "the weights' gradient first"},
        }

    @cached_property
    def lists(self) -> dict[str, str]:
        """The attribute that holds each of _LISTS, told by its shapes."""
        net = self.instance(Transcript(written=False), size_values((5, 4, 3), 1))
        found = {k: v for k, v in vars(net).items() if isinstance(v, list) and len(v) == 2}
        names = sorted(found, key=lambda k: (not re.match("_*[wb]", k), not np.any(found[k][0])))
        shapes = {name: [getattr(x, "shape", None) for x in found[name]] for name in names[::-1]}
        return {kind: k for kind, own in _LISTS.items() for k in shapes if shapes[k] == own}

    def call(self, form: Form, problem: Problem, transcript: Transcript) -> None:
        shape, answer = (-1, 1) if form["vectors"] == "column" else (-1,), transcript.answer
        weights, biases = self.lists.get("weights"), self.lists.get(form["vectors"], "")
        if not weights or (not biases if problem.biases else len(self.lists) > 1):
            raise LookupError("The class has no such lists.")
        net = self.instance(transcript, size_values(problem.sizes, problem.m))
        own = {weights: [theta[:, 1:].copy() for theta in problem.thetas]}
        own |= {biases: [t[:, 0].reshape(shape).copy() for t in problem.thetas]} if biases else {}
        for name, arrays in own.items():
            setattr(net, name, transcript.give(f"net.{name}", arrays)[0])
        xs, _ = transcript.give("xs", [x.reshape(shape) for x in problem.inputs()])
        targets = [y.reshape(shape) for y in problem.Y.copy()]
        labels = problem.Y.argmax(axis=1).tolist()
        ys, _ = transcript.give("ys", targets if form["labels"] == "one-hot" else labels)

        with suppress(Exception):  # both are optional, but they tell which network is meant
            forward = next(k for k in dir(net) if re.fullmatch("feed_?forward|forward", k.lower()))
            outputs = [getattr(net, forward)(x.copy()).copy() for x in xs]
            answer.h = np.array(outputs, dtype=np.float64).reshape(problem.Y.shape)
            J = f"np.mean([net.cost.fn(net.{forward}(x), y) for x, y in zip(xs, ys)])"
            answer.costs[J] = float(np.mean(list(map(net.cost.fn, outputs, targets))))

        transcript.say(f"nablas = [net.{self.function.name}(x, y) for x, y in zip(xs, ys)]")
        names, each = form["result"] if biases else "w", []
        for result in map(getattr(net, self.function.name), xs, ys):
            if result is None:
                return
            b, w = result[:: 1 if names == "b, w" else -1] if biases else (result, result)
            each.append([results.joined(b[l], w[l], problem, l + 1) for l in range(len(w))])
        bias = "b[{0}]" if biases else "0 * w[{0}][:, 0]"
        text = f"np.mean([np.c_[{bias}, w[{{0}}]] for {names} in nablas], axis=0)"
        layers = range(len(problem.thetas))
        grads = answer.gradients["nablas"] = [np.mean([g[l] for g in each], axis=0) for l in layers]
        answer.layers["nablas"] = list(map(text.format, layers))
        for l, own_biases in enumerate(own.get(biases, ())):
            if np.broadcast(b[l], own_biases).size > own_biases.size:
                test = f"assert all(b[{l}].shape == {own_biases.shape} for {names} in nablas)"
                answer.flaws["gradient-broadcasts"] = test
        with suppress(Exception):  # how to call the update is only a guess
            for flaw in self._update(net, own, list(zip(xs, ys, strict=True)), grads):
                answer.flaws.setdefault(flaw, "")

    def _update(self, net: Any, own: dict[str, Any], batch: Any, grads: Any) -> Iterator[str]:
        """The flaws of `update_mini_batch(batch, eta, lmbda, n)`, on copies of the parameters."""
        assert self.owner
        known = {"alpha": LEARNING_RATE, "lam": 0.0, "inputs": len(batch), "m": len(batch)}
        [method, *_] = [m for m in self.owner.methods.values() if re.search("upd.*batch", m.name)]
        rest = [[known[r] for r in known if r in roles_of(name)] for name in method.parameters[1:]]
        vars(net).update(copy.deepcopy(own))
        getattr(net, method.name)(batch, *(values[0] for values in rest))
        for name, columns in zip(own, (slice(1, None), slice(1)), strict=False):
            slopes = [grad[:, columns] for grad in grads]
            yield from filter(None, map(results.flaw_of_update, own[name], vars(net)[name], slopes))
