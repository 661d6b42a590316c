"""Unpacking zip and tar files, within a size and within their folder."""

import lzma
import os
import re
import shutil
import sys
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Any

ARCHIVE = re.compile(r"\.(zip|tgz|tar(\.(gz|bz2|xz))?)$", re.IGNORECASE)
# What systems and tools leave behind, and nobody means to hand in.
LITTER = re.compile(r"\.|(__MACOSX|__pycache__|site-packages|Thumbs\.db|desktop\.ini)$|~\$")
_NOT_ON_WINDOWS = re.compile(r'[<>:"|?*\x00-\x1f]|[. ]$')
_UTF8_NAME = 0x800  # a zip member's flag
_DAMAGE = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, EOFError, OSError)


@dataclass
class Allowance:
    """What a group of archives may unpack to in all, counting those inside others."""

    megabytes: int
    files: int
    _bytes_used: int = 0
    _files_used: int = 0

    def unpack(self, archive: Path, folder: Path) -> None:
        """Unpack all of it into a new folder, or raise ValueError having written nothing."""
        try:
            self._admit(archive)
            folder.mkdir(parents=True)
            for name, _, content in _members(archive):
                target = folder.joinpath(*map(storable, name.parts))
                (target.parent if content else target).mkdir(parents=True, exist_ok=True)
                if content:
                    with content() as packed, target.open("wb") as file:
                        shutil.copyfileobj(packed, file)
        except (*_DAMAGE, RuntimeError) as error:  # RuntimeError: a password, or a rare method
            shutil.rmtree(folder, ignore_errors=True)
            cause = "it has a password" if "password" in str(error) else str(error).split("\n")[0]
            raise ValueError(f"{archive.name} cannot be unpacked: {cause.rstrip(':')}.") from None

    def _admit(self, archive: Path) -> None:
        size, count = self._bytes_used, self._files_used
        for name, length, _ in _members(archive):
            size, count = size + length, count + 1
            if _escapes(name):
                raise ValueError(f"{archive.name} would unpack {name} outside its folder.")
            if size > self.megabytes * 2**20 or count > self.files:
                limit = f"{self.megabytes:,} MB or {self.files:,} files"
                raise ValueError(f"{archive.name} would unpack to more than {limit}.")
        self._bytes_used, self._files_used = size, count


def names_in(archive: Path) -> list[PurePosixPath]:
    """The names in a zip file, which lists them cheaply; none for any other."""
    with suppress(*_DAMAGE, RuntimeError, ValueError):
        if zipfile.is_zipfile(archive):
            return [name for name, _, _ in _members(archive)]
    return []


def storable(name: str) -> str:
    """The name of a file or folder from another system, with _ for what this one forbids."""
    if sys.platform == "win32":
        name = _NOT_ON_WINDOWS.sub("_", name)
        if os.path.abspath(name).startswith("\\\\.\\"):  # a device, such as nul or aux.py
            name = f"_{name}"
    return name


def _escapes(name: PurePosixPath) -> bool:
    drives = any(PureWindowsPath(part).drive for part in name.parts)
    return name.is_absolute() or ".." in name.parts or drives


def _members(archive: Path) -> Iterator[tuple[PurePosixPath, int, Callable[[], Any] | None]]:
    """Each member's name, size, and a way to open it unless it is a folder. Links are left out."""
    for written, size, content in (_zipped if zipfile.is_zipfile(archive) else _tarred)(archive):
        name = PurePosixPath(written.replace("\\", "/"))
        if _escapes(name) or not any(map(LITTER.match, name.parts)):
            yield name, size, None if written.endswith(("/", "\\")) else content


def _zipped(archive: Path) -> Iterator[tuple[str, int, Callable[[], Any]]]:
    with zipfile.ZipFile(archive) as file:
        for member in file.infolist():
            name = member.filename
            if not member.flag_bits & _UTF8_NAME:  # macOS writes UTF-8 without saying so
                with suppress(UnicodeError):
                    name = name.encode("cp437").decode()
            yield name, member.file_size, partial(file.open, member)  # it reads no further


def _tarred(archive: Path) -> Iterator[tuple[str, int, Callable[[], Any]]]:
    if not tarfile.is_tarfile(archive):
        raise OSError("it is damaged, or is not an archive")
    with tarfile.open(archive) as file:
        for member in file:
            if member.isfile() or member.isdir():
                name = member.name + "/" * member.isdir()
                yield name, member.size, partial(file.extractfile, member)
