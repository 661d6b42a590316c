"""Pages in Chromium and Firefox, opened from a file."""

import pytest

OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture(scope="package")
def chromium(program):
    executable = program("chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable, args=OFFLINE)


@pytest.fixture(scope="package")
def firefox(program, tmp_path_factory):
    executable = program("firefox-esr")
    from tests.lesson.firefox import launch

    with launch(executable, tmp_path_factory.mktemp("profile")) as browser:
        yield browser


@pytest.fixture
def visit(request, tmp_path):
    """Open a page, in Chromium unless the test's parameter says otherwise.

    Any error, dialog or request for something else fails the test.
    """
    name = getattr(request, "param", "chromium")
    browser, file, trouble = request.getfixturevalue(name), tmp_path / "page.html", []

    def open_page(content, width=1280, **options):
        file.write_text(content, encoding="utf-8")
        viewport = {"width": width, "height": 700}
        if name == "firefox":
            page, browser.errors = browser.new_page(viewport), trouble
        else:
            page = browser.new_page(viewport=viewport, offline=True, **options)
            for event in ("console", "pageerror", "dialog"):
                page.on(event, lambda message: trouble.append(message))
            page.on("request", lambda asked: asked.url == file.as_uri() or trouble.append(asked))
        page.goto(file.as_uri())
        return page

    yield open_page
    for context in getattr(browser, "contexts", []):
        context.close()
    # Firefox lays out a formula of which it has read only half. test_page.py checks the markup.
    assert [message for message in trouble if "number of children" not in str(message)] == []
