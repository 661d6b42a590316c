"""Calling a program's functions in the process that holds them."""

import linecache
import re
import traceback
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from manual_bp.checker.errors import in_one_line
from manual_bp.checker.recognise.exchange import Answer, Candidate, Failure, Form, Problem, Stopped
from manual_bp.checker.recognise.program import Definitions
from manual_bp.checker.recognise.styles import STYLES
from manual_bp.checker.recognise.styles.base import Style
from manual_bp.checker.recognise.styles.results import Misfit
from manual_bp.gradcheck import is_library

_UNSEEN = ("<string", "numpy/")  # generated and compiled code
_CERTAIN = (NameError, ImportError, SyntaxError, SystemExit, EOFError)


class Harness:
    """A Submission. `named` are functions that the user asked for, however unpromising."""

    def __init__(
        self,
        program: Definitions,
        named: Sequence[str | None] = (),
        styles: Sequence[type[Style]] = STYLES,
    ) -> None:
        found = [style for kind in styles for style in kind.find(program)]
        found = [s for s in found if s.promise or set(named) & {s.name, *s.name.split(".")}]
        # `regularized(...)` that builds on `gradient(...)` is the later word.
        best = {s.name: s.promise for s in sorted(found, key=lambda s: s.promise)}
        for s in found:
            if s.promise and s.sure and s.penalised and re.search("reg|grad|cost", s.name, re.I):
                s.promise = max(
                    [s.promise, *(best[n] + 1 for n in best.keys() & s.words - {s.name})]
                )
        place = {name: i for i, name in enumerate(program.definitions)}
        self.styles = sorted(found, key=lambda s: (-s.promise, -place[s.name.split(".")[0]]))
        self.namespace = program.namespace

    def candidates(self) -> list[Candidate]:
        return [style.describe(index) for index, style in enumerate(self.styles)]

    def run(self, index: int, form: Form, problem: Problem, script: bool = False) -> Answer:
        style = self.styles[index]
        transcript = style.transcript(script)
        lent = {k: transcript.let(k, v) for k, v in style.lent(form, problem).items()}
        before = {name: self.namespace[name] for name in lent if name in self.namespace}
        self.namespace.update(lent)
        try:
            with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
                style.call(form, problem, transcript)
        except Misfit as misfit:
            transcript.answer.misfit = str(misfit)
        except Stopped:
            raise
        except (Exception, SystemExit) as error:
            transcript.error = error
        finally:  # a live notebook is left as it was
            for name in lent:
                self.namespace.pop(name, None)
            self.namespace.update(before)
        transcript.answer.failure = failure(transcript.error) if transcript.error else None
        return transcript.finish()


def failure(error: BaseException) -> Failure:
    """The error in one line, at the innermost line of the user's own code."""
    if error.args and isinstance(error.args[0], Failure):  # from Octave, which knows its own line
        return error.args[0]
    message, is_known = in_one_line(error)
    frames = [(f.f_code.co_filename, line) for f, line in traceback.walk_tb(error.__traceback__)]
    frames = [(f, line) for f, line in frames if not (is_library(f) or f.startswith(_UNSEEN))]
    file, line = frames[-1] if frames else ("", 0)
    if isinstance(error, SyntaxError) and not error.filename:
        line = error.lineno or line
    certain = is_known or (isinstance(error, _CERTAIN) and type(error) is not UnboundLocalError)
    where = f"{Path(file).name}, line {line}" if file else ""
    return Failure(message, where, linecache.getline(file, line).strip()[:200], certain)
