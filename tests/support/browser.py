"""Real Chromium, and the checks that every page must pass."""

import os
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from tests.fakes.tunnel import HOST
from tests.needs import program

WCAG_22_AA = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"]
OWN_HOSTS = ("127.0.0.1", "localhost", HOST)
WIDTHS = {"phone": 360, "laptop": 1280}

expect.set_options(timeout=60_000)


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium", "chromium-browser"))


@contextmanager
def tab(browser, **options):
    """A page in a browser profile of its own. A script error or a request to another host fails the test."""
    context = browser.new_context(viewport={"width": WIDTHS["laptop"], "height": 800}, **options)
    page = context.new_page()
    faults = []
    page.on("pageerror", lambda error: faults.append(error))
    page.on(
        "console", lambda message: "Content Security Policy" in message.text and faults.append(message.text)
    )
    context.on(
        "request",
        lambda request: urlsplit(request.url).hostname not in OWN_HOSTS and faults.append(request.url),
    )
    yield page
    context.close()
    assert faults == [], faults


def assert_accessible(page):
    results = Axe().run(page, options={"runOnly": WCAG_22_AA, "resultTypes": ["violations"]})
    assert results.violations_count == 0, f"{page.url}\n{results.generate_report()}"
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"], page.url


def check_page(page, name):
    """At phone and laptop width: no WCAG 2.2 AA violation, and no sideways scrolling.

    With EVALSITE_SCREENSHOTS set to a folder, also saves pictures there.
    """
    page.wait_for_load_state()
    for screen, width in WIDTHS.items():
        page.set_viewport_size({"width": width, "height": 800})
        if folder := os.environ.get("EVALSITE_SCREENSHOTS"):
            page.screenshot(path=Path(folder, f"{name}-{screen}.png"), full_page=True, caret="initial")
        assert_accessible(page)
