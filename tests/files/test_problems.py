import numpy as np
import pytest

import manual_bp as mb
from manual_bp.files import read_problem


@pytest.fixture
def problem(tmp_path):
    def run(K, targets, **options):
        np.savez(tmp_path / "w.npz", Theta1=np.ones((K, 3)))
        (tmp_path / "d.csv").write_text("".join(f"0.5,2.5,{y}\n" for y in targets))
        return read_problem(tmp_path / "w.npz", tmp_path / "d.csv", **options)

    return run


@pytest.mark.parametrize(
    ("K", "targets", "classes", "Y"),
    [
        (3, [3, 1], (1, 2, 3), [[0, 0, 1], [1, 0, 0]]),
        (3, [0, 1], (0, 1, 2), [[1, 0, 0], [0, 1, 0]]),
        (2, ["dog", "cat"], ("cat", "dog"), [[0, 1], [1, 0]]),
        (1, [1, 1], (0, 1), [[1], [1]]),
        (1, [1, -1], (-1, 1), [[1], [0]]),
        (1, [0.9, 0.23], None, [[0.9], [0.23]]),
        (2, ["0.01,0.99"], None, [[0.01, 0.99]]),
        (2, ["0,1"], (0, 1), [[0, 1]]),
    ],
)
def test_targets(problem, K, targets, classes, Y):
    found = problem(K, targets)
    assert (found.classes, found.Y.tolist()) == (classes, Y)


def test_quantities(problem):
    found = problem(1, [3, 70], output="linear")
    assert (found.classes, found.Y.tolist()) == (None, [[3], [70]])


@pytest.mark.parametrize(
    ("K", "targets", "cause"),
    [
        (3, [1, 2], "could count from 0 or from 1"),
        (3, [0, 1, 2, 3], "tells 3 classes apart, but there are 4 labels"),
        (1, ["1,2,3"], "5 columns, but the network needs 2 inputs and a label"),
    ],
)
def test_a_mismatch_is_named(problem, K, targets, cause):
    with pytest.raises(ValueError, match=cause):
        problem(K, targets)


@pytest.mark.parametrize("y", [["a", "b", "a", "c"], [10.5, 2000, 3, 47]])
def test_a_model_sees_its_data_as_in_training(tmp_path, y):
    X = [[1000.5], [4000], [2500], [9000]]
    model = mb.train(X, y, 2, lam=0.5, iterations=5)
    mb.save_model(model, tmp_path / "m.npz")
    np.savez(tmp_path / "d.npz", X=X, y=y)
    found = read_problem(tmp_path / "m.npz", tmp_path / "d.npz")
    assert mb.cost(found.net, found.X, found.Y, 0.5) == pytest.approx(
        model.history.cost[-1], rel=1e-12
    )


@pytest.mark.parametrize(
    ("K", "header", "cause"),
    [
        (2, "x0,x1,x2,y\n", "leave 'x2', 'y' as its targets.*--ignore 1.*--label 3,4"),
        (2, "", "leave 'column 3', 'column 4' as its targets"),
        (1, "x0,x1,x2,y\n", "4 columns.*'x0' is the bias's 1, --ignore 1"),
    ],
)
def test_a_column_of_ones_does_not_shift_the_others(tmp_path, K, header, cause):
    np.savez(weights := tmp_path / "w.npz", Theta1=np.ones((K, 3)))
    (data := tmp_path / "d.csv").write_text(header + "1,0.5,0.2,0\n1,0.1,0.9,1\n")
    with pytest.raises(ValueError, match=cause):
        read_problem(weights, data)
    found = read_problem(weights, data, ignore="1")
    names = ("x0", "x1", "x2", "y") if header else [f"column {j}" for j in (1, 2, 3, 4)]
    assert found.X.tolist() == [[0.5, 0.2], [0.1, 0.9]]
    assert (*found.inputs, *found.targets) == tuple(names[1:])
    assert found.notes == (f"Left out {names[0]!r} (ignored).",)


def test_the_course_files(course_data):
    found = read_problem(course_data / "ex4weights.mat", course_data / "ex4data1.mat")
    assert found.classes == tuple(range(1, 11))
    assert mb.cost(found.net, found.X, found.Y, 1) == pytest.approx(0.383770, abs=5e-7)
