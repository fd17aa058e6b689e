import csv
import html
import io
import json
import random
import re
import shlex
import subprocess
import sys

import pytest

from analysis.table_writer import write_table
from annotations.domain.assignments import claim, submit
from annotations.domain.export import export_ratings
from annotations.domain.opening import create_from_file
from annotations.domain.raters import start
from evalsite.cli import main
from tests.analysis.exports import default_export, full_export
from tests.needs import ROOT, shared_data

SMALL = """rater,system,source,understood,natural,size,bleu
a,X,1,3,5,short,0.9
a,Y,1,3,3,short,0.4
a,X,2,3,4,long,0.7
a,Y,2,1,5,long,0.2
b,X,1,3,4,short,0.9
b,Y,1,2,2,short,0.4
b,X,2,3,0,long,0.7
b,Y,2,2,1,long,0.2
"""


@pytest.fixture
def analyze(capsys):
    def analyze(*arguments):
        assert main(["analyze", *map(str, arguments), "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    return analyze


@pytest.fixture
def small(tmp_path):
    (tmp_path / "small.csv").write_text(SMALL)
    return tmp_path / "small.csv"


def means(question):
    return {row["system"]: row["mean"] for row in question["systems"]}


@pytest.mark.parametrize("pair", ["bn-hi", "zu-xh"])
def test_wmt21_gives_the_official_scores(analyze, pair):
    with shared_data(f"ratings/wmt21_{pair}.official.tsv").open() as file:
        official = list(csv.DictReader(file, delimiter="\t"))
    systems = analyze(shared_data(f"ratings/wmt21_{pair}.tsv"))["questions"]["score"]["systems"]
    for ours, theirs in (("mean", "RAW.SCR"), ("z", "Z.SCR"), ("items", "N")):
        expected = {row["SYS"]: float(row[theirs]) for row in official}
        assert {row["system"]: row[ours] for row in systems} == pytest.approx(expected, abs=1e-6)


def test_rankme_gives_the_krippendorff_packages_alpha(analyze):
    questions = analyze(shared_data("ratings/rankme_likert.csv"))["questions"]
    found = {name: question["alpha"]["interval"] for name, question in questions.items()}
    assert found == pytest.approx(
        {"informativeness": 0.8113, "naturalness": 0.0240, "quality": 0.0091}, abs=5e-5
    )


def test_wide_tables_give_their_published_agreement(analyze):
    def score(file):
        return analyze(shared_data(f"agreement/{file}"), "--wide")["questions"]["score"]

    alpha = score("krippendorff2011_4x12.csv")["alpha"]
    levels = ("nominal", "ordinal", "interval", "ratio")
    assert [alpha[level] for level in levels] == pytest.approx([0.743, 0.815, 0.849, 0.797], abs=5e-4)
    assert score("fleiss1971_diagnoses.csv")["agreement"]["fleiss_kappa"] == pytest.approx(0.4302, abs=5e-5)
    assert score("shrout_fleiss1979.csv")["agreement"]["icc"]["icc2_1"] == pytest.approx(0.29, abs=5e-3)


def test_both_mturk_files_need_no_options(analyze):
    acceptability = analyze(shared_data("mturk/acceptability_batch.csv"))
    assert (list(acceptability["questions"]), len(acceptability["raters"])) == (["score"], 125)
    claims = analyze(shared_data("mturk/task_answers_batch.csv"))["questions"]
    assert [question["ratings"] for question in claims.values()] == [60] * 7


def test_keep_and_abstain_come_before_the_means(analyze, small):
    result = analyze(small, "--score", "natural", "--keep", "understood>1", "--abstain", "0")
    # By hand: X's items have means 4.5 and 4, and Y's 2.5 and 1.
    assert means(result["questions"]["natural"]) == {"X": 4.25, "Y": 1.75}
    left_out = {reason: count for reason, count in result["losses"]["natural"]["left_out"].items() if count}
    assert left_out == {"abstained": 1, "filtered": 1}


def test_lower_is_better_turns_the_ranking_around(analyze, small):
    options = ("--score", "understood")
    assert list(means(analyze(small, *options)["questions"]["understood"])) == ["X", "Y"]
    turned = analyze(small, *options, "--lower-is-better", "understood")
    assert list(means(turned["questions"]["understood"])) == ["Y", "X"]


def test_by_and_match_choose_the_pairs(analyze, small):
    def pairs(*options):
        (comparison,) = analyze(small, "--score", "natural", *options)["questions"]["natural"]["comparisons"]
        return {comparison["a"], comparison["b"]}, sum(comparison["total"].values())

    assert pairs() == ({"X", "Y"}, 2)
    assert pairs("--match", "none") == ({"X", "Y"}, 4)
    assert pairs("--by", "SIZE") == ({"short", "long"}, 4)
    assert pairs("--by", "size", "--match", "system") == ({"short", "long"}, 2)


def test_a_metric_is_checked_and_is_not_a_question(analyze, small):
    questions = analyze(small, "--metric", "BLEU")["questions"]
    assert list(questions) == ["understood", "natural"]
    assert [(found["metric"], found["item"]["n"]) for found in questions["natural"]["metrics"]] == [
        ("bleu", 4)
    ]


def test_the_default_and_full_exports_give_the_same_results(analyze, tmp_path):
    full = full_export(every_kind=True)
    results = []
    for name, table in (("all.jsonl", full), ("default.csv", default_export(full))):
        write_table(tmp_path / name, list(table.columns), table.to_numpy().tolist())
        results.append(analyze(tmp_path / name)["questions"])
    assert results[0] == results[1]
    assert list(means(results[0]["natural"])) == list(means(results[0]["effort"])) == ["good", "fair", "poor"]


def test_the_command_in_a_report_reproduces_it(analyze, small, monkeypatch):
    monkeypatch.chdir(small.parent)
    options = [
        "--keep",
        "understood > 1",
        "--abstain",
        "0",
        "--metric",
        "bleu",
        "--level",
        "0.9",
        "--seed",
        "7",
    ]
    first = analyze(small, *options, "--test", "rank-sum", "--total", "sum", "--out", "out")
    assert json.loads((small.parent / "out/results.json").read_text(encoding="utf-8")) == first
    page = (small.parent / "out/report.html").read_text(encoding="utf-8")
    command = shlex.split(html.unescape(re.search("<code>(.*?)</code>", page)[1]))
    assert command[:3] == ["evalsite", "analyze", "small.csv"]
    assert analyze(*command[2:]) == first


def test_the_terminal_shows_names_as_text_and_numbers_whole(tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "40")
    (tmp_path / "r.csv").write_text(SMALL.replace("X", "[bold]X[/]").replace("Y", "\x1b[2JY"))
    assert main(["analyze", str(tmp_path / "r.csv"), "--score", "understood"]) == 0
    shown = capsys.readouterr().out
    assert "Columns: rater = rater, system = system, source = source" in shown
    assert re.search(r"\[bold\]X\[/\] .* 3\.00 +2 +4", shown)
    assert "\x1b" not in shown
    assert "…" not in shown


def test_bad_input_gives_one_line_and_no_report(small, capsys):
    small.write_text(SMALL.replace("a,Y,1,3,3", "a,Y,1,3,three"))
    assert main(["analyze", str(small), "--json", "--out", str(small.parent / "out")]) == 1
    captured = capsys.readouterr()
    assert captured.out == ""
    assert re.fullmatch(
        r'evalsite: .*small\.csv, row 3, column "natural": "three" is not a number.*\n', captured.err
    )
    assert not (small.parent / "out").exists()


def test_a_file_taken_for_a_column_or_for_the_reports_folder_is_explained(small, capsys):
    assert main(["analyze", "--score", "natural", str(small)]) == 1
    assert "Put the file before" in capsys.readouterr().err
    assert main(["analyze", str(small), "--out", str(small)]) == 1
    assert "--out names a folder" in capsys.readouterr().err


def test_a_metric_is_set_against_every_item_when_few_raters_have_a_z(analyze, tmp_path):
    rows = ["a,1,1,0.1", "a,2,2,0.3", *(f"w{n},{n},{n},{n * n}" for n in range(3, 7))]
    (tmp_path / "r.csv").write_text("\n".join(["rater,item,score,bleu", *rows]))
    (metric,) = analyze(tmp_path / "r.csv", "--metric", "bleu")["questions"]["score"]["metrics"]
    assert (metric["item"]["n"], metric["item"]["spearman"]["value"]) == (6, pytest.approx(1))


def test_output_is_utf8_whatever_the_locale(small, monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), encoding="ascii", write_through=True))
    assert main(["analyze", str(small)]) == 0
    assert "Krippendorff's α" in sys.stdout.buffer.getvalue().decode()


