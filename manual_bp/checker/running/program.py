"""What a file and a live call have in common: each can be watched, again and again, with edits."""

import ast
import random
import time
import traceback
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from manual_bp.checker.running.source import Source
from manual_bp.checker.running.watching import STEPS, Enough, Run
from manual_bp.gradcheck import Recorder, instrumented

_BUSY = 3  # two searches then still end within the time limit
OURS = "<fed by manual-bp>"  # the file name of code that we write


@dataclass(frozen=True)
class Feed:
    """Our own way to start a program's training, as Python."""

    data: str  # assignments, which come first
    calls: str = ""  # what is run after the program
    names: frozenset[str] = frozenset()  # the program's own assignments to these are passed over
    words: str = ""  # for the report
    files: Mapping[Path, str] = field(default_factory=dict)  # to write first, under the guard
    thetas: tuple[Any, ...] = ()  # if given, `calls` ends by setting `gradients`, one for each


@dataclass(frozen=True)
class FailedStatement:
    """A top-level statement that failed."""

    error: BaseException
    file: str
    line: int
    names: frozenset[str]  # what it would have defined

    def place(self, files: Mapping[str, Any]) -> tuple[str, int]:
        """The innermost line of the user's own."""
        if isinstance(self.error, SyntaxError) and not self.error.filename and self.error.lineno:
            return self.file, self.error.lineno
        frames = [(f.f_code.co_filename, n) for f, n in traceback.walk_tb(self.error.__traceback__)]
        return next((frame for frame in frames[::-1] if frame[0] in files), (self.file, self.line))


class Program(ABC):
    def __init__(self) -> None:
        self.recorder = Recorder()
        self.sources: dict[str, Source] = {}  # by the file names that spans have
        self.namespace: dict[str, Any] = {}
        self.definitions: dict[str, Any] = {}  # its own functions and classes
        self.failures: list[FailedStatement] = []
        self.answers = Counter[str]()  # how often it has asked each question
        self.seed, self.seconds = 0, 0.0  # how long a search through its runs may take

    @abstractmethod
    def watch(
        self,
        feed: Feed | None = None,
        edits: Mapping[str, Source] | None = None,
        like: Run | None = None,
        steps: int = STEPS,
    ) -> list[Run]:
        """Run it from the start. With `like`, give only the run that stands where that one did."""

    @abstractmethod
    def edited(self, edits: Mapping[str, Source]) -> AbstractContextManager[None]:
        """In the block, the functions in `namespace` have these edits."""

    def drive(self, feed: Feed, steps: int = STEPS) -> Run:
        """Run our own calls on what the program has defined. If they fail, the run is empty."""
        run, namespace = Run(steps), dict(self.namespace)
        try:
            with seeded(self.seed):
                exec(feed.data, namespace)
                code = instrumented(ast.parse(feed.calls), OURS, self.recorder)
                run.start(self.recorder)
                exec(code, namespace)
                if feed.thetas:
                    run.claim(feed.thetas, namespace["gradients"], self.recorder.site)
        except Enough:
            pass
        except (Exception, SystemExit):
            run.failed = True
            return run if run.finder.completed > 1 else Run()
        finally:
            self.recorder.tape = None
        run.name_weights(namespace)
        return run


class Deadline:
    """It passes after so much of the processor's time or, on a busy machine, of the clock's."""

    def __init__(self, seconds: float) -> None:
        self.ends = time.process_time() + seconds, time.monotonic() + _BUSY * seconds

    @property
    def has_passed(self) -> bool:
        return time.process_time() > self.ends[0] or time.monotonic() > self.ends[1]


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """The same draws on every run, and the caller's own generators as they were afterwards."""
    states = random.getstate(), np.random.get_state()  # noqa: NPY002
    fresh = np.random.default_rng
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002

    def default_rng(given: Any = None, *, seed: Any = None) -> np.random.Generator:
        chosen = seed if given is None else given
        return fresh(random.getrandbits(32) if chosen is None else chosen)

    np.random.default_rng = default_rng  # type: ignore[assignment]
    try:
        yield
    finally:
        np.random.default_rng = fresh
        random.setstate(states[0])
        np.random.set_state(states[1])  # noqa: NPY002
