"""Programs in every form, written apart from the checker: right, and with one line changed."""

import csv
import shutil
from pathlib import Path

import pytest

import manual_bp as mb

pytestmark = pytest.mark.usefixtures("shared_imports")
PROGRAMS = Path(__file__).parent / "programs"
with (PROGRAMS / "faults.csv").open(encoding="utf-8") as table:
    FAULTS = list(csv.DictReader(table))
RIGHT = sorted(p.name for p in PROGRAMS.glob("*.*py*") if p.stem != "two_files_layers")


@pytest.mark.parametrize("name", RIGHT)
def test_a_right_program_is_correct(name):
    report = mb.check(PROGRAMS / name, seconds=100)
    assert report.verdict == "correct", report
    assert (report.lines, report.fix) == ([], None)


@pytest.mark.parametrize("fault", FAULTS, ids=lambda f: f"{f['name']}: {f['what']}")
def test_a_fault_is_reported(fault, tmp_path):
    """`reported` says how far the report is known to get: the verdict, the line, or a fix too."""
    folder = shutil.copytree(PROGRAMS, tmp_path / "programs")
    [file] = folder.glob(f"{fault['name']}.*")
    text = file.read_text(encoding="utf-8").replace(fault["old"], fault["new"])
    file.write_text(text, encoding="utf-8")
    seconds = 100 if fault["reported"] == "fix" else 30  # so that a slow machine finds it too
    report = mb.check(folder / file.name.replace("_layers", ""), seconds=seconds)
    assert report.verdict == "wrong", report
    assert file.read_text(encoding="utf-8") == text
    if fault["mistake"]:
        assert [mistake.id for mistake in report.mistakes] == [fault["mistake"]]
    if fault["reported"] != "verdict":
        assert (Path(report.source).name, report.lines[0]) == (file.name, int(fault["line"]))
    if fault["reported"] == "fix":
        assert report.fix, report
