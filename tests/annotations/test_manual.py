"""The manual's study files are real ones."""

import re

from annotations.definition.study_file import read_study_file
from annotations.domain.opening import create_from_file
from tests.needs import ROOT
from tests.support.studies import item_rows, write_rows


def examples(page):
    return re.findall(r"```yaml\n(.*?)```", (ROOT / "docs" / page).read_text(encoding="utf-8"), re.DOTALL)


def test_the_example_study_opens_with_its_practice(tmp_path):
    write_rows(tmp_path / "items.csv", [row | {"english": "a gloss"} for row in item_rows(8)])
    for name in ("other.csv", "real.csv"):
        write_rows(tmp_path / name, [{"text": name, "english": "a gloss"}])
    (tmp_path / "study.yaml").write_text("".join(examples("study-file.md")[:2]), encoding="utf-8")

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


def test_every_link_in_the_manual_leads_somewhere():
    for page in (ROOT / "README.md", *(ROOT / "docs").glob("*.md")):
        for target, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text(encoding="utf-8")):
            path = page.parent / target if target else page
            assert path.exists(), (page.name, target)
            headings = (
                re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE) if anchor else []
            )
            anchors = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
            assert not anchor or anchor in anchors, (page.name, anchor)
