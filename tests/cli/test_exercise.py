import re
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

import manual_bp as mb
from manual_bp.cli import app
from manual_bp.lesson.numerals import read
from tests.lesson.pages import words


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def exercise(options=""):
    return CliRunner().invoke(app, ["exercise", *options.split()], catch_exceptions=False)


def written(folder="exercises"):
    return {file.name: file.read_text(encoding="utf-8") for file in Path(folder).iterdir()}


def matrices(page):
    """Each matrix that has numbers in it, in order."""
    tables = re.findall(r'class="matrix.*?</table>', page, re.S)
    cells = (
        [re.findall(r"<td>([^<]+)", row) for row in table.split("<tr>")[1:]] for table in tables
    )
    return [np.vectorize(read)(rows) for rows in cells if rows[0]]


def test_each_key_answers_its_own_sheet(cli):
    options = "--layers 3-2-2 --activation tanh --output-units softmax --examples 3 --lambda 0.2"
    done = cli("exercise", "--count", 3, "-o", "week/3", "--learning-rate", 0.1, *options.split())
    assert (done.returncode, done.stderr) == (0, "")
    assert "Hand out sheet-001.html to sheet-003.html" in done.stdout
    pages = written("week/3")
    assert len(pages) == 6
    for n in 1, 2, 3:
        sheet, key = pages[f"sheet-00{n}.html"], pages[f"key-00{n}.html"]
        assert f"sheet {n}</h1>" in sheet
        assert f"sheet {n}</h1>" in key
        assert "λ = 0.2 α = 0.1" in words(sheet)
        *thetas, X, Y = matrices(sheet)
        assert X.shape == (3, 3)
        net = mb.Network(thetas, "tanh", "softmax")
        _, grads = mb.cost_and_gradient(net, X, Y, 0.2)
        expected = [*thetas, X, Y, *grads, *mb.gradient_step(net, X, Y, 0.1, 0.2).thetas]
        for shown, values in zip(matrices(key), expected, strict=True):
            assert shown == pytest.approx(values, abs=5.1e-5)


def test_a_larger_class_keeps_the_first_sheets():
    exercise("--count 2")
    first = written()
    exercise("--count 3")
    assert first.items() < written().items()


def test_sheets_that_exist_are_never_changed():
    exercise("--count 2")
    before = written()
    with pytest.raises(ValueError, match=r"sheet-001\.html exists and would change"):
        exercise("--count 3 --seed 1")
    assert written() == before


def test_together_the_same_sheets_are_in_one_file():
    exercise("--count 2 -o apart")
    exercise("--count 2 --together")
    assert set(written()) == {"sheets.html", "keys.html"}
    for name, page in written("apart").items():
        article = re.search("<article.*</article>", page, re.S)[0]
        assert article in written()[name.split("-")[0] + "s.html"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--layers 3", "two or more widths"),
        ("--layers 400-25-10", "5 layers of 6 units"),
        ("--layers 2-1 --output-units softmax", "always 1"),
        ("--examples 0", "from 1 to 12 examples"),
        ("--examples 100000000000", "from 1 to 12 examples"),
        ("--activation swish", "sigmoid, tanh, relu"),
        ("--output-units linear --loss cross_entropy", "takes the loss squared"),
        ("--lambda nan", "--lambda"),
        ("--learning-rate -1", "--learning-rate"),
    ],
)
def test_bad_options_name_their_cause_and_write_nothing(options, cause, tmp_path):
    with pytest.raises(ValueError, match=cause):
        exercise(options)
    assert list(tmp_path.iterdir()) == []


def test_a_file_is_not_a_folder():
    Path("notes").write_text("mine", encoding="utf-8")
    with pytest.raises(ValueError, match="is a file"):
        exercise("-o notes")
