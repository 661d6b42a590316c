"""A wrong block is told where and how it is wrong."""

import numpy as np
import pytest

import manual_bp as mb


def diagnosed(spoil, shape):
    A, W = np.random.default_rng(0).normal(size=(2, *shape))
    (block,) = mb.check_gradient(
        lambda W: np.sum(A * np.sin(W)), lambda W: spoil(A * np.cos(W), W), W
    ).blocks
    assert block.verdict == "wrong"
    return block


def zeroed(where):
    def spoil(G, W):
        G[where] = 0
        return G

    return spoil


MISTAKES = [
    ("sign", lambda G, W: -G, "wrong sign"),
    ("factor", lambda G, W: 2 * G, "2 times"),
    ("factor", lambda G, W: G / 50, "1/50 of"),
    ("factor", lambda G, W: G * (1 - 1e-7), "1 − 1e-07 times"),
    ("transpose", lambda G, W: G.T, "transpose"),
    ("zero", lambda G, W: 0 * G, "zero"),
    ("penalty", lambda G, W: G - 0.03 * W, "lacks 0.03 × x"),
    ("offset", lambda G, W: G + 0.5, "too high by 0.5"),
    ("reversed", lambda G, W: G[::-1], "axis 0"),
    ("shifted", lambda G, W: np.roll(G, 1, axis=1), "axis 1"),
    ("row", zeroed(np.s_[3]), "row 3"),
    ("column", zeroed(np.s_[:, 0]), "column 0"),
    ("entries", zeroed(([1, 3], [2, 0])), "2 entries are wrong"),
    (None, lambda G, W: G * W, "entries"),
]


@pytest.mark.parametrize("shape", [(4, 4), (40, 40)])
@pytest.mark.parametrize(("pattern", "spoil", "words"), MISTAKES)
def test_each_pattern_is_named(pattern, spoil, words, shape):
    block = diagnosed(spoil, shape)
    assert block.pattern == pattern
    assert words in block.notes[0]


def test_the_factor_is_grad_over_truth():
    assert diagnosed(lambda G, W: -2.5 * G, (3, 5)).factor == pytest.approx(-2.5)


@pytest.mark.parametrize("shape", [(4, 5), (40, 50)])
def test_the_wrong_entries_are_listed_with_their_true_values(shape):
    A, W = np.random.default_rng(0).normal(size=(2, *shape))
    entries = diagnosed(zeroed(([1, 3], [2, 0])), shape).entries
    assert {entry.index for entry in entries} == {(1, 2), (3, 0)}
    for entry in entries:
        assert entry.claimed == 0
        assert abs(entry.measured - (A * np.cos(W))[entry.index]) <= entry.error < 1e-6


def test_rectangular_blocks_in_the_wrong_order():
    assert diagnosed(lambda G, W: G.T.reshape(G.shape), (3, 5)).pattern == "order"
    assert diagnosed(lambda G, W: G.reshape(5, 3).T, (3, 5)).pattern == "order"
    block = diagnosed(lambda G, W: G.T, (3, 5))
    assert block.pattern == "transpose"
    assert block.notes == ("grad has shape (5, 3). Its transpose is correct.",)


def test_swapped_blocks():
    x = [np.array([1.0, 2, 3]), np.array([0.5, -1, 4])]
    report = mb.check_gradient(lambda x: x[0] @ x[1], lambda x: x, x)
    assert [block.pattern for block in report.blocks] == ["swapped", "swapped"]


def test_a_function_that_ignores_its_argument():
    W = np.array([0.3, 1.2])
    assert mb.check_gradient(lambda _: W @ W, lambda _: 2 * W, W).blocks[0].pattern == "unused"


def test_a_function_that_reads_one_triangle():
    A = np.array([[2, 0.5, 0.1], [0.5, 3, 0.7], [0.1, 0.7, 1]])

    def f(A):
        return 2 * np.log(np.linalg.cholesky(A).diagonal()).sum()

    assert mb.check_gradient(f, np.linalg.inv, A).blocks[0].pattern == "triangle"
    assert mb.check_gradient(lambda A: f((A + A.T) / 2), np.linalg.inv, A)
