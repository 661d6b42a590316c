"""An Octave or MATLAB file, run by one GNU Octave process for the whole check."""

import json
import re
import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from manual_bp.checker.options import Options
from manual_bp.checker.recognise.exchange import Answer, Assignment, Failure, Form, Problem, Stopped
from manual_bp.checker.recognise.harness import Harness
from manual_bp.checker.recognise.octave.style import OctaveNg
from manual_bp.checker.recognise.octave.syntax import functions
from manual_bp.checker.recognise.program import Definition, Definitions
from manual_bp.checker.running.source import Source, read_source

_KEYBOARD = ("input", "keyboard", "kbhit", "pause")


@contextmanager
def octave_file(path: Path, folder: Path, options: Options) -> Iterator[Harness]:
    from manual_bp.checker.running.child import MARK, Child  # a live object needs no psutil

    program = shutil.which("octave-cli") or shutil.which("octave")
    if program is None:
        raise Stopped(
            "Checking Octave code needs GNU Octave on the PATH. Get it with `apt install octave` "
            "or `brew install octave`, or for Windows from https://octave.org/download."
        )
    for name in _KEYBOARD:  # they would read our requests
        body = 'error("It waits for input from the keyboard.");'
        body = f"if !nargin {body} end" if name == "pause" else body
        (folder / f"{name}.m").write_text(
            f"function varargout = {name}(varargin)\n{body}\nend\n", "utf-8"
        )
    (folder / "private").mkdir(exist_ok=True)
    for helper in path.parent.glob("private/*.m"):
        shutil.copyfile(helper, folder / "private" / helper.name)
    session = _Session([read_source(p) for p in (path, options.adapter) if p], folder, options)
    command = [program, "--norc", "--quiet", "--no-history", "--no-window-system"]
    command.append(str(Path(__file__).with_name("serve.m")))
    env = {"MANUAL_BP_FOLDER": str(path.absolute().parent), "MANUAL_BP_MARK": MARK.decode()}
    with closing(
        Child(command, folder, options.seconds, options.megabytes, **env)
    ) as session.child:
        yield session


class _Session(Harness):
    """Each function gets a file of its own name, which leaves a script's commands unrun."""

    child: Any

    def __init__(self, sources: list[Source], folder: Path, options: Options) -> None:
        self.folder, self.path = folder, sources[0].path
        self.sources, definitions, calls = {}, {}, {}
        for source in sources:
            for name, text in source.written.items():
                (folder / Path(name).name).write_text(text, "utf-8")
            for f in functions(source.text):
                (folder / f"{f.name}.m").write_text(f.text, "utf-8")
                (folder / f"traced_{f.name}.m").write_text(f.traced, "utf-8")
                definitions[f.name] = Definition(f.name, f.parameters, len(f.parameters), f.numbers)
                calls[f.name], self.sources[f.name] = partial(self._call, f.name, f.outputs), source
        super().__init__(
            Definitions(definitions, calls), [options.function, options.cost], [OctaveNg]
        )

    def run(self, index: int, form: Form, problem: Problem, script: bool = False) -> Answer:
        answer, name = super().run(index, form, problem, script), self.styles[index].name
        if script and answer.gradients:
            with suppress(RuntimeError):  # the notes may have broken it
                self._ask(f"traced_{self.request}")
                for line, value in self._ask("manual_bp_note 1 0")[0]:
                    if value is not None:
                        place = self._at(name, n := int(line.item()))
                        answer.assigned.append(Assignment(n, place.where, place.source, value))
        return answer

    def _call(self, name: str, outputs: int, *arguments: Any) -> tuple[Any, ...]:
        """The arguments go by file, since on Windows Octave's stdin is text."""
        matrices = [np.atleast_2d(np.asarray(argument, np.float64)) for argument in arguments]
        parts = [part for matrix in matrices for part in (matrix.shape, matrix.ravel("F"))]
        np.concatenate(parts).tofile(self.folder / "arguments")
        self.request = f"{name} {outputs} {len(arguments)}"
        return tuple(self._ask(self.request))

    def _ask(self, request: str) -> Any:
        """Octave looks past a line's end before it returns the line, so a space follows."""
        try:
            reply = json.loads(self.child.ask(f"{request}\n ".encode()), object_hook=_matrix)
        except ValueError:
            raise Stopped("Its output garbled the reply.") from None
        if not isinstance(reply, dict):
            return reply
        message, frames = bytes(reply["error"][:-1]).decode(errors="replace"), reply["frames"]
        if parse := re.match(r"parse error.*line (\d+).*?(\w+)\.m\s+(.*)", message):
            message, frames = f"parse error: {parse[3]}", [(parse[2], int(parse[1]))]
        places = (self._at(name.partition(">")[0], line) for name, line in frames if line > 0)
        at = next((place for place in places if place.where), Failure(""))
        certain = bool(re.search("' undefined|parse error|keyboard", message))
        raise RuntimeError(Failure(" ".join(message.split())[:300], at.where, at.source, certain))

    def _at(self, name: str, line: int) -> Failure:
        """A line of the user's function, wherever that is kept."""
        for beside in ("", "private"):
            with suppress(ValueError, IndexError):
                source = self.sources.get(name) or read_source(
                    self.path.parent / beside / f"{name}.m"
                )
                return Failure("", source.where(line), source.text.split("\n")[line - 1].strip())
        return Failure("")


def _matrix(value: dict[str, Any]) -> Any:
    if "entries" not in value:
        return value
    entries = np.array(value["entries"].replace("NA ", "NaN ").split(), dtype=np.float64)
    return entries.reshape(value["rows"], -1, order="F")
