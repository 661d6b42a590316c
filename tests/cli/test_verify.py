import json
import os
import subprocess
import sys

import numpy as np
import pytest
from typer.testing import CliRunner

import manual_bp as mb
from manual_bp import equations
from manual_bp.cli import app


def test_random_networks_beside_a_users_own_reference_py(cli, tmp_path):
    (tmp_path / "reference.py").write_text("raise SystemExit('the wrong reference')")
    done = cli("verify", "--count", 30, "--seed", 5, "--json")
    report = json.loads(done.stdout)
    assert (done.returncode, done.stderr, report["ok"], report["networks"]) == (0, "", True, 30)
    assert [path.name for path in tmp_path.iterdir()] == ["reference.py"]


@pytest.mark.parametrize(("lam", "J"), [("0", "0.287629"), ("1", "0.383770"), ("3", "0.576051")])
def test_the_courses_digits(course_data, lam, J):
    files = ["--weights", course_data / "ex4weights.mat", "--data", course_data / "ex4data1.mat"]
    done = CliRunner().invoke(app, ["verify", *map(str, files), "--lambda", lam])
    assert done.exit_code == 0
    assert f"J = {J}, accuracy 97.52%" in done.stdout


def test_a_network_from_npz(cli, tmp_path):
    np.savez(tmp_path / "w.npz", Theta1=mb.gates.XOR.thetas[0], Theta2=mb.gates.XOR.thetas[1])
    np.savez(tmp_path / "d.npz", X=mb.gates.TRUTH_TABLE, y=[0, 1, 1, 1])
    report = json.loads(cli("verify", "--weights", "w.npz", "--data", "d.npz", "--json").stdout)
    assert (report["ok"], report["accuracy"]) == (True, 0.75)
    assert report["cost"] == mb.cost(mb.gates.XOR, mb.gates.TRUTH_TABLE, [0, 1, 1, 1])


def test_a_fault_gives_status_1_and_a_program_to_replay(monkeypatch):
    monkeypatch.setattr(equations, "gradient", lambda Delta, Theta, lam, m: Delta)
    done = CliRunner().invoke(app, ["verify"])
    assert done.exit_code == 1
    assert "∂J/∂Θ1 (NumPy) differs from" in done.stdout
    assert "net = mb.Network(thetas" in done.stdout


def test_it_says_what_could_not_run():
    hide = "import sys; sys.modules.update(jax=None, llvmlite=None)"
    program = f"{hide}; from manual_bp.cli import main; main()"
    command = [sys.executable, "-c", program, "verify", "--count", "60"]
    assert subprocess.check_output(command, encoding="utf-8").splitlines()[-3:] == [
        "Not run: jax.grad, as JAX is not installed.",
        "Not run: compiled backprop, as llvmlite is not installed.",
        "OK: NumPy backprop agrees with finite differences and mpmath on 60 random networks "
        "(seed 0).",
    ]


@pytest.mark.parametrize(("arguments", "stream"), [("--help", "stdout"), ("--lambda=1", "stderr")])
def test_greek_letters_survive_a_legacy_code_page(cli, arguments, stream):
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    done = cli("verify", arguments, env=environment)
    assert "λ" in getattr(done, stream)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--weights", "w.mat"], "go together"),
        (["--weights", "w.mat", "--data", "d.mat"], "w.mat"),
        (["--weights", "w.mat", "--data", "d.mat", "--lambda", "-1"], "zero or more"),
        (["--lambda", "1"], "add --weights"),
    ],
)
def test_a_job_that_cannot_be_done_gets_one_line(cli, arguments, cause):
    done = cli("verify", *arguments)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert cause in done.stderr
