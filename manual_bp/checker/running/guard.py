"""Run someone's Python at no cost to them. It guards against accidents, not attacks."""

import builtins
import getpass
import glob
import io
import os
import re
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, chdir, contextmanager
from functools import cache, partial, wraps
from pathlib import Path
from types import ModuleType
from typing import Any

from manual_bp.checker.running.mirror import WRITING, Call, Mirror
from manual_bp.checker.running.stand_ins import DRAWING, READERS, Inert, stand_ins

# Python's audit events, by what the message calls them.
_FORBIDDEN = {
    event: what
    for what, events in {
        "other programs are not started": "subprocess.Popen os.system os.exec os.fork os.forkpty "
        "os.posix_spawn os.spawn os.startfile _winapi.CreateProcess",
        "the network is not used": "socket.connect socket.bind socket.sendto socket.sendmsg "
        "socket.getaddrinfo socket.gethostbyname socket.gethostbyaddr socket.getnameinfo",
        "links are not made": "os.link os.symlink _winapi.CreateJunction",
    }.items()
    for event in events.split()
}
_CHANGES = ("chmod", "chown", "chflags", "utime", "truncate", "setxattr", "removexattr")
_WRITES = {f"os.{name}" for name in (*_CHANGES, "mkdir", "remove", "rename", "rmdir")}
_WATCHED = frozenset({*_FORBIDDEN, *_WRITES, "open", "sqlite3.connect"})

_guards: list["_Guard"] = []


@contextmanager
def guarded(folder: str | os.PathLike[str]) -> Iterator[Path]:
    """Work in a scratch image of `folder`, which is yielded. docs/grading.md has the limits."""
    _install_audit_hook()
    with ExitStack() as undo:
        scratch = tempfile.TemporaryDirectory(prefix="mb", ignore_cleanup_errors=True)
        guard = _Guard(Mirror(undo.enter_context(scratch)), undo)
        image = guard.mirror.folder(folder)
        undo.enter_context(chdir(image))
        undo.callback(_forget_import_folders, set(sys.path_importer_cache))
        guard.set(tempfile, "tempdir", guard.mirror.folder(tempfile.gettempdir()))
        guard.set(sys, "dont_write_bytecode", True)
        guard.set(sys, "stdin", io.TextIOWrapper(io.BytesIO()))
        guard.redirect_everywhere(_replacements(guard.mirror))
        guard.stop_drawing()
        _guards.append(guard)
        undo.callback(_guards.remove, guard)
        yield Path(image)


def _replacements(mirror: Mirror) -> dict[Call, Call]:
    """For a function, what to call in its place, with that function as the first argument."""
    reads = ("stat", "lstat", "access", "readlink", "listxattr", "getxattr")
    own = ("chdir", "mkdir", "remove", "rmdir", "rename", "listdir", "scandir")
    table: list[tuple[Any, tuple[str, ...], Call]] = [
        (builtins, ("open",), mirror.open),
        (os, ("open",), mirror.open_descriptor),
        (os, reads, mirror.read),
        (os, _CHANGES, mirror.change),
        *((os, (name,), getattr(mirror, name)) for name in own),
        (os, ("unlink",), mirror.remove),
        (os, ("replace",), mirror.rename),
        (builtins, ("input",), _no_input),
        (getpass, ("getpass",), _no_input),
        (time, ("sleep",), lambda call, seconds: None),
    ]
    if sys.platform == "win32":  # these go straight to the system there
        tests = ("exists", "lexists", "isdir", "isfile", "islink")
        table.append((os.path, tests, lambda call, path: bool(path) and mirror.read(call, path)))
        table.append((os.path, ("realpath",), mirror.resolve))
        table.append((sys.modules["_winapi"], ("CopyFile2",), mirror.copy))
    else:  # multiprocessing calls this, and it raises no audit event
        table.append((__import__("_posixsubprocess"), ("fork_exec",), _no_program))
    return {getattr(m, name): new for m, names, new in table for name in names if hasattr(m, name)}


def _no_input(*args: Any, **options: Any) -> None:
    raise EOFError("nothing is typed during a check")


def _no_program(*args: Any) -> None:
    raise PermissionError(f"{_FORBIDDEN['os.fork']} during a check")


