"""A module whose top level runs only as far as its functions need.

Its namespace starts empty. When running code misses a global, Python asks the namespace's
`__builtins__`, and ours answers by running the one statement that defines that name.
"""

import __future__

import ast
import builtins
import copy
import re
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from types import ModuleType
from typing import Any

from manual_bp.checker.loading.source import read_cells
from manual_bp.checker.loading.statements import Statement, statements

_BUILTINS = vars(builtins) | {"display": print}  # IPython adds the last


class _OnDemand(dict[str, Any]):
    def __init__(self, find: Callable[[str], Any], **known: Any) -> None:
        super().__init__(known)
        self.find = find

    def __missing__(self, name: str) -> Any:
        return self.find(name)


class LazyModule:
    """One file, or a package's folder. `appended` is run as if it were the end of the file."""

    def __init__(self, path: Path, appended: Path | None = None) -> None:
        self.path = path
        self.folder = path if path.is_dir() else path.parent
        files = [path / "__init__.py" if path.is_dir() else path, appended]
        cells = [cell for file in files if file and file.is_file() for cell in read_cells(file)]
        self.statements = statements(cells)
        self._results: dict[Statement, dict[str, Any]] = {}
        self.module = ModuleType(path.stem)
        self.namespace = vars(self.module)
        # The interpreter fetches these few without going through __missing__.
        direct = {name: vars(builtins)[name] for name in ("__build_class__", "iter", "getattr")}
        self.namespace.update(
            __builtins__=_OnDemand(self._global, __import__=self._import, **direct),
            __getattr__=self._attribute,
            __file__=str(path),
            __name__="builtins",  # dataclasses look a class's module up in sys.modules
        )

    def get(self, name: str) -> Any:
        """What `name` means once the whole file has been read; KeyError if nothing."""
        if name not in self.namespace:
            self.namespace[name] = self._value(name, len(self.statements))
        return self.namespace[name]

    def source_of(self, node: ast.ImportFrom) -> "LazyModule | None":
        """The user's own file that an import names, if it names one."""
        path = self._locate(node.module or "", node.level)
        return _shared(path) if path else None

    def _global(self, name: str) -> Any:
        try:
            return self.get(name)
        except (KeyError, ImportError):
            if name not in _BUILTINS:
                raise
            return self.namespace.setdefault(name, _BUILTINS[name])

    def _earlier(self, position: int, name: str) -> Any:
        try:
            return self._value(name, position)
        except ImportError:  # it may yet be a builtin; if not, _global meets the same error
            raise KeyError(name) from None

    def _attribute(self, name: str) -> Any:
        with suppress(KeyError):
            return self.get(name)
        if self.path.is_dir() and (inner := _module_path(self.path, name)):
            return _shared(inner).module
        raise AttributeError(f"{self.path.name} does not define {name!r}")

    def _value(self, name: str, end: int) -> Any:
        """What `name` means after the first `end` statements."""
        earlier = self.statements[:end]
        defined = any(name in s.binds and s.defines for s in earlier)
        missing: Exception = KeyError(name)
        for position, statement in reversed(list(enumerate(earlier))):
            if "*" in statement.binds:
                try:
                    return self._from_star(position, name)
                except ImportError as error:  # the name may or may not have been in there
                    missing = error
                except KeyError:
                    pass
            elif name in statement.binds:
                if defined and not statement.defines and not statement.replaces_function(name):
                    continue
                with suppress(KeyError):  # an `if` need not have bound it
                    return self._bound_by(position, name, end)
        raise missing

    def _bound_by(self, position: int, name: str, end: int) -> Any:
        statement = self.statements[position]
        if statement.works:
            raise NameError(
                f"the code needs {name!r}, which comes from loading or training at the top level "
                f"({statement.file}, line {statement.node.lineno}); pass it in as an argument"
            )
        related = [i for i in range(position, end) if self.statements[i].alters == name]
        if isinstance(statement.node, ast.Import):  # `import a.b` and `import a.c` both fill a
            related += [
                i
                for i, other in enumerate(self.statements[:position])
                if name in other.binds and isinstance(other.node, ast.Import)
            ]
        value = self._run(position)[name]
        for i in related:
            if not self.statements[i].works:
                with suppress(Exception):
                    self._run(i)
        return value

    def _from_star(self, position: int, name: str) -> Any:
        node = self.statements[position].node
        local = self.source_of(node) if isinstance(node, ast.ImportFrom) else None
        if local is None:
            return self._run(position)[name]
        if local in _searching:  # two files import everything from each other
            raise KeyError(name)
        _searching.append(local)
        try:
            return local.get(name)
        finally:
            _searching.pop()

    def _run(self, position: int) -> dict[str, Any]:
        """Run one statement, once, and return the names that it binds."""
        statement = self.statements[position]
        if statement not in self._results:
            self._results[statement] = {}  # `try: xrange` may ask for what it is about to bind
            scope = _OnDemand(partial(self._earlier, position))
            try:
                self._execute(statement.node, statement.file, scope)
            except Exception:
                del self._results[statement]
                if not isinstance(statement.node, ast.FunctionDef):
                    raise
                self._execute(_without_data_defaults(statement.node), statement.file, scope)
            self._results[statement] = dict(scope)
            if getattr(statement.node, "decorator_list", None):  # a JIT reads globals directly
                for node in ast.walk(statement.node):
                    if isinstance(node, ast.Name) and self._is_definition(node.id):
                        with suppress(Exception):
                            self.get(node.id)
        return self._results[statement]

    def _execute(self, node: ast.stmt, file: str, scope: dict[str, Any]) -> None:
        flags = __future__.annotations.compiler_flag
        exec(compile(ast.Module([node], []), file, "exec", flags), self.namespace, scope)

    def _is_definition(self, name: str) -> bool:
        return any(name in s.binds and s.defines for s in self.statements)

    def _import(
        self,
        name: str,
        globals: Any = None,
        locals: Any = None,
        fromlist: Sequence[str] = (),
        level: int = 0,
    ) -> ModuleType:
        """The user's own files are lazy too; anything else is imported as usual."""
        path = self._locate(name, level)
        if path is None:
            return builtins.__import__(name, None, None, fromlist)
        if not fromlist and "." in name:
            path = path.parents[name.count(".") - 1]
        return _shared(path).module

    def _locate(self, name: str, level: int) -> Path | None:
        if level:
            base = [self.folder, *self.folder.parents][level - 1]
            return _module_path(base, name) if name else base
        if name in sys.modules or name == self.path.stem:  # a classmate's numpy.py is not meant
            return None
        # Scripts are often run from a folder above, as in `from ex2.sigmoid import sigmoid`.
        above = self.folder.parents[:3] if "." in name else []
        for folder in (self.folder, *self._added_to_path(), *above):
            path = _module_path(folder, name)
            if path and (path.is_file() or any(path.glob("*.py"))):
                return path
        return None

    def _added_to_path(self) -> list[Path]:
        """The folders named in `sys.path.append(...)`, which may be paths of another machine."""
        if not hasattr(self, "_added"):
            named = [
                node.value.replace("\\", "/")
                for s in self.statements
                if not s.defines and re.search(r"\bsys\.path\b", ast.unparse(s.node))
                for node in ast.walk(s.node)
                if isinstance(node, ast.Constant) and isinstance(node.value, str)
            ]
            self._added = [
                folder
                for text in named
                for folder in (self.folder / text, self.folder.parent / Path(text).name)
            ]
        return self._added


_searching: list[LazyModule] = []


@cache
def _shared(path: Path) -> LazyModule:
    return LazyModule(path)


def _module_path(folder: Path, name: str) -> Path | None:
    stem = folder.joinpath(*name.split("."))
    options = (stem.with_suffix(".py"), stem, stem.with_suffix(".ipynb"))
    return next((p for p in options if (p.is_dir() if p == stem else p.is_file())), None)


def _without_data_defaults(node: ast.FunctionDef) -> ast.FunctionDef:
    """`def f(X=X_train)` as `def f(X=None)`."""
    node = copy.deepcopy(node)
    node.args.defaults = [
        default if isinstance(default, ast.Constant) else ast.Constant(None)
        for default in node.args.defaults
    ]
    return ast.fix_missing_locations(node)
