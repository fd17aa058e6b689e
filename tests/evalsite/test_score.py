import json
import subprocess
import sys

import pandas as pd
import pytest
from scipy import stats

from analysis.acceptability import MEASURES, Scorer
from analysis.tables import read_table
from evalsite.cli import main
from tests.analysis.test_acceptability import sentences
from tests.support.tiny_models import tiny_causal, tiny_masked


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    return tiny_causal(folder / "tiny-gpt"), tiny_masked(folder / "tiny-bert")


@pytest.fixture
def rated(tmp_path):
    texts = [*sentences(300), "", "cat " * 200]
    table = pd.DataFrame({"id": "007", "Sentence": texts, "rating": [len(text) % 7 for text in texts]})
    table.to_csv(tmp_path / "rated.csv", index=False)
    return tmp_path / "rated.csv"


def score(capsys, *arguments):
    assert main(["score", *map(str, arguments), "--languages", "en", "--json"]) == 0, capsys.readouterr().err
    return json.loads(capsys.readouterr().out)


def test_scores_are_added_and_correlated_with_the_ratings(models, rated, tmp_path, capsys):
    out = tmp_path / "scored.csv"

    result = score(
        capsys, rated, "--text", "sentence", "--model", models[0], "--human", "rating", "--out", out
    )

    written = read_table(out)
    assert list(written) == ["id", "Sentence", "rating", "tokens", *MEASURES, "score_problem"]
    assert written[["id", "Sentence", "rating"]].equals(read_table(rated))
    assert result["models"][models[0]]["unscored"] == {"empty": 1, "too long": 1}
    assert "no score for 1 row (303): too long" in result["notes"][-1]
    table = (
        pd.read_csv(out)
        .dropna(subset="lp")
        .assign(length=lambda rows: rows["Sentence"].str.split().str.len())
    )
    expected = Scorer(models[0], languages=["en"]).score(table["Sentence"])
    assert table["slor"].tolist() == pytest.approx(expected["slor"].tolist(), abs=1e-4)
    for name in (*MEASURES, "length"):
        found = result["correlations"][name]
        assert found["pearson"] == pytest.approx(stats.pearsonr(table[name], table["rating"])[0])
        assert found["spearman"] == pytest.approx(stats.spearmanr(table[name], table["rating"])[0], abs=1e-3)
        assert found["pearson_interval"][0] < found["pearson"] < found["pearson_interval"][1]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["rated.csv", "scored.csv"]


def test_several_models_are_compared_in_one_table(models, rated, tmp_path, capsys):
    out, tables = tmp_path / "scored.xlsx", tmp_path / "tables.tex"
    options = ["--human", "rating", "--languages", "en", "--out", str(out), "--correlations", str(tables)]

    assert main(["score", str(rated), "--model", *models, *options]) == 0

    assert "Pearson correlations with rating" in capsys.readouterr().out
    assert {"tiny_gpt_lp", "tiny_bert_slor"} <= set(read_table(out))
    assert tables.read_text().count(r"\begin{table}") == 2


def test_scoring_a_scored_file_keeps_its_scores(models, rated, capsys):
    score(capsys, rated, "--model", models[0], "--out", rated)
    first = read_table(rated)

    score(capsys, rated, "--model", models[1], "--out", rated)

    assert read_table(rated)[first.columns].equals(first)
    assert "tiny_bert_lp" in read_table(rated)


def test_a_file_that_holds_more_than_its_table_is_not_written_over(models, tmp_path, capsys):
    pd.DataFrame({"text": sentences(3)}).to_excel(tmp_path / "book.xlsx", index=False)
    (tmp_path / "titled.csv").write_text("Pilot of May\n\nid,text\n1,The cat\n2,The dog\n")

    for path in list(tmp_path.iterdir()):
        before = path.read_bytes()
        assert main(["score", str(path), "--model", models[0], "--out", str(path)]) == 1
        assert "would lose all but the table" in capsys.readouterr().err
        assert path.read_bytes() == before


