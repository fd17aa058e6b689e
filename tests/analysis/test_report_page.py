import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import sync_playwright

from analysis import analyze, ratings_from_table, write_report
from tests.analysis.exports import full_export
from tests.needs import program

WCAG_22_AA = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"]


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    systems = ("a system with a name far too long for any column or axis of the report", "عربي", "poor")
    analysis = analyze(ratings_from_table(full_export(systems, every_kind=True)))
    folder = tmp_path_factory.mktemp("page")
    return write_report(
        analysis, folder, notice="These ratings are simulated.", command="evalsite", page_only=True
    )


@pytest.mark.parametrize("width", [360, 1280])
def test_the_page_is_accessible_fits_the_screen_and_loads_nothing(report, width):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium", "chromium-browser"))
        page = browser.new_page(viewport={"width": width, "height": 800})
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(report.as_uri())
        page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
        results = Axe().run(page, options={"runOnly": WCAG_22_AA, "resultTypes": ["violations"]})
        assert results.violations_count == 0, results.generate_report()
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert requests == [report.as_uri()]
