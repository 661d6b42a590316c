import re
from itertools import islice

import numpy as np
import pytest

from manual_bp.lesson import exercises, handouts
from manual_bp.lesson.numerals import decimal
from manual_bp.variants import UNITS
from tests.lesson import pages
from tests.lesson.test_browser import SPILLING, sheets_of_paper

COURSE = "sigmoid", "sigmoid", "cross_entropy"


def drawn(sizes, variant=COURSE, m=2, count=1, seed=0):
    return list(islice(exercises.problems(sizes, variant, m, 0.3, 0.5, seed), count))


@pytest.mark.parametrize("variant", UNITS, ids="-".join)
def test_the_numbers_suit_a_calculator(variant):
    for problem in drawn([2, 2, 2], variant, count=8):
        weights = problem.net.unroll()
        assert np.array_equal(weights, weights.round(1))
        assert np.array_equal(2 * problem.X, (2 * problem.X).round())
        assert weights.all()
        assert problem.X.all()
        assert len(np.unique(problem.X, axis=0)) == 2
        assert all(0.04 < abs(z).min() <= abs(z).max() <= 3 for z in problem.trace.z.values())
        assert abs(problem.trace.delta[2]).max(axis=0).min() > 0.004  # every unit learns


def test_no_two_are_alike_even_when_few_are_possible():
    assert len({problem.net.unroll().tobytes() for problem in drawn([1, 1], count=150)}) == 150
    with pytest.raises(ValueError, match="different problems"):
        drawn([1, 1], count=18 * 18 + 1)


def test_a_seed_keeps_its_numbers():
    [problem] = drawn([1, 2], seed=7)
    assert (problem.net.thetas[0].tolist(), problem.X.tolist()) == (
        [[0.6, 0.3], [-0.3, 0.2]],
        [[0.5], [-1.0]],
    )
    assert drawn([1, 2], seed=8)[0].net != problem.net


def test_a_sheet_holds_the_question_and_no_answer():
    [problem] = drawn([2, 3, 2])
    sheet = handouts.sheets({"Sheet": problem})
    givens = [*np.concatenate([theta.ravel() for theta in problem.net.thetas]), *problem.X.flat]
    cells = re.findall(r"<td>([−\d.]+)</td>", sheet)
    assert cells == [decimal(x) for x in (*givens, *problem.Y.flat)]
    assert not re.search(r"\d\.\d\d", pages.text(sheet.replace("<", " <")))
    assert not re.search("<script|data-|https?:", sheet)


def test_sheets_and_keys_are_short_on_paper(visit):
    page = visit("", width=620)
    page.emulate_media(media="print")

    def length(document):
        page.set_content(document)
        assert page.evaluate(SPILLING, "html, .scroll") == []
        return sheets_of_paper(page, "Letter")

    usual = dict(zip("ABC", drawn([2, 2, 1], count=3), strict=True))
    assert length(handouts.sheets(usual)) == 3
    assert length(handouts.keys({"A": usual["A"]})) <= 3
    for sizes, m in ([6] * 5, 12), ([1, 1, 1, 1], 12), ([1, 6, 1], 4):
        assert length(handouts.sheets({"A": drawn(sizes, m=m)[0]})) <= 2, sizes
    assert length(handouts.keys({"A": pages.example([20, 1], 1)})) > 1  # and nothing is cut off
