"""Edits, additions and rulings while ratings come in."""

import json
import zipfile

import pytest

from analysis.errors import InputError
from annotations.definition.checks import patched
from annotations.domain import editing, review
from annotations.domain.drafts import copy_study, write_bundle
from annotations.domain.editing import edit_study
from annotations.domain.export import ratings_frame
from annotations.domain.files import keep_file
from annotations.domain.opening import add_items, create_from_file, open_study
from annotations.domain.pay_records import write_payment_sheet
from annotations.domain.raters import invite_raters
from annotations.domain.studies import delete_draft
from annotations.models import Assignment, Rater, Study
from tests.support.raters import ScriptedRater
from tests.support.studies import (
    EVERY_TYPE,
    NONSENSE,
    QUALITY,
    RIGHT_ANSWERS,
    TEST,
    careful,
    careless,
    item_rows,
    make_study,
    write_rows,
    write_study,
)

SLIDER = EVERY_TYPE[1]


def edit(study, **patch):
    edit_study(study, lambda old: patched(old, patch), None)


def statuses():
    return list(Assignment.objects.order_by("pk").values_list("status", flat=True))


def test_each_rating_records_the_wording_that_its_rater_saw(tmp_path):
    study = make_study(tmp_path)
    rater = ScriptedRater()
    rater.start()

    edit(
        study,
        questions=[QUALITY | {"prompt": "How good is it?", "options": QUALITY["options"] | {5: "Great!"}}],
    )

    assert "How good is it?" not in rater.get()
    rater.hand_in()
    assert "How good is it?" in rater.start()
    rater.hand_in()
    assert list(ratings_frame(study)["wording"]) == [1] * 4 + [2] * 4
    assert [each.definition.questions[0].prompt for each in study.revisions.order_by("number")] == [
        "How good?",
        "How good is it?",
    ]


@pytest.mark.parametrize(
    "patch",
    [
        {"questions": [QUALITY | {"options": QUALITY["options"] | {6: "Perfect"}}, SLIDER]},
        {
            "questions": [
                QUALITY | {"options": {1: "Great", 2: "Good", 3: "Fair", 4: "Poor", 5: "Bad"}},
                SLIDER,
            ]
        },
        {"questions": [QUALITY | {"options": QUALITY["options"] | {1: "great!"}}, SLIDER]},
        {"questions": [QUALITY | {"options": QUALITY["options"] | {1: "Very great", 5: "Very bad"}}, SLIDER]},
        {"questions": [QUALITY | {"better": "lower"}, SLIDER]},
        {"questions": [QUALITY | {"abstain": 1}, SLIDER]},
        {"questions": [QUALITY | {"name": "goodness"}, SLIDER]},
        {"questions": [QUALITY, SLIDER | {"max": 100}]},
        {"questions": [QUALITY, SLIDER | {"low": "Superb", "high": "Awful"}]},
        {"questions": [QUALITY, {"name": "score", "type": "text", "prompt": "Score it"}]},
        {"questions": [QUALITY]},
        {"questions": [QUALITY, SLIDER, EVERY_TYPE[6]]},
        {"items": {"context": ["source"]}},
        {"controls": [NONSENSE]},
        {"task": {"items": 5}},
        {"task": {"ratings": 1}},
        {"slug": "moved"},
    ],
)
def test_an_edit_that_changes_the_meaning_or_the_tasks_is_refused(tmp_path, patch):
    study = make_study(tmp_path, questions=[QUALITY, SLIDER], task={"ratings": 2})
    before = study.definition_json

    with pytest.raises(InputError, match=r"Copy the study|can only rise"):
        edit(study, **patch)

    assert Study.objects.get().definition_json == before


def test_a_question_can_be_added_and_earlier_rows_leave_it_blank(tmp_path):
    study = make_study(tmp_path)
    rater = ScriptedRater()
    rater.start()

    edit(study, questions=[QUALITY, SLIDER])
    rater.hand_in()
    rater.do_task(lambda text: careful(text) | {"score": 7})

    assert list(ratings_frame(study)["score"]) == [None] * 4 + [7] * 4


