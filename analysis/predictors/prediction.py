"""Applying a predictor to a table or a file, and checking it against true values if there are any."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from analysis.codemix.languages import word_tagger
from analysis.errors import InputError
from analysis.predictors.error_analysis import Factor, error_analysis, factors_of
from analysis.predictors.measures import Measures, baselines, measure
from analysis.predictors.predictor import Predictor
from analysis.predictors.sentences import Sentences, note_blank_contexts, read_sentences
from analysis.predictors.targets import note_unfamiliar, read_values
from analysis.progress import progress
from analysis.reading.sheet import Floats, Sheet
from analysis.row_notes import RowNotes
from analysis.table_writer import check_writable, write_table
from analysis.tables import check_overwriting, find_column, table_parts

COLUMN = "prediction"
_UNMEASURED = Measures(None, None, None)
_ROWS_AT_ONCE = 4000
"""A row's inputs are a hundred times its size."""


@dataclass(frozen=True)
class Predictions:
    rows: int
    predicted: int
    notes: list[str]
    checked: int = 0
    """The rows with both a prediction and a true value."""
    measures: Measures = _UNMEASURED
    baselines: dict[str, Measures] = field(default_factory=dict)
    errors: list[Factor] = field(default_factory=list)
    table: pd.DataFrame = field(default_factory=pd.DataFrame)
    """From `predict`, the table as given, with `prediction`: None where the sentence is blank."""

    def to_dict(self) -> dict[str, Any]:
        return {
            "rows": self.rows,
            "predicted": self.predicted,
            "checked": self.checked,
            **asdict(self.measures),
            "baselines": {name: asdict(measures) for name, measures in self.baselines.items()},
            "error_analysis": [asdict(factor) for factor in self.errors],
            "notes": self.notes,
        }


def predict(
    predictor: Predictor, table: pd.DataFrame, *, name: str = "the table", **options: Any
) -> Predictions:
    """Predict every row that has a sentence.

    Args:
        predictor: From `train` or `load_predictor`.
        table: Has the columns that the predictor was trained on.
        name: What messages call the table.
        options: Any of these.
            target: A column of true values, for the measures and the error analysis.
            text: The column of sentences, if its name differs from that in training.
            context: The context columns in their order in training, if their names differ.
            languages: Two language codes, which add their mixing to the error analysis.
            tagged: A file of words with their languages, to learn the tagging from.
    """
    parts = [table.iloc[start : start + _ROWS_AT_ONCE] for start in range(0, len(table), _ROWS_AT_ONCE)]
    run = _Run(predictor, Sheet(table.head(0), name), lambda: parts, **options)
    column = pd.Series([cell for _, cells in run.answers() for cell in cells], table.index, dtype=object)
    return replace(run.result(), table=table.assign(**{COLUMN: column}))


def predict_file(predictor: Predictor, path: Path, out: Path, **options: Any) -> Predictions:
    """Write the table in `path` to `out` with `predict`'s column, holding only a part of it at a time."""
    check_writable(out)
    parts = table_parts(path)
    header = next(parts())
    check_overwriting(Path(path), header, Path(out))
    run = _Run(predictor, Sheet(header, str(path)), lambda: _gathered(parts()), **options)
    rows = (
        [*row, cell]
        for part, cells in run.answers()
        for row, cell in zip(part.to_numpy().tolist(), cells, strict=True)
    )
    write_table(out, [*header.columns, COLUMN], rows)
    return run.result()


