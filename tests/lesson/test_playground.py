"""The page's arithmetic, in the browser, against equations.py on NumPy."""

import json

import numpy as np
import pytest

import manual_bp as mb
from manual_bp.lesson import handouts
from manual_bp.lesson.calculation import Calculation
from manual_bp.lesson.example import Example, default_example
from manual_bp.lesson.numerals import decimal
from manual_bp.variants import UNITS
from tests.lesson import pages
from tests.lesson.test_browser import heading, in_both, seen

REPLAY = """json => {
    const [program, givens, wanted] = JSON.parse(json);
    return wanted.map(replay(program, index => givens[index]));
}"""


def field(name):
    return f'#playground [aria-label="{name}"]'


def shown_workings(page):
    return pages.workings(page.evaluate("() => document.getElementById('stepper').innerHTML"))


@in_both
def test_every_variant_replays_with_other_numbers(visit):
    page = visit(pages.scripts("replay"))
    for variant in UNITS:
        c = Calculation(pages.example([2, 3, 4, 2], 3, variant))
        other = pages.example([2, 3, 4, 2], 3, variant, seed=1, alpha=0.2)
        other = Example(other.net, 20 * other.X, other.Y, 0.05, alpha=0.2)
        pairs = [(c.worked.cost, other.trace.cost)]
        for kind in "z", "a", "delta", "Delta", "grad", "updated":
            expected = other.updated if kind == "updated" else getattr(other.trace, kind)
            for l, numbers in getattr(c.worked, kind).items():
                pairs += zip(numbers.flat, expected[l].flat, strict=True)
        asked = [c.record.program(), c.givens_of(other), [number.index for number, _ in pairs]]
        found = page.evaluate(REPLAY, json.dumps(asked))
        assert found == pytest.approx([value for _, value in pairs], rel=1e-10, abs=1e-13), variant


def test_the_page_writes_numbers_as_python_does(visit):
    rng = np.random.default_rng(0)
    numbers = (rng.normal(size=300) * 10.0 ** rng.integers(-12, 12, 300)).tolist()
    numbers += (rng.integers(-99999, 99999, 300) / 20000).tolist()  # many are halves
    numbers += [0.0, -0.0, 0.99995, 9.99996e-5, 999999.99996, 1e6, 1e-300, 1e300]
    page = visit(pages.scripts("numerals"))
    for digits in 4, 5, 9:
        found = page.evaluate("([all, d]) => all.map(x => decimal(x, d))", [numbers, digits])
        assert found == [decimal(x, digits) for x in numbers]


@in_both
def test_every_value_follows_a_change_and_a_step_of_descent(visit):
    page, start = visit(pages.interactive()), default_example()
    changes = {
        "Theta 1, row 2, column 1": "4",
        "Example 2, input 1": "−3,5",
        "Example 1, target 2": ".25",
        "Lambda": "2e-1",
        "Alpha": "0.3",
    }
    for name, text in changes.items():
        page.fill(field(name), text)
    thetas, X, Y = [theta.copy() for theta in start.net.thetas], start.X.copy(), start.Y.copy()
    thetas[0][1, 1], X[1, 0], Y[0, 1] = 4, -3.5, 0.25
    net = mb.Network(thetas)
    first = mb.cost(net, X, Y, 0.2)
    assert seen(page, "#playground output") == [f"Cost J = {decimal(first)}"]

    def expected(net):
        return pages.workings(handouts.keys({"": Example(net, X, Y, 0.2, alpha=0.3)}))

    assert shown_workings(page) == expected(net)
    assert all(pages.gives(*row) for row in shown_workings(page))
    assert seen(page, "svg text.edge")[4] == "4"

    page.click("[data-descend='1']")
    page.click("[data-descend='20']")
    for _ in range(21):
        net = mb.gradient_step(net, X, Y, 0.3, 0.2)
    page.reload()
    assert shown_workings(page) == expected(net)
    report = f"Cost J = {decimal(mb.cost(net, X, Y, 0.2))} after 21 steps, from {decimal(first)}."
    assert seen(page, "#playground output")[0].startswith(f"{report} The last step lowered it")

    page.click("#playground [type=reset]")
    assert shown_workings(page) == pages.workings(handouts.keys({"": start}))


def test_the_other_ways_are_shown_only_for_the_numbers_that_they_checked(visit):
    page = visit(pages.interactive())
    page.focus("#stepper")
    for _ in range(6):
        page.keyboard.press("ArrowRight")
    checks = seen(page, ".other")
    assert "Differences" in checks
    page.fill(field("Lambda"), "3")
    page.keyboard.press("ArrowLeft")  # in a field, this moves the caret
    assert (heading(page), seen(page, ".other")) == ("E5 δ in layer 3 Example 1", [])
    page.fill(field("Lambda"), "0.1")
    assert seen(page, ".other") == checks


def test_a_bad_number_is_named_and_changes_nothing(visit):
    page = visit(pages.interactive())
    before = shown_workings(page)
    for name, text, complaint in [
        ("Lambda", "-1", "Lambda cannot be negative."),
        ("Alpha", "", "Alpha is not a number."),
        ("Example 1, input 1", "1.2.3", "Example 1, input 1 is not a number."),
        ("Example 1, target 1", "2", "Example 1, target 1 must be from 0 to 1."),
        ("Theta 2, row 1, column 1", "1e200", "These numbers are too large"),
    ]:
        page.fill(field(name), text)
        page.dispatch_event("[data-descend='1']", "click")
        assert seen(page, "[role=alert]")[0].startswith(complaint)
        assert shown_workings(page) == before
        page.dispatch_event("#playground [type=reset]", "click")


def test_softmax_targets_must_add_up_to_one(visit):
    page = visit(pages.interactive(pages.largest_drawn()))
    page.fill(field("Example 1, target 1"), "1")
    assert "must add up to 1" in seen(page, "[role=alert]")[0]
    for k in range(2, 7):
        page.fill(field(f"Example 1, target {k}"), "0")
    assert page.inner_text("[role=alert]") == ""
