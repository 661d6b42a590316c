import csv
import json
from pathlib import Path

import pytest

from tests.checker.sources import source

EXAMPLES = Path(__file__).parents[2] / "examples" / "submissions"


def test_one_report_fits_a_screen(cli):
    done = cli("check", EXAMPLES / "ex4.py")
    assert (done.returncode, done.stderr) == (1, "")
    lines = done.stdout.splitlines()
    assert len(lines) <= 24
    assert lines[0].endswith("ex4.py: nnCostFunction is wrong")
    assert "Mistake   bias-regularised, in the cost and the gradient" in lines


def test_the_examples(cli, program):
    program("octave-cli")
    done = cli("check", EXAMPLES, "--json")
    rows = [json.loads(line) for line in done.stdout.splitlines()]
    assert {
        Path(r["file"]).name: [(m["id"], m["equation"]) for m in r["mistakes"]] for r in rows
    } == {
        "cs231n.py": [("mean-twice", "E8"), ("regularisation-scale", "E8")],
        "ex4.py": [("bias-regularised", "E8")],
        "nielsen.py": [("derivative-of-activation", "E4")],
        "nnCostFunction.m": [("wrong-bias-column", "E6")],
        "planar.ipynb": [],
    }
    assert done.returncode == 1


def test_a_correct_file_exits_with_0(cli):
    assert cli("check", EXAMPLES / "planar.ipynb").returncode == 0


def test_a_class(cli, tmp_path):
    files = {
        "=right.py": source(),
        "[red]wrong.py": source(pull="T"),
        "dies.py": source(prepare="import os; os._exit(1)"),
        "template.py": source(result="0, 0 * grad"),
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    options = ["--csv", "a.csv", "--gradescope", "results.json", "--points", 5, "--hint"]
    done = cli("check", *files, "absent.py", "--jobs", 2, *options)
    verdicts = ["correct", "wrong", "error", "unfinished", "error"]
    lines = done.stdout.splitlines()
    assert [line.split()[:2] for line in lines[:4]] == list(
        map(list, zip(files, verdicts, strict=False))
    )
    assert lines[-1] == "5 files: 2 error, 1 correct, 1 wrong, 1 unfinished"
    assert done.returncode == 2

    rows = list(csv.DictReader((tmp_path / "a.csv").read_text("utf-8-sig").splitlines()))
    assert [row["verdict"] for row in rows] == verdicts
    assert (rows[0]["file"], rows[1]["mistakes"]) == ("'=right.py", "bias-regularised")

    results = json.loads((tmp_path / "results.json").read_text())
    assert results["score"] == 5
    assert [test["score"] for test in results["tests"]] == [5, 0, 0, 0, 0]
    assert "bias-regularised" in results["tests"][1]["output"]
    assert "Cure" not in results["tests"][1]["output"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--csv", "a.py"], "a.py"),
        (["--csv", "helper.py"], "named like a submission"),
        (["--csv", "x", "--gradescope", "x"], "same file"),
        (["--sizes", "big"], "400,25,10"),
    ],
)
def test_a_job_that_cannot_be_done(options, cause, cli, tmp_path):
    (tmp_path / "a.py").write_text(source())
    done = cli("check", "a.py", *options)
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr
    assert (tmp_path / "a.py").read_text() == source()
