"""The examples on the manual's other pages, run as written on made-up files."""

import itertools
import random

import pytest

from evalsite.cli import main
from tests.support.manual import PAGES, blocks, commands, write_example_study
from tests.support.raters import ScriptedRater
from tests.support.studies import write_rows

FULLY_RUN_ELSEWHERE = {"tutorial.md", "code-mixing-experiment.md"}
# These need a server, root or a marketplace. Their own tests run them; here they are only parsed.
NOT_RUN = ("serve", "demo", "worker", "publish", "crowd", "backup", "restore", "check")
WORDS = {"I": "main", "eat": "khata", "rice": "chawal", "daily": "roz", "here": "yahan", "now": "ab"}


def write_ratings(folder):
    chance = random.Random(0)
    rows = [
        {
            "rater": f"r{(source + turn) % 6}",
            "system": system,
            "source": source,
            "switch_points": 1 + source % 3,
            "length": 5 + source % 2,
            "understandability": chance.choice((1, 2, 3, 3, 3)),
            "naturalness": chance.randint(0, 4) + (system == "ours"),
        }
        for source, system, turn in itertools.product(range(24), ("baseline", "ours"), range(3))
    ]
    for name in ("ratings.csv", "pilot.csv"):
        write_rows(folder / name, rows)


def write_rated_sentences(folder):
    mixes = list(itertools.product(*WORDS.items()))[::2]
    rows = [
        {
            "Hinglish": " ".join(words),
            "English": f"{' '.join(WORDS)} {number // 2}",
            "Hindi": f"{' '.join(WORDS.values())} {number // 2}",
            "Average rating": 2 + sum(word in WORDS for word in words),
        }
        for number, words in enumerate(mixes)
    ]
    for name in ("rated.csv", "new.csv", "later.csv"):
        write_rows(folder / name, rows if name == "rated.csv" else rows[::3])


def write_parallel_text(folder):
    english, spanish = "The boy ate an apple", "El niño comió una manzana"
    tree = [
        ("DET", 2, "det"),
        ("NOUN", 3, "nsubj"),
        ("VERB", 0, "root"),
        ("DET", 5, "det"),
        ("NOUN", 3, "obj"),
    ]
    conllu = "".join(
        f"{at}\t{word}\t_\t{tag}\t_\t_\t{head}\t{role}\t_\t_\n"
        for at, (word, (tag, head, role)) in enumerate(zip(english.split(), tree, strict=True), 1)
    )
    files = {"pairs.tsv": f"{english}\t{spanish}\t0-0 1-1 2-2 3-3 4-4", "trees.conllu": conllu}
    for name, content in (files | {"en.txt": english, "es.txt": spanish}).items():
        (folder / name).write_text(f"{content}\n", encoding="utf-8")


def rated_study(folder):
    assert main(["study", "create", str(write_example_study(folder))]) == 0
    for number in range(3):
        rater = ScriptedRater("/s/spanglish/")
        rater.post(rater.start().values | {"1-answer": "Spanish"})
        rater.do_all(
            lambda text, number=number: {
                "understandability": 3 if "sentence" in text else 1,
                "naturalness": 1 + (sum(text.encode()) + number) % 5,
                "translation": "A translation",
            }
        )


def runnable(page):
    shown = ([word.replace("SLUG", "spanglish") for word in each] for each in commands(page))
    return [] if page == "deployment.md" else [each for each in shown if each[0] not in NOT_RUN]


@pytest.mark.django_db
@pytest.mark.parametrize(
    "page",
    [
        page
        for page in PAGES
        if page not in FULLY_RUN_ELSEWHERE and (runnable(page) or blocks(page, "python"))
    ],
)
def test_the_examples_run(page, tmp_path, monkeypatch, capsys, settings):
    settings.HOME = tmp_path
    monkeypatch.chdir(tmp_path)
    for write in (write_example_study, write_ratings, write_rated_sentences, write_parallel_text):
        write(tmp_path)
    if not any(each[:2] == ["study", "create"] for each in runnable(page)):
        rated_study(tmp_path)

    for arguments in runnable(page):
        assert main(arguments) == 0, (arguments, capsys.readouterr().err)
        if "--out" in arguments:
            assert (tmp_path / arguments[arguments.index("--out") + 1]).exists()
    exec("".join(blocks(page, "python")), {})
