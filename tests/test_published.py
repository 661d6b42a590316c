"""Figures that others have published. Each tolerance is half of the last digit they print."""

import numpy as np
import pytest
from scipy.io import loadmat

import manual_bp as mb
from manual_bp.equations import sigmoid, sigmoid_slope
from manual_bp_reference import differences


def assert_printed(found, printed, decimals):
    assert np.shape(found) == np.shape(printed)
    assert np.abs(np.subtract(found, printed)).max() <= 0.5 * 10.0**-decimals


# Andrew Ng, Machine Learning (Coursera), exercises 2 to 4


@pytest.fixture(scope="module")
def digits(course_data):
    weights, data = (loadmat(course_data / name) for name in ("ex4weights.mat", "ex4data1.mat"))
    return mb.Network([weights["Theta1"], weights["Theta2"]]), data["X"], data["y"]


@pytest.mark.parametrize(
    ("lam", "J", "decimals"),
    [(0, 0.2876291651613189, 14), (1, 0.38376985909092365, 14), (3, 0.576051, 6)],
)
def test_cost_on_the_digits(digits, lam, J, decimals):
    net, X, y = digits
    assert_printed(mb.cost(net, X, mb.one_hot(y, range(1, 11)), lam), J, decimals)


def test_accuracy_on_the_digits(digits):
    net, X, y = digits
    assert (mb.predict(net, X, range(1, 11)) == y[:, 0]).sum() == 4876  # 97.52%


def test_sigmoid_gradient():
    slopes = sigmoid_slope(sigmoid(np.array([-1, -0.5, 0, 0.5, 1])))
    assert_printed(slopes, [0.196612, 0.235004, 0.25, 0.235004, 0.196612], 6)


@pytest.mark.parametrize(("lam", "decimals"), [(0, 10), (3, 9)])
def test_check_nn_gradients(lam, decimals):
    def waves(rows, columns):
        return np.sin(np.arange(1, rows * columns + 1)).reshape(columns, rows).T / 10

    net, X = mb.Network([waves(5, 4), waves(3, 6)]), waves(5, 3)
    Y = mb.one_hot([2, 3, 1, 2, 3], [1, 2, 3])
    grad = mb.unroll(mb.cost_and_gradient(net, X, Y, lam)[1])
    numerical = differences.central(lambda p: mb.cost(net.with_params(p), X, Y, lam), net.unroll())
    assert_printed(grad, CHECK_NN_GRADIENTS[lam], decimals)
    assert differences.relative_difference(grad, numerical) < 1e-9


def test_regularised_logistic_regression():
    X = np.arange(1, 16).reshape(3, 5).T / 10
    J, (grad,) = mb.cost_and_gradient(mb.Network([[[-2, -1, 1, 2]]]), X, [1, 0, 1, 0, 1], lam=3)
    assert_printed([J, *grad[0]], [2.534819, 0.146561, -0.548558, 0.724722, 1.398003], 6)


@pytest.mark.parametrize(
    ("theta", "J", "grad", "decimals"),
    [
        ([0, 0, 0], 0.693, [-0.1, -12.0092, -11.2628], 4),
        ([-24, 0.2, 0.2], 0.218, [0.043, 2.566, 2.647], 3),
    ],
)
def test_exam_scores(course_data, theta, J, grad, decimals):
    table = np.loadtxt(course_data / "ex2data1.txt", delimiter=",")
    found = mb.cost_and_gradient(mb.Network([[theta]]), table[:, :2], table[:, 2])
    assert_printed(found[0], J, 3)
    assert_printed(found[1][0][0], grad, decimals)


def test_the_course_mentors_test_case():
    net = mb.Network.random([2, 2, 4]).with_params(np.arange(1, 19) / 10)
    t = mb.trace(net, np.cos([[1, 2], [3, 4], [5, 6]]), mb.one_hot([4, 2, 3], [1, 2, 3, 4]))
    assert_printed(t.cost, 7.4070, 4)
    assert_printed(mb.unroll(t.grad.values()), MENTORS["grad"], 6)
    assert_printed(t.delta[2], MENTORS["d2"], 5)
    assert_printed(t.delta[3], MENTORS["d3"], 6)
    assert_printed(t.Delta[1], MENTORS["Delta1"], 6)
    assert_printed(t.Delta[2], MENTORS["Delta2"], 5)


