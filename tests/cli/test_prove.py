import json
import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

from benchmarks.proofs.mutants import only_in_large_networks
from manual_bp import equations, proofs
from manual_bp.cli import app
from tests.proofs.proved import results


@pytest.fixture
def no_coq(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))


def test_a_copy_that_is_wrong_only_in_deep_networks_fails(cli, program, tmp_path):
    """`cli` runs in tmp_path, so Python finds the copy first."""
    program("coqc")
    copy = shutil.copytree(Path(equations.__file__).parent, tmp_path / "manual_bp")
    (copy / "equations.py").write_text(only_in_large_networks()[0].source, encoding="utf-8")
    done = cli("prove", "--layers", "1,1", "--json")
    report = json.loads(done.stdout)
    assert (done.returncode, report["ok"], report["any_depth"]) == (1, False, "failed")
    assert "at `backward`" in report["any_depth_reason"]
    assert all(theorem["ok"] for theorem in report["theorems"])


def test_a_network_of_ones_own(cli, no_coq):
    done = cli("prove", "--layers", "2,3,2", "--activation", "tanh", "--examples", 1, "--json")
    report = json.loads(done.stdout)
    assert (done.returncode, done.stderr, report["ok"]) == (0, "", True)
    assert report["any_depth"] == "not run"
    assert all(theorem["ok"] for theorem in report["theorems"])
    assert [theorem["title"] for theorem in report["theorems"] if theorem["part"] == "code"] == [
        "2-3-2, tanh to sigmoid, cross-entropy, m = 1"
    ]


def test_without_coq_it_says_what_was_not_run_and_how_to_install_it(no_coq, monkeypatch):
    done_before = results()
    monkeypatch.setattr(proofs, "prove", lambda _: done_before)
    done = CliRunner().invoke(app, ["prove"])
    assert done.exit_code == 0
    *_, sympy, coq, _, cure, _ = done.stdout.splitlines()
    assert sympy == "SymPy: 17 of 17 theorems hold, and 9 of 9 misprints are refuted."
    assert coq == "Coq: the theorem for every depth and width was NOT RUN."
    assert "apt install coq libcoq-coquelicot" in cure


def test_code_changed_after_loading_is_status_1_and_is_named(program, monkeypatch):
    program("coqc")
    monkeypatch.setattr(equations.output_delta, "__code__", (lambda a, y: y - a).__code__)
    done = CliRunner().invoke(app, ["prove", "--layers", "2,1"])
    assert done.exit_code == 1
    assert "NOT PROVED  E5  Under cross-entropy" in done.stdout
    assert "grad[1][0, 0] minus the derivative of E3 does not simplify to 0" in done.stdout
    assert (
        "13 of 17 theorems hold, and 9 of 9 misprints are refuted. The others FAILED."
        in done.stdout
    )
    assert "width FAILED.\n  The code cannot be translated: the loaded output_delta" in done.stdout


def test_a_network_too_large_is_refused_in_one_line(cli):
    done = cli("prove", "--layers", "400,25,10")
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert "limit of 200,000 terms" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        *((["--layers", bad], "two or more widths") for bad in ["3", "3,0", "3,x", "3,-1", ""]),
        (["--layers", "2,2,1", "--activation", "relu"], "no derivative at 0"),
        (["--layers", "2,1", "--activation", "gelu"], "sigmoid, tanh, relu"),
        (["--layers", "2,2", "--output-units", "softmax", "--loss", "squared"], "takes the loss"),
        (["--activation", "tanh"], "--layers"),
        (["--json", "--markdown"], "one of"),
    ],
)
def test_bad_options_name_their_cause(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        CliRunner().invoke(app, ["prove", *arguments], catch_exceptions=False)
