"""The page in Chromium, opened from a file."""

import re

import pytest

from tests.lesson import pages

OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]

SPILLING = """selector => [...document.querySelectorAll(selector)]
    .filter(box => box.scrollWidth > box.clientWidth + 1).map(box => box.textContent)"""


@pytest.fixture(scope="module")
def browser(program):
    chromium = program("chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=OFFLINE)


@pytest.fixture
def visit(browser, tmp_path):
    """Open a page. Any error, dialog or request for something else fails the test."""
    file, trouble = tmp_path / "lesson.html", []

    def open_page(content, width=1280, **options):
        file.write_text(content, encoding="utf-8")
        page = browser.new_page(viewport={"width": width, "height": 800}, offline=True, **options)
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda message: trouble.append(message))
        page.on("request", lambda request: request.url == file.as_uri() or trouble.append(request))
        page.goto(file.as_uri())
        return page

    yield open_page
    for context in browser.contexts:
        context.close()
    assert trouble == []


def heading(page):
    return page.locator(".step:visible h4").inner_text()


def test_stepping_by_keyboard_and_by_button(visit):
    page = visit(pages.standard())
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    page.keyboard.press("ArrowRight")  # out of sight, the keys are left alone
    page.locator(".stepper").focus()
    assert page.locator("svg text.delta:visible").count() == 0

    labels = []
    for _ in range(13):
        labels.append(heading(page).split()[0])
        page.keyboard.press("ArrowRight")
    assert " ".join(labels) == "E1 E1 E2 E1 E2 E3 E5 E6 E7 E8 E7 E8 E8"
    assert page.locator("svg text.delta:visible").count() == 5

    for _ in range(4):
        page.keyboard.press("ArrowLeft")
    assert heading(page) == "E6 Blame in layer 2"
    assert page.locator(".pass:visible line.active").count() == 6  # none from the bias unit
    first = page.locator(".step:visible tbody tr").first.locator("td")
    assert first.all_inner_texts() == ["−0.171547"] * 3
    page.get_by_role("combobox").select_option("Example 2")
    assert first.all_inner_texts() == ["0.170766"] * 3

    page.get_by_role("button", name="Next").focus()
    page.keyboard.press("Home")
    page.keyboard.press("Enter")
    assert page.locator("output").inner_text() == "Step 2 of 12, forward"
    page.get_by_role("button", name="Back").click()
    assert heading(page) == "E1 The example"


def test_a_phone_needs_no_sideways_scrolling(visit):
    page = visit(pages.standard(), width=375)
    page.evaluate("document.querySelectorAll('details').forEach(box => box.open = true)")
    page.locator(".stepper").focus()
    for _ in range(12):
        assert page.evaluate(SPILLING, "html, pre, .stepper") == []
        page.keyboard.press("ArrowRight")
    assert page.evaluate("parseFloat(getComputedStyle(document.body).fontSize)") >= 16


def test_print_shows_every_step_and_derivation(visit):
    page = visit(pages.standard(), width=640)
    page.emulate_media(media="print")
    assert page.locator(".step:visible").count() == 12
    assert page.locator("svg text.delta:visible").count() == 5
    assert not page.locator(".controls").is_visible()
    assert page.evaluate("[...document.querySelectorAll('.chain')].every(c => c.checkVisibility())")
    assert page.evaluate(SPILLING, "html, pre, .formula, .formulas, .scroll") == []
    assert 10 < len(re.findall(rb"/Type /Page\b", page.pdf(format="A4"))) < 40


def test_without_scripts_every_step_is_shown(visit):
    page = visit(pages.standard(), java_script_enabled=False)
    assert page.locator(".step:visible").count() == 12


def test_the_largest_drawing_fits_a_phone_and_labels_stay_text(visit):
    page = visit(pages.largest_drawn(), width=375)
    assert ", ".join(pages.MARKUP) in page.locator("section:has(#example)").inner_text()
    page.locator(".stepper").focus()
    page.keyboard.press("End")
    assert heading(page) == "E8 The gradient of the weights out of layer 1"
    assert page.evaluate(SPILLING, "html") == []