def test_more_ratings_reopen_a_study_and_use_surplus_work_first(tmp_path, later):
    study = make_study(tmp_path)
    slow = ScriptedRater()
    slow.start()
    later(31)
    ScriptedRater().do_all()
    slow.hand_in()

    edit(study, task={"ratings": 2})

    assert (study.state, statuses()) == ("open", ["valid"] * 3)
    assert ScriptedRater().do_all() == 1
    assert Study.objects.get().state == "complete"


def test_a_large_study_gets_its_further_ratings_in_turns(tmp_path, later, monkeypatch, run_jobs):
    monkeypatch.setattr(editing, "TASKS_IN_A_TURN", 2)
    study = make_study(tmp_path, sources=10)
    ScriptedRater().do_all()

    def places():
        return list(study.tasks.order_by("number").values_list("wanted", "free"))

    edit(study, task={"ratings": 2})
    edit(study, task={"ratings": 4})
    assert (study.state, study.place_count) == ("open", 20)
    assert places() == [(4, 3)] * 2 + [(1, 0)] * 3

    run_jobs()
    assert places() == [(4, 3)] * 5


def test_the_payment_sheet_never_pays_less_than_a_task_was_offered_for(tmp_path):
    study = make_study(tmp_path, sources=6, pay={"reward": "0.10"})
    [ana] = invite_raters(study, ["Ana"])
    rater = ScriptedRater(f"/s/study/{ana.key}/")
    for reward in ("0.50", "0.20", "0.20"):
        rater.start()
        edit(study, pay={"reward": reward})
        rater.hand_in()

    write_payment_sheet(study, tmp_path / "sheet.jsonl")

    # Offered at 0.10, 0.50 and 0.20. The first rises to today's 0.20.
    assert json.loads((tmp_path / "sheet.jsonl").read_text())["total"] == 0.90


def test_rows_that_the_reader_skips_are_in_the_notes(tmp_path):
    path = write_study(tmp_path)
    items = tmp_path / "items.csv"
    items.write_text(f"Our outputs, March\n\n{items.read_text()}")

    study, [note] = create_from_file(path)

    assert study.item_count == 8 and note.startswith("items.csv: ")


def test_added_items_get_new_tasks_with_controls(tmp_path):
    study = make_study(tmp_path, controls=[NONSENSE])
    rater = ScriptedRater()
    rater.do_all()
    before = list(study.tasks.values_list("number", "panels"))
    stored = keep_file(
        write_rows(tmp_path / "more.csv", [row | {"batch": "2"} for row in item_rows(3, first=5)])
    )

    assert add_items(study, "items.csv", stored, None) == {"items": 6, "tasks": 2, "notes": []}

    assert list(study.tasks.filter(number__lte=2).values_list("number", "panels")) == before
    assert study.definition.items.file == ["items.csv", "items-2.csv"]
    assert rater.do_all() == 2
    table = ratings_frame(study)
    assert (
        table["item"][table["control"].isna()].nunique(),
        table["control"].count(),
        table["batch"].count(),
    ) == (14, 4, 6)
    with pytest.raises(InputError, match="already in the study"):
        add_items(study, "again.csv", stored, None)


def test_excluding_a_rater_frees_their_places_and_restoring_takes_back_what_is_left(tmp_path, owner):
    study = make_study(tmp_path, sources=6)
    rater = ScriptedRater()
    rater.do_task()
    rater.do_task()
    rater.start()
    record = Rater.objects.get()

    review.rule_on_rater(study, record, exclude=True, grounds=review.Grounds("Copied answers", owner.pk))

    assert statuses() == ["excluded", "excluded", "expired"] and study.rating_count == 0
    assert rater.start().form is None
    ScriptedRater().do_task()
    review.rule_on_rater(study, record, exclude=False, grounds=review.Grounds("My mistake", owner.pk))
    assert statuses() == ["surplus", "valid", "expired", "valid"] and study.rating_count == 8
    assert list(study.decisions.values_list("action", "reason")) == [
        ("exclude", "Copied answers"),
        ("restore", "My mistake"),
    ]


def test_restoring_invalid_work_lets_a_stopped_rater_go_on(tmp_path, owner):
    study = make_study(tmp_path, sources=10, controls=[NONSENSE])
    rater = ScriptedRater()
    rater.do_all(careless)

    review.rule_on_assignment(
        study, Assignment.objects.first(), exclude=False, grounds=review.Grounds("Fair", owner.pk)
    )

    assert statuses() == ["valid", "invalid", "invalid"] and rater.start().form == "task"


