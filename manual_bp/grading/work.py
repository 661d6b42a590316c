"""One student's files, laid out as they were on the student's own machine."""

import re
import shutil
from pathlib import Path

from manual_bp.grading.archives import Allowance, storable
from manual_bp.grading.contents import disguised_as_text, is_code
from manual_bp.grading.roster import Item

STUDENT_LIMITS = {"megabytes": 512, "files": 10_000}  # room for MNIST as text
_MAX_NESTING = 4  # archives within archives
_COPY_NUMBER = re.compile(r"(-\d+| ?\(\d+\))+(?=\.\w+$)")  # net-1.py, net (1).py


class Work:
    """Files stay where they are, unless they must be renamed or unpacked under `scratch`."""

    def __init__(self, items: list[Item], scratch: Path) -> None:
        self.files: dict[Path, Path] = {}  # where each is, and where the teacher finds it
        self.refused: dict[Path, str] = {}  # what could not be opened, and why
        self._scratch, self._allowance = scratch, Allowance(**STUDENT_LIMITS)
        self._add(items, _MAX_NESTING)

    def _add(self, items: list[Item], nesting: int) -> None:
        for item in self._under_own_names(items):
            try:
                if item.path.is_dir():
                    inside = item.children()
                    self._add([i for i in inside if i.path.is_file() or _is_folder(i)], nesting)
                elif item.is_archive and nesting:
                    self._allowance.unpack(item.path, folder := self._new_folder())
                    self._add([item._replace(path=folder)], nesting - 1)
                else:
                    item.path.stat()  # it may be absent
                    self.files[item.path] = item.shown
            except OSError as error:
                self.refused[item.shown] = f"{item.name} cannot be read: {error.strerror}."
            except ValueError as error:
                self.refused[item.shown] = str(error)

    def _under_own_names(self, items: list[Item]) -> list[Item]:
        """Imports and Octave's calls need each file beside the others, without prefix or .txt."""
        named = [_own_name(item) for item in items]
        if all(item.name == item.path.name for item in named if item.path.is_file()):
            return items
        (folder := self._new_folder()).mkdir()
        copies = []
        for item in reversed(named):  # of two with one name, the later upload keeps it
            copy = folder / storable(item.name)
            copy = folder / item.path.name if copy.exists() else copy
            if item.path.is_dir():
                shutil.copytree(item.path, copy, symlinks=True)
            else:
                shutil.copyfile(item.path, copy)
            copies.append(Item(copy, item.shown, copy.name))
        return copies[::-1]

    def _new_folder(self) -> Path:
        return self._scratch / str(len(list(self._scratch.iterdir())))


def _is_folder(item: Item) -> bool:
    """A link to one could lead to a classmate's work, or round in a circle."""
    return item.path.is_dir() and not item.path.is_symlink()


def _own_name(item: Item) -> Item:
    name = item.name
    if item.path.is_file() and (true := disguised_as_text(item.path)):
        name = true.removeprefix(item.path.name.removesuffix(item.name))
    if item.name != item.path.name and is_code(Path(name)):  # Canvas numbers a second upload
        name = _COPY_NUMBER.sub("", name)
    return item._replace(name=name)
