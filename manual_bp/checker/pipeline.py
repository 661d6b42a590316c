"""What becomes of a program once it has run: the stages that work in its own process."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from manual_bp.checker import recognise
from manual_bp.checker.describing import describe
from manual_bp.checker.errors import in_one_line
from manual_bp.checker.examining import Examined, examine, watch
from manual_bp.checker.judging.verdict import judge
from manual_bp.checker.mending.search import Edits
from manual_bp.checker.options import Options
from manual_bp.checker.recognise import Submission
from manual_bp.checker.report import FaultyLine, Report
from manual_bp.checker.running.program import FailedStatement, Feed, Program

_ABSENT = (OSError, ImportError, EOFError, SystemExit)  # not faults of the code's own
_LONGEST_SEARCH = 10  # seconds of the processor's time: for a way to feed it, and for a fix
_TRAIN = "update a weight from an error such as h − y"
_START_IT = (
    "Add a few lines that train it on a little data, or use mb.check(lambda: net.fit(X, y))."
)


class Pipeline:
    """`host` offers the program's functions to the stage that knows the courses."""

    def __init__(
        self, program: Program, options: Options, host: Callable[[], Submission | None]
    ) -> None:
        self.program, self.options, self.host = program, options, host
        program.seed, program.seconds = options.seed, min(options.seconds / 10, _LONGEST_SEARCH)
        self.runs = watch(program)
        self.was_cut = bool(program.recorder.sizes)  # then a failure may be our doing
        self.failures = [] if self.was_cut else program.failures

    def own_run(self) -> Report | None:
        """The verdict on the program's own training, or on its own function for that."""
        examined = examine(self.program, self.runs, only_updates=True)
        return describe(self.program, examined) if examined else None

    def any_run(self) -> Report:
        """Failing that, on training that we start; or why there is no verdict."""
        if examined := examine(self.program, self.runs):
            report = describe(self.program, examined)
            if report.verdict != "undecided" or not examined.feed or not self._own_failure():
                return report
        if failure := self._own_failure():
            return self._error(failure)
        if self.was_cut or any(run.too_long for run in self.runs):
            cause = f"It ran for a long time, and was not seen to {_TRAIN} twice."
        elif self.failures:
            error = self._error(self.failures[0])
            cause = f"Its run stops at {error.where} ({error.message.rstrip('.')})."
            cause += " No way of feeding it worked."
        else:
            cause = f"It was not seen to {_TRAIN}, and no way of feeding it worked."
        return Report("", "undecided", message=f"{cause} {_START_IT}")

    def failing_call(self, call: Any) -> Report | None:
        """The lines behind a recognised network's fault, from a call on which it fails."""
        accepts = self._is_recognised_as_right
        self.program.seconds /= 6  # the report already has the mistake and its cure
        if call is None:
            examined = examine(self.program, self.runs, only_updates=True)
            return describe(self.program, examined, accepts) if examined else None
        script, gradients, thetas, lam = call
        calls = f"{script}\ngradients = [{', '.join(gradients)}]"
        feed = Feed("import numpy as np, manual_bp as mb", calls, thetas=tuple(thetas))
        [run] = self.program.watch(feed, like=replace(self.runs[-1], statement=10**6))
        if run.groups and (judgement := judge(run, self.program.seed)).verdict == "wrong":
            return describe(self.program, Examined(run, feed, judgement), accepts)
        # The cost shares the gradient's mistake. If that is the penalty, it is where λ is used.
        uses = (
            n
            for n in run.tape.nodes
            if any(
                p.size == 1 and p.is_real and p.value == lam and not p.function for p in n.parents
            )
        )
        spans = [
            node.site.span for node in uses if lam and node.site.span.file in self.program.sources
        ]
        if not spans:
            return None
        source = self.program.sources[spans[0].file]
        lines = list(dict.fromkeys(span.line for span in spans if span.file == spans[0].file))
        faults = [
            FaultyLine(source.where(n), source.text.split("\n")[n - 1].strip(), []) for n in lines
        ]
        return Report(
            "", "wrong", where=faults[0].where, source=spans[0].file, faults=faults, lines=lines
        )

    def _is_recognised_as_right(self, edits: Edits) -> bool:
        with self.program.edited(edits):
            submission = self.host()
            return bool(
                submission
                and recognise.judge(
                    submission, "", replace(self.options, seed=self.options.seed + 1)
                )
            )

    def _own_failure(self) -> FailedStatement | None:
        """The first failure, if it is the code's own. Later ones may only follow from it."""
        for failure in self.failures[:1]:
            lacks = self.program.answers or "argv" in self._error(failure).source
            return None if lacks or isinstance(failure.error, _ABSENT) else failure
        return None

    def _error(self, failure: FailedStatement) -> Report:
        message, _ = in_one_line(failure.error)
        file, line = failure.place(self.program.sources)
        if source := self.program.sources.get(file):
            text = source.text.split("\n")[line - 1].strip()[:200]
            return Report("", "error", message=message, where=source.where(line), source=text)
        return Report("", "error", message=message)
