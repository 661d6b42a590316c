"""Many submissions at once, and their results in the forms that teachers use."""

import csv
import io
import json
import signal
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from threading import Event

import psutil

from manual_bp.checker import Failure, Options, Report, check_file, printable

_DEAF = (signal.SIGINT, signal.SIG_IGN)
_interrupted = Event()


def check_all(paths: Sequence[Path], options: Options, jobs: int | None) -> Iterator[Report]:
    """In the order given. Each job is a judge of ours, with a child process for its submission."""
    cores = len(psutil.Process().cpu_affinity()) if psutil.LINUX else psutil.cpu_count() or 1
    jobs = min(jobs or cores, len(paths))
    if jobs == 1:
        yield from (_check(path, options) for path in paths)
        return
    pool = ProcessPoolExecutor(jobs, get_context("spawn"), signal.signal, _DEAF)
    try:
        yield from pool.map(partial(_job, options=options), paths)
    finally:
        pool.shutdown(cancel_futures=True)


def _job(path: Path, options: Options) -> Report:
    """After Ctrl-C a job ends its child, and refuses the files that were already queued for it."""
    if not _interrupted.is_set():
        signal.signal(signal.SIGINT, signal.default_int_handler)
        try:
            return _check(path, options)
        except KeyboardInterrupt:
            _interrupted.set()
        finally:
            signal.signal(*_DEAF)
    raise KeyboardInterrupt


def _check(path: Path, options: Options) -> Report:
    try:
        return check_file(path, options)
    except Exception as error:  # one odd file must not cost the class its results
        return Report.stopped(str(path), Failure(f"The checker failed on it: {error!r}"))


def as_json(report: Report) -> str:
    return json.dumps(report.to_dict())


def as_csv(reports: Sequence[Report]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["file", "verdict", "mistakes", "equations", "function", "where", "message"])
    for report in reports:
        ids = " ".join(mistake.id for mistake in report.mistakes)
        equations = " ".join(mistake.equation for mistake in report.mistakes)
        row = [report.file, report.verdict, ids, equations, report.function, report.where]
        writer.writerow(map(_inert, [*row, report.message]))
    return "\ufeff" + text.getvalue()  # the mark tells Excel that this is UTF-8


def _inert(cell: str) -> str:
    """Text that a spreadsheet will not run as a formula."""
    return "'" * cell.lstrip().startswith(tuple("=+-@")) + printable(cell)


def as_gradescope(reports: Sequence[Report], points: float) -> str:
    tests = [
        {
            "name": printable(report.file),
            "score": points if report else 0,
            "max_score": points,
            "status": "passed" if report else "failed",
            "output": str(report),
            "output_format": "text",
        }
        for report in reports
    ]
    return json.dumps({"score": points * sum(map(bool, reports)), "tests": tests}, indent=2) + "\n"
