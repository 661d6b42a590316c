import ast
import math
from pathlib import Path

import mpmath
import numpy as np
import pytest

import manual_bp_reference
from manual_bp.variants import UNITS
from manual_bp.verification.drawing import build_case
from manual_bp_reference import differences, forward, precise, rounding

jax = pytest.importorskip("jax")
autodiff = pytest.importorskip("manual_bp_reference.autodiff")
embedding = pytest.importorskip("manual_bp_reference.embedding")

SHAPES = [([1, 1], 1), ([3, 12, 1, 5], 7), ([12] * 12, 12)]


def test_the_oracles_import_nothing_of_ours():
    for file in Path(manual_bp_reference.__file__).parent.glob("*.py"):
        nodes = list(ast.walk(ast.parse(file.read_text(encoding="utf-8"))))
        names = [n.module for n in nodes if isinstance(n, ast.ImportFrom)]
        names += [alias.name for n in nodes if isinstance(n, ast.Import) for alias in n.names]
        assert "manual_bp" not in {name.split(".")[0] for name in names}


@pytest.mark.parametrize(("index", "variant"), list(enumerate(UNITS)))
def test_the_embedding_gives_the_plain_result(index, variant):
    problem = build_case(*SHAPES[index % 3], variant, lam=0.7, targets="soft").for_oracles()
    padded, plain = embedding.differentiate(*problem), autodiff.differentiate(*problem)
    bound = rounding.bounds(*problem, plain.deltas)
    for a, b, e in zip(
        *([d.cost, *d.grads, *d.deltas] for d in (padded, plain, bound)), strict=True
    ):
        assert np.shape(a) == np.shape(b)
        assert np.all(abs(a - b) <= 2 * e)
    for oracle in forward, precise:
        assert abs(oracle.cost(*problem) - plain.cost) <= 2 * bound.cost


def test_the_callers_settings_stay_as_they_were():
    problem = build_case([2, 1], 1).for_oracles()
    assert autodiff.differentiate(*problem).grads[0].dtype == np.float64
    assert precise.cost(*problem) > 0
    assert (jax.numpy.ones(1).dtype, mpmath.mp.dps) == (np.float32, 15)


@pytest.mark.parametrize("oracle", [autodiff, embedding])
def test_jax_is_right_at_z_zero(oracle):
    problem = [np.zeros((1, 2))], np.ones((1, 1)), np.ones((1, 1)), 0.0, next(iter(UNITS))
    assert oracle.differentiate(*problem).grads[0].tolist() == [[-0.5, -0.5]]


@pytest.mark.parametrize("step", [1, 0.1, 1e-3, 1e-8])
def test_the_error_estimate_holds_the_true_error(step):
    slope, error = differences.extrapolate(np.exp(1 + step * differences.STENCIL), step, 1e-15)
    assert abs(slope - math.e) <= error < 1e-5


def test_mpmath_sees_a_slope_that_float64_rounds_away():
    problem = [np.array([[50.0, 0]])], np.zeros((1, 1)), np.ones((1, 1)), 0.0, next(iter(UNITS))
    ((slope, _),) = precise.directional(*problem, [np.array([[1.0, 0]])])
    assert slope == pytest.approx(-math.exp(-50), rel=1e-15, abs=0)
