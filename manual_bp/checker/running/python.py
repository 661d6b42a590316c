"""The judge's side of a Python file that runs in a child process."""

import os
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from manual_bp.checker.options import Options
from manual_bp.checker.recognise import exchange
from manual_bp.checker.recognise.exchange import Answer, Candidate, Failure, Form, Problem, Stopped
from manual_bp.checker.report import Report
from manual_bp.checker.running.child import MARK, Child

_GARBLED = "Its output garbled the reply."


@contextmanager
def python_file(path: Path, folder: Path, options: Options) -> Iterator["_Remote"]:
    search = [*filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))]
    search.append(str(Path(__file__).parents[3]))
    command = [sys.executable, "-P", "-m", f"{__package__}.worker", MARK.decode()]
    env = {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, search)), "MPLBACKEND": "Agg"}
    with closing(Child(command, folder, options.seconds, options.megabytes, **env)) as child:
        adapter = options.adapter and os.path.abspath(options.adapter)
        yield _Remote(child, os.path.abspath(path), replace(options, adapter=adapter))


class _Remote:
    """A Submission, and its Stages. Whatever comes back is parsed as JSON, never unpickled."""

    def __init__(self, child: Child, path: str, options: Options) -> None:
        self.child = child
        self.sent: Problem | None = None
        with _understood():
            self.found = [Candidate(**candidate) for candidate in self._ask(path, options)]

    def candidates(self) -> list[Candidate]:
        return self.found

    def own_run(self) -> Report | None:
        return self._report("own_run")

    def any_run(self) -> Report:
        if (report := self._report("any_run")) is None:
            raise Stopped(_GARBLED)
        return report

    def failing_call(self, call: Any) -> Report | None:
        return self._report("failing_call", call)

    def run(self, index: int, form: Form, problem: Problem, script: bool = False) -> Answer:
        new = None if problem is self.sent else problem
        self.sent = problem
        with _understood():
            answer = Answer(**(fields := self._ask("run", index, form, new, script)))
            answer.failure = fields["failure"] and Failure(**fields["failure"])
            answer.costs = {key: float(cost) for key, cost in answer.costs.items()}
            for layers in answer.gradients.values():
                if list(map(np.shape, layers)) != list(map(np.shape, problem.thetas)):
                    raise ValueError
            return answer

    def _report(self, *request: Any) -> Report | None:
        with _understood():
            fields = self._ask(*request)
            mended = fields and fields["mended"] and bytes.fromhex(fields["mended"])
            return fields and Report.from_dict(fields | {"mended": mended})

    def _ask(self, *request: Any) -> Any:
        reply = exchange.loads(self.child.ask(exchange.dumps(request) + b"\n"))
        if isinstance(reply, str):
            raise Stopped(reply)
        return reply


@contextmanager
def _understood() -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError):
        raise Stopped(_GARBLED) from None
