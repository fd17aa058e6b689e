import datetime
import json
import sys
from pathlib import Path

import pandas as pd
import pytest
import xlsxwriter
from openpyxl import Workbook

from analysis import table_limits
from analysis.cells import column_numbers
from analysis.errors import InputError
from analysis.tables import find_column, read_table, table_parts

HEADER = ["rater", "text", "score"]
ROWS = [["007", "NA", "3.5"], ["null", "Qué tal, amigo", "-4"], ["r3", "", "2"]]


def saved(tmp_path, content, name="t.csv"):
    path = tmp_path / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def workbook(tmp_path, **sheets):
    book = Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(tmp_path / "t.xlsx")
    return tmp_path / "t.xlsx"


CLEAN = 'rater,text,score\n007,NA,3.5\nnull,"Qué tal, amigo",-4\nr3,,2\n'
SEMICOLONS = "rater;text;score\n007;NA;3,5\nnull;Qué tal, amigo;-4\nr3;;2\n"
TABS = "rater\ttext\tscore\n007\tNA\t3.5\nnull\tQué tal, amigo\t-4\nr3\t\t2\n"
SAVED_AS = {
    "clean": CLEAN,
    "byte-order mark": "\ufeff" + CLEAN,
    "Windows line ends": CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "semicolons and decimal commas": SEMICOLONS,
    "sep line": "sep=;\n" + SEMICOLONS,
    "tabs": TABS,
    "spaces after separators": 'rater, text , score\n007, NA, 3.5\nnull, "Qué tal, amigo", -4\nr3, , 2\n',
    "blank rows": "\n" * 100 + CLEAN.replace("\nr3", "\n  \n,,\nr3") + ",,\n\n",
    "blank row under the header": CLEAN.replace("score\n", "score\n\n"),
    "blank columns": "".join(f",{line},\n" for line in CLEAN.splitlines()),
    "title": "Pilot ratings\n" + CLEAN,
    "title saved by a spreadsheet": "Pilot ratings,,\n,,\n" + CLEAN,
    "title with a comma": "Ratings, pilot\n\n" + SEMICOLONS,
    "export details": "Exported by,Ana\nDate,2024-01-02\n\n" + CLEAN,
    "Excel's Unicode Text": TABS.replace("\n", "\r\n").encode("utf-16"),
    "two files joined": "\ufeff" + CLEAN.replace("r3", "\ufeffrater,text,score\nr3"),
    "total": CLEAN + "Total,,1.5\n",
    "mean and note": SEMICOLONS + "\nMittelwert;;0,50\nAsked in May\n",
    "remark": CLEAN + "# Exported by Ana\n",
}


@pytest.mark.parametrize("way", SAVED_AS)
def test_a_csv_file_reads_the_same_however_it_was_saved(tmp_path, way):
    table = read_table(saved(tmp_path, SAVED_AS[way]))
    assert list(table.columns) == HEADER
    assert table.to_numpy().tolist() == ROWS


def test_the_index_is_the_row_that_a_spreadsheet_shows(tmp_path):
    table = read_table(saved(tmp_path, 'Title\n\na,b,c\n1,"two\nlines",3\n\n4,5,6\n'))
    assert table["b"].to_dict() == {4: "two\nlines", 6: "5"}
    assert table.attrs["notes"] == ("Took row 3 as the header.",)


def test_the_upper_of_two_header_rows_is_skipped(tmp_path):
    table = read_table(saved(tmp_path, "Details,,Ratings\nrater,text,score\n" + "a,b,1\n" * 3))
    assert (list(table.columns), len(table)) == (HEADER, 3)


def test_what_is_skipped_below_a_long_table_is_told(tmp_path):
    rows = "".join(f"r,word,{n}\n" for n in range(1, 1001))
    path = saved(
        tmp_path, f"who,what,n\n{rows}who,what,n\nTotal,,500500\n\nFrom the pilot,,\n" + ",,\n" * 1500
    )
    table = read_table(path)
    assert len(table) == 1000
    assert table.attrs["notes"] == (
        "Skipped the header where it is repeated, first in row 1002.",
        'Took rows 1003 to 1005 as a total or a note below the table: "Total".',
    )
    assert pd.concat(table_parts(path)()).equals(table)


@pytest.mark.parametrize(
    "content",
    [
        "word,n\nthe,50\nof,20\ntotal,3\n",
        "word,A,B\nkind,1,2\nrude,5,3\nmean,3,5\n",
        "system,score\nAverage,2\nBest,4\nAverage,3\n",
        "text,expect\nuno,q < 2\ndos,q < 2\n\ntres,\n",
        "word\nuno\nsentence\ntres\n",
        "A,B\nB,A\nA,B\nA,A\n",
        "text\nuno\ntext\n\n# tres\n",
    ],
)
def test_last_rows_that_may_be_data_are_kept(tmp_path, content):
    assert len(read_table(saved(tmp_path, content))) == 3


