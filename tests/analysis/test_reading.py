import io

import numpy as np
import pandas as pd
import pytest

from analysis.errors import InputError
from analysis.ratings import Kind, Question
from analysis.reading import ratings_from_table, read_ratings
from tests.needs import shared_data


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        path = tmp_path / "r.csv"
        path.write_text(text.replace(" / ", "\n"), encoding="utf-8")
        return read_ratings(path, **options)

    return read


def names(ratings):
    return [question.name for question in ratings.questions]


def reasons(ratings, question):
    return [reason if isinstance(reason, str) else None for reason in ratings.left_out[question]]


# The sizes are those that the data's own README gives.
@pytest.mark.parametrize(
    ("file", "columns", "questions", "sizes"),
    [
        (
            "rankme_likert.csv",
            {"rater": "_worker_id", "system": "team", "source": "mr_id", "text": "ref"},
            ["informativeness", "naturalness", "quality"],
            {"item": 300, "system": 3},
        ),
        (
            "webnlg2020.csv",
            {"rater": "rater", "system": "system", "source": "source"},
            ["Correctness", "DataCoverage", "Fluency", "Relevance", "TextStructure"],
            {"system": 17, "rater": 88},
        ),
        (
            "wmt21_zu-xh.tsv",
            {"rater": "WorkerId", "system": "sys_id", "source": "sid"},
            ["score"],
            {"system": 5},
        ),
        (
            "wmt22_de-en.tsv",
            {
                "rater": "WorkerId",
                "system": "sys_id",
                "source": "sid",
                "assignment": "hit",
                "seconds": "time",
            },
            ["score"],
            {"rater": 151},
        ),
    ],
)
def test_real_files_need_no_options(file, columns, questions, sizes):
    ratings = read_ratings(shared_data(f"ratings/{file}"))
    assert (ratings.columns, names(ratings)) == (columns, questions)
    assert {role: ratings.rows[role].nunique() for role in sizes} == sizes


def test_wmts_types_are_controls(read):
    ratings = read(
        "WorkerId,hit,sys_id,type,sid,score,time / w,1,A,SYSTEM,1,70,60 / w,1,A,BAD_REF,1,20,60 / "
        "w,1,A,REPEAT,1,75,60 / w,1,B,SYSTEM,1,30,60 / w,1,B,BAD_REF,1,30,60 / w,1,B,REF,1,99,60"
    )
    assert reasons(ratings, "score") == [None, "control", "control", None, "control", "control"]
    assert ratings.rows["control_kind"].dropna().tolist() == ["degraded", "repeat", "degraded", "file"]
    assert ratings.rows["control_passed"].dropna().to_dict() == {1: 1, 4: 0}
    assert ratings.rows["item"][2] == ratings.rows["item"][0]
    assert ratings.rows["seconds"].tolist() == [10] * 6


def test_a_column_of_yes_and_no_marks_controls(read):
    ratings = read("rater,item,is_gold,score / a,1,FALSE,3 / a,2,TRUE,1")
    assert reasons(ratings, "score") == [None, "control"]


def test_named_columns_are_found_whatever_their_case(read):
    ratings = read(
        "Who,What,Maker,Q 1,Q 2 / a,x,S,1,2", rater="who", item="WHAT", system="maker", score="q 2"
    )
    assert ratings.columns == {"rater": "Who", "item": "What", "system": "Maker"}
    assert names(ratings) == ["Q 2"]
    assert (ratings.column("MAKER"), ratings.column("q 1")) == ("system", "Q 1")


def test_none_stops_a_column_from_being_found(read):
    assert "system" not in read("rater,item,team,score / a,x,red,1", system="none").rows


def test_item_numbers_that_systems_share_are_sources(read):
    rows = read("rater,item,system,score / a,1,A,3 / a,1,B,4 / b,1,A,2").rows
    assert (rows["item"].nunique(), rows["source"].nunique()) == (2, 1)


def test_the_compared_column_tells_versions_of_an_item_apart_but_a_raters_trait_does_not(read):
    text = "rater,item,variant,native,score / a,1,x,yes,3 / a,1,y,yes,4 / b,1,x,no,2"
    assert read(text, by="variant").rows["item"].nunique() == 2
    assert read(text, by="native").rows["item"].nunique() == 1


def test_segments_are_numbered_within_documents(read):
    rows = read("rater,system,doc_id,seg_id,score / a,A,d1,1,3 / a,A,d2,1,4").rows
    assert rows["source"].nunique() == 2


def test_a_no_break_space_is_a_space_but_another_case_is_only_noted(read):
    ratings = read("rater,item,system,label / a,1,X,very good / a,2,x,very\u00a0good")
    assert ratings.answers["label"].tolist() == ["very good"] * 2
    assert ratings.notes == ("These systems differ only in case, and are kept apart: X, x.",)


def test_two_spellings_of_an_accent_are_one_system(read):
    rows = read("rater,item,system,score / a,1,Caf\u00e9,3 / a,2,Cafe\u0301,4").rows
    assert rows["system"].tolist() == ["Café", "Café"]


