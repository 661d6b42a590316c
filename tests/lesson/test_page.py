import html
import inspect
import re

import numpy as np
import pytest

import manual_bp as mb
from manual_bp import equations, files, lesson
from manual_bp.lesson import experiments
from manual_bp.lesson.example import default_example
from manual_bp.lesson.typesetting import brief, fixed
from manual_bp.substitution import defined_functions
from tests.lesson import pages
from tests.proofs.proved import results


def text(page):
    return html.unescape(re.sub("<[^>]*>", "", page[page.index("<body>") : page.index("<script>")]))


def test_every_function_of_the_equations_is_shown_as_it_stands():
    shown = text(pages.standard())
    for name in defined_functions():
        if hasattr(equations, name):
            assert inspect.getsource(getattr(equations, name)) in shown


def test_every_equation_and_theorem_has_its_place():
    page = pages.standard()
    ids = re.findall(r' id="([^"]+)"', page)
    assert len(ids) == len(set(ids))
    assert {f"E{number}" for number in range(1, 11)} <= set(ids)
    assert set(re.findall(r'href="#([^"]+)"', page)) <= set(ids)
    for result in results():
        assert result.theorem.title in text(page)


def test_no_latex_is_left_untypeset():
    assert not re.findall(r"\\[a-zA-Z]+|\$", text(pages.standard()))


def test_the_page_refers_to_nothing_outside_itself():
    assert not re.findall(r"https?:|url\(|@import", pages.standard())
    assert set(re.findall(r'(?:src|href)="(#|[^"]{5})', pages.standard())) == {"#", "data:"}


def test_the_courses_network_is_summarised(course_data):
    given = files.read_problem(course_data / "ex4weights.mat", course_data / "ex4data1.mat")
    own = lesson.Example(given.net, given.X, given.Y, 1.0)
    page = lesson.render(results(), own)
    shown = " ".join(text(page).split())
    assert "too large to draw" in shown
    assert "0.383770 by hand, and 0.383770 by JAX" in shown
    assert "5000 × 25" in shown
    assert len(page) < 1.1 * len(pages.standard())
    for check in own.layer_checks():
        assert check.relative_difference < 1e-12
        assert check.values.differences == pytest.approx(check.values.hand, rel=1e-6)


def test_what_the_text_says_of_the_step_size_is_so():
    steps, central, one_sided = experiments.step_errors(default_example())
    assert 1e-7 < steps[central.argmin()] < 1e-3
    assert 100 * central.min() < min(central[0], central[-1], one_sided.min())


def test_what_the_text_says_of_vanishing_gradients_is_so():
    fading = {name: sizes[-1] / sizes[0] for name, sizes in experiments.gradient_sizes().items()}
    assert fading["sigmoid"] > 1000 * max(fading["tanh"], fading["relu"])


def test_what_the_text_says_of_learning_xor_is_so():
    costs, net = experiments.learn_xor()
    assert costs[20] == pytest.approx(np.log(2), abs=0.02)
    assert list(mb.predict(net, mb.gates.TRUTH_TABLE)) == [0, 1, 1, 0]


@pytest.mark.parametrize(
    ("x", "in_a_column", "in_a_sum"),
    [
        (-0.0, "0.000000", "0"),
        (-0.123456789, "−0.123457", "−0.1235"),
        (2.5e-9, "2.500e−09", "2.5e−9"),
        (1e100, "1.000e+100", "1e100"),
    ],
)
def test_numbers(x, in_a_column, in_a_sum):
    assert (fixed(x), brief(x)) == (in_a_column, in_a_sum)