class _Guard:
    def __init__(self, mirror: Mirror, undo: ExitStack) -> None:
        self.mirror, self.undo = mirror, undo
        # A notebook's kernel has threads of its own, which must go on as they were.
        self._bystanders = set(threading.enumerate()) - {threading.current_thread()}
        self._thread = threading.local()

    def applies(self) -> bool:
        if self not in _guards or getattr(self._thread, "redirected", False):
            return False
        return threading.current_thread() not in self._bystanders

    def set(self, owner: Any, name: str, value: Any) -> None:
        self.undo.callback(setattr, owner, name, vars(owner)[name])
        setattr(owner, name, value)

    def redirected(self, function: Call, replacement: Call) -> Call:
        def call(*args: Any, **options: Any) -> Any:
            if not self.applies():
                return function(*args, **options)
            self._thread.redirected = True
            try:
                return replacement(function, *args, **options)
            except OSError as error:
                if error.errno and args and isinstance(args[0], str | os.PathLike):
                    error.filename = os.fspath(args[0])  # as its author wrote it
                raise
            finally:
                self._thread.redirected = False

        # Like a built-in function, a partial is not bound when a class keeps it.
        return wraps(function)(partial(call))

    def redirect_everywhere(self, replacements: dict[Call, Call]) -> None:
        """Replace functions under every name that a module has for them."""
        pairs = [(old, self.redirected(old, new)) for old, new in replacements.items()]
        self.undo.callback(_rebind, {new: old for old, new in pairs})
        _rebind(dict(pairs))
        for old, new in pairs:
            for able in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks):
                if old in able:
                    able.add(new)
                    self.undo.callback(able.discard, new)
        for holder in (getattr(glob, "_StringGlobber", object), getattr(glob, "_Globber", object)):
            for name in {"scandir", "lstat", "lexists"} & vars(holder).keys():  # Path.glob, 3.13 on
                if kept := dict(pairs).get(getattr(holder, name)):
                    self.set(holder, name, staticmethod(kept))

    def stop_drawing(self) -> None:
        for module in filter(None, map(sys.modules.get, DRAWING)):
            for name, value in list(vars(module).items()):
                home = getattr(value, "__module__", None) if callable(value) else None
                ours = str(home).startswith((module.__name__, "matplotlib.pyplot"))
                if ours and not name.startswith("_") and name not in READERS:
                    self.set(module, name, Inert())
        self.undo.enter_context(stand_ins({"cv2": self._adapt_cv2, "h5py": self._adapt_h5py}))

    def _adapt_cv2(self, cv2: Any) -> None:
        for name in list(vars(cv2)):
            if re.fullmatch(r"imshow|setMouseCallback|[a-z]+(All)?Windows?", name):
                self.set(cv2, name, Inert())
        self.set(cv2, "waitKey", lambda delay=0: -1)  # no key
        self.set(cv2, "imread", self.redirected(cv2.imread, self.mirror.read))
        self.set(cv2, "imwrite", self.redirected(cv2.imwrite, self.mirror.change))

    def _adapt_h5py(self, h5py: Any) -> None:
        start = h5py.File.__init__

        def open_file(file: Any, name: Any, *args: Any, **options: Any) -> None:
            self.redirected(partial(start, file), self.mirror.open)(name, *args, **options)

        self.set(h5py.File, "__init__", open_file)

    def audit(self, event: str, args: tuple[Any, ...]) -> None:
        """Refuse what is forbidden, and any write that came by a way that was not redirected."""
        if event in _FORBIDDEN:
            raise PermissionError(f"{_FORBIDDEN[event]} during a check")
        if event == "open" and not args[2] & WRITING:
            return
        self._thread.redirected = True
        try:
            for path in args[: 2 if event == "os.rename" else 1]:
                if not isinstance(path, int) and not self.mirror.holds(path):
                    raise PermissionError(f"{os.fsdecode(path)} is not changed during a check")
        finally:
            self._thread.redirected = False


def _rebind(new_for_old: dict[Call, Call]) -> None:
    kinds = set(map(type, new_for_old))
    spaces = [vars(m) for m in list(sys.modules.values()) if issubclass(type(m), ModuleType)]
    if datasource := sys.modules.get("numpy.lib._datasource"):  # loadtxt and savetxt open by this
        spaces.append(datasource._file_openers._file_openers)
    for names in spaces:
        for name in [name for name, value in list(names.items()) if type(value) in kinds]:
            names[name] = new_for_old.get(names[name], names[name])


def _forget_import_folders(known: set[str]) -> None:
    for folder in sys.path_importer_cache.keys() - known:
        del sys.path_importer_cache[folder]


@cache  # Python cannot remove a hook, so there is one, which does nothing between guards
def _install_audit_hook() -> None:
    def hook(event: str, args: tuple[Any, ...]) -> None:
        if event in _WATCHED:
            for guard in _guards:
                if guard.applies():
                    guard.audit(event, args)

    sys.addaudithook(hook)
