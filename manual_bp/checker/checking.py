"""`check`: one function or one file."""

import errno
import io
import os
from collections.abc import Callable
from contextlib import redirect_stdout
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from manual_bp.checker.loading.source import SUFFIXES
from manual_bp.checker.options import Options
from manual_bp.checker.recognise import Submission, judge
from manual_bp.checker.recognise.exchange import Failure, Stopped
from manual_bp.checker.recognise.harness import Harness
from manual_bp.checker.recognise.octave import octave_file
from manual_bp.checker.recognise.program import from_object
from manual_bp.checker.report import Report
from manual_bp.checker.running.python import python_file


def check(target: Callable[..., Any] | str | os.PathLike[str], **options: Any) -> Report:
    """Judge someone's backprop, and name the mistake.

    `target` is a function, a class or an instance, which runs in this process, or the path of a
    .py, .ipynb or .m file, which runs in a child process. Keyword `options` replace guesses:
    function, cost, style, arguments, order, labels, inputs, penalty, hidden, output, loss and
    sizes; and there are adapter, hint, seed, seconds and megabytes. See docs/check.md.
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
    program, name = from_object(target)
    settings = replace(settings, function=settings.function or name)
    with redirect_stdout(io.StringIO()):
        report = _judged(Harness(program, [settings.function, settings.cost]), "", settings)
    return report.without_cures() if settings.hint else report


def _judged(submission: Submission, file: str, options: Options) -> Report:
    report = judge(submission, file, options)
    unknown = Failure("No function could be called. Use --function, --arguments or --adapter.")
    return Report.stopped(file, unknown) if report is None else report


def check_file(path: Path, options: Options) -> Report:
    """Whatever the file does or is, the outcome is a report."""
    run = octave_file if path.suffix.lower() == ".m" else python_file
    try:
        if not path.is_file():
            raise Stopped(
                "It holds no code to check." if path.is_dir() else "There is no such file."
            )
        if path.suffix.lower() not in SUFFIXES:
            raise Stopped(f"Only {', '.join(SUFFIXES)} files can be checked.")
        with (
            TemporaryDirectory(prefix="manual-bp-", ignore_cleanup_errors=True) as folder,
            run(path, Path(folder), options) as submission,
        ):
            report = _judged(submission, str(path), options)
    except (Stopped, ValueError, OSError) as error:
        report = Report.stopped(str(path), Failure(str(error)))
    return report.without_cures() if options.hint else report
