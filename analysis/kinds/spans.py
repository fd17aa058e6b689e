"""Marked errors. An answer's score is its number of errors, and fewer is better."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.agreement.span_overlap import span_f1
from analysis.coding import named_codes
from analysis.errors import InputError
from analysis.inference.mixed_model import mixed_model
from analysis.kinds.descriptions import (
    matched_columns,
    of_systems,
    with_agreement,
    with_distribution,
    with_means,
    with_metrics,
)
from analysis.kinds.labels import json_list
from analysis.kinds.options import with_options
from analysis.kinds.ranking import ranked, tested
from analysis.kinds.scales import with_orders
from analysis.orders.z_scores import system_means
from analysis.results import QuestionResult
from analysis.settings import Settings


class Span(NamedTuple):
    start: int
    end: int
    category: str


def parse_spans(answer: str) -> list[Span]:
    spans = []
    for span in json_list(answer, dict, "spans"):
        start, end = span.get("start"), span.get("end")
        if not (isinstance(start, int) and isinstance(end, int) and 0 <= start <= end < 2**31):
            raise InputError(f"a span needs whole numbers with 0 ≤ start ≤ end, but has {start} and {end}")
        spans.append(Span(start, end, str(span.get("category") or "error")))
    return spans


def error_count(answer: str) -> float:
    return len(parse_spans(answer))


def rank_spans(result: QuestionResult, table: pd.DataFrame, settings: Settings) -> QuestionResult:
    result = replace(result, lower_is_better=True)
    table = of_systems(table)
    if table.empty:
        return result
    # Counts are left as they are: z would drop every rater who found no errors.
    held = matched_columns(settings.match)
    estimate = partial(mixed_model, match=held, raw_unit="minus errors per item", seed=settings.seed)
    estimates, verdicts = tested(_turned(table), settings, estimate)
    summary = system_means(table.assign(z=np.nan))
    return ranked(result, estimates, summary, verdicts, settings.level)


def describe_spans(result: QuestionResult, table: pd.DataFrame, settings: Settings) -> QuestionResult:
    answer, texts = named_codes(table["answer"])
    spans = [parse_spans(text) for text in texts]
    result = with_agreement(result, table, "interval", settings)
    result = with_distribution(with_means(result, table, settings), table)
    result = with_metrics(with_orders(result, _turned(table), settings), _turned(table), settings)
    categories = [[span.category for span in marked] for marked in spans]
    result = with_options(result, table, answer, categories, settings, counted=True)

    offsets = [
        (i, span.start, span.end) for i, marked in enumerate(spans) for span in marked or [Span(0, 0, "")]
    ]
    marks = pd.DataFrame(offsets, columns=["answer", "start", "end"])
    overlap = span_f1(table[["rater", "item"]].assign(answer=answer).merge(marks, on="answer"))
    note = "α is agreement on the number of errors; span F1 is agreement on where they are."
    return replace(result, agreement=replace(result.agreement, span_f1=overlap), notes=(*result.notes, note))


def _turned(table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(score=0 - table["score"], z=0 - table["score"])
