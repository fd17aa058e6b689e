import pytest

from analysis import analyze, ratings_from_table, write_report
from tests.analysis.exports import full_export
from tests.support.browser import assert_accessible, chromium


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
    with chromium() as browser:
        page = browser.new_page(viewport={"width": width, "height": 800})
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(report.as_uri())
        page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
        assert_accessible(page)
        assert requests == [report.as_uri()]
