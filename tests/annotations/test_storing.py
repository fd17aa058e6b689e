"""Items are stored in many short transactions, and still appear all at once or not at all."""

import pytest
from django.urls import reverse

from annotations.definition.checks import patched
from annotations.domain import drafts, editing, opening, storing, studies, work
from annotations.domain.addresses import rater_link
from annotations.domain.errors import Conflict, NotFound
from annotations.domain.files import keep_file
from annotations.models import Item, Study, Task
from tests.support.raters import ScriptedRater
from tests.support.studies import item_rows, make_study, write_rows, write_study


class Killed(BaseException):
    """Like a killed process, it gives no handler the chance to clear up."""


@pytest.fixture
def midway(monkeypatch):
    """Calls a function once, between two turns, when all items and some tasks are stored."""
    monkeypatch.setattr(storing, "ROWS_IN_A_TURN", 4)
    task_columns = storing._task_columns

    def arrange(happen):
        def interrupted(*arguments):
            monkeypatch.setattr(storing, "_task_columns", task_columns)
            first, *rest = task_columns(*arguments)
            yield first
            happen()
            yield from rest

        monkeypatch.setattr(storing, "_task_columns", interrupted)

    return arrange


def raising(error):
    def fail():
        raise error

    return fail


def add(study, folder, sources=12, first=100):
    stored_as = keep_file(write_rows(folder / "more.csv", item_rows(sources, first=first)))
    return opening.add_items(Study.objects.get(pk=study.pk), "more.csv", stored_as, None)


def stored():
    return Item.objects.count(), Task.objects.count()


def test_raters_go_on_while_items_are_added_and_nobody_sees_them_early(tmp_path, owner, api, midway):
    study, rater = make_study(tmp_path, owner), ScriptedRater()
    seen = []

    def look():
        lists = [api.get(f"/api/v1/studies/study/{name}/").json()["results"] for name in ("items", "tasks")]
        seen.extend([stored(), tuple(map(len, lists)), rater.do_all()])

    midway(look)
    add(study, tmp_path)

    assert seen == [(32, 6), (8, 2), 2]
    assert (study.items.count(), study.tasks.count(), rater.do_all()) == (32, 8, 6)
    assert Study.objects.get().state == "complete"


@pytest.mark.parametrize("error", [OSError, Killed])
def test_a_study_that_was_not_finished_is_nowhere_and_its_name_is_free(tmp_path, midway, later, error):
    midway(raising(error))
    with pytest.raises(error):
        make_study(tmp_path, sources=12)

    assert stored() == ((24, 4) if error is Killed else (0, 0))
    with pytest.raises(NotFound, match="There are no studies yet"):
        studies.get_study("study")
    make_study(tmp_path)
    later(121)
    work.tidy()
    assert (stored(), Study.objects.get().slug) == ((8, 2), "study")


@pytest.mark.parametrize("cleared_by", ["itself", "the next addition", "the worker"])
def test_an_addition_that_was_not_finished_leaves_nothing(tmp_path, midway, later, cleared_by):
    study, error = make_study(tmp_path), OSError if cleared_by == "itself" else Killed
    midway(raising(error))
    with pytest.raises(error):
        add(study, tmp_path)

    assert (study.items.count(), study.tasks.count(), study.files.count()) == (8, 2, 1)
    if cleared_by == "the next addition":
        add(study, tmp_path, sources=2)
    if cleared_by == "the worker":
        later(121)
        work.tidy()
    study.refresh_from_db()
    assert stored() == (study.item_count, study.task_count) and study.storing_since is None


def test_a_failure_in_the_last_transaction_leaves_nothing(tmp_path, monkeypatch):
    study = make_study(tmp_path)
    monkeypatch.setattr(opening, "queue_missing_scores", lambda *_: raising(OSError)())

    with pytest.raises(OSError):
        add(study, tmp_path)

    assert stored() == (8, 2) and Study.objects.get().place_count == 2


def test_of_two_additions_at_once_one_is_stored_whole_and_the_other_refused(tmp_path, midway):
    study = make_study(tmp_path)
    midway(lambda: add(study, tmp_path, sources=2, first=200))

    with pytest.raises(Conflict, match="same moment"):
        add(study, tmp_path)

    assert stored() == (12, 3) and study.items.filter(source__startswith="src20").count() == 4


def test_of_two_studies_with_one_name_the_later_to_finish_is_refused(tmp_path, midway):
    midway(lambda: make_study(tmp_path))

    with pytest.raises(Conflict, match="already exists"):
        make_study(tmp_path, sources=12)

    assert (stored(), Study.objects.count()) == ((8, 2), 1)


def test_more_ratings_asked_for_meanwhile_reach_the_new_tasks(tmp_path, midway):
    study = make_study(tmp_path)
    midway(lambda: editing.edit_study(study, lambda old: patched(old, {"task": {"ratings": 3}}), None))

    add(study, tmp_path)

    assert set(study.tasks.values_list("wanted", "free")) == {(3, 3)}
    assert Study.objects.get().place_count == 24


def test_a_draft_that_is_edited_while_it_opens_stays_an_empty_draft(tmp_path, owner, midway):
    content = write_study(tmp_path, sources=12).read_bytes()
    study = drafts.draft_from_study_file(content, "study.yaml", owner, keep_slug=True)
    drafts.attach_file(study, "items.csv", keep_file(tmp_path / "items.csv"), "named")
    midway(lambda: editing.edit_study(Study.objects.get(), lambda old: patched(old, {"seed": 7}), None))

    with pytest.raises(Conflict, match="edited"):
        opening.open_study(study, None)

    assert (stored(), study.mode) == ((0, 0), "draft")


def test_long_texts_go_in_fewer_at_a_time_and_unchanged(tmp_path, monkeypatch):
    monkeypatch.setattr(storing, "CHARACTERS_IN_A_TURN", 3000)
    insert, turns = storing._insert, []
    monkeypatch.setattr(storing, "_insert", lambda *given: (turns.append(len(given[3])), insert(*given)))
    rows = [{"text": f"{n}\t\\N %s ? 'é" * 70, "note": f'"{n}\\\n😀', "same": "007"} for n in range(8)]

    study = make_study(tmp_path, rows=rows)

    assert max(turns) == 3
    assert [{"text": item.text} | item.columns for item in study.items.order_by("number")] == rows


def test_the_link_that_is_printed_is_the_rater_page(tmp_path):
    study = make_study(tmp_path)
    ScriptedRater().start()
    rater = study.raters.get()

    assert rater_link(study).endswith(reverse("rate", args=["study"]))
    assert rater_link(study, rater).endswith(reverse("rate", args=["study", rater.key]))
