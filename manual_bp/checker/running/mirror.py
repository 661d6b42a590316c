"""A scratch folder laid over the file system: reads fall through it, and changes stay in it."""

import errno
import os
import shutil
import stat
from collections.abc import Callable, Iterator
from pathlib import PurePath
from typing import Any

Call = Callable[..., Any]
WRITING = os.O_WRONLY | os.O_RDWR | os.O_APPEND | os.O_CREAT | os.O_TRUNC
_STREAMS = (os.devnull, "/dev/stdout", "/dev/stderr")


class Mirror:
    """Every real path has an image under `root`. The image wins where there is one.

    Each method that takes `call` stands in for that function of the standard library.
    """

    def __init__(self, root: str) -> None:
        self.root = os.path.realpath(root)
        self._anchors: list[str] = []  # "/", or drives; the nth has the image root/n
        self._deleted: set[PurePath] = set()
        self._opened: dict[int, PurePath] = {}  # for calls that name a folder by its descriptor

    def holds(self, path: Any) -> bool:
        """Whether writing to this very path, unredirected, is harmless."""
        name = os.fsdecode(path)
        return name in _STREAMS or PurePath(os.path.realpath(name)).is_relative_to(self.root)

    def folder(self, path: Any) -> str:
        """The image of a folder, made if need be."""
        real = self._real(path, follow=True)
        if not os.path.isdir(found := self._found(real)):
            raise _error(errno.ENOTDIR if os.path.exists(found) else errno.ENOENT)
        os.makedirs(image := self._image(real), exist_ok=True)
        return image

    def read(self, call: Call, path: Any, *args: Any, dir_fd: Any = None, **options: Any) -> Any:
        if isinstance(path, int):
            return call(path, *args, **options)
        return call(self._found(self._real(path, dir_fd)), *args, **options)

    def resolve(self, call: Call, path: Any, *, strict: Any = False) -> Any:
        if strict is True:  # and not ALLOW_MISSING
            self.read(os.stat, path)
        return call(path)

    def change(self, call: Call, path: Any, *args: Any, dir_fd: Any = None, **options: Any) -> Any:
        if isinstance(path, int):
            return call(path, *args, **options)
        return call(self._copied(self._real(path, dir_fd)), *args, **options)

    def open(self, call: Call, file: Any, mode: str = "r", *args: Any, **options: Any) -> Any:
        if not isinstance(file, str | bytes | os.PathLike) or file in _STREAMS:
            return call(file, mode, *args, **options)
        real = self._real(file)
        writes = set(mode) & set("wax+")
        target = self._copied(real, content="w" not in mode) if writes else self._found(real)
        return call(target, mode, *args, **options)

    def open_descriptor(
        self, call: Call, path: Any, flags: int, mode: int = 0o777, *, dir_fd: Any = None
    ) -> int:
        if path in _STREAMS:
            return call(path, flags, mode)
        real = self._real(path, dir_fd)
        descriptor = call(self._copied(real) if flags & WRITING else self._found(real), flags, mode)
        self._opened[descriptor] = real
        return descriptor

    def chdir(self, call: Call, path: Any) -> None:
        call(self.folder(path))

    def mkdir(self, call: Call, path: Any, mode: int = 0o777, *, dir_fd: Any = None) -> None:
        real = self._real(path, dir_fd)
        if os.path.lexists(self._found(real)):
            raise _error(errno.EEXIST)
        call(self._copied(real), mode)

    def remove(self, call: Call, path: Any, *, dir_fd: Any = None) -> None:
        real = self._real(path, dir_fd)
        if stat.S_ISDIR(os.lstat(found := self._found(real)).st_mode):
            raise _error(errno.EISDIR)
        if found != str(real):
            call(found)
        self._deleted.add(real)

    def rmdir(self, call: Call, path: Any, *, dir_fd: Any = None) -> None:
        real = self._real(path, dir_fd)
        if self._entries(real):
            raise _error(errno.ENOTEMPTY)
        call(self._copied(real))
        self._deleted.add(real)

    def rename(
        self, call: Call, src: Any, dst: Any, *, src_dir_fd: Any = None, dst_dir_fd: Any = None
    ) -> None:
        old, new = self._real(src, src_dir_fd), self._real(dst, dst_dir_fd)
        call(self._copied_tree(old), self._copied_tree(new))
        self._deleted |= {old, new}

    def copy(self, call: Call, src: Any, dst: Any, *args: Any) -> None:
        shutil.copyfile(self._found(self._real(src)), self._copied(self._real(dst), content=False))

    def listdir(self, call: Call, path: Any = None) -> list[Any]:
        return [entry.name for entry in self.scandir(call, path)]

    def scandir(self, call: Call, path: Any = None) -> "_Listing":
        given = "" if isinstance(path, int) else os.fspath("." if path is None else path)
        real = self._real(".", path) if isinstance(path, int) else self._real(given, follow=True)
        return _Listing([_Entry(entry, given) for entry in self._entries(real)])

    def _real(self, path: Any, dir_fd: int | None = None, follow: bool = False) -> PurePath:
        """The path on the user's disk that `path` means, with links to its folder resolved."""
        name = os.fsdecode(path)
        if not name or (dir_fd is not None and dir_fd not in self._opened):
            raise _error(errno.ENOENT)
        whole = PurePath(os.path.abspath(name if dir_fd is None else self._opened[dir_fd] / name))
        if whole.is_relative_to(self.root):
            anchor, *parts = whole.relative_to(self.root).parts or ("0",)
            whole = PurePath(self._anchors[int(anchor) if anchor.isdigit() else 0], *parts)
        if follow:
            return PurePath(os.path.realpath(whole))
        return PurePath(os.path.realpath(whole.parent), whole.name)

    def _image(self, real: PurePath) -> str:
        if real.anchor not in self._anchors:
            self._anchors.append(real.anchor)
        return os.path.join(self.root, str(self._anchors.index(real.anchor)), *real.parts[1:])

    def _is_deleted(self, real: PurePath) -> bool:
        return bool(self._deleted) and not self._deleted.isdisjoint((real, *real.parents))

    def _found(self, real: PurePath) -> str:
        """Where to read it."""
        image = self._image(real)
        return image if os.path.lexists(image) or self._is_deleted(real) else str(real)

    def _copied(self, real: PurePath, content: bool = True) -> str:
        """Where to change it: its image, which starts as a copy."""
        image, found = self._image(real), self._found(real)
        self.folder(real.parent)
        if found != image and os.path.isdir(found):
            os.mkdir(image)
        elif found != image and content and os.path.isfile(found):
            shutil.copyfile(found, image)
        return image

    def _copied_tree(self, real: PurePath) -> str:
        image = self._copied(real)
        if os.path.isdir(image):
            for entry in self._entries(real):
                (self._copied if entry.is_symlink() else self._copied_tree)(real / entry.name)
        return image

    def _entries(self, real: PurePath) -> list[os.DirEntry[str]]:
        found = self._found(real)
        entries = _listed(found)
        if found != str(real) and not self._is_deleted(real) and os.path.isdir(real):
            entries = _listed(real) | entries
        return [
            entry
            for name, entry in entries.items()
            if not self._deleted or real / name not in self._deleted or self.holds(entry.path)
        ]


class _Entry:
    """An os.DirEntry, under the name by which its folder was asked for."""

    def __init__(self, entry: os.DirEntry[str], folder: Any) -> None:
        self._entry = entry
        self.name = os.fsencode(entry.name) if isinstance(folder, bytes) else entry.name
        self.path = os.path.join(folder, self.name)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._entry, name)

    def __fspath__(self) -> Any:
        return self.path


class _Listing(Iterator[_Entry]):
    """What os.scandir returns."""

    def __init__(self, entries: list[_Entry]) -> None:
        self._entries = iter(entries)

    def __next__(self) -> _Entry:
        return next(self._entries)

    def __enter__(self) -> "_Listing":
        return self

    def close(self, *exception: object) -> None:
        pass

    __exit__ = close


def _listed(folder: str | PurePath) -> dict[str, os.DirEntry[str]]:
    return {os.path.normcase(entry.name): entry for entry in os.scandir(folder)}


def _error(number: int) -> OSError:
    return OSError(number, os.strerror(number))
