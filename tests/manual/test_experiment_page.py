"""The manual's code-mixing experiment, run as written, on real sentences and with simulated raters."""

import json
import random
import re
import shlex

import pytest

from analysis.tables import read_table
from evalsite.cli import main
from tests.needs import shared_data
from tests.support.manual import blocks, text_of
from tests.support.raters import ScriptedRater

FRENCH = "Je suis très tired aujourd'hui"


def run(block, capsys):
    results = []
    for line in block.replace("\\\n", " ").splitlines():
        program, *arguments = shlex.split(line)
        assert (program, main([*arguments, "--json"])) == ("evalsite", 0), capsys.readouterr().err
        results.append(json.loads(capsys.readouterr().out))
    return results


def copy_short_sentences(folder):
    english, spanish = (
        shared_data(f"parallel/pud.{code}.conllu").read_text(encoding="utf-8").strip().split("\n\n")
        for code in ("en", "es")
    )
    short = [
        at for at, text in enumerate(english) if 7 <= len(re.findall(r"^\d+\t", text, re.MULTILINE)) <= 15
    ]
    chosen = [at for at in short if "CCONJ" in english[at]][:20] + [
        at for at in short if "CCONJ" not in english[at]
    ][:20]
    for name, sentences in (("en.conllu", english), ("es.conllu", spanish)):
        (folder / name).write_text("".join(f"{sentences[at]}\n\n" for at in chosen), encoding="utf-8")


@pytest.mark.django_db
def test_from_parallel_text_to_the_papers_tables(tmp_path, monkeypatch, capsys, settings):
    settings.HOME = tmp_path
    align, sample, create, analyze = blocks("code-mixing-experiment.md", "sh")
    monkeypatch.chdir(tmp_path)
    copy_short_sentences(tmp_path)
    (tmp_path / "dictionary.txt").symlink_to(shared_data("parallel/dictionary.en-es.txt"))
    (tmp_path / "other.csv").write_text(f"text\n{FRENCH}\n", encoding="utf-8")
    (tmp_path / "study.yaml").write_text(blocks("code-mixing-experiment.md", "yaml")[0], encoding="utf-8")

    [aligned] = run(align, capsys)
    [sampled] = run(sample, capsys)
    created, _ = run(create, capsys)
    items = {row["text"]: row for row in read_table(tmp_path / "items.csv").to_dict("records")}
    chance = random.Random(0)

    def answer(text):
        """These raters dislike switches, and sentences that no grammar made."""
        if text == FRENCH:
            return {"understandability": "1", "naturalness": "1"}
        heuristic = items[text]["system"] in ("aligned", "dict", "parallel")
        score = 5 - 1.5 * heuristic - 0.3 * int(items[text]["switch_points"]) + chance.gauss(0, 0.5)
        return {"understandability": "3", "naturalness": str(min(5, max(1, round(score))))}

    raters = [ScriptedRater("/s/spanglish/") for _ in range(9)]
    for _ in range(12):
        for rater in raters:
            if rater.start().form == "task":
                rater.hand_in(answer)
    _, *analyses = run(analyze, capsys)
    report, heuristics, switches = (each["questions"]["naturalness"] for each in analyses)

    [ec_in_aligned] = [row for row in aligned["overlaps"] if (row["a"], row["b"]) == ("ec", "aligned")]
    assert ec_in_aligned["only_a"] + ec_in_aligned["both"] + ec_in_aligned["only_b"] == pytest.approx(1)
    assert set(sampled["rows_by_method"].values()) == {24}
    assert created["items"] == report["items"] == 264
    assert {row["system"] for row in report["systems"][-3:]} == {"aligned", "dict", "parallel"}
    assert report["alpha"]["sign"] > 0.5
    assert "slor@gpt2" in json.dumps(report["metrics"])
    [ec_and_dict] = [row for row in heuristics["comparisons"] if (row["a"], row["b"]) == ("ec", "dict")]
    assert ec_and_dict["total"]["better"] > 3 * ec_and_dict["total"]["worse"]
    assert (switches["systems"][0]["system"], switches["systems"][-1]["system"]) == ("1", "7+")
    named = re.findall(
        r"`([\w/-]+\.(?:csv|html))`", text_of("code-mixing-experiment.md").partition("| In the paper")[2]
    )
    assert [(tmp_path / name).exists() for name in named] == [True] * 5
