"""Each question type, from the page to the export to the analysis."""

import json
from random import Random

import pytest

from analysis import analyze, ratings_from_table, read_ratings
from annotations.domain.export import export_ratings, ratings_frame
from annotations.domain.results import refresh_results, report_folder
from annotations.models import Rating
from annotations.questions import QUESTION_TYPES
from tests.support.raters import ScriptedRater
from tests.support.studies import EVERY_TYPE, QUALITY, item_rows, make_study

BY_NAME = {question["name"]: question for question in EVERY_TYPE}


def test_these_tests_cover_every_type():
    assert {question.get("type", "scale") for question in EVERY_TYPE} == set(QUESTION_TYPES)


def answer(tmp_path, questions, fields, text="one two three", count=1):
    rows = [{"text": text if count == 1 else f"text {n}", "source": "s"} for n in range(count)]
    make_study(tmp_path, rows=rows, questions=questions)
    rater = ScriptedRater()
    page = rater.post(rater.start().values | fields)
    return page, [rating.answers for rating in Rating.objects.order_by("position")]


def span(start, end, category, text):
    return {"start": start, "end": end, "category": category, "text": text}


@pytest.mark.parametrize(
    ("name", "fields", "stored"),
    [
        ("score", {"1-score": "-50"}, [-50]),
        ("tone", {"1-tone": "casual"}, ["casual"]),
        ("faults", {"1-faults": ["rude", "long"]}, [["long", "rude"]]),
        ("errors", {"1-errors-none": "yes"}, [[]]),
        (
            "errors",
            {"1-errors": "2-3 grammar\r\n1 Meaning"},
            [[span(0, 3, "sense", "one"), span(4, 13, "grammar", "two three")]],
        ),
        ("preference", {"1-preference": "B"}, [0, 1]),
        ("preference", {"1-preference": "tie"}, [0.5, 0.5]),
        ("order", {"1-order": 2, "2-order": 3, "3-order": 1}, [2, 3, 1]),
        ("extremes", {"1-extremes-best": "C", "1-extremes-worst": "A"}, [-1, 0, 1, 0]),
    ],
)
def test_an_answer_is_stored_for_each_item(tmp_path, name, fields, stored):
    _, answers = answer(tmp_path, [BY_NAME[name]], fields, count=len(stored))

    assert answers == [{name: value} for value in stored]


@pytest.mark.parametrize(
    ("name", "fields", "count", "error"),
    [
        ("score", {}, 1, "Please answer"),
        *(("score", {"1-score": value}, 1, "not one of") for value in ("51", "0.5", "nan", "inf", "x")),
        ("tone", {"1-tone": "angry"}, 1, "not one of"),
        ("faults", {}, 1, "Please answer"),
        ("faults", {"1-faults": ["long", "other"]}, 1, "not one of"),
        ("errors", {}, 1, "Please answer"),
        *(
            ("errors", {"1-errors": line}, 1, "not one of")
            for line in ("4 grammar", "3-2 grammar", "1 typo", "x")
        ),
        ("errors", {"1-errors": "1 grammar", "1-errors-none": "yes"}, 1, "not one of"),
        ("preference", {"1-preference": "C"}, 2, "not one of"),
        ("order", {"1-order": 1, "2-order": 1, "3-order": 2}, 3, "each rank once"),
        ("order", {"1-order": 1}, 3, "Please answer"),
        ("extremes", {"1-extremes-best": "A", "1-extremes-worst": "A"}, 3, "must be different"),
        ("extremes", {"1-extremes-best": "A", "1-extremes-worst": "D"}, 3, "not one of"),
    ],
)
def test_an_impossible_answer_is_sent_back(tmp_path, name, fields, count, error):
    page, answers = answer(tmp_path, [BY_NAME[name]], fields, count=count)

    assert answers == [] and len(page.errors) == 1 and error in page.errors[0]


def test_long_text_comes_back_whole(tmp_path):
    question = {"name": "note", "type": "text", "prompt": "Note", "max_length": 5}
    page, _ = answer(tmp_path, [question], {"1-note": "</textarea> and more"})

    assert page.errors == ["This answer is too long."] and page.values["1-note"] == "</textarea> and more"


