"""Watching a call in the user's own process, such as `lambda: net.fit(X, y)`, and undoing it."""

import inspect
import random
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from types import CellType, FunctionType, MemberDescriptorType
from typing import Any

import numpy as np

from manual_bp.checker.running.program import FailedStatement, Feed, Program, seeded
from manual_bp.checker.running.source import Source
from manual_bp.checker.running.watching import STEPS, Enough, Run
from manual_bp.gradcheck import own_functions, reachable, recording, source_of


class LiveCall(Program):
    """A `target` that takes no arguments `starts` the training. Otherwise it can only be fed."""

    def __init__(self, target: Any) -> None:
        super().__init__()
        self.target, self.objects = target, reachable(target)
        self.functions = own_functions(self.objects)
        if not (callable(target) or self.functions):
            raise ValueError(f"Pass a function, a class or a path, not a {type(target).__name__}.")
        self.starts = (inspect.isroutine(target) or isinstance(target, partial)) and not any(
            parameter.default is parameter.empty
            for parameter in inspect.signature(target).parameters.values()
        )
        owner = getattr(target, "__self__", target)
        kind = owner if inspect.isclass(owner) or inspect.isfunction(owner) else type(owner)
        self.definitions = {kind.__name__: kind}
        self.namespace = (
            self.functions[0].__globals__ | {"given": owner} | self.definitions
            if self.functions
            else {}
        )
        for file in {function.__code__.co_filename for function in self.functions}:
            if text := source_of(file):
                self.sources[file] = Source.of(text, file)
        seen = inspect.getclosurevars(target) if inspect.isfunction(target) else None
        self.variables = {**seen.globals, **seen.nonlocals} if seen else {}
        self._undo = [undo for value in self.objects if (undo := _undoing(value))]
        self._edited: dict[str, str] = {}

    def watch(
        self,
        feed: Feed | None = None,
        edits: Mapping[str, Source] | None = None,
        like: Run | None = None,
        steps: int = STEPS,
    ) -> list[Run]:
        self._edited = {file: source.text for file, source in (edits or {}).items()}
        if feed or not self.starts:
            return [self.drive(feed, steps) if feed else Run()]
        run, self.failures = Run.like(like, steps), []
        with self._lent(), seeded(self.seed):
            run.start(self.recorder)
            try:
                for _ in range(steps + 1):  # a call may take only one step
                    self.target()
                    if not run.finder.paths:
                        break
            except Enough:
                pass
            except (Exception, SystemExit) as error:
                self.failures.append(FailedStatement(error, "", 0, frozenset()))
                run.failed = True
            run.name_weights(self.variables)
        return [run]

    def drive(self, feed: Feed, steps: int = STEPS) -> Run:
        with self._lent():
            return super().drive(feed, steps)

    @contextmanager
    def edited(self, edits: Mapping[str, Source]) -> Iterator[None]:
        self._edited = {file: source.text for file, source in edits.items()}
        with self._lent():
            yield

    @contextmanager
    def _lent(self) -> Iterator[None]:
        with self.restoring(), recording(self.recorder, self.functions, self._edited):
            yield

    @contextmanager
    def restoring(self) -> Iterator[None]:
        try:
            yield
        finally:
            for undo in self._undo:
                undo()


def _undoing(value: Any) -> Callable[[], object] | None:
    """What puts one object back as it is now."""
    if isinstance(value, np.ndarray):
        return partial(np.copyto, value, value.copy()) if value.flags.writeable else None
    if isinstance(value, list):
        return partial(value.__setitem__, slice(None), list(value))
    if isinstance(value, dict | set):
        return partial(_replace, value, value.copy())
    if isinstance(value, FunctionType) and own_functions([value]):
        return partial(_replace, value.__globals__, dict(value.__globals__))
    if isinstance(value, np.random.Generator):
        return partial(setattr, value.bit_generator, "state", value.bit_generator.state)
    if isinstance(value, np.random.RandomState):
        return partial(value.set_state, value.get_state())
    if isinstance(value, random.Random):
        return partial(value.setstate, value.getstate())
    slots = [k for k, v in vars(type(value)).items() if isinstance(v, MemberDescriptorType)]
    if isinstance(value, CellType):
        slots = ["cell_contents"]
    elif isinstance(value, type):  # class attributes, such as a count of steps
        slots = [
            k
            for k, v in vars(value).items()
            if isinstance(v, int | float) and own_functions(vars(value).values())
        ]
    elif not hasattr(type(value), "__slots__"):
        slots = []
    with suppress(AttributeError, ValueError):
        return (
            partial(_reset, value, {name: getattr(value, name) for name in slots})
            if slots
            else None
        )
    return None


def _reset(owner: Any, attributes: dict[str, Any]) -> None:
    for name, value in attributes.items():
        if getattr(owner, name) is not value:
            setattr(owner, name, value)


def _replace(container: Any, saved: Any) -> None:
    """Without emptying it on the way, since other threads may be reading it."""
    for key in set(container) - set(saved):
        container.pop(key) if isinstance(container, dict) else container.remove(key)
    container.update(saved)