@pytest.mark.parametrize(
    ("texts", "counts", "numbers"),
    [
        (["1,250", "3"], False, [None, 3]),
        (["1,250", "3,5"], False, [1.25, 3.5]),
        (["1,250", "3.5"], False, [None, 3.5]),
        (["1.250", "3,5"], False, [None, 3.5]),
        (["1.250", "NA"], False, [1.25, None]),
        (["1,250", "1,000.5"], False, [1250, 1000.5]),
        (["1.250", "-1.000,5"], False, [1250, -1000.5]),
        (["1\u00a0250", "1'000.5", "1,00,0", "－２．５"], False, [1250, 1000.5, None, -2.5]),
        (["12.000", "950"], True, [None, 950]),
        (["12.000", "1.234.567"], True, [12_000, 1_234_567]),
        (["12.125", "0.5"], True, [12.125, 0.5]),
    ],
)
def test_a_mark_between_digits_means_what_the_rest_of_its_column_shows(texts, counts, numbers):
    assert column_numbers(texts, counts=counts) == numbers


def test_a_long_file_keeps_its_rows_and_their_numbers(tmp_path):
    lines = [f"{n},x{n % 7}" if n % 400 else "" for n in range(2, 1300)]
    table = read_table(saved(tmp_path, "\n".join(["n,x", *lines])))
    assert table["n"].to_dict() == {n: str(n) for n in range(2, 1300) if n % 400}


@pytest.mark.parametrize(
    "sentences",
    [
        ['"He left', "second", "third"],
        ['"He left', "second", 'and came back"'],
        ['"Hello," she said', "second"],
        ['"Hello."', "second"],
        ['a 5" nail', '"x"'],
    ],
)
@pytest.mark.parametrize("layout", ["{}\t1", "1\t{}", "{}"])
def test_quotation_marks_in_a_plain_tsv_are_text(tmp_path, sentences, layout):
    lines = [layout.format("text").replace("1", "n"), *map(layout.format, sentences)]
    assert read_table(saved(tmp_path, "\n".join(lines), "t.tsv"))["text"].tolist() == sentences


def test_a_spreadsheets_tsv_may_quote_its_cells(tmp_path):
    path = saved(tmp_path, 'text\tn\n"two\nlines"\t1\n"say ""hi"""\t2\n', "t.tsv")
    assert read_table(path)["text"].tolist() == ["two\nlines", 'say "hi"']


@pytest.mark.parametrize("name", ["t.csv", "t.tsv"])
@pytest.mark.parametrize("top", ["text", "Hinglish", "Pilot, May\n\nSentence", "# Exported: today\ntext"])
def test_one_column_of_sentences_is_not_split_at_their_punctuation(tmp_path, name, top):
    sentences = ["Hola, friend", "Yes, no, maybe", "One; two", "It costs 1,50"]
    table = read_table(saved(tmp_path, "\n".join([top, *sentences]), name))
    assert table.to_dict("list") == {top.split()[-1]: sentences}


def test_commas_in_the_text_of_a_semicolon_file_stay(tmp_path):
    table = read_table(saved(tmp_path, "text;n\n1,5;1,5\nwell, no;2\n"))
    assert table.to_dict("list") == {"text": ["1,5", "well, no"], "n": ["1.5", "2"]}


def test_a_column_without_a_name_keeps_its_data(tmp_path):
    table = read_table(saved(tmp_path, ",a,b\n0,x,\n1,y,\n"))
    assert table.to_dict("list") == {"column 1": ["0", "1"], "a": ["x", "y"], "b": ["", ""]}


def test_mturk_may_leave_off_the_last_cells_of_a_row(tmp_path):
    table = read_table(saved(tmp_path, "HITId,Answer.a,Answer.b,Approve,Reject\nH1,1,2\nH2,3\n"))
    assert table["Answer.b"].tolist() == ["2", ""]


def test_json_lines_values_become_the_text_that_was_typed(tmp_path):
    records = [{"id": "007", "n": 3.0, "tags": ["é"]}, {"n": 0.25, "id": None, "ok": True}]
    table = read_table(saved(tmp_path, "\n\n".join(map(json.dumps, records)), "t.JSONL"))
    assert table.to_dict("index") == {
        1: {"id": "007", "n": "3", "tags": '["é"]', "ok": ""},
        3: {"id": "", "n": "0.25", "tags": "", "ok": "true"},
    }
    as_array = read_table(saved(tmp_path, json.dumps(records, indent=1), "t.json"))
    assert as_array.to_numpy().tolist() == table.to_numpy().tolist()


def test_a_workbook_is_read_past_its_notes_sheet_and_title(tmp_path):
    rows = [["Pilot"], [], [None, *HEADER], [None, "007", "NA", 3.5], [None, "null", ROWS[1][1], -4.0]]
    table = read_table(workbook(tmp_path, Notes=[["Read me"]], Data=[*rows, [None, "r3", None, 2]]))
    assert (list(table.columns), list(table.index)) == (HEADER, [4, 5, 6])
    assert table.to_numpy().tolist() == ROWS
    assert 'Read the sheet "Data", not "Notes".' in table.attrs["notes"]


