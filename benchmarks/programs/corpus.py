"""The labelled programs, and the one-line faults that can be planted in them."""

import csv
import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

LISTS = Path(__file__).parent / "lists"
PARTS = ("development", "set-aside", "second-draw")


@dataclass(frozen=True)
class PublicProgram:
    repository: str
    file: Path
    verdict: str
    lines: tuple[int, ...]  # any of them counts as the faulty one
    runs: bool
    trains: bool


@dataclass(frozen=True)
class PlantedFault:
    file: Path
    line: int  # from 1; a notebook's lines count through its code cells
    start: int  # the characters [start:end] of that line are replaced
    end: int
    replacement: str
    mistake: str

    @contextmanager
    def planted(self) -> Iterator[Path]:
        """A faulty copy of the file, beside copies of its modules and data."""
        with TemporaryDirectory() as scratch:
            shutil.copytree(self.file.parent, scratch, dirs_exist_ok=True)
            copy = Path(scratch, self.file.name)
            edit = self._in_notebook if copy.suffix == ".ipynb" else self._in_code
            copy.write_text(edit(copy.read_text("utf-8")), "utf-8")
            yield copy

    def _in_code(self, code: str, lines_before: int = 0) -> str:
        lines = code.split("\n")
        at = self.line - 1 - lines_before
        if 0 <= at < len(lines):
            lines[at] = lines[at][: self.start] + self.replacement + lines[at][self.end :]
        return "\n".join(lines)

    def _in_notebook(self, text: str) -> str:
        notebook, lines_before = json.loads(text), 0
        for cell in notebook["cells"]:
            if cell["cell_type"] == "code":
                cell["source"] = self._in_code("".join(cell["source"]), lines_before)
                lines_before += cell["source"].count("\n") + 1
        return json.dumps(notebook)


def programs(folder: Path, part: str) -> list[PublicProgram]:
    """The part's programs, which are expected at FOLDER/OWNER+NAME/PATH."""
    return [
        PublicProgram(
            row["repository"],
            folder / row["repository"].replace("/", "+") / row["path"],
            row["verdict"],
            tuple(map(int, row["lines"].split())),
            runs=row["runs"] == "yes",
            trains=row["trains"] == "yes",
        )
        for row in _rows(part)
    ]


def faults(name: str, files: dict[str, Path]) -> list[PlantedFault]:
    """The faults of the list NAME-planted, given the file of each program that it names."""
    return [
        PlantedFault(
            files[row["program"]],
            int(row["line"]),
            int(row["start"]),
            int(row["end"]),
            row["replacement"],
            row["mistake"],
        )
        for row in _rows(f"{name}-planted")
    ]


def _rows(name: str) -> list[dict[str, str]]:
    with open(LISTS / f"{name}.csv", encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))