def test_ids_times_and_facts_about_items_or_raters_are_not_questions():
    random = np.random.default_rng(0)
    table = pd.DataFrame(
        [(rater, item) for rater in range(4) for item in range(9)], columns=["rater", "item"]
    )
    table = table.assign(
        responseId=range(36),
        length=table["item"] * 3,
        experience=table["rater"] + 2,
        submit_time=random.random(36),
        fluency=random.integers(1, 6, 36),
        adequacy=random.integers(1, 6, 36),
    )
    ratings = ratings_from_table(table)
    assert names(ratings) == ["fluency", "adequacy"]
    assert "Not taken as questions: length, experience." in ratings.notes[0]


def test_a_column_with_the_name_of_a_text_but_numbers_in_it_is_a_question(read):
    assert names(read("rater,item,translation,fluency / a,1,3,4")) == ["translation", "fluency"]


def test_a_column_of_criteria_becomes_questions(read):
    text = "rater,item,criterion,score / a,1,fluency,3 / a,1,adequacy,5 / a,2,fluency,2"
    assert read(text).answers.fillna(-1).to_dict("list") == {"adequacy": [5, -1], "fluency": [3, 2]}
    assert names(read(text, score="fluency")) == ["fluency"]


def test_words_are_labels_and_numbers_can_be(read):
    assert read("worker,task,label / a,1,cat / b,1,NA").answers["label"].tolist() == ["cat", "NA"]
    assert read("rater,item,code / a,1,1 / b,1,other", labels="code").questions == (
        Question("code", Kind.LABEL),
    )


def test_na_among_numbers_is_no_answer_and_is_reported(read):
    ratings = read("rater,item,score / a,1,3 / a,2,NA / a,3,")
    assert reasons(ratings, "score") == [None, "blank", "blank"]
    assert ratings.notes == ('In "score", took "NA" as no answer (1 in all).',)


def test_a_decimal_comma_is_read_when_it_cannot_mark_thousands(read):
    assert read('rater,item,score / a,1,"3,5" / a,2,"1,250"').answers["score"].tolist() == [3.5, 1.25]


def test_keep_and_abstain_leave_answers_out_with_their_reason(read):
    text = "rater,item,understood,natural / a,1,3,4 / a,2,1,5 / a,3,2,0 / a,4,,2 / a,5,3,skip"
    ratings = read(text, keep="Understood > 1", abstain=["natural=0", "SKIP"], lower_is_better="natural")
    assert reasons(ratings, "natural") == [None, "filtered", "abstained", "filtered", "abstained"]
    assert reasons(ratings, "understood") == [None, "filtered", None, "filtered", None]
    assert ratings.answers["natural"].tolist()[:4] == [4, 5, 0, 2]
    assert [question.lower_is_better for question in ratings.questions] == [False, True]


def test_a_metric_is_numbers_and_never_a_question(read):
    ratings = read("rater,item,bleu,fluency / a,1,0.5,3 / a,2,,4", metrics="BLEU")
    assert names(ratings) == ["fluency"]
    assert ratings.rows["bleu"].fillna(-1).tolist() == [0.5, -1]


def test_a_typed_table_gives_what_its_file_gives_and_is_not_changed(read):
    text = "rater,system,source,score,size / 1,A,10,3.5,2 / 2,B,10,,2 / 1,B,11,4,"
    table = pd.read_csv(io.StringIO(text.replace(" / ", "\n"))).set_index(["rater", "system"])
    before = table.copy()
    typed, saved = ratings_from_table(table), read(text)
    for part in ("rows", "answers", "left_out"):
        pd.testing.assert_frame_equal(getattr(typed, part), getattr(saved, part))
    pd.testing.assert_frame_equal(table, before)


@pytest.mark.parametrize(
    ("file", "raters", "items", "answers", "kind"),
    [
        ("krippendorff2011_4x12.csv", 4, 12, 41, Kind.NUMBER),
        ("fleiss1971_diagnoses.csv", 6, 30, 180, Kind.LABEL),
        ("shrout_fleiss1979.csv", 4, 6, 24, Kind.NUMBER),
    ],
)
def test_published_wide_tables(file, raters, items, answers, kind):
    ratings = read_ratings(shared_data(f"agreement/{file}"), wide=True)
    assert ratings.rows[["rater", "item"]].nunique().tolist() == [raters, items]
    assert (len(ratings.rows), ratings.questions) == (answers, (Question("score", kind),))


@pytest.mark.parametrize(
    "text",
    [
        "Ana,Ben / 1,2 / 3,",
        "name,Ana,Ben / one,1,2 / two,3,",
        "item,Ana,Ben,length,avg score,docId / a,1,2,4,1.5,1 / b,3,,5,3,2 / Total,4,2,9,4.5,3",
        ",Ana,Ben / 0,1,2 / 1,3,",
        "system,source,text,Ana,Ben,mean,remarks / A,1,hola,1,2,1.5,odd / B,1,hi,3,,3,",
    ],
)
def test_only_raters_columns_of_a_wide_table_are_raters(read, text):
    ratings = read(text, wide=True)
    assert list(zip(ratings.rows["rater"], ratings.answers["score"], strict=True)) == [
        ("Ana", 1),
        ("Ana", 3),
        ("Ben", 2),
    ]
    assert ratings.rows["item"].nunique() == 2


