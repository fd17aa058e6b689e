import csv
import json
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import load_workbook

from analysis.errors import InputError
from analysis.table_writer import write_table
from analysis.tables import read_table
from analysis.workbooks import writing

FORMATS = ["csv", "tsv", "jsonl", "xlsx"]
AWKWARD = [
    *("=1+1", "+LS", "-baseline", "@home", "'=already", "'quoted'", "#N/A", "007", "NA", "1e5", "-3"),
    *(
        '"open',
        'close"',
        "a,b;c",
        "two\nlines",
        "tab\tand\nline",
        "bell\x07",
        "_x0041_",
        "<r>&amp;</r>",
        "http://a.b",
        "हिंदी 中文 🙂",
    ),
]


@pytest.mark.parametrize("suffix", FORMATS)
def test_awkward_text_reads_back_unchanged(tmp_path, suffix):
    path = tmp_path / f"out.{suffix}"
    rows = [[text, number, text] for number, text in enumerate(AWKWARD)]
    assert write_table(path, ["=name", "n", "again"], iter(rows)) == len(AWKWARD)
    table = read_table(path)
    assert table["=name"].tolist() == table["again"].tolist() == AWKWARD


TEXTS = st.text("ab\"',;|\t\n =-1", max_size=6).map(str.strip)


def reads_back(path, texts):
    rows = [["first", "x", "y"], *([a, str(number), b] for number, (a, b) in enumerate(texts))]
    write_table(path, ["a", "n", "b"], rows)
    assert read_table(path).to_numpy().tolist() == rows


@pytest.mark.parametrize("suffix", ["csv", "tsv", "jsonl"])
@settings(deadline=None)
@given(st.lists(st.tuples(TEXTS, TEXTS), max_size=5))
def test_any_text_reads_back_unchanged(tmp_path_factory, suffix, texts):
    reads_back(tmp_path_factory.getbasetemp() / f"any.{suffix}", texts)


# In a sheet no cell affects another, so fewer and longer tables cover as much.
@settings(deadline=None, max_examples=10)
@given(st.lists(st.tuples(TEXTS, TEXTS), min_size=30, max_size=30))
def test_any_text_reads_back_unchanged_from_xlsx(tmp_path_factory, texts):
    reads_back(tmp_path_factory.getbasetemp() / "any.xlsx", texts)


@pytest.mark.parametrize("suffix", FORMATS)
def test_typed_values_read_back_the_same_in_every_format(tmp_path, suffix):
    values = [None, float("nan"), 3.0, np.int64(-2), 0.1 + 0.2, 2**60, True, ["é", "b"]]
    write_table(tmp_path / f"out.{suffix}", ["n", "value"], enumerate(values))
    expected = ["", "", "3", "-2", "0.30000000000000004", "1152921504606846976", "true", '["é", "b"]']
    assert read_table(tmp_path / f"out.{suffix}")["value"].tolist() == expected


def test_csv_guards_formulas_but_not_negative_numbers_and_starts_with_a_byte_order_mark(tmp_path):
    write_table(tmp_path / "out.csv", ["=h", "n"], [["=SUM(A1)", -1.5], [" @x", "-2"], ["-2+3", None]])
    lines = (tmp_path / "out.csv").read_text(encoding="utf-8").splitlines()
    assert list(csv.reader(lines)) == [
        ["\ufeff'=h", "n"],
        ["'=SUM(A1)", "-1.5"],
        ["' @x", "-2"],
        ["'-2+3", ""],
    ]


def test_xlsx_stores_formulas_as_text_and_numbers_as_numbers(tmp_path):
    write_table(tmp_path / "out.xlsx", ["=h", "n"], [["=SUM(A1)", -1.5]])
    cells = [cell for row in load_workbook(tmp_path / "out.xlsx").active for cell in row]
    assert [(cell.value, cell.data_type) for cell in cells] == [
        ("=h", "s"),
        ("n", "s"),
        ("=SUM(A1)", "s"),
        (-1.5, "n"),
    ]


def test_xlsx_columns_go_on_past_z(tmp_path):
    write_table(tmp_path / "out.xlsx", list(map(str, range(703))), [])
    sheet = load_workbook(tmp_path / "out.xlsx").active
    assert [sheet[cell].value for cell in ("Z1", "AA1", "AAA1")] == ["25", "26", "702"]


def test_json_lines_keep_their_types(tmp_path):
    write_table(tmp_path / "out.jsonl", ["a", "b", "c"], [["=x", np.float64(-1.5), float("nan")]])
    assert json.loads((tmp_path / "out.jsonl").read_text()) == {"a": "=x", "b": -1.5, "c": None}


def test_what_xlsx_cannot_hold_is_refused(tmp_path, monkeypatch):
    with pytest.raises(InputError, match='row 3, column "text" is longer than the 32,767'):
        write_table(tmp_path / "out.xlsx", ["text"], [["short"], ["x" * 32_768]])
    monkeypatch.setattr(writing, "MOST_SHEET_ROWS", 3)
    with pytest.raises(InputError, match="at most 3 rows"):
        write_table(tmp_path / "out.xlsx", ["n"], [[1], [2], [3]])
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("suffix", FORMATS)
def test_a_failure_leaves_the_earlier_file_as_it_was(tmp_path, suffix):
    def rows():
        yield [1]
        raise RuntimeError("lost the database")

    path = tmp_path / f"out.{suffix}"
    path.write_text("earlier")
    with pytest.raises(RuntimeError):
        write_table(path, ["n"], rows())
    assert [(file, file.read_text()) for file in tmp_path.iterdir()] == [(path, "earlier")]


def test_a_place_that_cannot_be_written_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match=r"out\.csv: cannot be written"):
        write_table(tmp_path / "file" / "out.csv", ["n"], [])
    with pytest.raises(InputError, match=r"out\.pdf: .*\.xlsx"):
        write_table(tmp_path / "out.pdf", ["n"], [])


@pytest.mark.parametrize("suffix", FORMATS)
def test_rows_are_streamed(tmp_path, suffix):
    write_table(tmp_path / f"warm.{suffix}", ["text"], [["x"]])
    tracemalloc.start()
    write_table(tmp_path / f"out.{suffix}", ["text"], ([f"{n:>10000}"] for n in range(500)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2_000_000  # The rows are 5 MB in all.
