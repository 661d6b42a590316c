import json
import os
import pty
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import manual_bp as mb
from manual_bp.files import read_data

BEARINGS = Path(__file__).parents[2] / "examples" / "data" / "bearings.csv"


def test_xor(cli):
    done = cli("train", "xor")
    assert (done.returncode, done.stderr) == (0, "")
    assert "2-4-1" in done.stdout
    assert "accuracy 100.00% on 4 examples" in done.stdout


def test_digits(cli):
    result = json.loads(cli("train", "digits", "--held-out", 0.2, "--json").stdout)
    assert result["examples"] + result["held_out"]["examples"] == 1797
    assert result["held_out"]["accuracy"] > 0.95


def test_a_file_gives_a_model_and_a_plot(cli, tmp_path):
    settings = "--hidden 6,5 --lambda 0.2 --iterations 40 --seed 3 --activation tanh"
    done = cli("train", BEARINGS, *settings.split(), "-o", "m", "--plot", "p.svg", "--json")
    result, (X, y, columns, _) = json.loads(done.stdout), read_data(BEARINGS)
    model = mb.load_model(tmp_path / "m")
    assert (
        model.net == mb.train(X, y, [6, 5], lam=0.2, iterations=40, seed=3, activation="tanh").net
    )
    assert model.columns == columns
    assert result["cost"] == pytest.approx(result["history"][-1], rel=1e-12)
    assert (result["examples"], result["accuracy"]) == (150, (model.predict(X) == y).mean())
    assert "Decision boundary" in (tmp_path / "p.svg").read_text()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("d.csv -o ./d.csv", "would overwrite an input"),
        ("d.csv -o no/m", "there is no folder no"),
        ("d.csv --plot p.txt", "must end in .png, .svg or .pdf"),
        ("d.csv --hidden relu", "--activation chooses the units"),
        ("d.csv -o m", "d.csv: Row 3, column 1 ('a'): the value is missing"),
        ("absent.csv", "absent.csv: No such file"),
    ],
)
def test_a_job_that_cannot_be_done(cli, tmp_path, arguments, cause):
    (tmp_path / "d.csv").write_text(text := "a,y\n1,0\n,1\n")
    done = cli("train", *arguments.split())
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert cause in done.stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == [text]


def test_ctrl_c_on_a_terminal_saves_the_model(tmp_path):
    ours, theirs = pty.openpty()
    arguments = "train xor --optimizer gd --iterations 100000000 -o m --json"
    with subprocess.Popen(
        [sys.executable, "-m", "manual_bp", *arguments.split()],
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        stderr=theirs,
        env=os.environ | {"TERM": "xterm"},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        os.close(theirs)
        shown = b""
        while b"J = 0." not in shown:  # the progress bar
            shown += os.read(ours, 4096)
        process.send_signal(signal.SIGINT)
        result = json.loads(process.communicate(timeout=60)[0])
    os.close(ours)
    assert (process.returncode, result["stopped"]) == (130, "interrupted")
    assert result["cost"] == pytest.approx(min(result["history"]), rel=1e-12)
    assert mb.load_model(tmp_path / "m").net.sizes == (2, 4, 1)