def test_the_cs589_handout():
    net = mb.Network([[[0.4, 0.1], [0.3, 0.2]], [[0.7, 0.5, 0.6]]])
    t = mb.trace(net, [[0.13], [0.42]], [0.9, 0.23])
    assert_printed(t.cost, 0.82098, 5)
    assert_printed(t.a[3], [[0.79403], [0.79597]], 5)
    assert_printed(t.delta[2], [[-0.0127, -0.01548], [0.0674, 0.08184]], 5)
    assert_printed(t.delta[3], [[-0.10597], [0.56597]], 5)
    assert_printed(t.grad[1], [[0.02735, 0.01333], [0.03318, 0.01618]], 5)
    assert_printed(t.grad[2], [[0.23, 0.14037, 0.13756]], 5)


def test_matt_mazurs_step_by_step_example():
    thetas = [[0.35, 0.15, 0.2], [0.35, 0.25, 0.3]], [[0.6, 0.4, 0.45], [0.6, 0.5, 0.55]]
    problem = mb.Network(thetas, loss="squared"), [[0.05, 0.1]], [[0.01, 0.99]]
    t = mb.trace(*problem)
    assert_printed(t.a[2], [[0.593269992, 0.596884378]], 9)
    assert_printed(t.a[3], [[0.75136507, 0.772928465]], 8)
    slopes = [t.grad[2][0, 1], t.grad[1][0, 1]]
    assert_printed([t.cost, *slopes], [0.298371109, 0.082167041, 0.000438568], 9)
    first, second = (theta[:, 1:].ravel() for theta in mb.gradient_step(*problem, 0.5).thetas)
    assert_printed(first, [0.149780716, 0.19956143, 0.24975114, 0.29950229], 8)
    assert_printed(second, [0.35891648, 0.408666186, 0.51130127, 0.561370121], 8)


CHECK_NN_GRADIENTS = {
    0: [-0.0092782524, 0.0088991196, -0.0083601076, 0.0076281355, -0.0067479837, -3.0498e-06,
        1.42869e-05, -2.59383e-05, 3.69883e-05, -4.6876e-05, -0.0001750601, 0.0002331464,
        -0.0002874687, 0.0003353203, -0.0003762156, -9.62661e-05, 0.0001179827, -0.0001371497,
        0.0001532471, -0.0001665603, 0.3145449701, 0.1110565882, 0.097400697, 0.1640908188,
        0.0575736493, 0.0504575855, 0.1645679323, 0.0577867378, 0.0507530173, 0.1583393339,
        0.0559235296, 0.0491620841, 0.1511275275, 0.0536967009, 0.0471456249, 0.1495683347,
        0.0531542052, 0.0465597186],
    3: [-0.009278252, 0.00889912, -0.008360108, 0.007628136, -0.006747984, -0.01676798, 0.039433483,
        0.059335556, 0.024764097, -0.032688143, -0.060174472, -0.031961229, 0.024922553,
        0.059771762, 0.038641055, -0.017370465, -0.057565867, -0.045196385, 0.00914588, 0.054610155,
        0.31454497, 0.111056588, 0.097400697, 0.118682669, 3.8193e-05, 0.033692656, 0.203987128,
        0.117148233, 0.075480126, 0.125698067, -0.004075883, 0.016967709, 0.17633755, 0.113133142,
        0.086162895, 0.132294136, -0.004529644, 0.001500484],
}  # fmt: skip

MENTORS = {
    "grad": [0.766138, 0.979897, -0.02754, -0.035844, -0.024929, -0.053862, 0.883417, 0.568762,
        0.584668, 0.598139, 0.459314, 0.344618, 0.256313, 0.311885, 0.478337, 0.36892, 0.259771,
        0.322331],
    "d2": [[0.79393, 1.05281], [0.73674, 0.95128], [0.76775, 0.9356]],
    "d3": [[0.888659, 0.907427, 0.923305, -0.063351], [0.838178, -0.139718, 0.8798, 0.896918],
        [0.923414, 0.938578, -0.049102, 0.960851]],
    "Delta1": [[2.298415, -0.082619, -0.074786], [2.939691, -0.107533, -0.161585]],
    "Delta2": [[2.65025, 1.37794, 1.43501], [1.70629, 1.03385, 1.10676], [1.754, 0.76894, 0.77931],
        [1.79442, 0.93566, 0.96699]],
}  # fmt: skip
