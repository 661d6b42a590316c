"""Michael Nielsen's book: a class with `weights`, `biases` and `backprop(x, y)` for one example."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any, Self

import numpy as np

from manual_bp.checker.recognise.exchange import LEARNING_RATE, Form, Problem
from manual_bp.checker.recognise.program import Program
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
    def find(cls, program: Program) -> Iterator[Self]:
        for method, owner in methods(program):
            if method.required == 2 and not re.search(f"{OTHER}|update|cost", method.name, re.I):
                style = cls(program, method, owner)
                style.sure = bool(re.search("back|grad", method.name, re.IGNORECASE))
                style.promise = 7 if re.match("_*back_?prop", method.name, re.IGNORECASE) else 1
                if style.sure or "X" in roles_of(method.parameters[0]) or "zip" in method.words:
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
        sizes = Problem(
            [np.ones((4, 6)), np.ones((3, 5))], np.ones((1, 5)), np.ones(3), 0, ("",) * 3
        )
        net = self.instance(Transcript(written=False), size_values(sizes))
        found = {k: v for k, v in vars(net).items() if isinstance(v, list) and len(v) == 2}
        names = sorted(found, key=lambda k: (not re.match("_*[wb]", k), not np.any(found[k][0])))
        shapes = {name: [getattr(x, "shape", None) for x in found[name]] for name in names[::-1]}
        return {kind: k for kind, own in _LISTS.items() for k in shapes if shapes[k] == own}

    def call(self, form: Form, problem: Problem, transcript: Transcript) -> None:
        shape, answer = (-1, 1) if form["vectors"] == "column" else (-1,), transcript.answer
        weights, biases = self.lists.get("weights"), self.lists.get(form["vectors"], "")
        if not weights or (not biases if problem.biases else len(self.lists) > 1):
            raise LookupError("The class has no such lists.")
        net = self.instance(transcript, size_values(problem))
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
        each, layers = [], range(len(problem.thetas))
        for result in map(getattr(net, self.function.name), xs, ys):
            if result is None:
                return
            b, w = (
                (result if form["result"] == "b, w" else result[::-1]) if biases else [result] * 2
            )
            each.append([results.joined(b[l], w[l], problem, l + 1) for l in layers])
            for l in layers if biases else ():
                if np.broadcast(b[l], own[biases][l]).size > len(w[l]):
                    test = f"assert nablas[0][{form['result'].index('b') // 3}][{l}].shape == "
                    answer.flaws["gradient-broadcasts"] = f"{test}{own[biases][l].shape}"
        grads = answer.gradients["nablas"] = [np.mean([g[l] for g in each], axis=0) for l in layers]
        bias, each_is = ("b[{}]", form["result"]) if biases else ("0 * w[{}][:, 0]", "w")
        text = f"np.mean([np.c_[{bias}, w[{{}}]] for {each_is} in nablas], axis=0)"
        answer.layers["nablas"] = [text.format(l, l) for l in layers]
        with suppress(Exception):  # how to call the update is only a guess
            self._update(net, own, list(zip(xs, ys, strict=True)))
            for (name, before), at in zip(own.items(), (slice(1, None), slice(1)), strict=False):
                after = zip(
                    before, getattr(net, name), (grad[:, at] for grad in grads), strict=True
                )
                flaws = filter(None, (results.flaw_of_update(*layer) for layer in after))
                answer.flaws = dict.fromkeys(flaws, "") | answer.flaws

    def _update(self, net: Any, own: dict[str, Any], batch: list[Any]) -> None:
        """`update_mini_batch(batch, eta, lmbda, n)`, on copies of the parameters."""
        assert self.owner
        known = {"alpha": LEARNING_RATE, "lam": 0.0, "inputs": len(batch), "m": len(batch)}
        method = next(m for m in self.owner.methods.values() if re.match("_*update.*batch", m.name))
        rest = [next(known[r] for r in known if r in roles_of(n)) for n in method.parameters[1:]]
        for name, arrays in own.items():
            setattr(net, name, [array.copy() for array in arrays])
        getattr(net, method.name)(batch, *rest)
