import numpy as np
import pytest

import manual_bp as mb
from manual_bp.training.coordinates import TanhCoordinates
from manual_bp_reference.differences import central

X = np.random.default_rng(0).normal(size=(7, 3))
Y = np.random.default_rng(1).random((7, 2))


@pytest.mark.parametrize("sizes", [[3, 2], [3, 4, 2], [3, 5, 1, 4, 2]])
def test_the_twin_is_the_same_function_and_the_gradient_follows(sizes):
    tanh, sigmoid = mb.Network.random(sizes, 0, hidden="tanh"), mb.Network.random(sizes, 1)
    coordinates, point = TanhCoordinates(sigmoid), tanh.unroll()
    twin = sigmoid.with_params(coordinates.weights(point))
    np.testing.assert_allclose(mb.forward(twin, X), mb.forward(tanh, X), rtol=1e-13)
    objective = coordinates.of(mb.Objective(sigmoid, X, Y, 2))
    J, grad = objective(point)
    assert pytest.approx(mb.cost(twin, X, Y, 2), rel=1e-13) == J
    np.testing.assert_allclose(grad, central(lambda p: objective(p)[0], point), atol=1e-7)
