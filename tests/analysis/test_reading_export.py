import pandas as pd
import pytest

from analysis.errors import InputError
from analysis.ratings import Kind, Question
from analysis.reading import ratings_from_table, read_ratings
from analysis.table_writer import write_table
from tests.analysis.exports import default_export, full_export


def test_an_export_says_what_its_questions_are():
    assert ratings_from_table(full_export(every_kind=True)).questions == (
        Question("natural"),
        Question("effort", lower_is_better=True),
        Question("tone", Kind.LABEL),
        Question("faults", Kind.LABELS),
        Question("preferred", Kind.PREFERENCE),
        Question("ranked", Kind.RANK),
        Question("extremes", Kind.BEST_WORST),
        Question("errors", Kind.SPANS),
    )


def test_answers_that_were_left_out_keep_their_value_and_reason():
    table = full_export()
    ratings = ratings_from_table(table)
    assert ratings.answers["natural"].tolist() == table["natural_raw"].tolist()
    expected = [row or answer or "" for row, answer in table[["left_out", "natural_left_out"]].to_numpy()]
    assert ratings.left_out["natural"].astype(object).fillna("").tolist() == expected
    assert ratings.rows["control_passed"].value_counts().to_dict() == {1: 48, 0: 8}
    assert set(ratings.rows["seconds"]) == {15}  # 60 seconds for three items and a control.


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "xlsx"])
def test_a_saved_export_is_the_stored_study(tmp_path, suffix):
    table = full_export(systems=("=A", "-b", "007"), raters=2, sources=3, every_kind=True)
    write_table(tmp_path / f"all.{suffix}", list(table.columns), table.to_numpy().tolist())
    saved, stored = read_ratings(tmp_path / f"all.{suffix}"), ratings_from_table(table)
    for part in ("rows", "answers", "left_out"):
        pd.testing.assert_frame_equal(getattr(saved, part), getattr(stored, part))
    assert saved.questions == stored.questions


def test_an_items_own_columns_have_no_special_meaning():
    table = default_export(full_export()).drop(columns="system").assign(team="x", score=3, text_raw="y")
    ratings = ratings_from_table(table)
    assert "system" not in ratings.rows
    assert list(ratings.answers) == ["natural", "effort"]


def test_a_study_may_have_no_ratings_or_no_questions():
    table = full_export()
    assert ratings_from_table(table.iloc[:0]).answers.shape == (0, 2)
    free_text = table.drop(columns=[name for name in table if name.startswith(("natural", "effort"))])
    assert ratings_from_table(free_text).questions == ()


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        ("left_out", "bored", "is not one of control"),
        ("effort_kind", "rank", "a question has one kind"),
        ("effort_kind", "colour", "is not one of number"),
        ("errors", "[1", "is not a JSON list of spans"),
    ],
)
def test_a_damaged_export_is_refused(column, value, message):
    table = full_export(raters=1, sources=2, every_kind=True)
    table.loc[1, column] = value
    with pytest.raises(InputError, match=f'row 1, column "{column}": .*{message}'):
        ratings_from_table(table)


def test_an_export_whose_header_was_tidied_into_words_keeps_its_questions():
    table = full_export()
    table["effort_kind"] = "Lower_is_better"
    tidied = ratings_from_table(table.rename(columns=lambda name: name.replace("_", " ").title()))
    assert [(each.name, each.lower_is_better) for each in tidied.questions] == [
        ("Natural", False),
        ("Effort", True),
    ]
