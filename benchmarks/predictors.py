"""The default predictor beside a TF-IDF model on the same splits, and beside published figures.

    python -m benchmarks.predictors [--part hinge paper text-only no-models disagreement others]

Reads ../shared/data. Exits with 1 if, on HinGE with sources kept apart, the default does not beat TF-IDF on
every measure.
"""

import argparse
import sys
from collections.abc import Callable
from dataclasses import astuple, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline, make_union

from analysis.codemix.languages import word_tagger
from analysis.predictors import KernelMethod, Split, Task
from analysis.predictors.error_analysis import error_analysis, factors_of
from analysis.predictors.evaluation import Evaluation, evaluate
from analysis.predictors.method import Method
from analysis.predictors.sentences import Sentences
from analysis.predictors.targets import Target
from analysis.predictors.training import Examples, read_examples
from analysis.reading.sheet import Codes, Floats, Sheet
from analysis.row_notes import RowNotes
from analysis.tables import read_table

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
DEFAULT, FOLDS = KernelMethod(), Split()
SEED = 0


@dataclass(frozen=True)
class Case:
    file: str = "hinge/rated.csv"
    text: str = "Hinglish"
    target: str = "Average rating"
    context: tuple[str, ...] = ("English", "Hindi")
    tasks: tuple[Task, ...] = tuple(Task)
    split: Split = FOLDS
    method: KernelMethod = DEFAULT


REGRESSION = Case(tasks=(Task.REGRESSION,))
PARTS = {
    "hinge": [Case()],
    "paper": [Case(split=Split(by_source=False, seeds=10))],
    "text-only": [Case(context=())],
    "no-models": [Case(method=KernelMethod(model=None, scorer=None))],
    "disagreement": [Case(target="Disagreement", tasks=(Task.CLASSES, Task.REGRESSION))],
    "others": [
        replace(
            REGRESSION,
            file="lau2020/context-none-ratings.csv",
            text="sentence",
            target="mean-ratings",
            context=(),
        ),
        replace(
            REGRESSION,
            file="ratings/rankme_likert.csv",
            text="ref",
            target="informativeness",
            context=("mr",),
        ),
    ],
}


@dataclass(frozen=True)
class FittedTfIdf:
    pipeline: Any

    def predict(self, inputs: Sentences) -> Floats:
        return np.asarray(self.pipeline.predict(inputs.texts), dtype=float)

    def save(self, folder: Path) -> None:
        raise NotImplementedError("The baseline is only measured.")


class TfIdf(Method[Sentences]):
    """Words and character n-grams of the sentence, in a linear model."""

    def reader(self, saved: Path | None = None) -> Callable[[Sentences, RowNotes], Sentences]:
        return lambda sentences, notes: sentences

    def fit(self, inputs: Sentences, values: Floats, groups: Codes, target: Target, seed: int) -> FittedTfIdf:
        words = TfidfVectorizer(ngram_range=(1, 2), min_df=2, sublinear_tf=True)
        characters = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 4), min_df=2, sublinear_tf=True)
        model = Ridge(alpha=5) if target.task is Task.REGRESSION else LogisticRegression(max_iter=300)
        pipeline = make_pipeline(make_union(words, characters), model)
        return FittedTfIdf(pipeline.fit(inputs.texts, target.answers(values)))

    def load(self, folder: Path, target: Target) -> FittedTfIdf:
        raise NotImplementedError("The baseline is only measured.")


def show(name: str, tested: Evaluation) -> None:
    pairs = zip(("F1", "κ", "MSE"), astuple(tested.mean), astuple(tested.deviation), strict=True)
    print(
        f"  {name:9}",
        *(f"{label} {mean:.3f} ± {deviation:.3f} " for label, mean, deviation in pairs),
        flush=True,
    )


def show_errors(examples: Examples, tested: Evaluation) -> None:
    """Over the five folds, each sentence is predicted once while held out."""
    is_right = np.zeros(len(examples.values), dtype=bool)
    for run in tested.runs:
        is_right[run.tested] = run.predictions == examples.values[run.tested]
    languages = ("hi", "en")
    tagger = word_tagger(languages, tagged=DATA / "tagged" / "hi-en.conll")
    for each in error_analysis(factors_of(examples.sentences.texts, tagger, languages), is_right):
        means = f"right {each.right:.2f}, wrong {each.wrong:.2f}"
        print(f"  {each.factor}: {means}, p {each.p:.4f}, corrected {each.p_adjusted:.4f}")


def run_case(part: str, case: Case, read: dict[object, Any]) -> bool:
    """Return whether the default beat TF-IDF on every measure. `read` keeps the slow inputs between cases."""
    table, better = read_table(DATA / case.file), True
    for task in case.tasks:
        examples = read_examples(
            Sheet(table, case.file), text=case.text, target=case.target, task=task, context=case.context
        )
        key = (case.file, case.context, case.method)
        if key not in read:
            read[key] = case.method.reader()(examples.sentences, RowNotes())
        rest = (examples.values, examples.groups(case.split), examples.target, case.split, SEED)
        ours, theirs = evaluate(case.method, read[key], *rest), evaluate(TfIdf(), examples.sentences, *rest)
        print(f"{part}: {case.file}, {case.target}, {task}; {case.split.description()}")
        show("default", ours)
        show("TF-IDF", theirs)
        for name, guess in ours.baselines.items():
            print(f"  {name:10}F1 {guess.f1:.3f}  MSE {guess.mse:.3f}")
        if part == "hinge" and task is Task.CLASSES:
            show_errors(examples, ours)
        better &= bool(((np.array(astuple(ours.mean)) - astuple(theirs.mean)) * (1, 1, -1) > 0).all())
    return better


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", nargs="+", choices=list(PARTS), default=list(PARTS))
    read: dict[object, Any] = {}
    verdicts = [
        (part, run_case(part, case, read)) for part in parser.parse_args().part for case in PARTS[part]
    ]
    return int(("hinge", False) in verdicts)


if __name__ == "__main__":
    sys.exit(main())
