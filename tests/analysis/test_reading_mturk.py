import csv
import json

import pandas as pd
import pytest

from analysis.errors import InputError
from analysis.ratings import Kind
from analysis.reading import ratings_from_table, read_ratings
from tests.needs import shared_data


def batch(*assignments):
    fixed = {"HITId": "H1", "AssignmentStatus": "Approved", "WorkTimeInSeconds": "30"}
    rows = [
        {**fixed, "AssignmentId": f"A{n}", "WorkerId": f"W{n}", **row} for n, row in enumerate(assignments)
    ]
    return pd.DataFrame(rows, index=range(2, 2 + len(rows)))


def raw_rows(name):
    with shared_data(name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_each_answer_of_the_real_batch_rates_its_input():
    expected = [
        (row["WorkerId"], row[f"Input.sent0{n}"].strip(), float(row[f"Answer.sent0{n}"]))
        for row in raw_rows("mturk/acceptability_batch.csv")
        for n in range(5)
        if row[f"Answer.sent0{n}"]
    ]
    ratings = read_ratings(shared_data("mturk/acceptability_batch.csv"))
    found = ratings.rows[["rater", "text"]].assign(score=ratings.answers["score"]).dropna()
    assert sorted(found.itertuples(index=False, name=None)) == sorted(expected)
    assert ratings.rows["item"].nunique() == len({text for _, text, _ in expected})


def test_each_key_of_the_real_task_answers_is_a_question_about_the_hit():
    forms = [json.loads(row["Answer.taskAnswers"])[0] for row in raw_rows("mturk/task_answers_batch.csv")]
    ratings = read_ratings(shared_data("mturk/task_answers_batch.csv"))
    assert ratings.answers.to_dict("list") == {
        name: [float(max(form[name], key=form[name].get)) for form in forms] for name in forms[0]
    }
    assert ratings.rows["item"].nunique() == 20


@pytest.mark.parametrize("model", ["Input.model{}", "Input.out{}_model"])
def test_inputs_that_go_with_a_rated_one_follow_it(model):
    shown = {"Input.out1": "same", "Input.out2": "same", model.format(1): "A", model.format(2): "B"}
    ratings = ratings_from_table(
        batch({**shown, "Input.source": "s", "Answer.out1": "4", "Answer.out2": "2"})
    )
    assert ratings.rows[["system", "source", "seconds"]].to_numpy().tolist() == [
        ["A", "s", 15],
        ["B", "s", 15],
    ]
    assert ratings.rows["item"].nunique() == 2


def test_a_word_among_the_scores_is_traced_to_its_own_column():
    shown = {"Input.a": "x", "Input.b": "y", "Answer.a": "1"}
    with pytest.raises(InputError, match=r'row 3, column "Answer.b": "good"'):
        ratings_from_table(batch({**shown, "Answer.b": "2"}, {**shown, "Answer.b": "good"}))


def test_plain_answers_buttons_and_boxes_are_questions_but_comments_are_not():
    def answers(n):
        return {
            "Input.model": "A",
            "Answer.fluency": str(n),
            "Answer.tone.warm": str(n % 2 == 0).lower(),
            "Answer.tone.cold": str(n % 2 == 1).lower(),
            "Answer.taskAnswers": json.dumps(
                [{"errors": {"a": True, "b": n > 1}, "topic": {"label": "xy"[n % 2]}}]
            ),
            "Answer.comment": f"remark {n}",
        }

    ratings = ratings_from_table(batch(*map(answers, range(4))))
    kinds = {question.name: question.kind for question in ratings.questions}
    assert kinds == {"fluency": Kind.NUMBER, "tone": Kind.LABEL, "errors": Kind.LABELS, "topic": Kind.LABEL}
    assert ratings.answers.iloc[3].tolist() == [3, "cold", '["a", "b"]', "y"]
    assert ratings.columns["system"] == "Input.model"
    assert "free text: comment" in ratings.notes[0]
    assert list(ratings_from_table(batch(*map(answers, range(4))), score="Answer.fluency").answers) == [
        "fluency"
    ]


def test_a_rejected_assignment_is_excluded():
    ratings = ratings_from_table(batch({"Answer.q": "1"}, {"Answer.q": "2", "AssignmentStatus": "Rejected"}))
    assert ratings.left_out["q"].dropna().to_dict() == {1: "excluded"}


def test_broken_task_answers_are_refused():
    with pytest.raises(InputError, match=r'row 2, column "Answer.taskAnswers"'):
        ratings_from_table(batch({"Answer.taskAnswers": '[{"q": '}))
