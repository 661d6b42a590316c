"""The child's side: load one Python file, and run it on each problem that arrives."""

import ast
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from manual_bp.checker.loading.source import parse, read_cells
from manual_bp.checker.recognise import Harness, from_namespace
from manual_bp.checker.recognise.exchange import Problem, dumps, loads


def run(path: Path, adapter: Path | None = None) -> dict[str, Any]:
    """The globals that the file leaves. A statement that fails is passed over."""
    namespace: dict[str, Any] = {"__name__": "submission", "__file__": str(path)}
    sys.path.append(str(path.parent))
    for cell in [*read_cells(path), *(read_cells(adapter) if adapter else [])]:
        for statement in parse(cell):
            with suppress(Exception, SystemExit):
                exec(compile(ast.Module([statement], []), cell.name, "exec"), namespace)
    return namespace


def serve(mark: bytes) -> None:
    # Keep the pipes for ourselves; the submission reads an empty stdin.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    own = os.getpid()

    def reply(message: Any) -> None:
        if os.getpid() != own:  # a fork of the submission's has returned into our code
            os._exit(0)
        with suppress(Exception):
            sys.stdout.flush()
        replies.write(b"\n" + mark + dumps(message) + b"\n")
        replies.flush()

    path, adapter, named = loads(requests.readline())
    try:
        harness = Harness(from_namespace(run(Path(path), adapter and Path(adapter))), named)
        reply(harness.candidates())
    except (ValueError, OSError, RecursionError, MemoryError) as error:
        reply(str(error) or type(error).__name__)
        return
    for line in requests:
        index, form, new, script = loads(line)
        if new:
            problem = Problem(**new)
        reply(harness.run(index, form, problem, script))


if __name__ == "__main__":
    serve(sys.argv.pop().encode())
