import numpy as np
import pytest
from typer.testing import CliRunner

from manual_bp import proofs
from manual_bp.cli import app
from tests.lesson.pages import no_plots, words
from tests.proofs.proved import results


@pytest.fixture
def own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.savez("weights.npz", Theta1=[[0, 2.0]], Theta2=[[-1, 2.0]])
    (tmp_path / "data.csv").write_text("x,answer\n0,yes\n0,no\n0,yes\n", encoding="utf-8")
    return ["--weights", "weights.npz", "--data", "data.csv"]


def explain(*arguments):
    with no_plots():
        return CliRunner().invoke(app, ["explain", *map(str, arguments)], catch_exceptions=False)


def test_the_key_alone_is_the_one_that_the_lesson_begins_with(own, tmp_path, monkeypatch):
    proved = results()
    monkeypatch.setattr(proofs, "prove", lambda _: proved)
    options = [*own, "--lambda", 3, "--learning-rate", 0.25]
    for done in explain(*options), explain(*options, "--key"):
        assert done.exit_code == 0
        assert "Inputs in data.csv: 'x'. Targets: 'answer'." in done.stdout
    lesson, key = (
        words((tmp_path / f"{name}.html").read_text(encoding="utf-8")) for name in ("lesson", "key")
    )
    assert "your example: a 1-1-1 network" in lesson
    assert lesson.index(key.removeprefix("Answer key ")) < lesson.index("A neuron")
    assert "Inputs in data.csv: 'x'. Targets: 'answer'." in key
    assert f"The cost is J = {np.log(2) + 3 / (2 * 3) * (4 + 4):.4f}." in key
    assert all(f"Example {n} E1" in key for n in (1, 2, 3))
    assert "new Θ11(1) = 2 − 0.25 × 2 = 1.5" in key


def test_a_column_of_ones_never_turns_an_input_into_a_target(own, tmp_path):
    np.savez("weights.npz", Theta1=np.ones((2, 3)))
    (tmp_path / "data.csv").write_text("x0,x1,x2,y\n1,0.5,0.2,0\n1,0.1,0.9,1\n", encoding="utf-8")
    with pytest.raises(ValueError, match="--ignore"):
        explain(*own, "--key")
    done = explain(*own, "--key", "--ignore", "x0")
    assert "Inputs in data.csv: 'x1', 'x2'. Targets: 'y'." in done.stdout


def test_a_failed_theorem_is_status_1_and_the_page_says_so(own, tmp_path, monkeypatch):
    first, *rest = results()
    monkeypatch.setattr(proofs, "prove", lambda _: [first._replace(flaw="a planted flaw"), *rest])
    done = explain()
    assert done.exit_code == 1
    assert f"FAILED, and the page says so: {first.theorem.name}." in done.stdout
    page = (tmp_path / "lesson.html").read_text(encoding="utf-8")
    assert "1 of the proofs FAILED" in page
    assert "NOT PROVED: a planted flaw" in page


def test_the_page_never_replaces_an_input(cli, own, tmp_path):
    before = (tmp_path / "data.csv").read_bytes()
    done = cli("explain", "-o", "data.csv", *own)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert (tmp_path / "data.csv").read_bytes() == before


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--weights", "weights.npz"], "both --weights and --data"),
        (["--key"], "both --weights and --data"),
        (["--learning-rate", "1"], "both --weights and --data"),
        (["--lambda", "1"], "both --weights and --data"),
        (["--weights", "weights.npz", "--data", "data.csv", "--lambda", "-1"], "--lambda must"),
        (["--weights", "missing.npz", "--data", "data.csv"], "missing.npz"),
        (["-o", "nowhere/lesson.html"], "nowhere"),
    ],
)
def test_bad_options_name_their_cause_and_write_nothing(own, tmp_path, arguments, cause):
    with pytest.raises((ValueError, OSError), match=cause):
        explain(*arguments)
    assert not list(tmp_path.glob("*.html"))
