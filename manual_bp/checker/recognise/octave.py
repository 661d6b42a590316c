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

from manual_bp.checker.loading.source import read_cells
from manual_bp.checker.options import Options
from manual_bp.checker.recognise.exchange import CERTAIN, Failure, Stopped
from manual_bp.checker.recognise.harness import Harness, Located
from manual_bp.checker.recognise.program import Definition, Program
from manual_bp.checker.recognise.styles.octave import OctaveNg
from manual_bp.checker.running.child import MARK, Child

_HEADER = re.compile(
    r"^[ \t]*function\b\s*(?:(\[[^\]]*\]|\w+)[\s.]*=[\s.]*)?(\w+)[ \t.]*(?:\n?\s*\(([^)]*)\))?",
    re.M,
)
_KEYBOARD = ("input", "keyboard", "kbhit", "pause")


@contextmanager
def octave_file(path: Path, folder: Path, options: Options) -> Iterator[Harness]:
    program = shutil.which("octave-cli") or shutil.which("octave")
    if program is None:
        raise Stopped(
            "Checking a .m file needs GNU Octave on the PATH. Get it with `apt install octave` or "
            "`brew install octave`, or from https://octave.org/download."
        )
    for name in _KEYBOARD:  # they would read our requests
        body = 'error("It waits for input from the keyboard.");'
        body = f"if !nargin {body} end" if name == "pause" else body
        (folder / f"{name}.m").write_text(f"function varargout = {name}(varargin)\n{body}\nend\n")
    octave = _Octave(path, folder)
    if options.adapter:
        octave.add(Path(options.adapter))
    command = [program, "--norc", "--quiet", "--no-history", "--no-window-system"]
    command.append(str(Path(__file__).with_name("serve.m")))
    env = {"MANUAL_BP_FOLDER": str(path.absolute().parent), "MANUAL_BP_MARK": MARK.decode()}
    with closing(Child(command, folder, options.seconds, options.megabytes, **env)) as child:
        functions = Program(octave.definitions, lambda name: partial(octave.call, child, name))
        yield Harness(functions, [options.function, options.cost], [OctaveNg])


class _Octave:
    def __init__(self, path: Path, folder: Path) -> None:
        self.path, self.folder = path, folder
        self.definitions: dict[str, Definition] = {}
        self.outputs: dict[str, int] = {}
        self.files: dict[str, Path] = {}
        self.add(path)

    def add(self, path: Path) -> None:
        """Give each function a file of its own name, which leaves a script's commands unrun."""
        text = "\n".join(cell.text for cell in read_cells(path))
        code = re.sub(r"(?ms)^\s*[%#]\{\s*$.*?^\s*[%#]\}\s*$", _blanked, text)
        code = re.sub(r"(?<=\.\.\.).*|[%#].*", _blanked, code)
        headers = list(_HEADER.finditer(code))
        ends = [header.start() for header in headers[1:]] + [len(text)]
        for header, end in zip(headers, ends, strict=False):
            outputs, name, inputs = (part or "" for part in header.groups())
            padding = "\n" * text.count("\n", 0, header.start())  # so that lines keep their numbers
            (self.folder / f"{name}.m").write_text(padding + text[header.start() : end], "utf-8")
            parameters = tuple(re.findall(r"\w+", re.sub(r"=[^,]*", "", inputs)))
            numbers = {int(n) for n in re.findall(r"\b\d{1,6}\b", code[header.start() : end])}
            stub = compile("", name, "exec").replace(co_consts=tuple(numbers))
            self.definitions[name] = Definition(name, parameters, len(parameters), stub)
            self.outputs[name], self.files[name] = len(re.findall(r"\w+", outputs)), path

    def call(self, child: Child, name: str, *arguments: Any) -> tuple[Any, ...]:
        request = f"{name} {self.outputs[name]} {len(arguments)}\n".encode()
        for argument in arguments:
            matrix = np.atleast_2d(np.asarray(argument, dtype=np.float64))
            request += np.array(matrix.shape, dtype=np.float64).tobytes() + matrix.tobytes("F")
        try:
            reply = json.loads(child.ask(request), object_hook=_matrix)
        except ValueError:
            raise Stopped("Its output garbled the reply.") from None
        if isinstance(reply, dict):
            raise Located(self._failure(bytes(reply["error"][:-1]), reply["frames"]))
        return tuple(reply)

    def _failure(self, words: bytes, frames: list[tuple[str, int]]) -> Failure:
        message = words.decode(errors="replace")
        if parse := re.match(r"parse error.*line (\d+).*?(\w+)\.m\s+(.*)", message):
            message, frames = f"parse error: {parse[3]}", [(parse[2], int(parse[1]))]
        message = " ".join(message.split())[:300]
        for name, line in frames:
            file = self.files.get(name, self.path.with_name(f"{name}.m"))
            with suppress(OSError, ValueError, IndexError):
                source = "\n".join(cell.text for cell in read_cells(file)).split("\n")[line - 1]
                outermost = [line for name, line in frames if name in self.files] or [0]
                if line > 0:
                    certain = CERTAIN * bool(re.search("undefined|parse error|keyboard", message))
                    where = f"{file.name}, line {line}"
                    return Failure(message, where, source.strip(), certain + outermost[-1])
        return Failure(message)


def _blanked(match: re.Match[str]) -> str:
    return re.sub(r".", " ", match[0])


def _matrix(value: dict[str, Any]) -> Any:
    if "entries" not in value:
        return value
    entries = np.array(value["entries"].replace("NA ", "NaN ").split(), dtype=np.float64)
    return entries.reshape(value["rows"], -1, order="F")
