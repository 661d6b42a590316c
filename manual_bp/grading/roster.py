"""Who is in the class, and what each handed in."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from manual_bp.grading.archives import ARCHIVE, LITTER, Allowance, names_in
from manual_bp.grading.contents import Contents, disguised_as_text, is_code
from manual_bp.grading.exports import is_export, uploads

EXPORT_LIMITS = {"megabytes": 4096, "files": 100_000}  # 200 students with 20 MB or 500 files each
# What lies beside a class's work without being anyone's. Any other file is somebody's attempt.
_NOT_WORK = re.compile(
    r".*\.(csv|tsv|xlsx?|json|mat|np[yz]|pkl|pickle|h5|gz|dat|data|txt|md|log|toml|ya?ml|cfg|sh)"
    r"|__init__\.py|LICENSE|README|Makefile",
    re.IGNORECASE,
)
_SHARED_FOLDER = re.compile(r"data|datasets?|images|figures", re.IGNORECASE)
_CLASS_FOLDER = re.compile(r"submissions(\.zip)?", re.IGNORECASE)
_MAX_WRAPPERS = 8  # so that a link or a zip that holds itself comes to an end


class Item(NamedTuple):
    """A file or a folder."""

    path: Path
    shown: Path  # where the teacher finds it, as in class.zip/ada/net.py
    name: str  # what its author called it

    def children(self) -> list["Item"]:
        """Without litter and virtual environments."""
        return [
            Item(path, self.shown / path.name, path.name)
            for path in sorted(self.path.iterdir())
            if not LITTER.match(path.name) and not _is_venv(path)
        ]

    @property
    def is_archive(self) -> bool:
        return bool(ARCHIVE.search(self.name)) and self.path.is_file()


@dataclass
class Student:
    name: str
    items: list[Item] = field(default_factory=list)
    id: str = ""
    late: bool = False


class Roster:
    """Exports are unpacked under `scratch`, which must outlast the marking."""

    def __init__(self, scratch: Path) -> None:
        self.students: list[Student] = []
        self.left_out: list[Path] = []  # what is nobody's work
        self._scratch, self._allowance = scratch, Allowance(**EXPORT_LIMITS)

    def add_student(self, paths: Sequence[Path]) -> None:
        """All of `paths` is the work of one."""
        self.students.append(Student(_stem(paths[0].resolve().name), _items(paths)))

    def add_class(self, paths: Sequence[Path]) -> None:
        """A folder is a class, and so is an archive given alone. A file is a student's."""
        items = _items(paths)
        for item in self._add_uploads(items) if is_export(p.name for p in paths) else items:
            if item.path.is_dir() or (item.is_archive and (len(paths) == 1 or _wraps(item))):
                before = len(self.students)
                self._add_folder(item, _MAX_WRAPPERS)
                if len(self.students) == before:
                    raise ValueError(f"{item.shown} holds no .py, .ipynb or .m file.")
            else:
                self.students.append(Student(_stem(item.name), [item]))
        self._tell_apart()

    def _add_uploads(self, items: list[Item]) -> list[Item]:
        """Add those that an export named, and return the others."""
        named = uploads(item.name for item in items)
        students: dict[tuple[str, str], Student] = {}
        for item in items:
            if upload := named.get(item.name):
                student = students.setdefault(upload[:2], Student(upload.name, [], upload.id))
                student.items.append(item._replace(name=upload.file or item.name))
                student.late |= upload.late
        self.students += students.values()
        return [item for item in items if item.name not in named]

    def _add_folder(self, folder: Item, depth: int) -> None:
        if folder.is_archive:
            unpacked = self._scratch / str(len(list(self._scratch.iterdir())))
            self._allowance.unpack(folder.path, unpacked)
            folder = folder._replace(path=unpacked)
        before = len(self.students)
        items = folder.children()
        names = [item.name for item in items]
        if is_export(names) or (names and len(uploads(names)) == len(names)):
            items = self._add_uploads(items)
        items = self._without_shared(items)
        alone = len(items) == 1 and len(self.students) == before
        by_name: dict[str, Student] = {}
        for item in items:
            if depth and (item.path.is_dir() or item.is_archive) and (alone or _wraps(item)):
                self._add_wrapped(item, depth - 1, alone)
            else:
                name = item.name if item.path.is_dir() else _stem(item.name)
                by_name.setdefault(name, Student(name)).items.append(item)
        self.students += by_name.values()

    def _add_wrapped(self, item: Item, depth: int, alone: bool) -> None:
        """A lone folder is a wrapper, unless it turns out to be one student's own."""
        students, left_out = len(self.students), len(self.left_out)
        self._add_folder(item, depth)
        inside = self.students[students:]
        if alone and len(inside) < 2 and not any(student.id for student in inside):
            self.students[students:] = [Student(_stem(item.name), [item])]
            del self.left_out[left_out:]

    def _without_shared(self, items: list[Item]) -> list[Item]:
        """Leave out data, and code with no backprop that serves another file or only calls one."""
        code = {item: Contents.of(item.path) for item in items if is_code(item.path)}
        used = {name for facts in code.values() for name in facts.uses}
        backprops = {item.path.stem for item, facts in code.items() if facts.likely}

        def is_shared(item: Item) -> bool:
            if item.path.is_dir():
                if item.name not in used and not _SHARED_FOLDER.fullmatch(item.name):
                    return False
                return not any(Contents.of(f).likely for f in item.path.rglob("*") if is_code(f))
            if _NOT_WORK.fullmatch(item.name):
                return not (item.is_archive or disguised_as_text(item.path))
            if item not in code or code[item].likely:
                return False
            return item.path.stem in used or bool(code[item].uses & backprops)

        shared = set(filter(is_shared, items))
        self.left_out += [item.shown for item in items if item in shared]
        return [item for item in items if item not in shared]

    def _tell_apart(self) -> None:
        """Namesakes get their id, or else their path."""
        for longer in (lambda s: f"{s.name} ({s.id})" if s.id else "", lambda s: s.items[0].shown):
            count = Counter(student.name for student in self.students)
            for student in self.students:
                if count[student.name] > 1:
                    student.name = str(longer(student)) or student.name


def _items(paths: Iterable[Path]) -> list[Item]:
    return [Item(path, path, path.name) for path in dict.fromkeys(paths)]


def _stem(name: str) -> str:
    """ada.lovelace, of ada.lovelace.py.txt."""
    return re.sub(r"(?i)(\.(py|ipynb|m|tar))?\.\w+$", "", name) or name


def _is_venv(path: Path) -> bool:
    return os.path.exists(path / "pyvenv.cfg")


def _wraps(item: Item) -> bool:
    """Whether a folder or archive holds an export, at any depth of folders."""
    if _CLASS_FOLDER.fullmatch(item.name):
        return True
    if item.is_archive:
        return is_export({part for name in names_in(item.path) for part in name.parts})
    return any(is_export(folders + files) for _, folders, files in os.walk(item.path))
