"""Before the first task, and what the pages give away."""

import re

import pytest
from django.test import Client

from annotations.definition.checks import edited
from annotations.domain.editing import edit_study
from annotations.domain.raters import invite_raters
from annotations.models import Assignment, ProblemReport, Rater, Rating
from tests.support.raters import ScriptedRater
from tests.support.studies import NONSENSE, RIGHT_ANSWERS, TEST, item_rows, make_study, write_rows

ONE_WRONG = RIGHT_ANSWERS | {"1-answer": "English"}
TWO_WRONG = ONE_WRONG | {"3-answer": "No"}


def take_test(rater, answers):
    assert rater.start().form == "qualification"
    return rater.post(rater.page.values | answers)


def test_the_pass_mark_lets_a_rater_in(tmp_path):
    make_study(tmp_path, qualification=TEST)
    rater = ScriptedRater()

    assert "You passed" in take_test(rater, ONE_WRONG)
    assert Assignment.objects.count() == 0
    assert rater.start().form == "task"


def test_failing_the_test_is_final_by_default(tmp_path):
    make_study(tmp_path, qualification=TEST)
    rater = ScriptedRater()

    assert take_test(rater, TWO_WRONG).form is None
    for attempt in ("1", "2", ""):
        assert rater.post({"attempt": attempt} | RIGHT_ANSWERS).form is None
    assert rater.post().form is None and Assignment.objects.count() == 0


def test_the_test_cannot_be_skipped(tmp_path):
    make_study(tmp_path, qualification=TEST)
    rater = ScriptedRater()
    rater.start()

    assert rater.post().form == "qualification" and Assignment.objects.count() == 0


def test_an_incomplete_or_repeated_test_uses_no_further_attempt(tmp_path):
    make_study(tmp_path, qualification=TEST | {"attempts": 2})
    rater = ScriptedRater()

    page = take_test(rater, {"1-answer": "English", "2-answer": "Klingon"})
    assert len(page.errors) == 2 and page.values["1-answer"] == "English"
    rater.post(page.values | TWO_WRONG)
    assert "Attempts left: 1" in rater.post(page.values | TWO_WRONG)
    assert "You passed" in take_test(rater, RIGHT_ANSWERS)


def test_the_test_page_is_the_same_whatever_the_right_answers_are(tmp_path):
    flipped = [question | {"answer": question["options"][0]} for question in TEST["questions"]]
    make_study(tmp_path, qualification=TEST)
    make_study(tmp_path, slug="other", qualification=TEST | {"questions": flipped})

    page = ScriptedRater().start()

    assert page.source == ScriptedRater("/s/other/").start().source
    assert page.tree.xpath("//mark/text()") == ["once", "once"]


def test_a_task_page_tells_items_apart_only_by_their_text(tmp_path):
    rows = [
        row | {"id": f"hidden-id-{n}", "bleu": "0.4242", "gloss": "shown"}
        for n, row in enumerate(item_rows(4))
    ]
    write_rows(tmp_path / "gold.csv", [{"text": "gold", "gloss": "shown"}])
    controls = [
        NONSENSE | {"file": "gold.csv"},
        {"name": "damaged", "kind": "degraded"},
        {"name": "twice", "kind": "repeat"},
    ]
    make_study(tmp_path, rows=rows, controls=controls, items={"file": "items.csv", "context": ["gloss"]})

    page = ScriptedRater().start()

    assert not re.search("alpha|beta|src\\d|hidden-id|0.4242|nonsense|damaged|twice|control", page.source)
    panels = re.findall(r'<section class="card panel">.*?</section>', page.source, re.DOTALL)
    blanked = {
        re.sub(rf"\b{position}(?=-quality| of )|(?<=text-){position}\b", "N", panel.replace(text, "TEXT"))
        for position, (panel, text) in enumerate(zip(panels, page.texts, strict=True), start=1)
    }
    assert len(panels) == 7 and len(blanked) == 1


