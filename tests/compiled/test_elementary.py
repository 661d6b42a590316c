import ctypes

import mpmath
import numpy as np
import pytest

pytest.importorskip("llvmlite")

from manual_bp.compiled.native import elementary, jit
from manual_bp.compiled.native.code import Code

ULP = {"exp": 1.5, "log": 1.5, "log1p": 2, "tanh": 3}


def applied(function, x):
    code, found = Code(jit.target_for(x.dtype, jit.host_features()), 3), np.empty_like(x)
    out, source, count = code.arguments
    for i in code.range(0, count, code.target.lanes):
        part = code.part(count - i)
        code.store(function(code.load(source, i * x.itemsize, part)), out, i * x.itemsize, part)
    run = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 3)(code.finish())
    run(found.ctypes.data, x.ctypes.data, len(x))
    return found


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
@pytest.mark.usefixtures("processor")
@np.errstate(all="ignore")
def test_within_a_few_ulp_over_the_whole_range(name, dtype):
    x = samples(dtype)
    found = applied(getattr(elementary, name), x)

    expected = getattr(np, name)(x.astype(np.float64)).astype(dtype)
    finite = np.isfinite(expected)
    assert np.array_equal(found[~finite], expected[~finite], equal_nan=True)
    x, found, expected = x[finite], found[finite], expected[finite]
    ulp = np.spacing(np.minimum(abs(expected), np.finfo(dtype).max / 1.5))
    assert np.isfinite(found).all()
    # NumPy's own answer is rounded too, so mpmath judges the entries furthest from it.
    with mpmath.workprec(200):
        for i in np.argsort(abs(found - expected) / ulp)[-100:]:
            exact = getattr(mpmath, name)(float(x[i]))
            assert abs(float(found[i]) - exact) <= ULP[name] * mpmath.mpf(float(ulp[i]))
