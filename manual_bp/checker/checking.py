"""`check`: a file or a live object goes in, and one report comes out."""

import errno
import inspect
import io
import os
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout, suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Protocol

from manual_bp.checker.options import Options
from manual_bp.checker.recognise import Submission, judge
from manual_bp.checker.recognise.exchange import Failure, Stopped
from manual_bp.checker.report import FaultyLine, Report
from manual_bp.checker.running.source import read_source

_NOT_CALLED = "No function could be called as asked. See --function, --arguments and --adapter."
_STOPPED = "It could not be judged. {} Add a few lines that train it on a little data."
_NOT_THE_ASSIGNMENT = "It is not in the form of any course's assignment."


class Stages(Protocol):
    """The stages that run where the program does. pipeline.py has them."""

    def own_run(self) -> Report | None: ...

    def any_run(self) -> Report: ...

    def failing_call(self, call: Any) -> Report | None: ...


def check(target: Callable[..., Any] | str | os.PathLike[str], **options: Any) -> Report:
    """Judge someone's backprop, point at the line, and offer a fix.

    `target` is the path of a .py, .ipynb or .m file, which runs in a child process. Or it is a
    call to watch, such as `lambda: net.fit(X, y)`, or a function, a class or an instance; these
    run in this process, and are left as they were. See docs/check.md, also for the `options`.
    """
    if unknown := options.keys() - Options.__dataclass_fields__.keys():
        known = ", ".join(Options.__dataclass_fields__)
        raise ValueError(f"check has no option {', '.join(sorted(unknown))}; it has {known}.")
    settings = Options(**options)
    if isinstance(target, str | os.PathLike):
        if not os.path.exists(target):
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), os.fspath(target))
        return check_file(Path(target), settings)
    if settings.adapter:
        raise ValueError(
            "An adapter file goes with a path; here, pass the adapter function itself."
        )
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
        report = _check_live(target, settings)
    return report.without_cures() if settings.hint else report


def check_file(path: Path, options: Options) -> Report:
    """Whatever the file does or is, the outcome is a report."""
    from manual_bp.checker.recognise.octave import octave_file
    from manual_bp.checker.running.python import python_file

    try:
        if not path.is_file():
            raise Stopped(
                "It holds no code to check." if path.is_dir() else "There is no such file."
            )
        with TemporaryDirectory(prefix="manual-bp-", ignore_cleanup_errors=True) as folder:
            if not (source := read_source(path)).text.strip():
                raise Stopped("It holds no code to check.")
            if source.language == "octave":
                with octave_file(path, Path(folder), options) as submission:
                    report = _decide(submission, None, options)
            else:
                with python_file(path, Path(folder), options) as child:
                    report = _decide(child, child, options)
    except (Stopped, ValueError, OSError) as error:
        report = Report.stopped("", Failure(str(error)))
    is_here = report.source == os.path.abspath(path) or (report.lines and not report.source)
    report = replace(report, file=str(path), source=str(path) if is_here else report.source)
    return report.without_cures() if options.hint else report


def _check_live(target: Any, options: Options) -> Report:
    from manual_bp.checker.pipeline import Pipeline
    from manual_bp.checker.recognise import Harness, from_object
    from manual_bp.checker.running.guard import guarded
    from manual_bp.checker.running.live import LiveCall

    program, submission = LiveCall(target), None
    if not program.starts and (
        callable(target) or any(hasattr(target, m) for m in ("backprop", "loss"))
    ):
        found, name = from_object(target)
        options = replace(options, function=options.function or name)
        submission = Harness(found, [options.function, options.cost])
    with guarded(Path.cwd()):
        pipeline = Pipeline(program, options, lambda: submission)
        with program.restoring():
            return _decide(submission, pipeline, options, named=inspect.isroutine(target))


def _decide(
    submission: Submission | None, stages: Stages | None, options: Options, named: bool = False
) -> Report:
    """Only a recognised network can be held to the equations. Any other is its own oracle."""
    known = judge(submission, "", options) if submission else None
    told = options.strict or options.adapter or options.style or (options.function and not named)
    if stages is None or (
        told and not (known is not None and known.verdict in ("correct", "wrong"))
    ):
        reason = _NOT_THE_ASSIGNMENT if options.strict else _NOT_CALLED
        return Report.stopped("", Failure(reason)) if known is None else known
    if known is None:
        try:
            return stages.any_run()
        except Stopped as stop:  # its own run has ended, so this may be our doing
            return Report("", "undecided", message=_STOPPED.format(stop))
    with suppress(Stopped):  # what is known stands
        if known.verdict == "wrong":
            return known if options.brief else _with_lines(known, stages.failing_call(known.call))
        found = stages.own_run() if known.verdict == "correct" else stages.any_run()
        if found is not None and (
            found.verdict == "wrong" or (found and known.verdict in ("undecided", "error"))
        ):
            return found
    return known


def _with_lines(known: Report, found: Report | None) -> Report:
    if found is None or not found.lines:
        return known
    fields = ("where", "source", "lines", "fix", "mended")
    faults = [FaultyLine(fault.where, fault.text, fault.weights) for fault in found.faults]
    return replace(known, faults=faults, **{name: getattr(found, name) for name in fields})