def test_consent_comes_before_anything_is_stored_and_again_when_it_changes(tmp_path):
    study = make_study(tmp_path, consent="We keep your **answers**.")
    rater = ScriptedRater()

    assert "please tick the box" in rater.start() and Rater.objects.count() == 0
    assert rater.post({"consent": "yes"}).form == "task"
    rater.hand_in()
    edit_study(study, lambda old: edited(old, {"consent": "We publish your answers."}), None)
    assert "We publish your answers" in rater.start() and rater.page.form == "start"
    assert rater.post({"consent": "yes", "wording": 1}).form == "start"
    assert rater.post(rater.page.values | {"consent": "yes"}).form == "task"
    assert Rater.objects.get().consent_wording == 2


def test_practice_gives_feedback_after_the_answers_and_records_none(tmp_path):
    practice = [
        {"text": "garbled", "expect": "quality < 3", "feedback": "This one is garbled."},
        {"text": "fluent", "expect": "quality > 3", "feedback": "This one is fine."},
    ]
    make_study(tmp_path, practice=practice)
    rater = ScriptedRater()

    assert rater.start().form == "practice" and "This one" not in rater.page
    assert "This one" not in rater.post(rater.page.values | {"1-quality": 1})
    page = rater.hand_in(lambda text: {"quality": 1})
    assert page.tree.xpath("//*[contains(@class, 'feedback')]/strong/text()") == [
        "As expected.",
        "Not what we expected.",
    ]
    assert "This one is fine." in page and Rating.objects.count() == 0
    assert rater.post().form == "task"


def test_a_personal_link_is_one_rater_on_any_device(tmp_path):
    study = make_study(tmp_path, access="invitation")
    (invited,) = invite_raters(study, ["Ana", " Ana "])
    address = f"/s/study/{invited.key}/"

    assert ScriptedRater(address).start().source == ScriptedRater(address).get().source
    assert invite_raters(study, ["Ana"]) == [invited]
    unknown = Client().get("/s/absent/")
    for closed in ("/s/study/", "/s/study/guess/"):
        assert (Client().get(closed).status_code, Client().post(closed).content) == (404, unknown.content)


def test_the_pages_speak_the_raters_language(tmp_path):
    make_study(
        tmp_path, language="ar", wording={"start": "ابدأ", "task": "مهمة {number} {oops", "submit": "أرسل"}
    )
    rater = ScriptedRater()

    assert "ابدأ" in rater.get() and rater.page.tree.attrib == {"lang": "ar", "dir": "rtl"}
    assert "مهمة 1 {oops" in rater.start() and "أرسل" in rater.page


def test_mixed_text_runs_in_the_direction_of_most_of_it(tmp_path):
    directions = {"OK سأذهب إلى السوق": "rtl", "يعني I will go to the market": "ltr"}
    make_study(tmp_path, rows=[{"text": text} for text in directions])

    shown = ScriptedRater().start().tree.xpath("//p[@class='text']")

    assert {text.text: text.get("dir") for text in shown} == directions


def test_a_reported_problem_reaches_the_researcher_with_its_task(tmp_path, site, owner):
    make_study(tmp_path, owner)
    rater = ScriptedRater()
    rater.start()

    for _ in range(2):
        rater.client.post("/s/study/?problem", {"text": "The third text is cut off"})

    assert ProblemReport.objects.get().assignment == Assignment.objects.get()
    assert "The third text is cut off" in site.get("/studies/study/").text


@pytest.mark.parametrize(
    "markdown", ["<script>alert(1)</script>", "[x](javascript:alert(1))", "![x](http://127.0.0.1:9/x.png)"]
)
def test_instructions_cannot_run_or_load_anything(tmp_path, markdown):
    make_study(tmp_path, instructions=f"**Read** {markdown}")

    prose = ScriptedRater().get().tree.xpath("//*[@class='prose']")[0]

    assert prose.xpath(".//strong/text()") == ["Read"]
    assert not prose.xpath(".//script | .//img | .//a[starts-with(@href, 'javascript')]")
