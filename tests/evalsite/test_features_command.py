import csv
import json

import pytest

from evalsite.cli import main

PAIRS = """text,english,spanish,links,back
the casa,a b c d e f,u v w x y z,1-0 2-5 3-2 4-3 5-4,a b c
la house,a b c d e f,u v w x y z,1-0 2-5 3-2 4-3 5-4,a b c
hola,a b,u v,0-0 1-1,
hello,,,,
"""
PAIR_OPTIONS = ("--pair", "english", "spanish", "--links", "links", "--back-translation", "back")


@pytest.fixture
def run(tmp_path):
    def run(content, *options):
        (tmp_path / "in.csv").write_text(content, encoding="utf-8")
        usual = ["--text", "text", "--languages", "en", "es", "--out", tmp_path / "out.csv"]
        return main(["features", *map(str, [tmp_path / "in.csv", *usual, *options])])

    return run


@pytest.fixture
def features(run, tmp_path, capsys):
    def features(content, *options):
        assert run(content, *options, "--json") == 0
        with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file)), json.loads(capsys.readouterr().out)

    return features


def test_it_adds_the_features_and_keeps_every_cell_as_typed(features):
    rows, result = features('id,Text,note\n007,"I think,  que mañana vamos !",NA\n1.50,,x\n')
    assert rows[0] == {
        "id": "007",
        "Text": "I think,  que mañana vamos !",
        "note": "NA",
        "languages": "en en es es es other",
        "length": "6",
        "switch_points": "1",
        "switch_points_bucket": "1",
        "switch_fraction": "0.25",
        "cmi": "30",
        "cmi_2014": "40",
        "share_en": "0.4",
        "share_es": "0.6",
    }
    assert [cell for cell in rows[1].values() if cell] == ["1.50", "x"]
    assert (result["rows"], result["sentences"], result["mixed"], result["mean_cmi"]) == (2, 1, 1, 30)
    assert result["tokens"] == {"en": 2, "es": 3, "other": 1}


def test_rows_with_their_own_tags_keep_them(features):
    rows, result = features("text,languages,length\nthe house,es en,9\nthe house,,\n")
    assert [(row["languages"], row["switch_points"], row["length"]) for row in rows] == [
        ("es en", "1", "2"),
        ("en en", "0", "2"),
    ]
    assert (result["already_tagged"], result["notes"]) == (1, ["Measured again: length."])


def test_a_tagged_file_that_was_not_needed_is_mentioned(features):
    _, result = features("text,languages\nthe casa,en es\n", "--tagged", "tweets.conll")
    assert result["tagger"] is None
    assert "tweets.conll was not used" in result["notes"][0]


def test_it_learns_from_a_tagged_file_and_says_how_it_read_the_tags(run, tmp_path, capsys):
    (tmp_path / "t.conll").write_text("they\tx\nhave\ty\npero\tz\ncuando\tz\n", encoding="utf-8")
    assert run("text\nthey pero\n", "--tagged", tmp_path / "t.conll", "--tags", "x=en", "y=en") == 0
    printed = capsys.readouterr().out
    assert "(x is en, y is en, z is es)" in printed
    assert "Tokens: 1 en, 1 es, 0 other" in printed


def test_it_measures_the_pair_behind_each_row(features):
    rows, _ = features(PAIRS, *PAIR_OPTIONS)
    assert [float(rows[0][name]) for name in ("sl", "acs1", "acs2", "pfms")] == pytest.approx(
        [6, 14 / 12, 10 / 12, 0.5]
    )
    assert [rows[2][name] for name in ("acs1_bucket", "acs2_bucket", "pfms")] == [
        "[0, 0.39]",
        "(0.9, 1.06]",
        "",
    ]
    assert rows[3]["sl"] == ""


def test_recomputed_buckets_count_each_pair_once(features):
    # ACS1 is 7/6 and 0: the mean is 0.583 and the deviation 0.825.
    rows, result = features(PAIRS, *PAIR_OPTIONS, "--recompute-buckets")
    assert result["buckets"]["acs1"] == ["[0, 0.58]", "(0.58, 1.41]"]
    assert [row["acs1_bucket"] for row in rows] == ["(0.58, 1.41]", "(0.58, 1.41]", "[0, 0.58]", ""]


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        ("sentence\nhola\n", (), 'in.csv: no column is named "text" (--text)'),
        ("text,id\n,1\n", (), '"text" has no sentences'),
        ("text,Length\nhola,3\n", (), 'there is a column "Length" already'),
        (
            "text,languages\nla house,es\n",
            (),
            'row 2, column "languages": "es" does not have one tag for each',
        ),
        ("text,languages\nla house,hi en\n", (), "has a tag that is not en, es or other"),
        (PAIRS.replace("1-1", "1-2"), PAIR_OPTIONS, 'row 4, column "links": the link "1-2" is out of range'),
        (PAIRS, ("--links", "links"), "need --pair"),
        (PAIRS, ("--recompute-buckets",), "needs --pair and --links"),
        (PAIRS, ("--tags", "a=en"), "needs one of them"),
        (PAIRS, ("--tagged", "absent.conll"), "absent.conll: no such file"),
    ],
)
def test_bad_input_gets_one_message_and_no_file(run, tmp_path, capsys, content, options, cause):
    assert run(content, *options) == 1
    assert cause in capsys.readouterr().err
    assert not (tmp_path / "out.csv").exists()
