import copy
import pickle

import numpy as np
import pytest

import manual_bp as mb


def test_a_network_is_immutable_and_owns_its_weights():
    theta = np.zeros((1, 3))
    net = mb.Network([theta])
    theta[0, 0] = net.unroll()[0] = 7
    for same in net, copy.deepcopy(net), pickle.loads(pickle.dumps(net)):
        assert same == mb.Network([[[0, 0, 0]]])
        with pytest.raises(ValueError, match="read-only"):
            same.thetas[0][0, 0] = 1
    with pytest.raises(AttributeError):
        net.hidden = "tanh"


def test_random_weights_are_seeded_distinct_and_in_the_courses_range():
    net = mb.Network.random([400, 25, 10], seed=0)
    assert net == mb.Network.random([400, 25, 10], seed=0) != mb.Network.random([400, 25, 10], 1)
    assert (net.sizes, len(set(net.unroll()))) == ((400, 25, 10), 10285)
    assert 0.118 < abs(net.thetas[0]).max() < 0.12


def test_unrolling_is_octaves():
    net = mb.Network([[[1, 3, 5], [2, 4, 6]], [[7, 8, 9]]])
    assert net.unroll().tolist() == list(range(1, 10))
    assert net.with_params(net.unroll()[:, None]) == net


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda: mb.Network([np.ones((3, 3)), np.ones((2, 3))]), "bias column seems to be missing"),
        (lambda: mb.Network([np.ones((3, 3)), np.ones((4, 2))]), "transposed"),
        (lambda: mb.Network([np.ones((1, 6)), np.ones((5, 3))]), "order"),
        (lambda: mb.Network(np.ones((2, 3))), "list of matrices"),
        (lambda: mb.Network([]), "empty"),
        (lambda: mb.Network(3), "list of matrices"),
        (lambda: mb.Network([np.ones((0, 3))]), "a row for each unit"),
        (lambda: mb.Network([[[0, np.nan]]]), r"Theta1\[0, 1\] is nan"),
        (lambda: mb.Network([[[0, 0]]], hidden="gelu"), "sigmoid, tanh, relu"),
        (lambda: mb.Network([[[0, 0]]], output="tanh"), "sigmoid, softmax, linear"),
        (lambda: mb.Network([[[0, 0]]], output="softmax", loss="squared"), "cross_entropy"),
        (lambda: mb.Network.random([3]), "two or more"),
        (lambda: mb.Network.random([3, 0]), "at least 1"),
        (lambda: mb.Network.random([3, 2.5]), "whole numbers"),
        (lambda: mb.gates.AND.with_params([1, 2]), "has 3 parameters"),
    ],
)
def test_a_bad_network_is_refused_with_its_cause(build, cause):
    with pytest.raises(ValueError, match=cause):
        build()
