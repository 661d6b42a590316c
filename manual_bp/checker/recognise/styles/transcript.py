"""A record of one call, kept as it is made, so that a report's test is the call that failed."""

import copy
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from manual_bp.checker.recognise.exchange import Answer
from manual_bp.core.network import Network


class Transcript:
    """With `written` false it only passes values through, and watches the parameters."""

    def __init__(self, written: bool) -> None:
        self.written = written
        self.answer = Answer()
        self.error: BaseException | None = None
        self._watched: list[tuple[Any, Any]] = []
        self._data: list[tuple[Any, Any]] = []

    def say(self, line: str) -> None:
        if self.written:
            self.answer.script.append(line)

    def let(self, name: str, value: Any) -> Any:
        if self.written:
            self.say(self.assignment(name, value))
        return value

    def parameters(self, name: str, value: Any) -> Any:
        """As `let`, for a value that the code must leave as it is."""
        self._watched.append((value, copy.deepcopy(value)))
        if self.written:
            self.let(name, value)
            self.answer.unchanged += f"np.testing.assert_equal({name}, {self.literal(value)})\n"
        return value

    def call(
        self, target: str, name: str, f: Callable[..., Any], order: tuple[str, ...], **given: Any
    ) -> Any:
        """`target = name(...)`. Each argument is a pair: its value, and how it is written."""
        count = next((i for i, key in enumerate(order) if key not in given), len(order))
        code = getattr(f, "__code__", None)
        if code and code.co_kwonlyargcount:
            count = min(count, len(order) - code.co_kwonlyargcount)
        positional = [given.pop(key) for key in order[:count]]
        written = [text for _, text in positional] + [f"{k}={v[1]}" for k, v in given.items()]
        self.say(f"{target} = {name}({', '.join(written)})")
        return f(*(value for value, _ in positional), **{k: v[0] for k, v in given.items()})

    def argument(self, name: str, value: Any) -> tuple[Any, str]:
        """Numbers are written in the call, and arrays on lines of their own."""
        if isinstance(value, int | float):
            return value, repr(value)
        if isinstance(value, np.ndarray):
            self._data.append((value, value.copy()))
        return self.let(name, value), name

    @contextmanager
    def aside(self) -> Iterator[None]:
        """A call that the rest can do without: its error is kept, and its line dropped."""
        length = len(self.answer.script)
        try:
            yield
        except Exception as error:
            self.error = self.error or error
            del self.answer.script[length:]

    def finish(self) -> Answer:
        self.answer.mutated = not all(_same(*pair) for pair in self._watched)
        self.answer.touched = not all(_same(*pair) for pair in self._data)
        return self.answer

    def assignment(self, name: str, value: Any) -> str:
        if type(value) is np.ndarray and value.size > 60 > np.count_nonzero(value):
            at = np.flatnonzero(value)
            return (
                f"{name} = np.zeros({value.shape})\n"
                f"{name}.flat[{at.tolist()}] = {value.flat[at].tolist()}"
            )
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
    return now == before if isinstance(before, Network) else np.array_equal(now, before)