WIDE = "item,A,B"
GOOD = "rater,item,score / a,1,3 / a,2,4"


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (f"{GOOD} / a,3,good", {}, 'row 4, column "score": "good" is not a number'),
        (f"{GOOD} / a,3,inf", {}, 'row 4, column "score": "inf" is not a number'),
        ("rater,item,fluency / a,1,3 / a,2,4 / a,3,ok", {}, 'row 4, column "fluency": "ok" is not a number'),
        (
            f'{GOOD} / a,3,"1,250"',
            {},
            'row 4, column "score": "1,250" could have a decimal comma or thousands',
        ),
        (f"{GOOD} / ,3,5", {}, 'row 4, column "rater": the cell is blank'),
        (f"{GOOD} / Total,,9", {}, 'row 4, column "item": .*total'),
        (
            GOOD,
            {"score": "fluency"},
            r'no column is named "fluency" \(--score\). The columns are: rater, item, score',
        ),
        (GOOD, {"rater": "judge"}, r'"judge" \(--rater\)'),
        (GOOD, {"by": "length"}, r'"length" \(--by\)'),
        (GOOD, {"by": "system"}, r'"system" \(--by\)'),
        (GOOD, {"keep": "fluency > 1"}, r'"fluency" \(--keep\)'),
        (GOOD, {"keep": "score > 9"}, "no row meets --keep score > 9"),
        (
            "rater,item,bleu,score / a,1,high,3",
            {"metrics": "bleu"},
            'row 2, column "bleu": "high" is not a number',
        ),
        ("rater,item,score / a,1,good", {"lower_is_better": "score"}, "--lower-is-better needs scores"),
        ("item,A,B / 1,2,3", {}, "no column of raters.*--wide"),
        ("rater,score / a,1", {}, "what was rated.*--item"),
        ("rater,item,comment / a,1,hello", {}, "no column of scores.*--score"),
        ("rater,item,score", {}, "no ratings"),
        ("item,A,B / 1,2,3 / 2,3,good / 3,1,1", {"wide": True}, 'row 3, column "B": "good" is not a number'),
        (
            "item,A,B / 1,2,3 / 2,3,3 / Total,5,9",
            {"wide": True},
            'row 4, column "item": "Total" is not an item',
        ),
        (f"{WIDE},size / 1,2,3,30 / 2,3,3,12 / 3,5,4,9 / 4,1,5,22", {"wide": True}, '"size" has far larger'),
        (
            f"{WIDE},comet / 1,2,3,.3 / 2,3,3,.8 / 3,5,4,.9 / 4,1,5,.2",
            {"wide": True},
            '"comet" has fractions',
        ),
        (
            "rater,item,type,score / a,1,SYSTEM,3 / a,1,BAD_REF,1 / a,2,SYS,4",
            {},
            'row 4, column "type": "SYS" is not one of',
        ),
    ],
)
def test_bad_input_names_the_file_the_place_and_the_cause(read, text, options, message):
    with pytest.raises(InputError, match=rf"r\.csv.*{message}"):
        read(text, **options)


def test_a_raters_repeated_rows_are_counted_in_a_note(read):
    rows = "rater,item,score / a,1,3 / b,1,4 / a,2,5"
    assert not any("again" in note for note in read(rows).notes)
    assert any("again in 2 of the rows, first in row 5" in n for n in read(f"{rows} / b,1,4 / a,2,1").notes)


def test_repeats_in_other_assignments_are_not_taken_for_copies(read):
    [note] = read("rater,item,assignment,score / a,1,x,3 / a,1,y,4").notes
    assert note.endswith("Each repeat is in another assignment.")


def test_answers_in_words_beside_scores_are_not_passed_over_in_silence(read):
    rows = [
        f"r{rater},{item},{(rater + item) % 5},{('bad', 'good')[(rater + item) % 2]},genre{item % 2}"
        for rater in range(3)
        for item in range(8)
    ]
    ratings = read(" / ".join(["rater,item,adequacy,fluency,genre", *rows]))
    assert names(ratings) == ["adequacy"]
    assert any(note.startswith("Not taken as questions: fluency. ") for note in ratings.notes)


def test_lower_is_better_says_when_it_turns_nothing_around(read):
    ratings = read("rater,item,score,ter / a,1,3,0.2 / a,2,4,0.1", metrics="ter", lower_is_better="ter")
    assert any('no effect on "ter"' in note for note in ratings.notes)


def test_wide_is_refused_for_a_table_with_a_column_of_raters(read):
    with pytest.raises(InputError, match=r'"rater" seems to say who rated.*leave out --wide'):
        read("rater,item,fluency,adequacy / a,1,3,4 / b,1,4,5", wide=True)
