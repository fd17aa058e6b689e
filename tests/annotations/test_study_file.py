import json

import pytest
from django.contrib.auth.models import User
from openpyxl import Workbook

from analysis.errors import InputError
from annotations.definition.study_file import read_study_file, write_study_file
from annotations.domain.drafts import STARTERS, starter_definition
from annotations.domain.opening import create_from_file
from annotations.models import Item, Study
from tests.support.studies import EVERY_TYPE, NONSENSE, QUALITY, TEST, item_rows, make_study, write_study

SMALLEST = """\
title: T
slug: t
items:
  file: items.csv
questions:
  - name: q
    prompt: Good?
    options: {1: No, 2: Yes}
"""


def read(text):
    return read_study_file(text.encode(), "study.yaml")


def test_text_stays_as_typed():
    definition = read(
        SMALLEST.replace("title: T", "title: 007").replace("2: Yes", "2: true, 3: null, 4: 1.50")
    )

    assert definition.title == "007"
    assert definition.questions[0].options == {1: "No", 2: "true", 3: "null", 4: "1.50"}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_by_notepad_reads_the_same(encoding):
    saved = SMALLEST.replace("\n", "\r\n").encode(encoding)

    assert read_study_file(saved, "study.yaml") == read(SMALLEST)


@pytest.mark.parametrize(
    ("extra", "message"),
    [
        ("taks: {items: 3}", r"study.yaml, line 9: taks: there is no such setting \(did you mean task\?\)"),
        ("task: {items: many}", "line 9: task › items: expected a whole number"),
        ("    abstian: 1", r"did you mean abstain\?"),
        ("controls: [{name: c, flie: c.csv}]", r"did you mean file\?"),
        ("  - {name: t, type: text, prompt: Say it, please}", "line 9: “please” has no value. Put quotes"),
        ("task: 8", "line 9: task: expected names with values"),
        ("title: again", "line 9: title is given twice"),
        ("    abstain: 0", "line 6: questions › #1: abstain is 0, which is not one of the options"),
        ("    keep_if: qq > 1", r"line 9: questions › #1 › keep_if: there is no question named qq \(did you"),
        ("    keep_if: q >", "line 9: questions › #1 › keep_if: cannot read the condition"),
        ("    show_if: q > 1", "q is not always answered by then"),
        ("  - {name: Q, type: text, prompt: Again}", "another question already uses the name"),
        ("  - {name: rater, type: text, prompt: Who}", "already has a column named rater"),
        ("  - {name: x, type: likert, prompt: X}", "its type must be one of: scale, "),
        ("controls: [{name: c, file: c.csv, expect: q > 2}]", "no answer to q can meet “q > 2”"),
        ("  - {name: s, type: slider, prompt: S, keep_if: s > 100}", "no answer to s can meet “s > 100”"),
        ("  - {name: m, type: multiple_choice, prompt: M, options: [a, b], keep_if: m != A}", "“m == A”"),
        ("  - {name: h, prompt: H, options: [0, 0.5, 1]}", "levels are whole numbers"),
        (
            "  - {name: p, type: pairwise, prompt: P}\ncontrols: [{name: c, file: c.csv, expect: p == 1}]",
            "cannot all meet this",
        ),
        (
            "  - {name: n, prompt: N, options: [1, 2], show_if: q > 1}\n"
            "controls: [{name: c, file: c.csv, expect: n < 2}]",
            "may leave n unanswered",
        ),
        ("controls: [{name: c}]", "a control needs a file"),
        (
            "qualification: {questions: [{prompt: P, options: [a, b], answer: c}]}",
            "“c” is not one of the options",
        ),
        ("qualification: {pass_mark: 80}", "pass_mark: this must be at most 1"),
        ("seed:\xa01", "line 9: .*no-break space"),
        ("instructions: a\x0cb", "line 9: remove the control character U.000C"),
        ("instructions: Note: read this", "line 9: this is not valid YAML"),
        ('instructions: "a\\0b"', "null character"),
        ("seed: &a [*a]", "nests or repeats"),
    ],
)
def test_a_fault_is_named_with_its_line(extra, message):
    with pytest.raises(InputError, match=message):
        read(SMALLEST + extra)


