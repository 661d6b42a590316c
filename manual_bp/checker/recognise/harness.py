"""Calling a program's functions in the process that holds them."""

import linecache
import re
import traceback
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from manual_bp.checker.recognise.exchange import (
    CERTAIN,
    RAN,
    Answer,
    Candidate,
    Failure,
    Form,
    Problem,
    Stopped,
)
from manual_bp.checker.recognise.program import Program, is_library
from manual_bp.checker.recognise.styles import STYLES
from manual_bp.checker.recognise.styles.base import Misfit, Style

_CERTAIN = (NameError, ImportError, SyntaxError, SystemExit, EOFError, MemoryError, RecursionError)
_OLD = {
    "'xrange'": "That is Python 2; use range.",
    "as_matrix": "pandas has removed it; use .to_numpy().",
    "Missing parentheses": "That is Python 2.",
    "only 0-dimensional arrays": "NumPy no longer turns an array into a number; use .item().",
}


class Harness:
    """A Submission. `named` are functions that the user asked for, however unpromising."""

    def __init__(
        self,
        program: Program,
        named: Sequence[str | None] = (),
        styles: Sequence[type[Style]] = STYLES,
    ) -> None:
        self.program = program
        found = [style for kind in styles for style in kind.find(program)]
        found = [s for s in found if s.promise or set(named) & {s.name, *s.name.split(".")}]
        # `regularized(...)` that builds on `gradient(...)` is the later word.
        best = {s.name: s.promise for s in sorted(found, key=lambda s: s.promise)}
        for style in found:
            if style.promise and style.sure and re.search("reg|grad|cost", style.name, re.I):
                called = [
                    p for name, p in best.items() if name != style.name and style.mentions(name)
                ]
                style.promise = max([style.promise, *(p + 1 for p in called if style.penalised)])
        place = {name: i for i, name in enumerate(program.definitions)}
        self.styles = sorted(
            found, key=lambda s: (-s.promise, -place[(s.owner or s.function).name])
        )

    def candidates(self) -> list[Candidate]:
        return [style.describe(index) for index, style in enumerate(self.styles)]

    def run(self, index: int, form: Form, problem: Problem, script: bool = False) -> Answer:
        style = self.styles[index]
        transcript = style.transcript(script)
        try:
            lent = {k: transcript.let(k, v) for k, v in style.lent(form, problem).items()}
            with (
                self.program.globals_set(lent),
                warnings.catch_warnings(action="ignore"),
                np.errstate(all="ignore"),
            ):
                style.call(form, problem, transcript)
        except Misfit as misfit:
            transcript.answer.misfit = str(misfit)
        except Stopped:
            raise
        except (Exception, SystemExit) as error:
            transcript.error = error
        answer = transcript.finish()
        if transcript.error:
            answer.failure = failure(transcript.error, stage=answer.h is not None)
        return answer


class Located(Exception):
    """An error from another language, which knows its own line."""

    def __init__(self, failure: Failure) -> None:
        self.failure = failure


def failure(error: BaseException, stage: int = 0) -> Failure:
    """The error in one line, at the innermost line of the user's own code."""
    if isinstance(error, Located):
        return error.failure
    cause = error.msg if isinstance(error, SyntaxError) else str(error)
    message = f"{type(error).__name__}: {cause.strip().splitlines()[0][:300] if cause else ''}"
    if isinstance(error, SystemExit):
        message = "It calls exit()."
    elif isinstance(error, EOFError):
        message = "It waits for input from the keyboard."
    elif advice := next((advice for sign, advice in _OLD.items() if sign in message), None):
        message = f"{message.rstrip('.')}. {advice}"
    frames = [
        (frame.f_code.co_filename, line)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if not is_library(frame.f_code.co_filename) and frame.f_code.co_filename != "<string>"
    ]
    if not frames:
        return Failure(message.rstrip(": "))
    file, line = frames[-1]
    if isinstance(error, SyntaxError) and not error.filename:
        line = error.lineno or line
    progress = RAN * stage + 10**6 * frames[0][1] + (frames[1][1] if frames[1:] else 0)
    if isinstance(error, _CERTAIN):
        progress += CERTAIN
    source = linecache.getline(file, line).strip()[:200]
    return Failure(message.rstrip(": "), f"{Path(file).name}, line {line}", source, progress)
