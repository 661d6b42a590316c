import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import manual_bp as mb
from manual_bp.core.model import Model
from manual_bp.core.names import Columns

ROOT = Path(__file__).parents[2]
MODEL, NEW = ROOT / "tests/files/version1.npz", ROOT / "examples/data/new_bearings.csv"


def test_columns_are_matched_by_name(cli):
    assert cli("predict", MODEL, NEW).stdout == "prediction\nsmooth\nrattles\noverheats\n"


def test_probabilities_to_a_file(cli, tmp_path):
    assert cli("predict", MODEL, NEW, "--probabilities", "-o", "p.csv").stdout == ""
    table = pd.read_csv(tmp_path / "p.csv", index_col="prediction")
    assert list(table) == ["p_overheats", "p_rattles", "p_smooth"]
    assert table.to_numpy() == pytest.approx(mb.load_model(MODEL).outputs(pd.read_csv(NEW)))


def test_the_course_weights(cli, course_data):
    done = cli("predict", course_data / "ex4weights.mat", course_data / "ex4data1.mat")
    assert (np.array(done.stdout.split()[1:], int) == np.r_[10, 1:10].repeat(500)).mean() == 0.9752


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        (Model(mb.Network([[[0, 1]]]), ("-1", "=A1,B1")), 'prediction\n-1\n"\'=A1,B1"\n'),
        (
            Model(mb.Network([[[0, 1], [1, 2]]], output="linear"), None, Columns(None, ("u", "v"))),
            "prediction_u,prediction_v\n-2.0,-3.0\n3.0,7.0\n",
        ),
    ],
)
def test_the_csv(cli, tmp_path, model, expected):
    mb.save_model(model, tmp_path / "m")
    (tmp_path / "d.txt").write_text("-2\n3\n")
    assert cli("predict", "m", "d.txt").stdout == expected


@pytest.mark.parametrize("name", ["m", "d"])
def test_no_input_is_overwritten(cli, tmp_path, name):
    shutil.copy(MODEL, tmp_path / "m")
    shutil.copy(NEW, tmp_path / "d")
    done = cli("predict", "m", "d", "-o", name)
    assert done.returncode == 2
    assert (tmp_path / name).read_bytes() == {"m": MODEL, "d": NEW}[name].read_bytes()
