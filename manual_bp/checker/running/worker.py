"""The child's side: run one Python file, then answer questions about it."""

import gc
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from manual_bp.checker.options import Options
from manual_bp.checker.pipeline import Pipeline
from manual_bp.checker.recognise import Harness, from_namespace
from manual_bp.checker.recognise.exchange import Problem, dumps, loads
from manual_bp.checker.running.guard import guarded
from manual_bp.checker.running.script import Script
from manual_bp.checker.running.source import read_source


def answers(requests: Iterator[Any]) -> Iterator[Any]:
    """The first request names the file. Each later one is a method's name and its arguments."""
    path, settings = next(requests)
    options, source = Options(**settings), read_source(path)
    adapter = Path(options.adapter) if options.adapter else None
    with guarded(Path(path).parent) as mirror:
        script = Script(source, mirror, adapter)

        def harness() -> Harness:
            return Harness(from_namespace(script.plain()), [options.function, options.cost])

        pipeline = Pipeline(script, options, harness)
        host = harness()
        yield host.candidates()
        problem: Any = None  # it is sent once for all the calls on it
        for method, *arguments in requests:
            if method == "run":
                index, form, new, written = arguments
                problem = Problem(**new) if new else problem
                yield host.run(index, form, problem, written)
            elif (report := getattr(pipeline, method)(*arguments)) is None:
                yield None
            else:
                yield report.to_dict() | {"mended": report.mended and report.mended.hex()}


def serve(mark: bytes) -> None:
    # Keep the pipes for ourselves; the submission reads an empty stdin.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    own = os.getpid()
    gc.set_threshold(200_000)  # a tape is many small objects, and all stay alive
    warnings.simplefilter("ignore")

    def reply(message: Any) -> None:
        if os.getpid() != own:  # a fork of the submission's has returned into our code
            os._exit(0)
        with suppress(Exception):
            sys.stdout.flush()
        replies.write(b"\n" + mark + dumps(message) + b"\n")
        replies.flush()

    try:
        for answer in answers(map(loads, requests)):
            reply(answer)
    except (ValueError, OSError, RecursionError, MemoryError) as error:
        reply(str(error) or type(error).__name__)
    except Exception as error:
        reply(f"The checker itself failed on it: {error!r}")


if __name__ == "__main__":
    serve(sys.argv.pop().encode())
