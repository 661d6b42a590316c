import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import manual_bp as mb
from manual_bp.files import Data, read_data
from manual_bp.training.report import outcome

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
    assert result["held_out"]["baseline"]["accuracy"] == pytest.approx(0.1, abs=0.005)


def test_the_baseline_of_numbers_is_the_training_mean():
    X, y = np.arange(40.0)[:, None], np.arange(40.0) ** 1.5
    model = mb.train(X, y, 0, lam=0, held_out=0.25)
    held = model.history.held_out
    error = np.sqrt(np.mean((y[held] - np.delete(y, held).mean()) ** 2))
    assert outcome(model, Data(X, y))["held_out"]["baseline"]["rms_error"] == pytest.approx(error)


def test_a_rare_category_is_reported_and_a_retyped_one_is_not(cli, tmp_path):
    words = ["gas", "oil"] * 10 + ["Gas.", "peat"]
    rows = [f"{word},{i % 7},{i % 2}" for i, word in enumerate(words)]
    (tmp_path / "d.csv").write_text("\n".join(["heating,rooms,y", *rows]))
    shown = " ".join(cli("train", "d.csv", "--lambda", 1).stdout.split())
    assert "in 1 row whose category was not learned: 'peat'." in shown


def test_a_german_table_from_training_to_prediction(cli, tmp_path):
    rows = [
        f"{i};[b]{i};{1 + i % 5}.{i:03};{i},5;{'ab'[i % 2]};{['billig', 'teuer'][i % 5 > 2]}"
        for i in range(50)
    ]
    (tmp_path / "d.csv").write_text("\n".join(["id;name;preis;qm;ort;klasse", *rows]))
    shown = cli("train", "d.csv", "--held-out", 0.2, "-o", "m").stdout
    assert "Left out     'id' (an id), 'name' (free text)\nCategories   'ort': 'a', 'b'\n" in shown
    assert "accuracy 60.00% from always answering 'billig'" in shown
    (tmp_path / "new.csv").write_text("id;preis;qm;ort\n007;4.500;20;a\n=1+1;950;;z\n")
    done = cli("predict", "m", "new.csv", "--id", "id")
    assert done.stdout == "id,prediction\n007,teuer\n'=1+1,billig\n"
    assert "average in 'qm' (1)" in done.stderr
    assert "1 row whose category was not learned: 'z'" in done.stderr


def test_a_file_gives_a_model_and_a_plot(cli, tmp_path):
    settings = "--hidden 6,5 --lambda 0.2 --iterations 40 --seed 3 --activation tanh"
    done = cli("train", BEARINGS, *settings.split(), "-o", "m", "--plot", "p.svg", "--json")
    result, (X, y, *_) = json.loads(done.stdout), read_data(BEARINGS)
    model = mb.load_model(tmp_path / "m")
    assert (
        model.net == mb.train(X, y, [6, 5], lam=0.2, iterations=40, seed=3, activation="tanh").net
    )
    assert model.columns == X.columns
    assert result["cost"] == pytest.approx(result["history"][-1], rel=1e-12)
    assert (result["examples"], result["accuracy"]) == (150, (model.predict(X) == y).mean())
    assert "Decision boundary" in (tmp_path / "p.svg").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("d.csv -o ./d.csv", "would overwrite an input"),
        ("d.csv -o no/m", "there is no folder no"),
        ("d.csv --plot p.txt", "must end in .png, .svg or .pdf"),
        ("d.csv --hidden relu", "--activation chooses the units"),
        ("d.csv -o m", "d.csv: Row 3, column 1 ('a'): '#REF!' is not a number"),
        ("absent.csv", "absent.csv: " + ("" if os.name == "nt" else "No such file")),
    ],
)
def test_a_job_that_cannot_be_done(cli, tmp_path, arguments, cause):
    (tmp_path / "d.csv").write_text(text := "a,y\n1,0\n#REF!,1\n")
    done = cli("train", *arguments.split())
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert cause in done.stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == [text]


@pytest.mark.skipif(os.name == "nt", reason="Windows has no pseudo-terminals")
def test_ctrl_c_on_a_terminal_saves_the_model(tmp_path):
    ours, theirs = os.openpty()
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
