import inspect
import re
import sys
from xml.etree import ElementTree

import numpy as np
import pytest

import manual_bp as mb
from manual_bp import equations, files
from manual_bp.lesson import experiments, handouts
from manual_bp.lesson.example import Example, default_example
from manual_bp.lesson.numerals import brief, decimal, fixed
from manual_bp.substitution import defined_functions
from tests.lesson import pages
from tests.lesson.pages import text, words
from tests.proofs.proved import results


def test_every_function_of_the_equations_is_shown_as_it_stands():
    shown = text(pages.standard())
    for name in defined_functions():
        if hasattr(equations, name):
            assert inspect.getsource(getattr(equations, name)) in shown


@pytest.mark.parametrize("render", [pages.standard, pages.largest_drawn])
def test_every_equation_and_theorem_has_its_place(render):
    page = render()
    ids = re.findall(r' id="([^"]+)"', page)
    assert len(ids) == len(set(ids))
    assert {f"E{number}" for number in range(1, 11)} <= set(ids)
    assert set(re.findall(r'href="#([^"]+)"', page)) <= set(ids)
    shown = text(page)
    assert [r.theorem.title for r in results() if r.theorem.title not in shown] == []
    assert page.count('href="#contents"') > page.count("<h2")


def test_no_latex_is_left_untypeset():
    assert not re.findall(r"\\[a-zA-Z]+|\$", text(pages.standard()))


def test_fractions_and_scripts_have_their_parts():
    parts = {"mfrac": 2, "msub": 2, "msup": 2, "mover": 2, "munder": 2, "msubsup": 3}
    for formula in set(re.findall("<math>.*?</math>", pages.standard(), re.S)):
        for element in ElementTree.fromstring(formula).iter():
            assert len(element) == parts.get(element.tag, len(element)), formula


def test_the_page_refers_to_nothing_outside_itself():
    assert not re.findall(r"https?:|url\(|@import", pages.standard())
    assert set(re.findall(r'(?:src|href)="(#|[^"]{5})', pages.standard())) == {"#", "data:"}


def test_each_working_in_the_lesson_gives_its_result():
    rows = pages.workings(pages.standard())
    assert len(rows) > 150
    assert [row for row in rows if not pages.gives(*row)] == []


def test_a_variants_steps_link_to_its_own_equations():
    steps = re.findall(r'data-name="(\w+)".*?href="#([\w-]+)"', pages.largest_drawn(), re.S)
    links = dict(steps)
    assert {links[name] for name in ("a5", "loss5", "delta5")} == {"softmax-cross_entropy"}
    assert (links["a2"], links["delta2"], links["cost5"]) == ("relu", "E6", "E3")


def test_the_courses_network_is_summarised(course_data):
    pytest.importorskip("jax")
    given = files.read_problem(course_data / "ex4weights.mat", course_data / "ex4data1.mat")
    page = pages.without_plots(Example(given.net, given.X, given.Y, 1.0))
    assert "0.383770 by hand, and 0.383770 by JAX" in words(page)
    assert "5000 × 25" in words(page)
    assert len(page) < len(pages.standard())


def test_without_jax_a_large_network_has_its_own_key_and_is_checked_by_differences(monkeypatch):
    monkeypatch.setitem(sys.modules, "jax", None)
    own = pages.example([30, 20, 2], m=3)
    page = pages.without_plots(own)
    key = words(re.search(r"<h1>Answer key.*?</article>", page, re.S)[0])
    assert key == words(handouts.keys({"Answer key": own})).removeprefix("Answer key ")
    assert f"J = {own.trace.cost:.6f}" in key
    assert decimal(default_example().trace.cost) not in key
    assert "JAX, which would give a third way, was not installed" in words(page)
    assert ">JAX<" not in page
    largest = max(own.trace.grad[1].flat, key=abs)
    assert f"{fixed(largest)}</td><td>{fixed(largest)}" in re.sub(r"\s", "", page)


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
    ("x", "in_a_column", "in_a_diagram", "in_a_sum"),
    [
        (-0.0, "0.000000", "0", "0"),
        (-0.123456789, "−0.123457", "−0.12", "−0.1235"),
        (12.345678, "12.345678", "12", "12.3457"),
        (0.015625, "0.015625", "0.016", "0.01563"),
        (1.00005, "1.000050", "1", "1.0001"),
        (2.5e-9, "2.500e−09", "2.5e−9", "2.5e−9"),
        (1e100, "1.000e+100", "1e100", "1e100"),
    ],
)
def test_numbers(x, in_a_column, in_a_diagram, in_a_sum):
    assert (fixed(x), brief(x, 2), decimal(x)) == (in_a_column, in_a_diagram, in_a_sum)
