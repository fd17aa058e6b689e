"""Scoring a file of any size with one or more models."""

import gc
import re
import time
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from analysis.acceptability.correlations import LENGTH, Agreement, correlate
from analysis.acceptability.scorer import Scorer
from analysis.acceptability.store import Sentence, Store, store_beside
from analysis.cells import header_key
from analysis.errors import InputError
from analysis.language_models import require_model
from analysis.measure_names import MEASURES
from analysis.progress import progress
from analysis.reading.roles import USUAL_NAMES
from analysis.reading.sheet import Sheet
from analysis.report.wording import counted
from analysis.row_notes import RowNotes
from analysis.table_writer import check_writable, write_table
from analysis.tables import check_overwriting, table_parts

_ADDED = ("tokens", *MEASURES, "score_problem")
_SECONDS_PER_SAVE = 15
_MOST_PER_SAVE = 4096
_NO_BREAK_SPACE = "[\u00a0\u2007\u202f]"


@dataclass
class ModelRun:
    model: str
    prefix: str
    """What the names of its columns begin with."""
    fingerprint: str = ""
    precision: str = ""
    device: str = ""
    resumed: int = 0
    """Distinct sentences that an earlier run had scored."""
    scored: int = 0
    with_unknown_tokens: int = 0
    problems: Counter[str] = field(default_factory=Counter)
    notes: RowNotes = field(default_factory=RowNotes)


@dataclass(frozen=True)
class ScoredFile:
    rows: int
    runs: list[ModelRun]
    agreements: list[Agreement]
    notes: list[str]


def score_file(
    path: Path,
    out: Path,
    *,
    models: Sequence[str],
    text: str | None = None,
    context: str | None = None,
    human: Sequence[str] = (),
    **options: Any,
) -> ScoredFile:
    """Write the table in `path` to `out` with each model's scores. Called again, an interrupted run goes on.

    Args:
        text: The column to score. By default, one with a usual name.
        human: Columns of ratings to correlate the scores with.
        options: For `Scorer`.
    """
    check_writable(out)
    source = _Input(Path(path), text, context, human)
    check_overwriting(Path(path), source.header.frame, Path(out))
    runs = _plan(list(dict.fromkeys(map(str, models))), source.columns)
    with store_beside(Path(out)) as store:
        distinct = store.want(source.checked())
        for run in runs:
            require_model(run.model, "Scoring")  # A mistyped second name should not wait for the first.
        for run in runs:
            _score(run, Scorer(run.model, **options), store, distinct)
            gc.collect()
        tally = _Tally(source, runs)
        columns = [*source.columns, *(run.prefix + name for run in runs for name in _ADDED)]
        rows = write_table(
            out, columns, (row for sheet in source.sheets() for row in tally.rows(sheet, store))
        )
    notes = [*source.notes, *(note for run in runs for note in _notes(run, options.get("precision")))]
    return ScoredFile(rows, runs, tally.agreements(), notes)


class _Input:
    def __init__(self, path: Path, text: str | None, context: str | None, human: Sequence[str]) -> None:
        self.name = str(path)
        self._parts = table_parts(path)
        self.header = header = next(self.sheets())
        self.columns = header.columns
        self.notes = list(header.frame.attrs.get("notes", ()))
        found = header.require(text, "--text") if text else header.find(USUAL_NAMES["text"])
        if found is None:
            raise header.error(f"found no column of sentences. Name it with --text. {header.listing()}")
        self.text = found
        self.notes += [] if text else [f'Scored the column "{found}".']
        self.context = header.require(context, "--context") if context else None
        self.human = list(dict.fromkeys(header.require(name, "--human") for name in human))
        self.source = header.find(USUAL_NAMES["source"], skip=[found]) or found

    def sheets(self) -> Iterator[Sheet]:
        return (Sheet(part, self.name) for part in self._parts())

    def sentences(self, sheet: Sheet) -> list[Sentence]:
        contexts = sheet.frame[self.context].tolist() if self.context else [""] * len(sheet)
        return list(zip(contexts, sheet.frame[self.text].tolist(), strict=True))

    def ratings(self, sheet: Sheet, column: str) -> Any:
        return sheet.checked_numbers(column, "--human takes a column of ratings.")

    def checked(self) -> Iterator[Sentence]:
        """Every sentence. Bad ratings are found before hours of scoring, not after."""
        rows, with_no_break, rated = 0, 0, set()
        for sheet in self.sheets():
            rated |= {column for column in self.human if np.isfinite(self.ratings(sheet, column)).any()}
            rows += len(sheet)
            with_no_break += int(sheet.frame[self.text].str.contains(_NO_BREAK_SPACE).sum())
            yield from self.sentences(sheet)
        if not rows:
            raise InputError(f"{self.name}: there are no rows to score.")
        if blank := [column for column in self.human if column not in rated]:
            raise InputError(f'{self.name}: "{blank[0]}" has no ratings to correlate with (--human).')
        if with_no_break:
            self.notes.append(
                f"There are no-break spaces in {counted(with_no_break, 'row')}. Some models score them far "
                "lower than plain spaces, so replace any that were not meant."
            )


