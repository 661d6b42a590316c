"""Reading, stepping and printing."""

import re

import pytest

from tests.lesson import pages

in_both = pytest.mark.parametrize("visit", ["chromium", "firefox"], indirect=True)

SPILLING = """selector => [...document.querySelectorAll(selector)]
    .filter(box => box.scrollWidth > box.clientWidth + 1).map(box => box.textContent)"""

BACK_FROM_THE_FOOT = """() => {
    const box = selector => document.querySelector(selector).getBoundingClientRect();
    scrollBy(0, box(".current").bottom - 250);
    document.getElementById("back").click();
    return box("#stepper").top;
}"""


def seen(page, selector):
    """The text of each visible match."""
    return page.evaluate(
        """selector => [...document.querySelectorAll(selector)]
        .filter(found => found.checkVisibility({visibilityProperty: true}))
        .map(found => found.textContent.replace(/\\s+/g, " ").trim())""",
        selector,
    )


def heading(page):
    [shown] = seen(page, "#stepper h4")
    return shown


def press(page, key, times=1):
    for _ in range(times):
        page.keyboard.press(key)


def sheets_of_paper(page, size="A4"):
    return len(re.findall(rb"/Type /Page\b", page.pdf(format=size)))


def test_stepping_by_keyboard_and_by_button(visit):
    page = visit(pages.interactive())
    press(page, "ArrowRight")  # out of sight, the keys are left alone
    page.focus("#stepper")
    assert seen(page, "svg text.delta") == []

    labels, legends = [], {}
    for _ in range(24):
        labels.append(heading(page).split()[0])
        legends[labels[-1]] = " ".join(seen(page, ".on-lines span"))
        press(page, "ArrowRight")
    assert " ".join(labels) == 2 * "E1 E1 E2 E1 E2 E3 E5 E6 " + "E3 E7 E8 E7 E8 E9 E9 E9"
    for label, meaning in {"E6": "weights", "E7": "Δ", "E8": "gradient", "E9": "new"}.items():
        assert meaning in legends[label]

    for example, delta, drawn in (
        ("Example 1", "−0.1715", "−0.172"),
        ("Example 2", "0.1708", "0.171"),
    ):
        page.select_option("#stepper select", example)
        page.focus("#stepper")
        press(page, "ArrowRight", 7)
        assert heading(page) == f"E6 δ in layer 2 {example}"
        assert page.locator("line.active").count() == 6  # none from the bias unit
        assert seen(page, "#stepper tbody td")[:3] == [f"= {delta}", delta, delta]
        assert seen(page, "svg text.delta")[0] == f"δ {drawn}"

    page.focus("#next")
    press(page, "Home")
    press(page, "Enter")
    assert seen(page, "#stepper output") == ["Step 2 of 23"]
    page.click("#back")
    assert heading(page) == "E1 Inputs and targets Example 1"


@in_both
def test_the_focus_outlasts_a_step_and_the_step_a_reload(visit):
    page = visit(pages.interactive())
    page.focus(".current a")
    press(page, "ArrowRight", 2)
    assert page.evaluate("() => document.activeElement.matches('.current a')")
    page.reload()
    assert heading(page) == "E2 a in layer 2 Example 1"


@in_both
def test_on_a_phone(visit):
    page = visit(pages.standard(), width=320)
    page.evaluate("() => document.querySelectorAll('details').forEach(box => box.open = true)")
    assert page.evaluate("() => parseFloat(getComputedStyle(document.body).fontSize)") >= 16
    for width in 390, 360, 320:
        page.set_viewport_size({"width": width, "height": 600})
        assert page.evaluate(SPILLING, "html, pre, .panel, .formulas, .definitions") == []
    unshadowed = """() => [...document.querySelectorAll('body *')].filter(box =>
        box.scrollWidth > box.clientWidth + 1 && getComputedStyle(box).overflowX == 'auto'
        && getComputedStyle(box).backgroundImage == 'none').length"""
    assert page.evaluate(unshadowed) == 0

    page.focus("#stepper")
    press(page, "End")
    for _ in range(22):
        assert page.evaluate(SPILLING, "#stepper, #stepper .formulas") == []
        assert abs(page.evaluate(BACK_FROM_THE_FOOT)) < 1


CONTRAST = """() => {
    const light = colour => {
        const linear = colour.match(/[\\d.]+/g).map(c => ((c / 255 + 0.055) / 1.055) ** 2.4);
        return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2] + 0.05;
    };
    const style = selector => getComputedStyle(document.querySelector(selector));
    const inStepper = selector => style(`#stepper ${selector}`);
    const pairs = [
        [style("text.a").fill, inStepper("circle.active").fill],
        [style("text.a").fill, inStepper("circle[data-at]:not(.active)").fill],
        ...["text.z", "text.delta", "text.edge"].map(inStepper).map(s => [s.fill, s.stroke]),
        ...["body", "#next"].map(style).map(s => [s.color, s.backgroundColor]),
    ].map(pair => pair.map(light));
    return [Math.min(...pairs.map(pair => Math.max(...pair) / Math.min(...pair))), pairs.at(-2)[1]];
}"""


def test_the_diagram_can_be_read_in_every_theme(visit):
    page = visit(pages.interactive())
    for scheme in "light", "dark":
        for forced in "none", "active":
            page.emulate_media(color_scheme=scheme, forced_colors=forced)
            contrast, paper = page.evaluate(CONTRAST)
            assert contrast > 4.5  # WCAG's least for text
            assert (paper > 0.5) == (scheme == "light")


def test_print_shows_every_step_and_derivation(visit):
    page = visit(pages.standard(), width=640, color_scheme="dark")
    page.emulate_media(media="print")
    assert len(seen(page, ".step")) == 23
    assert len(seen(page, "svg text.delta")) == 5
    assert seen(page, ".controls") == []
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    assert page.evaluate("getComputedStyle(document.body).color") == "rgb(34, 38, 43)"
    assert page.evaluate("[...document.querySelectorAll('.chain')].every(c => c.checkVisibility())")
    assert page.evaluate(SPILLING, "html, pre, .formula, .formulas, .scroll") == []


def test_without_scripts_every_step_is_shown(visit):
    page = visit(pages.interactive(), java_script_enabled=False)
    assert page.locator(".step:visible").count() == 23
    assert page.locator("button:visible").count() == 0


def test_the_largest_drawing_fits_a_phone_and_its_key_prints_alone(visit):
    page = visit(pages.interactive(pages.largest_drawn()), width=320)
    assert (
        f"{pages.MARKUP[0]} Its classes, in order, are {', '.join(pages.MARKUP)}"
        in seen(page, "#key p")[0]
    )
    page.focus("#stepper")
    press(page, "End")
    assert heading(page) == "E9 New Θ for layer 1 All examples"
    assert page.evaluate(SPILLING, "html") == []

    page.set_viewport_size({"width": 640, "height": 700})
    page.evaluate("window.print = () => {}, null")
    page.click("#print-key")
    page.emulate_media(media="print")
    assert seen(page, "h1, h2") == ["Answer key"]
    assert page.evaluate(SPILLING, "html, .scroll") == []
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    assert len(seen(page, "h1")) == 2
