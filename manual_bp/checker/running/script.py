"""Running a file as Python would, a statement at a time, with its operations recorded.

A statement that fails, or that has trained for long enough, is left, and the rest still runs.
"""

import ast
import builtins
import importlib.abc
import linecache
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from importlib.machinery import PathFinder
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from manual_bp.checker.running.program import FailedStatement, Feed, Program, seeded
from manual_bp.checker.running.source import Source, read_source
from manual_bp.checker.running.watching import STEPS, Enough, Run
from manual_bp.gradcheck import instrumented, is_library, own_functions, reachable, swap

_MOST_ANSWERS = 20
_PRELUDE = 3  # operations; a statement that fails within so few has not begun to train
_MOST_RUNS = 4  # of training, in one file


class Script(Program):
    """The file `source`, whose folder appears at `mirror`. An `adapter` file is run after it."""

    def __init__(self, source: Source, mirror: Path, adapter: Path | None = None) -> None:
        super().__init__()
        self.file, self.mirror, self.adapter = str(source.path), mirror, adapter
        self.sources[self.file] = source
        self._compiled: dict[tuple[str, int, str], CodeType] = {}
        self._modules: list[str] = []
        self._edits: Mapping[str, Source] = {}
        for name, text in source.written.items():
            with suppress(OSError):
                (mirror / name).write_text(text, encoding="utf-8")

    def watch(
        self,
        feed: Feed | None = None,
        edits: Mapping[str, Source] | None = None,
        like: Run | None = None,
        steps: int = STEPS,
    ) -> list[Run]:
        self._edits, self.failures, self.definitions = edits or {}, [], {}
        self.answers.clear()
        runs = [Run.like(like, steps) if like and not feed else Run(steps)]
        with self._as_main() as namespace, _written(feed.files if feed else {}):
            self.namespace = namespace
            exec(feed.data if feed else "", namespace)
            runs[-1].start(self.recorder)
            statements = self._statements(self.file)
            for count, statement in enumerate(statements[: like.statement if like else None], 1):
                if feed and not feed.names.isdisjoint(assigned(statement)):
                    continue
                runs[-1].statement = count
                failures, recorded = len(self.failures), len(runs[-1].tape.nodes)
                self._execute(statement, self.file, namespace)
                if len(self.failures) > failures and any(
                    n.function for n in runs[-1].tape.nodes[recorded:][_PRELUDE:]
                ):
                    runs[-1].failed = True
                ended = runs[-1].stopped or runs[-1].failed
                if ended or count == len(statements):
                    runs[-1].name_weights(namespace)
                if ended and count < (like.statement if like else len(statements)):
                    trained = sum(bool(run.finder.paths) for run in runs)
                    runs.append(Run(steps if trained < _MOST_RUNS else 1, runs[0].limit))
                    runs[-1].start(self.recorder)
            if self.adapter:
                self._include(self.adapter, namespace)
            self.recorder.tape = None
            if feed and feed.calls:
                runs = [self.drive(feed, steps)]
                runs[0].statement = like.statement if like else len(statements)
        return runs[-1:] if like else runs

    @contextmanager
    def edited(self, edits: Mapping[str, Source]) -> Iterator[None]:
        self.watch(edits=edits, steps=1)
        self.plain()
        yield

    def plain(self) -> dict[str, Any]:
        """The globals, with the file's functions as Python compiles them."""
        modules = []
        for file, source in {**self.sources, **self._edits}.items():
            for statement in source.statements():
                with suppress(SyntaxError, ValueError):
                    modules.append(compile(ast.Module([statement], []), file, "exec"))
        rebound = {k: f for k, f in self.definitions.items() if not callable(self.namespace.get(k))}
        self.namespace.update(rebound)  # as after `cost = cost(theta)`
        defined = [value for name, value in self.namespace.items() if name[:2] != "__"]
        swap(own_functions(reachable(defined)), zip(modules, modules, strict=True))
        return self.namespace

    def _statements(self, file: str) -> list[ast.stmt]:
        """Those under `if __name__ == "__main__"` count one by one."""
        found: list[ast.stmt] = []
        for node in self._edits.get(file, self.sources[file]).statements():
            is_main = (
                isinstance(node, ast.If) and ast.unparse(node.test) == "__name__ == '__main__'"
            )
            found += node.body if is_main and file == self.file else [node]  # type: ignore[attr-defined]
        return found

    def _execute(self, statement: ast.stmt, file: str, namespace: dict) -> None:
        lines = self._edits.get(file, self.sources[file]).text.split("\n")
        start = min(node.lineno for node in [statement, *getattr(statement, "decorator_list", [])])
        key = file, start, f"{statement.col_offset}{lines[start - 1 : statement.end_lineno]}"
        names = assigned(statement)
        try:
            if key not in self._compiled:
                self._compiled[key] = instrumented(ast.Module([statement], []), file, self.recorder)
            exec(self._compiled[key], namespace)
            if isinstance(statement, ast.FunctionDef | ast.ClassDef) and file == self.file:
                self.definitions[statement.name] = namespace[statement.name]
        except Enough:
            pass
        except (Exception, SystemExit) as error:
            self.failures.append(FailedStatement(error, file, statement.lineno, names))

    def _answer(self, prompt: str = "") -> str:
        """Most questions ask for a size, a rate or a count. One that comes again may be a menu."""
        self.answers[str(prompt)] += 1
        if self.answers.total() > _MOST_ANSWERS:
            raise EOFError("it keeps asking for input from the keyboard")
        return str((self.answers[str(prompt)] + 1) % 3 + 1)  # 3, 1, 2, 3, ...

    def _register(self, source: Source) -> str:
        self.sources.setdefault(file := str(source.path), source)
        self.recorder.files.add(file)
        lines = self._edits.get(file, source).text.splitlines(keepends=True)
        linecache.cache[file] = (0, None, lines, file)
        return file

    def _include(self, path: str | Path, namespace: dict[str, Any]) -> None:
        """Run another of the user's files: a module, or the argument of `%run`."""
        real = os.path.abspath(path)
        with suppress(ValueError):  # on Windows it may be on another drive
            beside = os.path.normpath(Path(self.file).parent / os.path.relpath(path, self.mirror))
            real = beside if os.path.isfile(beside) else real
        os.stat(path)  # an absent file is no fault of the code's
        file = self._register(self.sources.get(real) or read_source(real))
        for statement in self._statements(file):
            self._execute(statement, file, namespace)

    @contextmanager
    def _as_main(self) -> Iterator[dict[str, Any]]:
        """A fresh `__main__`, with fresh copies of the modules beside it."""
        main = ModuleType("__main__")
        namespace = vars(main)
        namespace.update(
            __file__=str(self.mirror / Path(self.file).name),
            __run__=lambda path: self._include(path, namespace),
            __builtins__=vars(builtins) | {"display": print, "input": self._answer},
        )
        for name in self._modules:
            sys.modules.pop(name, None)
        self._register(self.sources[self.file])
        sys.modules["__main__"], sys.argv[:] = main, [namespace["__file__"]]
        if str(self.mirror) not in sys.path:
            sys.path.insert(0, str(self.mirror))
            sys.meta_path.insert(sys.meta_path.index(PathFinder), _OwnModules(self))
        with seeded(self.seed):
            yield namespace


@dataclass
class _OwnModules(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    """Imports the user's other files instrumented too."""

    script: Script = field(repr=False)

    def find_spec(self, name: str, path: Any, target: Any = None) -> Any:
        spec = PathFinder.find_spec(name, path)
        if spec and spec.origin and spec.origin.endswith(".py") and not is_library(spec.origin):
            spec.loader = self
        return spec

    def exec_module(self, module: ModuleType) -> None:
        self.script._modules.append(module.__name__)
        self.script._include(module.__file__ or "", vars(module))


@contextmanager
def _written(files: Mapping[Path, str]) -> Iterator[None]:
    for path, text in files.items():
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
    yield
    for path in files:
        with suppress(OSError):
            path.unlink()


def assigned(statement: ast.stmt) -> frozenset[str]:
    """The names that a plain assignment or an import binds."""
    if isinstance(statement, ast.Import | ast.ImportFrom):
        return frozenset((alias.asname or alias.name).split(".")[0] for alias in statement.names)
    if not isinstance(statement, ast.Assign | ast.AugAssign | ast.AnnAssign | ast.With):
        return frozenset()
    names = (node for node in ast.walk(statement) if isinstance(node, ast.Name))
    return frozenset(node.id for node in names if isinstance(node.ctx, ast.Store))
