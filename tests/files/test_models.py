import json
import subprocess
from pathlib import Path

import numpy as np
import pytest
import scipy.io

import manual_bp as mb
from manual_bp.core.model import Model, Scaling
from manual_bp.core.names import Columns

VERSION_1 = Path(__file__).with_name("version1.npz")  # never write these files again
VERSION_2 = Path(__file__).with_name("version2.npz")
RAW = np.random.default_rng(0).normal([5000, 5e-4], [2000, 2e-4], (50, 2))


def model(classes=("a", "b c", "d"), **variant):
    numbers = variant.get("output") == "linear"
    return Model(
        mb.Network([3 * t for t in mb.Network.random([2, 5, 4, 3], 1).thetas], **variant),
        None if numbers else classes,
        Columns(("rpm", "gap"), ("y",), "-xxy"),
        Scaling(np.array([5000, 5e-4]), np.array([2000, 2e-4])),
        Scaling(np.array([1.0, 2, 3]), np.array([4.0, 5, 6])) if numbers else None,
    )


MODELS = [
    model(),
    model((1, 10, -3), hidden="tanh", output="softmax"),
    model((0.5, 1.5, 2.5), loss="squared"),
    model(("é", "猫", "007")),
    model(hidden="relu", output="linear"),
]


@pytest.mark.parametrize("name", ["m.npz", "m.mat", "m"])
@pytest.mark.parametrize("saved", MODELS)
def test_round_trip(tmp_path, saved, name):
    mb.save_model(saved, tmp_path / name)
    loaded = mb.load_model(tmp_path / name)
    assert (repr(loaded.classes), loaded.columns) == (repr(saved.classes), saved.columns)
    assert loaded.net == (saved.raw_net if name == "m.mat" else saved.net)
    assert np.array_equal(loaded.outputs(RAW), saved.outputs(RAW))


def test_version_1_stays_readable():
    old, X = mb.load_model(VERSION_1), [[5100, 0.00048], [7400, 0.00086], [2300, 0.00014]]
    assert old.predict(X).tolist() == ["smooth", "rattles", "overheats"]
    assert old.outputs(X).max(axis=1) == pytest.approx([0.989634655, 0.996669031, 0.997710808])
    assert old.columns == (("rpm", "gap"), ("running",), "xxy")


def test_version_2_stays_readable():
    old = mb.load_model(VERSION_2)
    assert old.columns == (("area", "tax", "roof"), ("price",), "-xxxy")
    assert old.notation == (";", ",", "cp1252", ("-",))
    rows = [["1.200", "10%", "flat"], [None, "20%", "tiled"], ["1.000", None, "straw"]]
    assert old.predict(rows) == pytest.approx([21.8, 23.2, 22.5])  # worked from its weights


def test_the_format_is_still_version_2(tmp_path):
    mb.save_model(mb.load_model(VERSION_2), tmp_path / "again.npz")
    np.testing.assert_equal(dict(np.load(tmp_path / "again.npz")), dict(np.load(VERSION_2)))


def test_an_export_keeps_the_encoding(tmp_path):
    mb.save_model(saved := mb.load_model(VERSION_2), tmp_path / "m.mat")
    loaded, rows = mb.load_model(tmp_path / "m.mat"), [["1.200", None, "flat"]]
    assert (loaded.predict(rows), loaded.notation) == (saved.predict(rows), saved.notation)
    names = scipy.io.loadmat(tmp_path / "m.mat", squeeze_me=True)["input_names"]
    assert names.tolist() == ["area", "tax", "roof=flat", "roof=tiled"]


