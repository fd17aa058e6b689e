"""Accuracy of the word taggers on sentences kept out of training, and the speed of `evalsite features`.

OMP_NUM_THREADS=1 python -m benchmarks.word_languages DATA [accuracy] [speed]

DATA holds tagged/es-en.conll (LinCE), tagged/hi-en.conll (HingLID) and parallel/pud.{en,es,hi}.conllu.
Every fifth sentence, from the first, is the final part: no setting was chosen by looking at it.
"""

import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from itertools import chain
from pathlib import Path

from analysis.codemix.languages import OTHER, WordTagger, word_tagger
from analysis.codemix.languages.tagged_file import TaggedText, read_tagged
from analysis.codemix.languages.trained import TrainedTagger
from analysis.table_writer import write_table

TRUTH = {"lang1": "en", "lang2": "es", "EN": "en", "HI": "hi"}
FOLDS = 5
SPEED_SENTENCES = 100_000


def part(text: TaggedText, numbers: Sequence[int]) -> TaggedText:
    return TaggedText([text.sentences[n] for n in numbers], [text.tags[n] for n in numbers])


def verdicts(tagger: WordTagger, text: TaggedText) -> list[bool]:
    """For each token that the file gives a language. Calling it `other` is an error."""
    pairs = zip(chain(*text.tags), chain(*tagger.tag(text.sentences)), strict=True)
    return [TRUTH[truth] == found for truth, found in pairs if truth in TRUTH]


def shown(right: Sequence[bool]) -> str:
    return f"{sum(right) / len(right):.2%} of {len(right):,} tokens"


def accuracy(data: Path, language: str) -> None:
    languages = ("en", language)
    text = read_tagged(data / "tagged" / f"{language}-en.conll")
    numbers = range(len(text.sentences))
    final = part(text, numbers[::FOLDS])
    plain = word_tagger(languages)
    print(f"en {language}, no set-up: final part {shown(verdicts(plain, final))}")
    print(f"en {language}, no set-up: whole file {shown(verdicts(plain, text))}")
    every_fold = []
    for fold in range(FOLDS):
        start = time.process_time()
        training = part(text, [n for n in numbers if n % FOLDS != fold])
        tagger = TrainedTagger(languages, training, "the file")
        seconds = time.process_time() - start
        every_fold += (right := verdicts(tagger, part(text, numbers[fold::FOLDS])))
        if fold == 0:
            print(f"en {language}, --tagged: final part {shown(right)}; trained in {seconds:.1f} s")
    print(f"en {language}, --tagged: {FOLDS} folds {shown(every_fold)}")
    for size in (30, 100, 300):
        chosen = random.Random(0).sample([n for n in numbers if n % FOLDS], size)
        tagger = TrainedTagger(languages, part(text, chosen), "the file")
        print(f"en {language}, --tagged with {size} sentences: final part {shown(verdicts(tagger, final))}")
    for only in languages:
        lines = (data / "parallel" / f"pud.{only}.conllu").read_text(encoding="utf-8").splitlines()
        news = [line.split()[3:] for line in lines if line.startswith("# text = ")]
        mixed = sum(len(set(tags) - {OTHER}) > 1 for tags in plain.tag(news))
        print(f"en {language}, no set-up: a switch in {mixed} of {len(news):,} PUD sentences in {only}")


def speed(data: Path, language: str) -> None:
    """The whole command, start-up included, on the file's sentences repeated and numbered."""
    tagged = data / "tagged" / f"{language}-en.conll"
    sentences = read_tagged(tagged).sentences
    chosen = random.Random(0).choices(sentences, k=SPEED_SENTENCES)
    token_count = sum(len(tokens) + 1 for tokens in chosen)
    with tempfile.TemporaryDirectory() as folder:
        path, out = Path(folder, "sentences.csv"), Path(folder, "features.csv")
        write_table(path, ["text"], ([" ".join([*tokens, str(n)])] for n, tokens in enumerate(chosen)))
        command = [Path(sys.executable).with_name("evalsite"), "features", path, "--text", "text"]
        for label, options in (("no set-up", []), ("--tagged", ["--tagged", tagged])):
            process = subprocess.Popen(
                [*command, "--languages", "en", language, "--out", out, *options], stdout=subprocess.DEVNULL
            )
            _, status, used = os.wait4(process.pid, 0)
            if status:
                raise SystemExit("evalsite features failed.")
            cost = f"{used.ru_utime + used.ru_stime:.1f} s of processor time, {used.ru_maxrss / 1024:.0f} MB"
            print(f"en {language}, {label}: {len(chosen):,} sentences, {token_count:,} tokens, {cost}")


def main() -> None:
    data, *chosen = sys.argv[1:]
    # Speed comes first: a child's peak memory starts from its parent's.
    for measure in (speed, accuracy):
        if measure.__name__ in chosen or not chosen:
            for language in ("es", "hi"):
                measure(Path(data), language)


if __name__ == "__main__":
    main()
