import csv

from openpyxl import load_workbook

from analysis import analyze, ratings_from_table, read_ratings
from annotations.domain import review
from annotations.domain.export import export_ratings, ratings_frame
from annotations.models import Assignment
from tests.support.raters import ScriptedRater
from tests.support.studies import EVERY_TYPE, NONSENSE, QUALITY, careless, item_rows, make_study


def exported(study, tmp_path, everything=False):
    study.refresh_from_db()
    export_ratings(study, tmp_path / "out.csv", everything=everything)
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_abstentions_and_filtered_answers_are_blank_with_their_raw_value(tmp_path):
    natural = {
        "name": "natural",
        "prompt": "Natural?",
        "options": [0, 1, 2],
        "abstain": 0,
        "keep_if": "quality > 1",
    }
    given = {"kept": (3, 2), "abstained": (3, 0), "filtered": (1, 2)}
    rows = [{"id": text.upper(), "text": text, "length": "007"} for text in given]
    study = make_study(tmp_path, rows=rows, questions=[QUALITY, natural])
    ScriptedRater().do_task(lambda text: dict(zip(("quality", "natural"), given[text], strict=True)))

    table = exported(study, tmp_path)

    assert list(table[0]) == [
        *(
            "rater",
            "assignment",
            "task",
            "item",
            "position",
            "text",
            "id",
            "length",
            "quality",
            "quality_raw",
        ),
        *("natural", "natural_raw", "natural_left_out", "wording", "started_at", "submitted_at", "seconds"),
    ]
    assert {
        row["item"]: (row["natural"], row["natural_raw"], row["natural_left_out"], row["length"])
        for row in table
    } == {
        "KEPT": ("2", "2", "", "007"),
        "ABSTAINED": ("", "0", "abstained", "007"),
        "FILTERED": ("", "2", "filtered", "007"),
    }


def test_only_valid_real_ratings_by_default_and_the_rest_with_reasons(tmp_path, later, owner):
    study = make_study(tmp_path, sources=2, controls=[NONSENSE])
    ScriptedRater().do_task(careless)
    ScriptedRater().do_task()
    grounds = review.Grounds("A colleague testing", owner.pk)
    review.rule_on_assignment(study, Assignment.objects.get(status="valid"), exclude=True, grounds=grounds)
    slow = ScriptedRater()
    slow.start()
    later(31)
    ScriptedRater().do_task()
    slow.hand_in()

    assert [row["rater"] for row in exported(study, tmp_path)] == ["r0004"] * 4
    everything = exported(study, tmp_path, everything=True)
    assert len(everything) == 20
    assert {(row["rater"], row["left_out"], row["reason"]) for row in everything if not row["control"]} == {
        ("r0001", "invalid", "failed a control"),
        ("r0002", "excluded", "A colleague testing"),
        ("r0003", "surplus", "its place was already taken"),
        ("r0004", "", ""),
    }
    assert [(row["left_out"], row["control_passed"]) for row in everything if row["control"]] == [
        ("control", "0")
    ] + [("control", "1")] * 3


def test_an_export_says_that_lower_is_better(tmp_path):
    study = make_study(
        tmp_path, questions=[QUALITY | {"better": "lower"}], controls=[NONSENSE], task={"ratings": 2}
    )
    for _ in range(2):
        ScriptedRater().do_all()
    exported(study, tmp_path)

    from_file = analyze(read_ratings(tmp_path / "out.csv")).to_dict()["questions"]

    assert [system["system"] for system in from_file["quality"]["systems"]] == ["beta", "alpha"]
    assert from_file == analyze(ratings_from_table(ratings_frame(study))).to_dict()["questions"]


def test_an_items_column_never_overwrites_the_tables_own(tmp_path):
    rows = [row | {"quality": "9", "Rater": "them", "text_raw": "x", "control": "y"} for row in item_rows(1)]
    study = make_study(tmp_path, rows=rows)
    ScriptedRater().do_task(careless)

    row = exported(study, tmp_path)[0]

    assert (row["quality"], row["quality_item"], row["rater"], row["Rater_item"]) == (
        "5",
        "9",
        "r0001",
        "them",
    )
    assert list(analyze(read_ratings(tmp_path / "out.csv")).questions) == ["quality"]


def test_a_formula_in_a_comment_is_text_and_a_negative_score_is_a_number(tmp_path):
    questions = [EVERY_TYPE[1], {"name": "comment", "type": "text", "prompt": "Comment"}]
    study = make_study(tmp_path, rows=[{"text": "@SUM(A1)"}], questions=questions)
    ScriptedRater().do_task(lambda text: {"score": -20, "comment": '=HYPERLINK("x")'})

    [row] = exported(study, tmp_path)
    export_ratings(study, tmp_path / "out.xlsx", everything=False)

    assert (row["comment"], row["text"], row["score"]) == ('\'=HYPERLINK("x")', "'@SUM(A1)", "-20")
    cells = {
        head.value: (cell.value, cell.data_type)
        for head, cell in load_workbook(tmp_path / "out.xlsx").active.columns
    }
    assert (cells["comment"], cells["score"]) == (('=HYPERLINK("x")', "s"), (-20, "n"))
