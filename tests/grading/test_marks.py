"""The rules, on reports made to order: a file's first line says what its report is."""

import csv
import json

import pytest

from manual_bp import grading
from manual_bp.checker import Options, Report
from manual_bp.grading import jobs
from manual_bp.grading.marks import credit

RIGHT = {"bias": True, "weights": True, "penalty": True}
WRONG = dict.fromkeys(RIGHT, False)
COST = {"data": True, "penalty": True}
NO_PENALTY = {"penalty": False}


@pytest.mark.parametrize(
    ("verdict", "blocks", "expected"),
    [
        ("correct", {}, 1),
        ("error", {}, 0),
        ("undecided", {}, None),
        ("wrong", {}, 0),
        ("wrong", {"cost": COST | NO_PENALTY, "Θ1": RIGHT | NO_PENALTY}, 6 / 8),
        (
            "wrong",
            {"cost": COST, "Θ1": RIGHT | {"bias": False, "weights": False}, "Θ2": RIGHT},
            0.75,
        ),
        ("wrong", {"cost": {"data": False, "penalty": True}, "Θ1": RIGHT}, 6 / 8),
        ("wrong", {"cost": COST, "Θ1": RIGHT}, 0.9),
        ("wrong", {"W1": {"gradient": False}, "W2": {"gradient": True}}, 1 / 2),
        ("unfinished", {"cost": COST, "Θ1": WRONG}, 3 / 8),
        ("unfinished", {"cost": COST}, 3 / 8),
    ],
)
def test_partial_credit(verdict, blocks, expected):
    assert credit(Report("a.py", verdict, blocks=blocks)) == expected


def likely(verdict, more=""):
    return f"# {verdict}\n{more}\ndef backprop(): ..."


@pytest.fixture
def mark(lay_out, tmp_path_factory, monkeypatch):
    def check_file(path, options):
        verdict = path.read_text(encoding="utf-8").partition("\n")[0].removeprefix("# ")
        if verdict == "breaks the checker":
            raise KeyError(0)
        blocks = {"W1": {"gradient": False}, "W2": {"gradient": verdict == "wrong"}}
        return Report(str(path), verdict or "error", function="f" * bool(verdict), blocks=blocks)

    def mark(files):
        roster = grading.Roster(tmp_path_factory.mktemp("scratch"))
        roster.add_student([lay_out(files, "=ada")])
        return next(grading.mark_all(roster.students, Options(), 1))

    monkeypatch.setattr(jobs, "check_file", check_file)
    return mark


@pytest.mark.parametrize(
    ("files", "judged", "score", "review"),
    [
        ({"ex4.py": likely("unfinished"), "mine.py": likely("correct")}, "mine.py", 10, ""),
        ({"ex4.py": likely("unfinished"), "red.py": "# wrong"}, "red.py", 5, ""),
        ({"ex4.py": likely("unfinished"), "z.py": likely("error")}, "z.py", 0, "not be run"),
        ({"ex4.py": likely("unfinished"), "z.py": "# undecided"}, "ex4.py", 0, "z.py is undecided"),
        ({"a.py": likely("correct"), "b.py": likely("undecided", "import a")}, "a.py", 10, ""),
        ({"a.py": "", "ex4.py": likely("unfinished")}, "ex4.py", 0, ""),
        ({"a.py": likely("wrong"), "b.py": likely("correct")}, "b.py", 10, "a.py is wrong"),
        ({"a.py": likely("correct"), "b.py": likely("error")}, "a.py", 10, "b.py is error"),
        ({"a.py": likely("correct"), "b.py": likely("correct")}, "a.py", 10, ""),
        ({"a.py": likely("correct"), "b.py": likely("wrong", "import a")}, "b.py", 5, "disagree"),
        ({"a.py": likely("error"), "b.py": likely("correct", "import a")}, "b.py", 10, ""),
        ({"a.py": likely("undecided")}, "a.py", None, "needs a person"),
        ({"a.py": likely("breaks the checker")}, "a.py", 0, "not be run"),
        ({"a.py": likely("correct"), "b.zip": "?"}, "a.py", 10, "b.zip cannot be unpacked"),
        ({f"{n}.py": likely("wrong") for n in range(9)}, "0.py", 5, "Only 8"),
        ({"essay.pdf": ""}, "=ada", 0, "not be run"),
    ],
)
def test_which_file_counts(files, judged, score, review, mark):
    found = mark(files)
    assert (found.short(found.report.file), found.score(10)) == (judged, score)
    assert review in found.review if review else not found.review
    assert {name.split()[0] for name in found.skipped} == files.keys() - {judged}


def test_the_csv_has_text_for_a_name_and_no_score_for_undecided(mark):
    found = mark({"a.py": likely("undecided"), "data/x.csv": ""})
    (row,) = csv.DictReader(grading.as_csv([found], 10).removeprefix("\ufeff").splitlines())
    assert (row["student"], row["score"]) == ("'=ada", "")
    assert row["skipped"].endswith("x.csv (not code)")


@pytest.mark.parametrize("points", [10, 0.33335, 0])
def test_gradescopes_score_is_one_students(points, mark):
    found = mark({"a.py": likely("correct"), "b.py": likely("correct"), "g.py": "", "d/x.csv": ""})
    results = json.loads(grading.as_gradescope([found, found], points))
    (test,) = results["tests"]
    assert results["score"] == test["score"] == pytest.approx(points, abs=1e-4)
    assert test["score"] <= test["max_score"] == points
    assert "g.py (helper)" in results["output"]