@pytest.mark.parametrize(
    ("text", "line", "marked"),
    [
        ("😀 मैं घर जाता", "3-4 grammar", "घर जाता"),
        ("我喜欢 cats", "2-3 grammar", "喜欢"),
        ("กินข้าว", "1 grammar", "กิ"),
    ],
)
def test_spans_follow_the_script(tmp_path, text, line, marked):
    _, [answers] = answer(tmp_path, [BY_NAME["errors"]], {"1-errors": line}, text=text)

    [found] = answers["errors"]
    assert found["text"] == marked == text[found["start"] : found["end"]]


@pytest.mark.parametrize(
    ("fields", "stored"),
    [
        ({"1-quality": 5}, [{"quality": 5}]),
        ({"1-quality": 5, "1-why": "typed, then changed my mind"}, [{"quality": 5}]),
        ({"1-quality": 2}, []),
        ({"1-quality": 2, "1-why": "odd"}, [{"quality": 2, "why": "odd"}]),
    ],
)
def test_a_dependent_question_counts_only_when_its_condition_holds(tmp_path, fields, stored):
    assert answer(tmp_path, [QUALITY, BY_NAME["why"]], fields)[1] == stored


def test_a_question_can_be_for_the_first_tasks_only(tmp_path):
    note = {"name": "note", "type": "text", "prompt": "Translate it", "first_tasks": 1}
    make_study(tmp_path, questions=[QUALITY, note])

    assert "Translate it" in ScriptedRater().start()
    assert "Translate it" not in ScriptedRater().start()


def test_every_type_reaches_the_export_the_analysis_and_the_report(tmp_path):
    study = make_study(
        tmp_path, rows=item_rows(24, ("good", "poor")), questions=EVERY_TYPE, task={"ratings": 6}
    )
    random = Random(0)
    for _ in range(6):
        rater = ScriptedRater()
        while rater.start().form == "task":
            texts = rater.page.texts
            fields = {}
            for first in range(1, len(texts), 2):
                # A simulated rater who sees which is better nine times in ten.
                first_wins = texts[first - 1].endswith("kind 1") == (random.random() < 0.9)
                best, worst = "AB" if first_wins else "BA"
                fields |= {
                    f"{first}-preference": best,
                    f"{first}-extremes-best": best,
                    f"{first}-extremes-worst": worst,
                }
                for position, wins in ((first, first_wins), (first + 1, not first_wins)):
                    given = (
                        {
                            "quality": 5,
                            "score": 30,
                            "tone": "formal",
                            "faults": ["long"],
                            "errors-none": "yes",
                            "order": 1,
                        }
                        if wins
                        else {
                            "quality": 2,
                            "score": -20,
                            "tone": "casual",
                            "faults": ["vague", "rude"],
                            "why": "=1+1",
                            "errors": "1-2 grammar",
                            "order": 2,
                        }
                    )
                    fields |= {f"{position}-{name}": value for name, value in given.items()}
            assert rater.post(rater.page.values | fields).form != "task"
    study.refresh_from_db()

    from_study = analyze(ratings_from_table(ratings_frame(study))).to_dict()["questions"]

    assert set(from_study) == set(BY_NAME) - {"why"}
    for name in ("quality", "score", "errors", "preference", "order", "extremes"):
        best, worst = from_study[name]["systems"]
        assert (best["system"], worst["system"]) == ("good", "poor"), name
        assert best["interval"][0] < best["score"] < best["interval"][1], name
        assert from_study[name]["comparisons"][0]["significant"], name
    assert [from_study[name]["method"]["name"] for name in ("preference", "order", "extremes")] == [
        "bradley-terry",
        "bradley-terry",
        "best-worst",
    ]
    assert {option["option"] for option in from_study["faults"]["options"]} == {"long", "vague", "rude"}
    for suffix in ("csv", "xlsx", "jsonl"):
        export_ratings(study, tmp_path / f"out.{suffix}", everything=False)
        assert analyze(read_ratings(tmp_path / f"out.{suffix}")).to_dict()["questions"] == from_study
    refresh_results(study)
    assert json.loads((report_folder(study) / "results.json").read_bytes())["questions"] == from_study
    report = (report_folder(study) / "report.html").read_text(encoding="utf-8")
    assert all(name in report for name in from_study)
