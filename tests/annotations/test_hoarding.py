"""One person with many cookies, and a classroom behind one address."""

from annotations.models import Assignment, Study
from tests.support.raters import ScriptedRater
from tests.support.studies import make_study

PLACES = 10


def rater_at(address, **headers):
    rater = ScriptedRater()
    rater.client.defaults.update(REMOTE_ADDR=address, **headers)
    return rater


def small_study(tmp_path):
    make_study(tmp_path, sources=PLACES, task={"items": 2, "ratings": 1})
    assert Study.objects.get().place_count == PLACES


def test_a_classroom_gets_every_task_and_keeps_it(tmp_path):
    small_study(tmp_path)
    pupils = [rater_at("192.0.2.1") for _ in range(PLACES)]

    assert [pupil.start().form for pupil in pupils] == ["task"] * PLACES
    assert "come back later" in rater_at("192.0.2.1").start()
    for pupil in pupils:
        pupil.hand_in()

    assert list(Assignment.objects.values_list("status", "origin")) == [("valid", None)] * PLACES


def test_one_person_with_many_cookies_cannot_keep_others_out(tmp_path):
    small_study(tmp_path)
    tabs = [rater_at(f"2001:db8::{number}") for number in range(PLACES)]
    assert all(tab.start().form == "task" for tab in tabs)

    done = rater_at("198.51.100.7").do_all()
    tabs[0].hand_in()

    assert done == PLACES - 2
    assert Assignment.objects.order_by("pk").first().status == "surplus"
    assert Study.objects.get().valid_count == done


def test_their_own_network_gets_the_tasks_that_they_sit_on(tmp_path, later):
    small_study(tmp_path)
    for _ in range(PLACES):
        rater_at("192.0.2.1").start()

    later(7)

    assert rater_at("192.0.2.1").start().form == "task"


def test_raters_from_many_places_are_never_displaced(tmp_path):
    small_study(tmp_path)
    for number in range(PLACES):
        rater_at(f"192.0.2.{number}").start()

    assert "come back later" in rater_at("198.51.100.7").start()


def test_a_forwarded_address_counts_only_behind_a_proxy(tmp_path, settings):
    small_study(tmp_path)
    for number in range(PLACES):
        rater_at("127.0.0.1", HTTP_X_FORWARDED_FOR=f"203.0.113.{number}, 192.0.2.1").start()
    outsider = rater_at("127.0.0.1", HTTP_X_FORWARDED_FOR="198.51.100.7")

    assert outsider.start().form is None
    settings.PUBLIC_URL = "https://ratings.example.org"
    assert outsider.start().form == "task"
