"""Judging each student's files, several students at once."""

import os
import signal
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event

from manual_bp.checker import Failure, Options, Report, check_file, sharing_imports
from manual_bp.grading.contents import Contents, is_code
from manual_bp.grading.marks import Judged, Mark
from manual_bp.grading.roster import Student
from manual_bp.grading.work import Work
from manual_bp.machine import cores

MAX_JUDGED = 8  # files of one student, so that a whole repository cannot hold up the class
_MAX_JOBS = 61 if sys.platform == "win32" else sys.maxsize  # a larger pool is refused there
_DEAF = (signal.SIGINT, signal.SIG_IGN)
_interrupted = Event()
_until_exit = ExitStack()


def mark_all(students: Sequence[Student], options: Options, jobs: int | None) -> Iterator[Mark]:
    """In the order given. Each job is a judge of ours, with a child process for each file."""
    jobs, done = min(jobs or cores(), len(students), _MAX_JOBS), 0
    if jobs > 1:
        pool = ProcessPoolExecutor(jobs, get_context("spawn"), _start_job)
        try:
            with suppress(BrokenExecutor):  # the system ended a job; the rest go one at a time
                for mark in pool.map(partial(_job, options=options), students):
                    done += 1
                    yield mark
        finally:
            pool.shutdown(cancel_futures=True)
    with sharing_imports():
        yield from (_mark(student, options) for student in students[done:])


def _start_job() -> None:
    signal.signal(*_DEAF)
    _until_exit.enter_context(sharing_imports())


def _job(student: Student, options: Options) -> Mark:
    """After Ctrl-C a job ends its child, and refuses the work that was already queued for it."""
    if not _interrupted.is_set():
        signal.signal(signal.SIGINT, signal.default_int_handler)
        try:
            return _mark(student, options)
        except KeyboardInterrupt:
            _interrupted.set()
        finally:
            signal.signal(*_DEAF)
    raise KeyboardInterrupt


def _mark(student: Student, options: Options) -> Mark:
    with TemporaryDirectory(prefix="manual-bp-", ignore_cleanup_errors=True) as scratch:
        try:
            work = Work(student.items, Path(scratch))
        except OSError as error:
            return Mark(student, [], doubts=[f"It cannot be read: {error}."])
        mark = Mark(student, [], dict.fromkeys(map(str, work.refused), "not opened"))
        mark.doubts += work.refused.values()
        _judge_files(work, options, mark)
        return mark


def _judge_files(work: Work, options: Options, mark: Mark) -> None:
    """Judge each file that is likely to hold a backprop; then others, until one does."""
    adapter = options.adapter and Path(options.adapter).resolve()
    files = [file for file in work.files if is_code(file) and file.resolve() != adapter]
    code = {file: Contents.of(file) for file in files}
    used = {name for facts in code.values() for name in facts.uses}
    shown = {os.path.abspath(file): str(work.files[file]) for file in files}
    reasons = dict.fromkeys(work.files, "not code")
    for file in sorted(files, key=lambda f: (not code[f].likely, f.stem in used, len(f.parts))):
        if not code[file].likely and any(one.decided for one in mark.judged):
            reasons[file] = "helper"
        elif len(mark.judged) == MAX_JUDGED:
            reasons[file] = "too many files"
            if code[file].likely and not mark.doubts:
                mark.doubts.append(f"Only {MAX_JUDGED} of its files were judged.")
        else:
            report = _check(file, options)
            source = shown.get(os.path.abspath(report.source), report.source)
            report = replace(report, file=str(work.files[file]), source=source)
            mark.judged.append(Judged(report, code[file], file.stem))
            del reasons[file]
    mark.unjudged |= {str(work.files[file]): why for file, why in reasons.items()}


def _check(path: Path, options: Options) -> Report:
    try:
        return check_file(path, options)
    except Exception as error:  # one odd file must not cost the class its results
        return Report.stopped(str(path), Failure(f"The checker failed on it: {error!r}"))
