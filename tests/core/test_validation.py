import numpy as np
import pytest
from scipy import sparse

import manual_bp as mb

NET = mb.Network.random([2, 4, 3], seed=0)
SOFTMAX = mb.Network(NET.thetas, output="softmax")
X, LABELS = np.arange(10.0).reshape(5, 2), np.array([0, 1, 2, 1, 0])
Y = np.eye(3)[LABELS]


def changed(array, value):
    array = array.copy()
    array[3, 1] = value
    return array


@pytest.mark.parametrize("function", [mb.cost, mb.cost_and_gradient, mb.trace, mb.Objective])
@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"X": np.c_[np.ones(5), X]}, "already has the column of ones"),
        ({"X": np.c_[X, LABELS]}, "label or an index"),
        ({"X": X.T}, "pass X.T"),
        ({"X": X[0]}, "reshape"),
        ({"X": X[:, :, None]}, "Flatten"),
        ({"X": X[:0], "Y": Y[:0]}, "no examples"),
        ({"X": changed(X, np.nan)}, r"X\[3, 1\] is nan"),
        ({"X": changed(X, -np.inf)[:, ::-1]}, r"X\[3, 0\] is -inf"),
        ({"X": X + 0j}, "real numbers"),
        ({"X": X.astype(str)}, "holds text"),
        ({"X": [[1, 2], [3]]}, "rectangular"),
        ({"X": sparse.csr_array(X)}, "toarray"),
        ({"X": np.ma.masked_equal(X, 3)}, "masked"),
        ({"Y": Y.T}, "pass Y.T"),
        ({"Y": LABELS}, "one_hot"),
        ({"Y": LABELS[:, None]}, "one_hot"),
        ({"Y": list("abcba")}, "one_hot"),
        ({"Y": Y[:4]}, "a row for each row of X"),
        ({"Y": Y[:1]}, "a row for each row of X"),
        ({"Y": Y[:, :2]}, "a column for each"),
        ({"Y": changed(Y, 2)}, r"Y\[3, 1\] is 2.0.*from 0 to 1"),
        ({"Y": changed(Y, -1)}, "from 0 to 1"),
        ({"Y": changed(Y, np.nan)}, "finite"),
        ({"net": SOFTMAX, "Y": changed(Y, 0.9)}, "Row 3 of Y sums to 0.9"),
        ({"net": mb.Network(NET.thetas, output="linear"), "Y": changed(Y, np.inf)}, "finite"),
        ({"lam": -1}, "zero or more"),
        ({"lam": np.nan}, "finite"),
        ({"lam": "1"}, "finite number"),
        ({"net": NET.thetas}, "mb.Network"),
    ],
)
def test_bad_input_is_refused_with_its_cause(function, given, cause):
    with pytest.raises(ValueError, match=cause):
        function(**{"net": NET, "X": X, "Y": Y, "lam": 0} | given)


@pytest.mark.parametrize("step", [1, 2])
def test_a_nan_is_found_in_a_large_array(step):
    large = np.full((2**21, 2), 1e200)[::step]
    assert mb.forward(mb.gates.AND, large).all()
    large[70_000, 1] = np.nan
    with pytest.raises(ValueError, match=r"X\[70000, 1\] is nan"):
        mb.forward(mb.gates.AND, large)


def test_huge_but_finite_inputs_are_accepted():
    assert mb.forward(mb.gates.NOT, [[1e200]]) == 0


def test_one_hot_follows_the_order_of_classes():
    assert mb.one_hot(np.array([[10.0], [1]]), [10, 2, 1]).tolist() == [[1, 0, 0], [0, 0, 1]]


@pytest.mark.parametrize(
    ("y", "classes", "cause"),
    [
        ([1, 10], range(10), r"y\[1\] is 10"),
        ([np.nan], [0, 1], "nan"),
        ([0], 10, r"range\(1, 11\)"),
        ([0], {0, 1}, "in order"),
        ([0], [0, 0], "twice"),
        (Y, range(3), "one label for each example"),
    ],
)
def test_one_hot_refuses(y, classes, cause):
    with pytest.raises(ValueError, match=cause):
        mb.one_hot(y, classes)
