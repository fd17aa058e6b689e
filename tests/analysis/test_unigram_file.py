import pytest

from analysis.acceptability.unigram_file import read_unigram_file
from analysis.errors import InputError


@pytest.fixture
def read(tmp_path):
    def read(name, text):
        (tmp_path / name).write_text(text.replace(" / ", "\n"), encoding="utf-8")
        return read_unigram_file(tmp_path / name)

    return read


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("u.txt", "the 1234567 / null 12000 / total 33"),
        ("u.txt", "Word Count / the 1,234,567 / null 12,000 / total 33 / Total 1,246,600"),
        ("u.txt", "word,count / the,1234567 / null,12000 / total,33"),
        ("u.tsv", '"the"\t1234567 / "null"\t12000 / "total"\t33'),
        ("u.tsv", "Wort\tAnzahl / the\t1 234 567 / null\t12 000 / total\t33"),
        ("u.csv", "# Exported: today / the;1.234.567 / null;12.000 / total;33"),
        ("u.csv", "Counts /  / rank,Token,Freq / 1,the,1234567 / 2,null,12000 / 3,total,33 / ,Total,1246600"),
        (
            "u.jsonl",
            '{"word": "the", "n": 1234567} / {"word": "null", "n": 12e3} / {"word": "total", "n": 33}',
        ),
    ],
)
def test_counts_read_the_same_however_they_were_saved(read, name, text):
    assert read(name, text) == {"the": 1_234_567, "null": 12_000, "total": 33}


def test_a_number_in_json_is_never_in_doubt(read):
    assert read("u.json", '{"the": 12.125, "cat": 3}') == {"the": 12.125, "cat": 3}


def test_a_corpus_in_a_table_keeps_its_sentences(read):
    assert read("u.csv", "text / Well, it works / It does") == ["Well, it works", "It does"]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("u.txt", "the 950 / of 12.000", 'row 2: "12.000" could have decimals or thousands'),
        ("u.csv", "token,count / the,50 / of,20 / Total,900", 'row 4: "Total" seems to be a sum'),
        ("u.csv", "token,count / the,50 / of,20,3", "row 3: 3 cells, but the header has 2"),
    ],
)
def test_doubtful_counts_are_refused(read, name, text, message):
    with pytest.raises(InputError, match=message):
        read(name, text)
