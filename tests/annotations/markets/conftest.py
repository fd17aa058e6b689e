import pytest

from annotations.domain import ledger
from annotations.markets import patience
from tests.fakes.mturk import FakeMTurk
from tests.fakes.prolific import FakeProlific


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    monkeypatch.setattr(ledger, "SECONDS_BETWEEN_TRIES", 0)
    monkeypatch.setattr(patience.time, "sleep", lambda seconds: None)


@pytest.fixture
def mturk(monkeypatch):
    with FakeMTurk() as fake:
        monkeypatch.setenv("AWS_ENDPOINT_URL_MTURK", fake.url)
        yield fake


@pytest.fixture(name="prolific")
def fake_prolific(monkeypatch, public):
    with FakeProlific() as fake:
        for name, value in fake.environment.items():
            monkeypatch.setenv(name, value)
        yield fake
