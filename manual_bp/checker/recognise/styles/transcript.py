"""A record of one call, kept as it is made, so that a report's test is the call that failed."""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np

from manual_bp.checker.recognise.exchange import Answer
from manual_bp.checker.recognise.program import Definition
from manual_bp.core.network import Network

Given = tuple[Any, str]  # a value, and how a test would write it
SPARSE = 60  # a larger array with fewer entries than this is written as its entries


class Transcript:
    """With `written` false it only passes values through, and watches that they survive."""

    def __init__(self, written: bool) -> None:
        self.written = written
        self.answer = Answer()
        self.error: BaseException | None = None
        self._watched: list[tuple[str, Any, Any]] = []

    def say(self, line: str) -> None:
        if self.written:
            self.answer.script.append(line)

    def let(self, name: str, value: Any) -> Any:
        if self.written:
            self.say(self.assignment(name, value))
        return value

    def give(self, name: str, value: Any) -> Given:
        """A number is written in the call. All else gets a name, and must be left as it is."""
        if isinstance(value, int | float | str):
            return value, repr(value)
        self._watched.append((name, value, copy.deepcopy(value)))
        return self.let(name, value), name

    def call(
        self, start: str, f: Callable[..., Any], definition: Definition, given: dict[str, Given]
    ) -> Any:
        """Call `f`, and write that as `start(arguments)`."""
        given, positional = dict(given), []
        for name in definition.parameters:
            if name not in given or name in definition.keywords:
                break
            positional.append(given.pop(name))
        texts = [text for _, text in positional] + [f"{k}={v[1]}" for k, v in given.items()]
        self.say(f"{start}({', '.join(texts)})")
        return f(*(value for value, _ in positional), **{k: v[0] for k, v in given.items()})

    def finish(self) -> Answer:
        for name, now, before in self._watched:
            if not _same(now, before):
                test = self.written and f"np.testing.assert_equal({name}, {self.literal(before)})"
                self.answer.flaws["mutates-input"] = test or ""
        return self.answer

    def assignment(self, name: str, value: Any) -> str:
        if type(value) is np.ndarray and value.size > SPARSE > np.count_nonzero(value):
            at = np.flatnonzero(value)
            entries = f"{name}.flat[{at.tolist()}] = {value.flat[at].tolist()}"
            return f"{name} = np.zeros({value.shape}, {value.dtype.name!r})\n{entries}"
        return f"{name} = {self.literal(value)}"

    def literal(self, value: Any) -> str:
        if isinstance(value, np.ndarray):
            kind = "matrix" if isinstance(value, np.matrix) else "array"
            return f"np.{kind}({value.tolist()})".replace(".0,", ".,").replace(".0]", ".]")
        if isinstance(value, Network):
            return f"mb.Network({[t.tolist() for t in value.thetas]}, *{value.variant})"
        if isinstance(value, dict):
            return "{" + ", ".join(f"{k!r}: {self.literal(v)}" for k, v in value.items()) + "}"
        if isinstance(value, list):
            return f"[{', '.join(map(self.literal, value))}]"
        if hasattr(value, "iloc"):
            return f"pd.{type(value).__name__}({value.to_numpy().tolist()})"
        return "np.float64" if value is np.float64 else repr(value)


def _same(now: Any, before: Any) -> bool:
    if isinstance(before, dict):
        return all(key in now and _same(now[key], value) for key, value in before.items())
    if isinstance(before, list):
        return len(now) == len(before) and all(map(_same, now, before))
    if isinstance(before, Network):
        return bool(now == before)
    return np.array_equal(np.ravel(now), np.ravel(before))