def test_a_blank_column_of_ratings_is_refused_and_no_break_spaces_are_pointed_out(models, tmp_path, capsys):
    path, out = tmp_path / "pasted.csv", tmp_path / "scored.csv"
    path.write_text("text,rating\nThe\u00a0cat,\nThe dog,NA\n", encoding="utf-8")

    assert main(["score", str(path), "--model", models[0], "--human", "rating", "--out", str(out)]) == 1

    assert '"rating" has no ratings' in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == [path]
    assert "no-break spaces in 1 row" in score(capsys, path, "--model", models[0], "--out", out)["notes"][1]


@pytest.mark.parametrize("second_model", [0, 1])
def test_an_interrupted_run_goes_on_only_with_the_same_scorer(
    models, rated, tmp_path, capsys, monkeypatch, second_model
):
    out, whole = tmp_path / "scored.csv", tmp_path / "whole.csv"
    real, sizes = Scorer.score, []

    def interrupted(self, texts, contexts=None):
        if contexts is not None and sizes:
            raise KeyboardInterrupt
        sizes.extend([len(texts)] if contexts else [])
        return real(self, texts, contexts)

    with monkeypatch.context() as patch:
        patch.setattr(Scorer, "score", interrupted)
        assert (
            main(["score", str(rated), "--model", models[0], "--languages", "en", "--out", str(out)]) == 130
        )
    assert not out.exists()

    result = score(capsys, rated, "--model", models[second_model], "--out", out)

    score(capsys, rated, "--model", models[second_model], "--out", whole)
    assert any(f"kept the scores of {sizes[0]} sentences" in note for note in result["notes"]) == (
        second_model == 0
    )
    pd.testing.assert_frame_equal(pd.read_csv(out), pd.read_csv(whole), atol=1e-3)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--text", "tweet"], 'no column is named "tweet"'),
        (["--human", "sentence"], "row 2"),
        (["--out", "scored.pdf"], "cannot write this kind of file"),
        (["--correlations", "r.csv"], "needs --human"),
        (["--languages", "klingon"], "no word frequencies for klingon"),
        (["--unigrams", "absent.json"], "absent.json"),
    ],
)
def test_bad_input_leaves_nothing_behind(models, rated, tmp_path, capsys, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)

    assert main(["score", str(rated), "--model", models[0], "--out", "scored.csv", *options]) == 1

    assert message in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == [rated]


def test_without_the_extra_the_command_says_what_to_install(rated, tmp_path):
    program = "import sys; sys.modules['torch'] = None; from evalsite.cli import main; sys.exit(main())"
    arguments = ["score", rated, "--model", "gpt2", "--out", tmp_path / "scored.csv"]

    finished = subprocess.run([sys.executable, "-c", program, *arguments], capture_output=True, text=True)

    assert finished.returncode == 1
    assert "lm extra" in finished.stderr
    assert "Traceback" not in finished.stderr


@pytest.mark.parametrize(
    ("arguments", "message", "unloaded"),
    [
        ("score rated.csv --model ./absent --out out.csv", "no such folder", "torch"),
        ("train rated.csv --text id --target stars --task binary --out saved", '"stars"', "sklearn"),
        ("features rated.csv --text id --languages en es --out out.pdf", "cannot write", "pandas"),
        ("generate rated.csv --languages en es --method gcm --count --out out.csv", '"gcm"', "pandas"),
    ],
)
def test_a_refusal_does_not_wait_for_slow_imports(rated, arguments, message, unloaded):
    program = f"import sys; from evalsite.cli import main; main(); sys.exit({unloaded!r} in sys.modules)"

    finished = subprocess.run(
        [sys.executable, "-c", program, *arguments.split()], capture_output=True, text=True, cwd=rated.parent
    )

    assert message in finished.stderr
    assert finished.returncode == 0
