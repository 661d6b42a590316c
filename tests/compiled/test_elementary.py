import mpmath
import numpy as np
import pytest
from numba import njit

from manual_bp.compiled import elementary, loops

ULP = {"exp": 1.5, "log": 1.5, "log1p": 2, "tanh": 3}


def samples(dtype):
    """Every exponent and sign, the range that networks use, and each edge."""
    rng, info = np.random.default_rng(0), np.finfo(dtype)
    edges = [0, 1, np.inf, np.nan, info.max, info.tiny, info.smallest_subnormal, 2**0.5]
    edges = np.array([*edges, *np.log([info.max, info.tiny, info.smallest_subnormal])], dtype)
    near = [np.nextafter(edges, dtype(towards)) for towards in (-np.inf, np.inf)]
    spread = [rng.normal(size=100_001) * scale for scale in (0.1, 1, 30, 400)]
    x = np.concatenate([edges, *near, np.frombuffer(rng.bytes(10**6), dtype), *spread], dtype=dtype)
    return np.concatenate([x, -x[:-1]])


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("name", ULP)
@np.errstate(all="ignore")
def test_within_a_few_ulp_over_the_whole_range(name, dtype):
    loop, x = loops.store(getattr(elementary, name)), samples(dtype)
    found = np.empty_like(x)
    njit(lambda out, x: loop((out, x), 0))(found, x)

    expected = getattr(np, name)(x.astype(np.float64)).astype(dtype)
    finite = np.isfinite(expected)
    assert np.array_equal(found[~finite], expected[~finite], equal_nan=True)
    x, found, expected = x[finite], found[finite], expected[finite]
    ulp = np.spacing(np.minimum(abs(expected), np.finfo(dtype).max / 1.5))
    assert np.isfinite(found).all()
    # NumPy's own answer is rounded too, so mpmath judges the entries furthest from it.
    with mpmath.workprec(200):
        for i in np.argsort(abs(found - expected) / ulp)[-300:]:
            exact = getattr(mpmath, name)(float(x[i]))
            assert abs(float(found[i]) - exact) <= ULP[name] * mpmath.mpf(float(ulp[i]))


def test_a_loop_stays_within_its_arrays():
    double, add_up = loops.store(lambda x: 2 * x), loops.add_up(lambda x: x + 1)

    @njit
    def run(out, x):
        double((out, x), 0)
        return add_up((x,))

    for n in range(20):
        out, x = np.zeros(24), np.arange(24.0)
        assert run(out[:n], x[:n]) == n * (n + 1) / 2
        assert out.tolist() == [*(2 * x[:n]), *[0] * (24 - n)]