def test_a_file_is_analysed_without_loading_what_it_does_not_need(small):
    code = (
        "import sys; from evalsite.cli import main; main(['analyze', sys.argv[1]]);"
        "heavy = {'django', 'celery', 'matplotlib', 'jinja2', 'scipy.stats'};"
        "sys.exit(' '.join(heavy & set(sys.modules)) or 0)"
    )
    done = subprocess.run(
        [sys.executable, "-c", code, small], capture_output=True, text=True, cwd=ROOT, check=False
    )
    assert (done.returncode, done.stderr) == (0, "")


def test_help_loads_no_library():
    code = (
        "import sys; from evalsite.cli import parser_for; parser_for('analyze').format_help();"
        "sys.exit(' '.join({'numpy', 'django', 'rich', 'importlib.metadata'} & set(sys.modules)) or 0)"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, cwd=ROOT, check=False)
    assert (done.returncode, done.stderr) == (0, "")


STUDY = """
title: Simulated pilot
slug: pilot
items: {file: items.csv}
questions:
  - {name: understood, prompt: Clear, options: {1: No, 2: Yes}}
  - name: natural
    prompt: Natural
    options: {0: Unsure, 1: No, 2: So-so, 3: Yes}
    abstain: 0
    keep_if: understood > 1
controls:
  - {name: noise, file: noise.csv, per_task: 1}
task: {items: 4, ratings: 3}
"""