def test_aliases_cannot_blow_a_small_file_up():
    levels = [f"k{n}: &k{n} [{', '.join([f'*k{n - 1}' if n else 'x'] * 10)}]" for n in range(9)]

    with pytest.raises(InputError, match="nests or repeats"):
        read("\n".join(levels))


def test_a_written_file_reads_back_the_same(tmp_path):
    path = write_study(
        tmp_path,
        questions=EVERY_TYPE,
        controls=[NONSENSE],
        qualification=TEST,
        instructions="No\n\n  - yes: 007 # हिन्दी",
        consent="null",
        pay={"reward": "0.10"},
        checking={"trust_after": 2},
        practice=[{"text": ["a", "b"], "feedback": "off"}],
    )

    full = read(path.read_text(encoding="utf-8"))
    stopping = read(write_study(tmp_path, stop_early={"negligible": 0.1}).read_text(encoding="utf-8"))

    for definition in (full, stopping, *map(starter_definition, STARTERS)):
        assert read(write_study_file(definition)) == definition


def test_items_read_the_same_from_every_format(tmp_path):
    rows = [
        {"Text": "NA", "System": "007", "note": "null"},
        {"Text": 'a, "b"\nc', "System": "x", "note": "1"},
    ]
    write_study(tmp_path, rows=rows)
    (tmp_path / "items.tsv").write_text('Text\tSystem\tnote\nNA\t007\tnull\n"a, ""b""\nc"\tx\t1\n')
    (tmp_path / "items.jsonl").write_text("\n".join(map(json.dumps, rows)))
    book = Workbook()
    for row in (list(rows[0]), *(list(row.values()) for row in rows)):
        book.active.append(row)
    book.save(tmp_path / "items.xlsx")

    for suffix in ("csv", "tsv", "jsonl", "xlsx"):
        study = make_study(tmp_path, rows=rows, slug=suffix, items={"file": f"items.{suffix}"})
        assert list(study.items.order_by("number").values_list("text", "system", "columns")) == [
            ("NA", "007", {"note": "null"}),
            ('a, "b"\nc', "x", {"note": "1"}),
        ]


@pytest.mark.parametrize(
    ("definition", "message"),
    [
        ({"rows": [{"sentence": "a", "system": "x"}]}, "items.csv: there is no column named text"),
        (
            {"rows": [*item_rows(1), {"text": " ", "system": "x"}]},
            "items.csv, row 4: the column text is empty",
        ),
        ({"rows": [*item_rows(1), {"text": "a", "system": ""}]}, "row 4: the column system is empty"),
        ({"items": {"file": "absent.csv"}}, "absent.csv: no such file"),
        ({"items": {"file": "items.csv", "context": ["system"]}}, "raters would see the column system"),
        ({"items": {"file": "items.csv", "id": "source"}}, "row 3: the id src1 is already in use"),
        (
            {"items": {"file": "items.csv", "context": ["source"]}, "controls": [NONSENSE]},
            "nonsense.csv: there is no column named source.*would stand out",
        ),
        (
            {"controls": [NONSENSE | {"per_task": 7}]},
            "needs 7 different controls from this file, but it has 6",
        ),
        (
            {"questions": EVERY_TYPE, "rows": item_rows(2)[:3]},
            "items.csv: item 3 .* is the only one of its source",
        ),
        ({"questions": [QUALITY, EVERY_TYPE[-1]], "controls": [NONSENSE]}, "its controls must come in sets"),
    ],
)
def test_a_fault_in_a_table_stores_nothing(tmp_path, definition, message):
    with pytest.raises(InputError, match=message):
        make_study(tmp_path, **definition)

    assert (Study.objects.count(), Item.objects.count(), User.objects.count()) == (0, 0, 0)


def test_a_slug_is_used_once(tmp_path):
    make_study(tmp_path)

    with pytest.raises(InputError, match="a study named study already exists"):
        make_study(tmp_path)


def test_the_researcher_is_told_about_split_sources_and_repeated_rows(tmp_path):
    rows = item_rows(4, ("a", "b", "c"))
    _, notes = create_from_file(write_study(tmp_path, rows=rows[:-1] + rows[-2:-1]))

    assert [note[:30] for note in notes] == [
        "1 of 4 sources are split over ",
        "1 items repeat the text, syste",
    ]