def test_a_ruling_needs_a_reason():
    with pytest.raises(InputError, match="Give a reason"):
        review.Grounds("  ", 1)


def test_a_copy_and_a_downloaded_bundle_both_give_the_same_tasks(tmp_path, owner):
    (tmp_path / "study").mkdir()
    write_rows(tmp_path / "outside.csv", item_rows(9))
    study = make_study(tmp_path / "study", items={"file": "../outside.csv"}, controls=[NONSENSE])
    ScriptedRater().do_task()
    copy = copy_study(study, owner)
    assert (copy.state, copy.raters.count()) == ("draft", 0)
    open_study(copy, None)
    with (tmp_path / "bundle.zip").open("wb") as file:
        write_bundle(study, file)
    with zipfile.ZipFile(tmp_path / "bundle.zip") as bundle:
        assert bundle.namelist() == ["study.yaml", "outside.csv", "nonsense.csv"]
        bundle.extractall(tmp_path / "unpacked")
    unpacked = tmp_path / "unpacked" / "study.yaml"
    unpacked.write_text(unpacked.read_text().replace("slug: study", "slug: again"))

    again, _ = create_from_file(unpacked)

    assert (
        len({str(list(each.tasks.order_by("number").values_list("panels"))) for each in (study, copy, again)})
        == 1
    )


def test_a_study_with_answers_cannot_be_deleted(tmp_path):
    with pytest.raises(InputError, match="cannot be deleted"):
        delete_draft(make_study(tmp_path))


def test_adding_a_file_that_has_grown_buys_only_its_new_rows(tmp_path):
    rows = [row | {"id": f"i{n}"} for n, row in enumerate(item_rows(6))]
    study = make_study(tmp_path, rows=rows[:8])

    added = add_items(study, "grown.csv", keep_file(write_rows(tmp_path / "grown.csv", rows)), None)

    assert added == {
        "items": 4,
        "tasks": 1,
        "notes": ["8 rows were already in the study, and are not rated again."],
    }
    assert list(study.items.order_by("number").values_list("key", flat=True)) == [row["id"] for row in rows]


def test_adding_a_system_alone_comes_with_a_warning(tmp_path):
    rows = [{"text": "late entry", "system": "gamma", "source": "src1"}]

    added = add_items(
        make_study(tmp_path), "new.csv", keep_file(write_rows(tmp_path / "new.csv", rows)), None
    )

    assert "share no task with the earlier ones" in added["notes"][0]


def test_a_mistaken_expectation_pauses_the_study_and_can_be_put_right(tmp_path):
    study = make_study(
        tmp_path, sources=40, nonsense=1, controls=[NONSENSE | {"expect": "quality > 3"}], task={"ratings": 3}
    )

    assert sum(ScriptedRater().do_all() for _ in range(20)) == 45
    assert Study.objects.get().state == "paused"
    edit(study, controls=[NONSENSE])

    assert set(statuses()) == {"valid", "surplus"} and study.valid_count == 9
    assert set(Rater.objects.values_list("failed", flat=True)) == {0}


def test_a_test_that_is_edited_is_marked_as_its_rater_saw_it(tmp_path):
    study = make_study(tmp_path, qualification=TEST | {"pass_mark": 1})
    rater = ScriptedRater()
    page = rater.start()

    edit(study, qualification={"questions": TEST["questions"][::-1]})

    assert "You passed" in rater.post(page.values | RIGHT_ANSWERS)


def test_a_rater_who_failed_the_test_can_be_let_in(tmp_path, owner):
    study = make_study(tmp_path, qualification=TEST | {"pass_mark": 1})
    rater = ScriptedRater()
    assert rater.post(rater.start().values | RIGHT_ANSWERS | {"3-answer": "No"}).form is None

    review.rule_on_rater(
        study, Rater.objects.get(), exclude=False, grounds=review.Grounds("Unfair", owner.pk)
    )

    assert rater.start().form == "task"


def test_closing_the_open_link_lets_a_task_in_hand_be_finished(tmp_path):
    study = make_study(tmp_path)
    rater = ScriptedRater()
    page = rater.start()

    edit(study, access="invitation")

    assert rater.get().source == page.source
    assert "Your answers are saved" in rater.hand_in() and rater.page.form is None
    assert rater.post().form is None
