"""The error bound of a fit holds, whatever spoils the values."""

import numpy as np
import pytest

from manual_bp.gradcheck.fitting import DENSE, SPARSE, norm

pytestmark = pytest.mark.parametrize("stencil", [SPARSE, DENSE], ids=["sparse", "dense"])


def test_the_bound_covers_noise_and_is_not_idle(stencil):
    rng = np.random.default_rng(0)
    noisy = np.exp(0.1 * stencil.nodes) + rng.normal(0, 1e-9, (2000, len(stencil.nodes)))
    fits = [stencil.fit(values, 0.1) for values in noisy]
    assert all(abs(fit.slope - 1) < fit.error < 1e-6 for fit in fits)


@pytest.mark.parametrize("step", [1e-12, 1e-6, 0.01, 0.3, -0.3, 1])
def test_the_bound_covers_rounding_and_truncation(stencil, step):
    fit = stencil.fit(np.tanh(0.4 + step * stencil.nodes), step)
    assert abs(fit.slope - np.cosh(0.4) ** -2) < fit.error


def test_a_straight_line_gets_its_slope_to_rounding(stencil):
    assert abs(stencil._slopes @ stencil.nodes - 1).max() < 1e-15


def test_the_bias_is_foreseen_from_the_slopes(stencil):
    t = stencil.nodes
    fit = stencil.fit(t + t * abs(t), 1)
    assert stencil.bias(fit, 1 + 2 * abs(t)) == pytest.approx(abs(fit.slope - 1), rel=0.3)


def test_extreme_values_neither_overflow_nor_vanish(stencil):
    for scale in 1e-300, 1e300:
        assert stencil.fit(scale * stencil.nodes, 1).slope / scale == pytest.approx(1)
        assert norm(scale * np.array([3, 4])) / scale == pytest.approx(5)