def _plan(models: list[str], columns: list[str]) -> list[ModelRun]:
    """One model's columns have plain names, unless the file has those already."""
    taken = set(map(header_key, columns))

    def is_free(prefix: str) -> bool:
        return taken.isdisjoint(header_key(prefix + name) for name in _ADDED)

    if not models:
        raise InputError("Name at least one model.")
    if len(models) == 1 and is_free(""):
        return [ModelRun(models[0], "")]
    runs = []
    for model in models:
        stem = re.sub(r"\W+", "_", Path(model).resolve().name).strip("_")
        prefix = next(
            filter(is_free, (f"{stem}_{n}_" if n > 1 else f"{stem}_" for n in range(1, len(taken) + 2)))
        )
        taken.update(header_key(prefix + name) for name in _ADDED)
        runs.append(ModelRun(model, prefix))
    return runs


def _score(run: ModelRun, scorer: Scorer, store: Store, distinct: int) -> None:
    run.fingerprint, run.precision, run.device = scorer.fingerprint(), scorer.precision, scorer.device
    run.resumed = distinct - store.count_unscored(run.fingerprint)
    start, size = ("", ""), 8 if scorer.masked else 128
    with progress(run.model, distinct, run.resumed) as advance:
        while sentences := store.unscored(run.fingerprint, start, size):
            began = time.monotonic()
            contexts, texts = zip(*sentences, strict=True)
            store.add(run.fingerprint, sentences, scorer.score(texts, contexts))
            advance(len(sentences))
            pace = _SECONDS_PER_SAVE / (time.monotonic() - began)
            start, size = sentences[-1], max(1, min(int(size * min(pace, 4)), _MOST_PER_SAVE))


class _Tally:
    """Adds the scores to each row, and keeps the few numbers of it that the summary needs."""

    def __init__(self, source: _Input, runs: list[ModelRun]) -> None:
        self.source, self.runs = source, runs
        self.numbers: dict[tuple[str, str], array[float]] = defaultdict(lambda: array("d"))
        self.sources = array("q")

    def rows(self, sheet: Sheet, store: Store) -> Iterator[list[object]]:
        sentences = self.source.sentences(sheet)
        if self.source.human:
            for column in self.source.human:
                self.numbers["", column].extend(self.source.ratings(sheet, column))
            self.numbers[LENGTH, ""].extend(len(text.split()) for _, text in sentences)
            groups = zip(sheet.frame[self.source.source], sentences, strict=True)
            self.sources.extend(hash(group or sentence) for group, sentence in groups)
        for number, row, sentence in zip(
            sheet.frame.index, sheet.frame.to_numpy().tolist(), sentences, strict=True
        ):
            for run in self.runs:
                if (found := store.scores(run.fingerprint, sentence)) is None:
                    raise InputError(
                        f"{sheet.name} changed while it was scored. Run the command again to finish."
                    )
                tokens, *measures, unknown, problem = found
                self._count(run, number, measures, unknown, problem.partition(":")[0])
                row += [tokens, *measures, problem]
            yield row

    def _count(
        self, run: ModelRun, row: int, measures: list[float | None], unknown: int, problem: str
    ) -> None:
        run.scored += not problem
        run.with_unknown_tokens += bool(unknown and not problem)
        if problem:
            run.problems[problem] += 1
            run.notes.add(f"{run.model}: no score for ", [row], f": {problem}.")
        for name, value in zip(MEASURES, measures, strict=True) if self.source.human else ():
            self.numbers[run.model, name].append(np.nan if value is None else value)

    def agreements(self) -> list[Agreement]:
        sources = pd.factorize(np.asarray(self.sources))[0]
        found = []
        for human in self.source.human:
            ratings = np.asarray(self.numbers["", human])
            for run in self.runs:
                values = {name: np.asarray(self.numbers[run.model, name]) for name in MEASURES}
                values[LENGTH] = np.where(np.isnan(values["lp"]), np.nan, self.numbers[LENGTH, ""])
                measures = {name: correlate(ratings, each, sources) for name, each in values.items()}
                found.append(Agreement(run.model, human, measures))
        return found


def _notes(run: ModelRun, precision: str | None) -> Iterator[str]:
    if run.prefix:
        yield f"The columns of {run.model} begin with {run.prefix}"
    if run.resumed:
        yield f"{run.model}: kept the scores of {counted(run.resumed, 'sentence')} from the interrupted run."
    if precision == "fast" and run.precision != precision:
        yield f"{run.model}: this hardware is no faster in bfloat16, so the scores are exact."
    yield from run.notes
    if run.with_unknown_tokens:
        yield (
            f"{run.model}: in {counted(run.with_unknown_tokens, 'row')} there are characters that the model "
            "does not know. It scores a placeholder for them, so those scores say little."
        )
