import csv
import json
import os
import sys
import zipfile
from pathlib import Path

import pytest

from tests.checker.sources import source

EXAMPLES = Path(__file__).parents[2] / "examples" / "submissions"


def test_one_report_fits_a_screen_but_for_the_lines_it_quotes(cli):
    done = cli("check", EXAMPLES / "ex4.py")
    assert (done.returncode, done.stderr) == (1, "")
    lines = done.stdout.splitlines()
    faults = [line.split()[-1] for line in lines if line.startswith("Fault")]
    assert faults == ["20", "25"]
    assert len(lines) - 3 * len(faults) <= 24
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


SCRIPT = """import numpy as np
from units import g
X, y = np.random.rand(5, 3), np.random.rand(5, 2)
V, W = np.random.randn(3, 4), np.random.randn(4, 2)
for step in range(100):
    h = g(X @ V)
    error = h @ W - y
    back = (error @ W.T) * (1 + h**2)
    W -= 0.1 * h.T @ error
    V -= 0.1 * X.T @ back
""".replace("\n", "\r\n").encode()


def test_a_fix_is_written_only_if_there_is_one_and_never_over_an_input(cli, tmp_path):
    (tmp_path / "net.py").write_bytes(SCRIPT)
    (tmp_path / "units.py").write_text(units := "from numpy import tanh as g")
    assert "overwrite an input" in cli("check", "net.py", "--fix", "units.py").stderr
    assert cli("check", "net.py", "--fix", "mended.py").returncode == 1
    assert (tmp_path / "net.py").read_bytes() == SCRIPT
    assert (tmp_path / "units.py").read_text() == units
    lines = zip(
        SCRIPT.split(b"\n"), (tmp_path / "mended.py").read_bytes().split(b"\n"), strict=True
    )
    assert [n for n, (old, new) in enumerate(lines, start=1) if old != new] == [8]

    done = cli("check", "mended.py", "--fix", "again.py")
    assert done.returncode == 0
    assert "no tested fix" in done.stderr
    assert not (tmp_path / "again.py").exists()


def test_a_canvas_export(cli, tmp_path):
    files = {
        "ada_1_11_ex4.py": source(result="0, 0 * grad"),
        "ada_1_12_mine.py": "import helper\n" + source(prepare="helper.x"),
        "ada_1_13_helper-1.py": "x = 1",
        "[red]bo_LATE_2_14_net.py.txt": source(pull="T"),
        "cy_3_15_net.py": source(prepare="import os; os._exit(1)"),
        "di_4_16_essay.pdf": "",
    }
    with zipfile.ZipFile(tmp_path / "submissions.zip", "w") as export:
        for name, text in files.items():
            export.writestr(name, text)
    done = cli("check", "submissions.zip", "--jobs", 2, "--csv", "a.csv", "--points", 8)
    expected = [
        ["[red]bo", "7", "wrong"],
        ["ada", "8", "correct"],
        ["cy", "0", "error"],
        ["di", "0", "error"],
    ]
    lines = done.stdout.splitlines()
    assert [line.split()[:3] for line in lines[1:5]] == expected
    assert lines[-1] == "4 students: 2 error, 1 wrong, 1 correct; 2 to review"
    assert done.returncode == 2

    rows = list(csv.DictReader((tmp_path / "a.csv").read_text("utf-8-sig").splitlines()))
    assert [[row["student"], row["score"], row["verdict"]] for row in rows] == expected
    assert (rows[0]["late"], rows[0]["mistakes"]) == ("late", "bias-regularised")
    assert Path(rows[1]["file"]) == Path("submissions.zip/ada_1_12_mine.py")
    assert rows[1]["skipped"] == "ada_1_11_ex4.py (unfinished); ada_1_13_helper-1.py (helper)"


def test_octave_helpers_get_their_names_back(cli, program, tmp_path):
    program("octave-cli")
    (tmp_path / "class").mkdir()
    calling = source("octave").replace("\ncut =", "\nhelper();\ncut =")
    (tmp_path / "class/ada_1_11_nnCostFunction-2.m").write_text(calling, encoding="utf-8")
    (tmp_path / "class/ada_1_12_helper.m").write_text("function helper()\nend\n")
    row = json.loads(cli("check", "class", "--json").stdout)
    assert (row["student"], row["verdict"], row["score"]) == ("ada", "correct", 1)


@pytest.mark.skipif(os.name != "nt", reason="an open file can be replaced elsewhere")
def test_results_survive_a_csv_that_is_open_in_a_spreadsheet(cli, tmp_path):
    (tmp_path / "a.py").write_text(source(), encoding="utf-8")
    env = os.environ | {"TMPDIR": str(tmp_path)}
    with open(tmp_path / "marks.csv", "w"):
        done = cli("check", "a.py", "--csv", "marks.csv", env=env)
    (spare,) = tmp_path.glob("*/marks.csv")
    assert (done.returncode, str(spare) in done.stderr) == (2, True)
    assert "correct" in spare.read_text(encoding="utf-8")


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_results_survive_a_csv_that_cannot_be_written(cli, tmp_path):
    (tmp_path / "a.py").write_text(source(), encoding="utf-8")
    options = ["--csv", "/dev/full", "--gradescope", "results.json"]
    done = cli("check", "a.py", "absent.py", *options, env=os.environ | {"TMPDIR": str(tmp_path)})
    assert done.returncode == 2
    assert "1 correct" in done.stdout
    assert json.loads((tmp_path / "results.json").read_text())["score"] == 1
    (spare,) = tmp_path.glob("*/full")
    assert str(spare) in done.stderr
    assert spare.read_text("utf-8").splitlines()[1].startswith("a,,1,correct")


def test_gradescope_is_told_of_a_job_that_cannot_be_done(cli, tmp_path):
    assert cli("check", "a.py", "--gradescope", "results.json", "--style", "mine").returncode == 2
    results = json.loads((tmp_path / "results.json").read_text())
    assert results["score"] == 0
    assert "style must be one of" in results["output"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--csv", "a.py"], "a.py"),
        (["--gradescope", "a.py"], "a.py"),
        (["--csv", "helper.py"], "named like a submission"),
        (["--csv", "x", "--gradescope", "x"], "same file"),
        (["--sizes", "big"], "--sizes"),
        (["--points", "nan"], "--points"),
        (["--fix", "./a.py"], "overwrite an input"),
        (["--fix", "b.py", "--hint"], "withholds"),
        (["--fix", "b.py", "c.py"], "mends one"),
    ],
)
def test_a_job_that_cannot_be_done(options, cause, cli, tmp_path):
    (tmp_path / "a.py").write_text(source())
    done = cli("check", "a.py", *options)
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr
    assert (tmp_path / "a.py").read_text() == source()