@pytest.mark.parametrize(
    ("header", "arrays", "cause"),
    [
        ({"version": 3}, {}, "format version 3.*Upgrade"),
        ({"version": 2}, {}, "damaged.*'encoding' is missing"),
        ({"version": "one"}, {}, "damaged"),
        ({"classes": ["a"]}, {}, "damaged.*1 classes do not fit 3 outputs"),
        ({"hidden": "gelu"}, {}, "damaged.*gelu"),
        ({"columns": {}}, {}, "damaged.*'inputs' is missing"),
        ({}, {"input_scale": np.zeros(2)}, "damaged.*positive scales"),
        ({}, {"Theta3": np.ones((3, 4))}, "damaged.*should hold"),
    ],
)
def test_an_altered_model_is_refused(tmp_path, header, arrays, cause):
    content = dict(np.load(VERSION_1))
    content["manual_bp"] = json.dumps(json.loads(content["manual_bp"].item()) | header)
    np.savez(tmp_path / "m.npz", **content | arrays)
    with pytest.raises(ValueError, match=cause):
        mb.load_model(tmp_path / "m.npz")


@pytest.mark.parametrize("name", ["m.npz", "m.mat"])
def test_damage_never_changes_a_prediction(tmp_path, name):
    saved, path = MODELS[0], tmp_path / name
    mb.save_model(saved, path)
    good, refused = path.read_bytes(), 0
    cut = [good[:end] for end in range(0, len(good), 1 if name == "m.mat" else 7)]
    flipped = [good[:i] + bytes([good[i] ^ 1]) + good[i + 1 :] for i in range(0, len(good), 7)]
    for content in cut + flipped:
        path.write_bytes(content)
        try:
            loaded = mb.load_model(path)
        except ValueError:
            refused += 1
        else:
            assert np.array_equal(loaded.outputs(RAW), saved.outputs(RAW))
    assert refused > len(cut)


def test_bare_weights(tmp_path):
    thetas = {"Theta2": np.ones((3, 5)), "Theta1": np.ones((4, 3))}
    scipy.io.savemat(tmp_path / "w.mat", thetas)
    np.savez(tmp_path / "w.npz", **thetas)
    assert mb.load_model(tmp_path / "w.mat").classes == (1, 2, 3)
    assert mb.load_model(tmp_path / "w.npz").classes == (0, 1, 2)
    linear = mb.load_model(tmp_path / "w.npz", hidden="relu", output="linear")
    assert (linear.net.variant, linear.classes) == (("relu", "linear", "squared"), None)
    np.savez(tmp_path / "gap.npz", Theta2=thetas["Theta2"])
    with pytest.raises(ValueError, match="with no gap, but it holds 'Theta2'"):
        mb.load_model(tmp_path / "gap.npz")


def test_a_model_cannot_be_given_other_units():
    with pytest.raises(ValueError, match="saved with hidden=sigmoid, not relu"):
        mb.load_model(VERSION_1, hidden="relu")


OCTAVE = """
load model.mat; load data.mat;
g = @(z) 1 ./ (1 + exp(-z));
units = struct("sigmoid", g, "tanh", @tanh, "relu", @(z) max(z, 0), "linear", @(z) z, ...
               "softmax", @(z) exp(z) ./ sum(exp(z), 2));
bias = ones(rows(X), 1);
a = units.(hidden)([bias X] * Theta1');
a = units.(hidden)([bias a] * Theta2');
h = units.(output)([bias a] * Theta3');
[~, p] = max(h, [], 2);
labels = [];
if ! isempty(classes), labels = classes(p); end
save -v7 answer.mat h labels;
save -v7 resaved.mat Theta* hidden output loss classes input_names target_names layout;
"""


@pytest.mark.parametrize("saved", [MODELS[0], MODELS[1], MODELS[4]])
def test_octave_predicts_the_same(program, tmp_path, saved):
    mb.save_model(saved, tmp_path / "model.mat")
    scipy.io.savemat(tmp_path / "data.mat", {"X": RAW})
    subprocess.run([program("octave-cli"), "--eval", OCTAVE], cwd=tmp_path, check=True)
    answer = scipy.io.loadmat(tmp_path / "answer.mat", squeeze_me=True)
    np.testing.assert_allclose(answer["h"], saved.outputs(RAW), rtol=1e-11)
    if saved.classes:
        assert answer["labels"].tolist() == saved.predict(RAW).tolist()
    back = mb.load_model(tmp_path / "resaved.mat")
    assert (back.net, back.classes, back.columns) == (saved.raw_net, saved.classes, saved.columns)
