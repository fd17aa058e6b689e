import json
import random
from collections import Counter

import pytest

from analysis.tables import read_table
from evalsite.cli import main
from tests.analysis.test_generation import SUPERCONDUCTOR

FIGURE_1 = (
    "A superconductor levitates on a magnetic track\tUn superconductor levita sobre una pista magnética\t"
    "0-0 1-1 2-2 3-3 4-4 5-6 6-5"
)


@pytest.fixture
def generate(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def call(*options, lines=(FIGURE_1,), trees=None):
        (tmp_path / "pairs.tsv").write_text("\n".join(lines), encoding="utf-8")
        (tmp_path / "trees.txt").write_text(
            "\n".join(trees or [SUPERCONDUCTOR] * len(lines)), encoding="utf-8"
        )
        usual = ["pairs.tsv", "--trees", "trees.txt", "--languages", "en", "es", "--out", "out.csv", "--json"]
        if main(["generate", *usual, *options]):
            assert not (tmp_path / "out.csv").exists()
            return capsys.readouterr().err, None
        return json.loads(capsys.readouterr().out), read_table(tmp_path / "out.csv")

    return call


def test_mixed_sentences_are_counted(generate):
    _, table = generate("--method", "ec", "ml", "ml+v", "aligned", "wac", "--count")
    _, exclusive = generate("--method", "ec", "ec+ls", "ml+v", "ml+cc", "--count", "--exclusive")

    assert table["count"].tolist() == ["30", "22", "38", "124", "1"]
    assert table.loc[2, ["source", "system", "count_sp_1", "count_sp_3_4", "sl"]].tolist() == [
        "1",
        "ec",
        "8",
        "10",
        "7",
    ]
    assert exclusive["count"].tolist() == ["30", "48", "16", "0"]


def test_a_sample_carries_its_features_and_depends_on_the_seed_alone(generate):
    _, table = generate("--method", "ec", "--sample", "50", "--switch-points", "1")
    _, first = generate("--method", "ml", "--sample", "5")
    _, again = generate("--method", "ec", "ml", "--sample", "5")
    _, other = generate("--method", "ml", "--sample", "5", "--seed", "1")

    row = table.set_index("text").loc["Un superconductor levita sobre a magnetic track"]
    assert table["text"].nunique() == len(table) == 8
    assert row["languages"] == "es other es es en en en"
    assert [float(row[name]) for name in ("cmi", "cmi_2014", "acs1")] == pytest.approx(
        [33.33, 50, 0.2857], abs=0.01
    )
    assert first["text"].tolist() == again["text"].tolist()[5:] != other["text"].tolist()


def test_overlaps_are_shares_of_the_union(generate):
    result, _ = generate("--method", "ml", "ec", "--overlaps")

    [row] = result["overlaps"]
    assert [row["only_a"], row["both"], row["only_b"]] == pytest.approx([12 / 42, 10 / 42, 20 / 42])


def test_a_bad_pair_is_explained_and_the_run_goes_on(generate):
    lines = [FIGURE_1, FIGURE_1 + " 9-9", FIGURE_1.replace("track", "rail"), FIGURE_1]

    result, table = generate("--method", "ec", "aligned", "parallel", "--count", lines=lines)

    assert table.groupby("system")["source"].agg("".join).to_dict() == {
        "ec": "14",
        "aligned": "134",
        "parallel": "1234",
    }
    assert [(sorted(group["methods"]), group["sources"]) for group in result["skipped"]] == [
        (["aligned", "ec"], [2]),
        (["ec"], [3]),
    ]


def test_a_balanced_sample_is_even_and_compares_the_same_sources(generate):
    lengths = random.Random(0).choices([4, 7, 10], [1, 5, 1], k=80)
    lines = [
        "\t".join(" ".join(f"{form.format(i, i)}" for i in range(n)) for form in ("a{}", "b{}", "{}-{}"))
        for n in lengths
    ]
    trees = ["(S " + " ".join(f"(NN a{i})" for i in range(n)) + ")" for n in lengths]
    options = ["--sample", "1", "--total", "64", "--balance", "sl", "switch_points", "--switch-points", "1-6"]

    result, table = generate("--method", "ec", "ml", *options, lines=lines, trees=trees)

    cells = Counter(zip(table["system"], table["sl_bucket"], table["switch_points_bucket"], strict=True))
    assert (len(cells), set(cells.values())) == (16, {4})
    assert table.groupby("source")["system"].nunique().min() == 2
    assert len(result["skipped"][0]["sources"]) == lengths.count(4)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--method", "gcm", "--count"], 'no method "gcm"'),
        (["--method", "dict", "--count"], "--dictionary"),
        (["--method", "ml", "--count", "--matrix", "fr"], "fr is not one of the languages"),
        (["--method", "ml", "--overlaps"], "two or more"),
        (["--method", "ml", "--sample", "1", "--balance", "sl"], "needs --total"),
        (["--method", "ml", "--sample", "1", "--total", "9", "--balance", "pfms"], "no back-translations"),
        (["--method", "ml", "--sample", "1", "--switch-points", "7-"], "no pair gave"),
        (["--method", "ml", "--count", "--out", "pairs.tsv"], "would overwrite"),
    ],
)
def test_mistakes_are_named_and_nothing_is_written(generate, options, message):
    error, _ = generate(*options)

    assert message in error


def test_languages_in_the_wrong_order_are_refused(generate):
    lines = ["the end of the day\tel final del día\t0-0 1-1 2-2 3-2 4-3"] * 4

    error, _ = generate("--method", "aligned", "--count", "--languages", "es", "en", lines=lines)

    assert "--languages en es" in error


def test_detokenizing_repeats_no_sentence_and_keeps_the_originals(generate):
    line = "red , cats - big .\tgatos rojos : grandes .\t0-1 2-0 3-2 4-3 5-4"
    quoted = "“ cats ” sleep\t« gatos » duermen\t0-0 1-1 2-2 3-3"

    _, table = generate("--method", "aligned", "--sample", "99", "--detokenize", lines=[line, quoted])

    assert sorted(table["text"][table["source"] == "2"]) == ["“cats” duermen", "“gatos” sleep"]
    assert table["text_en"].iloc[0] == "red , cats - big ."
