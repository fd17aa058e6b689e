"""The manual's study files are real ones."""

import pytest

from annotations.definition.study_file import read_study_file
from annotations.domain.opening import create_from_file
from tests.support.manual import blocks, write_example_study


def examples(page):
    return blocks(page, "yaml")


@pytest.mark.django_db
def test_the_example_study_opens_with_its_practice(tmp_path, settings):
    settings.HOME = tmp_path
    write_example_study(tmp_path).write_text("".join(examples("study-file.md")[:2]), encoding="utf-8")

    study, notes = create_from_file(tmp_path / "study.yaml")

    assert (study.slug, study.task_count, len(study.definition.practice)) == ("spanglish", 2, 1)
    assert notes == [
        "Raters on the open link cannot be paid. For that, use personal links or publish the study."
    ]


def test_the_example_for_prolific_is_read_as_written():
    study = examples("study-file.md")[0].split("pay:")[0] + examples("marketplaces.md")[0]

    assert read_study_file(study.encode(), "study.yaml").prolific.filters == {"age": "18..65"}


def test_the_example_of_scoring_is_read_as_written():
    study = "".join(examples("study-file.md"))

    assert read_study_file(study.encode(), "study.yaml").scoring.selects


def test_the_example_of_stopping_early_is_read_as_written():
    study = read_study_file((examples("study-file.md")[0] + examples("saving.md")[0]).encode(), "study.yaml")

    assert [question.name for question in study.deciding_questions] == ["naturalness"]
    assert (study.stop_early.ratings_per_system, study.checking.trust_after) == (600, 2)
