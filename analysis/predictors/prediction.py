"""Applying a predictor to a table, and checking it against true values if the table has them."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from analysis.codemix.languages import word_tagger
from analysis.errors import InputError
from analysis.predictors.error_analysis import Factor, error_analysis
from analysis.predictors.measures import Measures, baselines, measure
from analysis.predictors.predictor import Predictor
from analysis.predictors.sentences import note_blank_contexts, read_sentences
from analysis.predictors.targets import read_values
from analysis.reading.sheet import Sheet
from analysis.tables import find_column

COLUMN = "prediction"
_UNMEASURED = Measures(None, None, None)


@dataclass(frozen=True)
class Predictions:
    table: pd.DataFrame
    """The table as given, with `prediction`: None where the sentence is blank."""
    predicted: int
    notes: list[str]
    checked: int = 0
    """The rows with both a prediction and a true value."""
    measures: Measures = _UNMEASURED
    baselines: dict[str, Measures] = field(default_factory=dict)
    errors: list[Factor] = field(default_factory=list)

    def to_dict(self) -> dict[str, Any]:
        return {
            "rows": len(self.table),
            "predicted": self.predicted,
            "checked": self.checked,
            **asdict(self.measures),
            "baselines": {name: asdict(measures) for name, measures in self.baselines.items()},
            "error_analysis": [asdict(factor) for factor in self.errors],
            "notes": self.notes,
        }


def predict(
    predictor: Predictor,
    table: pd.DataFrame,
    *,
    target: str | None = None,
    text: str | None = None,
    context: Sequence[str] | None = None,
    languages: Sequence[str] = (),
    tagged: Path | None = None,
    name: str = "the table",
) -> Predictions:
    """Predict every row that has a sentence.

    Args:
        predictor: From `train` or `load_predictor`.
        table: Has the columns that the predictor was trained on.
        target: A column of true values, for the measures and the error analysis.
        text: The column of sentences, if its name differs from that in training.
        context: The context columns in their order in training, if their names differ.
        languages: Two language codes, which add their mixing to the error analysis.
        tagged: A file of words with their languages, to learn the tagging from.
        name: What messages call the table.
    """
    if (languages or tagged) and not (languages and target):
        raise InputError(
            "--languages and --tagged are for the error analysis: give --target and --languages."
        )
    described, scale = predictor.description, predictor.description.target
    sheet = Sheet(table, name, notes=list(table.attrs.get("notes", ())))
    text, context = _columns(sheet, predictor, text, context)
    everything = read_sentences(sheet, text, context)
    has_text = sheet.cells(text).filled
    if not has_text.any():
        raise sheet.error(f'"{text}" has no sentences.')
    if not has_text.all():
        sheet.notes.append(f'"{text}" is blank in {everything.named(~has_text)}, left without a prediction.')
    values = np.full(len(sheet), np.nan)
    if target is not None:
        target = sheet.require(target, "--target")
        values = read_values(sheet, target, scale)
        if np.isnan(values[has_text]).all():
            raise sheet.error(f'"{target}" has no values to check the predictions against.')
    tagger = word_tagger(languages, tagged=tagged) if languages else None
    if tagger:
        sheet.notes.append(f"The language tags come from {tagger.description}.")

    sentences = everything.take(np.flatnonzero(has_text))
    note_blank_contexts(sentences, context, sheet.notes)
    said = predictor.fitted.predict(described.method.read(sentences, sheet.notes, predictor.folder))
    column = np.full(len(sheet), None, dtype=object)
    column[has_text] = [scale.shown(answer) for answer in said]
    result = Predictions(
        table.assign(**{COLUMN: pd.Series(column, table.index, dtype=object)}), len(said), sheet.notes
    )
    if target is None:
        return result

    known = ~np.isnan(values[has_text])
    if not known.all():
        sheet.notes.append(f'"{target}" is blank in {sentences.named(~known)}, left out of the measures.')
    checked = sentences.take(np.flatnonzero(known))
    if (seen := np.isin(checked.fingerprints(), predictor.trained_on)).any():
        sheet.notes.append(
            f"The predictor was trained on {checked.named(seen)}, so these measures flatter it."
        )
    answers, said = scale.answers(values[has_text][known]), said[known]
    return replace(
        result,
        checked=len(checked),
        measures=measure(scale, answers, said),
        baselines=baselines(scale, described.prior, answers),
        errors=error_analysis(
            checked.texts, scale.classes(answers) == scale.classes(said), tagger, languages
        ),
    )


def _columns(
    sheet: Sheet, predictor: Predictor, text: str | None, context: Sequence[str] | None
) -> tuple[str, list[str]]:
    trained = predictor.description
    if taken := find_column(sheet.frame, COLUMN):
        raise sheet.error(f'there is a column "{taken}" already. Rename it, so that it is not overwritten.')
    if context is not None and len(context) != len(trained.context):
        raise InputError(
            f"--context needs one column for each used in training: {', '.join(trained.context) or 'none'}."
        )
    return (
        sheet.require(text or trained.text, "the sentences; name their column with --text"),
        [
            sheet.require(column, "context in training; name its column with --context")
            for column in context or trained.context
        ],
    )
