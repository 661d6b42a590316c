import re
from xml.etree import ElementTree

import numpy as np

import manual_bp as mb


def random_trace(sizes, m, dtype=np.float64):
    rng = np.random.default_rng(0)
    X, Y = rng.normal(size=(m, sizes[0])), rng.random((m, sizes[-1]))
    return mb.trace(mb.Network.random(sizes, 0, dtype=dtype), X.astype(dtype), Y, lam=1)


def test_a_trace_worked_by_hand():
    t = mb.trace(mb.Network([[[0, 2]], [[-1, 2]]]), [[0]], [[1]], lam=0)
    assert str(t).splitlines() == [
        "Trace of a 1-1-1 network on 1 example: J = 0.693147",
        "",
        "            row     col 0     col 1",
        "a[1]     E1   0  0.000000",
        "z[2]     E1   0  0.000000",
        "a[2]     E2   0  0.500000",
        "z[3]     E1   0  0.000000",
        "a[3]     E2   0  0.500000",
        "delta[3] E5   0 -0.500000",
        "delta[2] E6   0 -0.250000",
        "Delta[1] E7   0 -0.250000  0.000000",
        "Delta[2] E7   0 -0.500000 -0.250000",
        "grad[1]  E8   0 -0.250000  0.000000",
        "grad[2]  E8   0 -0.500000 -0.250000",
    ]


def test_a_small_trace_shows_every_value():
    t = random_trace([2, 3, 2], m=4)
    arrays = [t.a[1], t.z[2], t.a[2], t.z[3], t.a[3], t.delta[3], t.delta[2]]
    arrays += [*t.Delta.values(), *t.grad.values()]
    shown = re.findall(r"-?\d+\.\d+(?:e.\d+)?", repr(t).split("\n", 1)[1])
    expected = np.concatenate([array.ravel() for array in arrays])
    np.testing.assert_allclose(np.array(shown, float), expected, rtol=5e-3)


def test_a_vanishing_gradient_is_not_shown_as_zero():
    t = random_trace([1] * 14, m=1)
    row = next(line for line in repr(t).splitlines() if line.startswith("delta[2] "))
    assert 0 < abs(t.delta[2].item()) < 1e-7
    np.testing.assert_allclose(float(row.split()[-1]), t.delta[2].item(), rtol=5e-3)


def test_a_large_trace_has_one_line_for_each_array():
    t = random_trace([40, 25, 10], m=500, dtype=np.float32)
    lines = repr(t).splitlines()
    assert len(lines) == 3 + 11
    assert max(map(len, lines)) <= 80
    z = t.z[2]
    assert lines[4].split()[:4] == ["z[2]", "E1", "(500,", "25)"]
    summary = [z.min(), z.mean(), z.max(), abs(z).mean()]
    np.testing.assert_allclose(np.array(lines[4].split()[4:], float), summary, atol=1e-6)


def test_a_notebook_gets_the_same_table():
    for t in random_trace([2, 3, 2], m=2), random_trace([40, 5, 2], m=50):
        table = ElementTree.fromstring(t._repr_html_())
        assert " ".join(table.itertext()).split() == repr(t).split()
        assert repr(t).isascii()  # so that it prints on any console
