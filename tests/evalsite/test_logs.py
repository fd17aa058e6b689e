import logging

import pytest
from django.test import Client

from annotations.domain import raters
from evalsite.logs import DiscreetFormatter

TYPED = "my own words"


@pytest.fixture
def log(caplog):
    caplog.handler.setFormatter(DiscreetFormatter())
    return caplog


def test_a_crash_is_logged_by_route_and_place_without_the_link_or_the_text(log, monkeypatch):
    monkeypatch.setattr(raters, "study_for_raters", lambda slug: int(TYPED))

    assert Client(raise_request_exception=False).get("/s/study/personal-key/?pid=p123").status_code == 500

    assert "GET /s/<slug:slug>/<slug:personal_key>/ answered 500" in log.text
    assert "rating.py" in log.text and "ValueError" in log.text
    assert not [private for private in (TYPED, "personal-key", "p123") if private in log.text]


def test_an_exception_that_a_message_repeats_is_left_out(log):
    error = KeyError(TYPED)

    logging.getLogger("celery.app.trace").error("Task raised %r", error, exc_info=error)

    assert "Task raised KeyError" in log.text and TYPED not in log.text


@pytest.mark.parametrize(
    ("logger", "given", "shown"),
    [
        ("celery", "203.0.113.9:6379 at 12:30:45", "[address]:6379 at 12:30:45"),
        ("celery", "2001:db8::7 and ::1", "[address] and [address]"),
        ("celery", "redis://ana:hunter2@cache/0?password=hunter2", "redis://cache/0"),
        ("waitress", "/sign-in/abc/", "…"),
    ],
)
def test_addresses_and_secrets_are_left_out(log, logger, given, shown):
    logging.getLogger(logger).error("Trouble with %s", given)

    assert log.text.endswith(f"{logger}: Trouble with {shown}\n")
