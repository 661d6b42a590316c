import numpy as np
import pytest
from typer.testing import CliRunner

from manual_bp import proofs
from manual_bp.cli import app
from tests.proofs.proved import results


@pytest.fixture
def own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.savez("weights.npz", Theta1=[[0, 2.0]], Theta2=[[-1, 2.0]])
    (tmp_path / "data.csv").write_text("x,answer\n0,yes\n0,no\n0,yes\n")
    return ["--weights", "weights.npz", "--data", "data.csv"]


def test_an_answer_key_for_ones_own_files(cli, own, tmp_path):
    done = cli("explain", "-o", "key.html", *own, "--lambda", 3)
    assert (done.returncode, done.stderr) == (0, "")
    assert "key.html" in done.stdout
    page = (tmp_path / "key.html").read_text(encoding="utf-8")
    assert "your example: a 1-1-1 network" in page
    assert f"{np.log(2) + 3 / (2 * 3) * (4 + 4):.6f}" in page
    assert "37 of the\n37 theorems passed" in page


def test_a_failed_theorem_is_status_1_and_the_page_says_so(own, tmp_path, monkeypatch):
    first, *rest = results()
    monkeypatch.setattr(proofs, "prove", lambda _: [first._replace(flaw="a planted flaw"), *rest])
    done = CliRunner().invoke(app, ["explain"])
    assert done.exit_code == 1
    assert f"FAILED, and the page says so: {first.theorem.name}." in done.stdout
    page = (tmp_path / "lesson.html").read_text(encoding="utf-8")
    assert "1 of the 37 theorems FAILED" in page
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
        (["--lambda", "1"], "both --weights and --data"),
        (["--weights", "weights.npz", "--data", "data.csv", "--lambda", "-1"], "--lambda must"),
        (["--weights", "missing.npz", "--data", "data.csv"], "missing.npz"),
        (["-o", "nowhere/lesson.html"], "nowhere"),
    ],
)
def test_bad_options_name_their_cause_and_write_nothing(own, tmp_path, arguments, cause):
    with pytest.raises((ValueError, OSError), match=cause):
        CliRunner().invoke(app, ["explain", *arguments], catch_exceptions=False)
    assert not list(tmp_path.glob("*.html"))
