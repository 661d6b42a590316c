"""The judge's side of a Python file that runs in a child process."""

import os
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np

from manual_bp.checker.options import Options
from manual_bp.checker.recognise import exchange
from manual_bp.checker.recognise.exchange import Answer, Candidate, Failure, Form, Problem, Stopped
from manual_bp.checker.running.child import MARK, Child


@contextmanager
def python_file(path: Path, folder: Path, options: Options) -> Iterator["_Remote"]:
    search = [*filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))]
    search.append(str(Path(__file__).parents[3]))
    command = [sys.executable, "-P", "-m", f"{__package__}.worker", MARK.decode()]
    env = {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, search)), "MPLBACKEND": "Agg"}
    with closing(Child(command, folder, options.seconds, options.megabytes, **env)) as child:
        adapter = options.adapter and os.path.abspath(options.adapter)
        yield _Remote(child, [os.path.abspath(path), adapter, [options.function, options.cost]])


class _Remote:
    """A Submission. Whatever comes back is parsed as JSON and checked for shape, never trusted."""

    def __init__(self, child: Child, opening: list[object]) -> None:
        self.child, self.opening = child, opening
        self.sent: Problem | None = None

    def candidates(self) -> list[Candidate]:
        reply = self.child.ask(exchange.dumps(self.opening) + b"\n")
        with _understood():
            found = exchange.loads(reply)
            if isinstance(found, str):
                raise Stopped(found)
            return [Candidate(**candidate) for candidate in found]

    def run(self, index: int, form: Form, problem: Problem, script: bool = False) -> Answer:
        new = None if problem is self.sent else problem
        self.sent = problem
        reply = self.child.ask(exchange.dumps([index, form, new, script]) + b"\n")
        with _understood():
            answer = Answer(**(fields := exchange.loads(reply)))
            answer.failure = fields["failure"] and Failure(**fields["failure"])
            answer.costs = {key: float(cost) for key, cost in answer.costs.items()}
            for layers in answer.gradients.values():
                if list(map(np.shape, layers)) != list(map(np.shape, problem.thetas)):
                    raise ValueError
            return answer


@contextmanager
def _understood() -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError):
        raise Stopped("Its output garbled the reply.") from None