def test_a_sheets_dates_truth_values_errors_and_merged_cells_read_as_they_are_shown(tmp_path):
    book = Workbook()
    for row in (
        ["Pilot"],
        ["system", "when", "ok"],
        ["A", datetime.date(2024, 1, 2), True],
        [None, datetime.datetime(2024, 1, 2, 3, 4), "#DIV/0!"],
        [None, datetime.time(3, 4), False],
    ):
        book.active.append(row)
    book.active.merge_cells("A1:C1")
    book.active.merge_cells("A3:A4")
    book.save(tmp_path / "t.xlsx")

    assert read_table(tmp_path / "t.xlsx").to_dict("list") == {
        "system": ["A", "A", ""],
        "when": ["2024-01-02", "2024-01-02T03:04:00", "03:04:00"],
        "ok": ["true", "#DIV/0!", "false"],
    }


@pytest.mark.parametrize("suffix", ["xls", "ods"])
def test_other_workbooks_are_read(suffix):
    # LibreOffice 7.4 saved HEADER and ROWS below a title.
    table = read_table(Path(__file__).with_name("workbooks") / f"pilot.{suffix}")
    assert (list(table.columns), table.to_numpy().tolist()) == (HEADER, ROWS)


def test_a_sheet_that_repeats_one_long_text_is_refused_without_filling_the_memory(tmp_path, monkeypatch):
    if sys.platform != "linux":
        pytest.skip("only Linux bounds a process's memory")
    monkeypatch.setattr(table_limits, "_LEAST_MEMORY", 200_000_000)
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        book.add_worksheet().write_column(0, 0, ["x" * 30_000] * 10_000)

    with pytest.raises(InputError, match="within the memory"):
        read_table(tmp_path / "t.xlsx")


def test_a_table_spread_over_sheets_is_refused_rather_than_half_read(tmp_path):
    with pytest.raises(InputError, match='sheets "One" and "Two"'):
        read_table(workbook(tmp_path, One=[["May"], HEADER, *ROWS], Two=[["June"], HEADER, ROWS[0]]))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", "a,b\n1,2\n3,4,5\n6,7\n", "row 3: 3 cells, but the header has 2"),
        ("t.csv", "a,b\n1,2,3\n4,5,6\n", "row 2: 3 cells, but the header has 2"),
        ("t.csv", "a,b,c\n1,2,3\n4,5\n6,7,8\n", "row 3: 2 cells, but the header has 3"),
        ("t.csv", "text\nHola,1\nYes,2\n", "row 2: 2 cells, but the header has 1.*quotation.*tsv"),
        ("t.csv", 'a,b\n1,2\n"open,4\n5,6\n', "line 3: a cell opens with a quotation mark"),
        ("t.csv", "Score,b,score \n1,2,3\n", 'row 1: two columns are named "score"'),
        ("t.csv", "a,b\n1,2\n3,café\n".encode("cp1252"), "line 3: the text is not UTF-8"),
        ("t.csv", "a,b\r1,2\r3,café\r".encode("mac-roman"), "line 3: the text is not UTF-8"),
        ("t.csv", "\n,,\n", "the file is empty"),
        ("t.jsonl", "", "the file is empty"),
        ("t.jsonl", '{"a": 1}\n{"a": 2,}\n', "line 2, character 9: not valid JSON"),
        ("t.jsonl", '{"a": 1}\n[2]\n', "line 2: expected an object"),
        ("t.jsonl", '{"a": "\\ud83d"}\n', "line 1: .* half of a character"),
        ("t.xlsx", "a,b\n1,2\n", "not a readable workbook"),
        ("t.numbers", "anything", "Save it as .csv"),
    ],
)
def test_a_bad_file_is_refused_with_its_name_the_place_and_the_cause(tmp_path, name, content, message):
    with pytest.raises(InputError, match=f"^upload-{name}.*{message}"):
        read_table(saved(tmp_path, content, name), name=f"upload-{name}")


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"gone\.csv: no such file"):
        read_table(tmp_path / "gone.csv")


def test_an_uploads_name_gives_its_format(tmp_path):
    assert read_table(saved(tmp_path, TABS, "tmp123"), name="items.tsv").to_numpy().tolist() == ROWS


def test_columns_are_found_in_the_order_asked_whatever_their_case(tmp_path):
    table = read_table(saved(tmp_path, "Sentence, TEXT \na,b\n"))
    assert find_column(table, "text", "sentence") == "TEXT"
    assert find_column(table, "system") is None


@pytest.mark.parametrize("name", ["late.csv", "late.jsonl"])
def test_a_table_read_in_parts_follows_what_only_its_last_row_shows(tmp_path, name):
    lines = {
        "late.csv": ["a;b;", *["1,5;2,5;"] * 1200, "", "1,5;two;note"],
        "late.jsonl": ['{"a": 1.5, "b": "2,5"}'] * 1200 + ['{"a": 1.5, "b": "two", "column 3": "note"}'],
    }[name]
    (tmp_path / name).write_text("\n".join(lines))

    parts = list(table_parts(tmp_path / name)())

    assert max(map(len, parts)) <= 500
    assert parts[1].iloc[0].to_dict() == {"a": "1.5", "b": "2,5", "column 3": ""}
    assert pd.concat(parts).equals(read_table(tmp_path / name))
