import json

import pandas as pd
import pytest
from openpyxl import Workbook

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


def test_one_column_of_sentences_is_not_split_at_their_punctuation(tmp_path):
    sentences = ["Hola, friend", "Yes, no", "One; two", "Bueno, ok"]
    assert read_table(saved(tmp_path, "\n".join(["text", *sentences]), "t.tsv"))["text"].tolist() == sentences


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


def test_a_table_spread_over_sheets_is_refused_rather_than_half_read(tmp_path):
    with pytest.raises(InputError, match='sheets "One" and "Two"'):
        read_table(workbook(tmp_path, One=[HEADER, *ROWS], Two=[HEADER, ROWS[0]]))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", "a,b\n1,2\n3,4,5\n6,7\n", "row 3: 3 cells, but the header has 2"),
        ("t.csv", "a,b\n1,2,3\n4,5,6\n", "row 2: 3 cells, but the header has 2"),
        ("t.csv", "a,b,c\n1,2,3\n4,5\n6,7,8\n", "row 3: 2 cells, but the header has 3"),
        ("t.csv", "text\nHola, friend\nYes, no, maybe\nFine\n", "row 2: 2 cells, but the header has 1"),
        ("t.csv", "text\nHola, friend\nYes, no\n", "row 2: 2 cells, but the header has 1.*quotation.*tsv"),
        ("t.csv", "Sentence\nFine\nHola, friend\nYes, no\n", "row 3: 2 cells, but the header has 1"),
        ("t.csv", "text\n\nHola, friend\n\nYes, no\n", "row 3: 2 cells, but the header has 1"),
        ("t.csv", 'a,b\n1,2\n"open,4\n5,6\n', "line 3: a cell opens with a quotation mark"),
        ("t.csv", "Score,b,score \n1,2,3\n", 'row 1: two columns are named "score"'),
        ("t.csv", "a,b\n1,2\n3,café\n".encode("cp1252"), "line 3: the text is not UTF-8"),
        ("t.csv", "a,b\n".encode("utf-16"), "line 1: the text is not UTF-8"),
        ("t.csv", "\n,,\n", "the file is empty"),
        ("t.jsonl", "", "the file is empty"),
        ("t.jsonl", '{"a": 1}\n{"a": 2,}\n', "line 2, character 9: not valid JSON"),
        ("t.jsonl", '{"a": 1}\n[2]\n', "line 2: expected an object"),
        ("t.jsonl", '{"a": "\\ud83d"}\n', "line 1: .* half of a character"),
        ("t.xlsx", "a,b\n1,2\n", "not a readable xlsx workbook"),
        ("t.xls", "anything", "Save it as .csv"),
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
