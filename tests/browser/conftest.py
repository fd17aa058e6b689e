import pytest

from tests.support.browser import chromium, tab
from tests.support.server import Installation


@pytest.fixture(scope="module")
def evalsite(tmp_path_factory):
    with Installation(tmp_path_factory.mktemp("browser")).serving() as installation:
        yield installation


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def page(browser):
    with tab(browser) as opened:
        yield opened
