"""From a table of rated sentences to a tested predictor."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from analysis.errors import InputError
from analysis.predictors.evaluation import Evaluation, evaluate
from analysis.predictors.kernel import KernelMethod
from analysis.predictors.measures import Prior
from analysis.predictors.method import Method
from analysis.predictors.predictor import AnyMethod, Description, Predictor
from analysis.predictors.sentences import Sentences, note_blank_contexts, read_sentences
from analysis.predictors.sources import Sources, find_sources
from analysis.predictors.splits import Split
from analysis.predictors.targets import Target, Task, learn_target
from analysis.reading.sheet import Codes, Floats, Sheet
from analysis.row_notes import RowNotes

FEWEST_ROWS = 10
_LARGEST_SEED = 2**31
_BY_SOURCE = Split()


@dataclass(frozen=True)
class Examples:
    """The rows that have both a sentence and a target."""

    text: str
    context: tuple[str, ...]
    target: Target
    sentences: Sentences
    values: Floats
    sources: Sources
    notes: list[str]

    def groups(self, split: Split | None) -> Codes:
        return self.sources.groups if split is None or split.by_source else np.arange(len(self.values))


@dataclass(frozen=True)
class Training:
    predictor: Predictor
    """Fitted to all the rows, once the tests are over."""
    evaluation: Evaluation | None
    examples: Examples

    def to_dict(self) -> dict[str, Any]:
        sources = self.examples.sources
        return {
            **self.predictor.description.model_dump(mode="json", exclude={"prior", "evaluation"}),
            "rows": len(self.examples.values),
            "sources": sources.count,
            "source_columns": sources.columns,
            **(self.evaluation.to_dict() if self.evaluation else {}),
            "notes": self.examples.notes,
        }


def train(
    table: pd.DataFrame,
    *,
    text: str,
    target: str,
    task: Task | str,
    context: Sequence[str] = (),
    source: str | None = None,
    threshold: float | None = None,
    method: AnyMethod | None = None,
    split: Split | None = _BY_SOURCE,
    seed: int = 0,
    name: str = "the table",
) -> Training:
    """Test a method on held-out rows, then fit it to them all.

    Args:
        table: One sentence in each row.
        text: The column of sentences.
        target: The column to predict: numbers on any scale, or labels.
        task: `classes`, `regression` or `binary`.
        context: Further columns to read, such as the source sentence.
        source: The column that says which rows share a source, or "none". Found if not given.
        threshold: The least value of class 1 in a binary task. By default, the most even split.
        method: `KernelMethod()` by default.
        split: How to test. None does not.
        seed: Seeds the splits and the fitting.
        name: What messages call the table.
    """
    if not 0 <= seed < _LARGEST_SEED:
        raise InputError(f"--seed must be from 0 to {_LARGEST_SEED - 1}.")
    sheet = Sheet(table, name, notes=list(table.attrs.get("notes", ())))
    examples = read_examples(
        sheet, text=text, target=target, task=Task(task), context=context, source=source, threshold=threshold
    )
    groups = examples.groups(split)
    if (count := len(np.unique(groups))) < (fewest := (split or _BY_SOURCE).fewest_groups):
        raise sheet.error(
            f"the rows can be split into {count} groups, and training needs {fewest}. Rows with the same "
            f"{' or '.join(examples.sources.columns)} are one source: name another column with --source, "
            "or use --split random or fewer --folds."
        )
    method = method or KernelMethod()
    learner: Method[Any] = method
    notes = RowNotes()
    inputs = learner.reader()(examples.sentences, notes)
    examples.notes.extend(notes)
    values, scale = examples.values, examples.target
    evaluation = evaluate(learner, inputs, values, groups, scale, split, seed) if split else None
    description = Description(
        text=examples.text,
        context=examples.context,
        target=scale,
        method=method,
        prior=Prior.of(scale, scale.answers(values)),
        seed=seed,
        evaluation=evaluation.to_dict() if evaluation else None,
    )
    fitted = learner.fit(inputs, values, groups, scale, seed)
    predictor = Predictor(description, fitted, np.unique(examples.sentences.fingerprints()))
    return Training(predictor, evaluation, examples)


def read_examples(
    sheet: Sheet,
    *,
    text: str,
    target: str,
    task: Task,
    context: Sequence[str] = (),
    source: str | None = None,
    threshold: float | None = None,
) -> Examples:
    text, target = sheet.require(text, "--text"), sheet.require(target, "--target")
    context = tuple(sheet.require(column, "--context") for column in context)
    columns = [text, target, *context]
    if twice := [column for column in columns if columns.count(column) > 1]:
        raise sheet.error(f'"{twice[0]}" is named twice among --text, --target and --context.')
    sentences = read_sentences(sheet, text, context)
    has_text = sheet.cells(text).filled
    if not has_text.any():
        raise sheet.error(f'"{text}" has no sentences.')
    scale, values = learn_target(sheet, target, task, has_text, threshold)
    notes = RowNotes()
    for column, blank in ((text, ~has_text), (target, has_text & np.isnan(values))):
        notes.add(f'"{column}" is blank in ', sentences.rows[blank], ", left out.")
    used = np.flatnonzero(has_text & ~np.isnan(values))
    if len(used) < FEWEST_ROWS:
        raise sheet.error(
            f'training needs {FEWEST_ROWS} rows with "{text}" and "{target}", and found {len(used)}.'
        )
    sentences = sentences.take(used)
    note_blank_contexts(sentences, context, notes)
    sheet.notes.extend(notes)
    sources = find_sources(
        sheet.reshaped(sheet.frame.iloc[used]), text=text, target=target, context=context, given=source
    )
    return Examples(text, context, scale, sentences, values[used], sources, sheet.notes)