def _gathered(parts: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
    """A model reads a large part faster, since it finds more sentences that are alike."""
    held: list[pd.DataFrame] = []
    for part in parts:
        held.append(part)
        if sum(map(len, held)) >= _ROWS_AT_ONCE:
            yield pd.concat(held)
            held = []
    if held:
        yield pd.concat(held)


class _Run:
    """Checks all the parts when it is made, so that no mistake waits for the models."""

    def __init__(
        self,
        predictor: Predictor,
        header: Sheet,
        parts: Callable[[], Iterable[pd.DataFrame]],
        *,
        target: str | None = None,
        text: str | None = None,
        context: Sequence[str] | None = None,
        languages: Sequence[str] = (),
        tagged: Path | None = None,
    ) -> None:
        if (languages or tagged) and not (languages and target):
            raise InputError(
                "--languages and --tagged are for the error analysis: give --target and --languages."
            )
        self.predictor, self.scale = predictor, predictor.description.target
        self.header, self.parts, self.languages = header, parts, languages
        self.text, self.context = _columns(header, predictor, text, context)
        self.target = None if target is None else header.require(target, "--target")
        self.notes = RowNotes()
        self.rows = self.with_text = self.with_value = 0
        for part in parts():
            self._check(header.reshaped(part))
        if not self.with_text:
            raise header.error(f'"{self.text}" has no sentences.')
        if self.target and not self.with_value:
            raise header.error(f'"{self.target}" has no values to check the predictions against.')
        self.tagger = word_tagger(languages, tagged=tagged) if languages else None
        self._read = predictor.description.method.reader(predictor.folder)
        self._answers: list[Floats] = []
        self._said: list[Floats] = []
        self._factors: dict[str, list[Floats]] = defaultdict(list)

    def answers(self) -> Iterator[tuple[pd.DataFrame, list[object]]]:
        """Yield each part, and the cell to add to each of its rows."""
        with progress("Predicting", self.rows) as advance:
            for part in self.parts():
                yield part, self._predict(self.header.reshaped(part))
                advance(len(part))

    def result(self) -> Predictions:
        """What `answers` found."""
        notes = [*self.header.frame.attrs.get("notes", ()), *self.notes]
        if self.tagger:
            notes.append(f"The language tags come from {self.tagger.description}.")
        if not self.target:
            return Predictions(self.rows, self.with_text, notes)
        answers, said = np.concatenate(self._answers), np.concatenate(self._said)
        factors = {name: np.concatenate(parts) for name, parts in self._factors.items()}
        return Predictions(
            self.rows,
            self.with_text,
            notes,
            checked=len(answers),
            measures=measure(self.scale, answers, said),
            baselines=baselines(self.scale, self.predictor.description.prior, answers),
            errors=error_analysis(factors, self.scale.classes(answers) == self.scale.classes(said)),
        )

    def _check(self, sheet: Sheet) -> None:
        has_text, rows = sheet.cells(self.text).filled, sheet.frame.index.to_numpy()
        self.rows += len(sheet)
        self.with_text += int(has_text.sum())
        self.notes.add(f'"{self.text}" is blank in ', rows[~has_text], ", left without a prediction.")
        if self.target:
            values = read_values(sheet, self.target, self.scale)
            self.with_value += int((has_text & ~np.isnan(values)).sum())
            note_unfamiliar(values, rows, self.target, self.scale, self.notes)
            blank = rows[has_text & np.isnan(values)]
            self.notes.add(f'"{self.target}" is blank in ', blank, ", left out of the measures.")

    def _predict(self, sheet: Sheet) -> list[object]:
        has_text = sheet.cells(self.text).filled
        cells = np.full(len(sheet), None, dtype=object)
        if has_text.any():
            sentences = read_sentences(sheet, self.text, self.context).take(np.flatnonzero(has_text))
            note_blank_contexts(sentences, self.context, self.notes)
            said = self.predictor.fitted.predict(self._read(sentences, self.notes))
            cells[has_text] = list(map(self.scale.shown, said))
            if self.target:
                self._keep_for_measures(
                    sentences, read_values(sheet, self.target, self.scale)[has_text], said
                )
        return list(cells)

    def _keep_for_measures(self, sentences: Sentences, values: Floats, said: Floats) -> None:
        known = np.flatnonzero(~np.isnan(values))
        checked = sentences.take(known)
        seen = checked.rows[np.isin(checked.fingerprints(), self.predictor.trained_on)]
        self.notes.add("The predictor was trained on ", seen, ", so these measures flatter it.")
        self._answers.append(self.scale.answers(values[known]))
        self._said.append(said[known])
        for name, each in factors_of(checked.texts, self.tagger, self.languages).items():
            self._factors[name].append(each)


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