@pytest.mark.django_db
def test_a_stored_study_and_its_exports_give_the_same_results(analyze, tmp_path):
    items = [f"sentence {n},{'XY'[n % 2]},{n // 2},{n}" for n in range(12)]
    (tmp_path / "items.csv").write_text("\n".join(["text,system,source,length", *items]))
    (tmp_path / "noise.csv").write_text("text\nzzz\n")
    (tmp_path / "study.yaml").write_text(STUDY)
    study, _ = create_from_file(tmp_path / "study.yaml")
    assert analyze("--study", "pilot")["questions"]["natural"]["ratings"] == 0

    chance = random.Random(0)
    for key in "abc":
        rater = start(study, None, key, agreed=True)
        while assignment := claim(study, rater):
            form = {f"{place}-understood": [chance.choice("1222")] for place in range(1, 6)}
            form |= {f"{place}-natural": [chance.choice("0123")] for place in range(1, 6)}
            assert submit(study, assignment, form) is None

    stored = analyze("--study", "pilot", "--out", tmp_path / "report")["questions"]
    assert stored["understood"]["ratings"] == 36
    assert "Simulated pilot" in (tmp_path / "report/report.html").read_text(encoding="utf-8")
    for name, everything in (("default.csv", False), ("all.xlsx", True)):
        export_ratings(study, tmp_path / name, everything=everything)
        assert analyze(tmp_path / name)["questions"] == stored
