"""Single and multiple choice. Options have no better or worse, so shares are compared but not ranked."""

import json
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from analysis.coding import Ints, named_codes
from analysis.errors import InputError
from analysis.kinds.descriptions import of_systems, with_agreement, with_counts
from analysis.kinds.options import MAX_OPTIONS, with_options, with_share_test
from analysis.orders.z_scores import system_means
from analysis.results import QuestionResult, SystemResult
from analysis.settings import Settings


def json_list(answer: str, element: type, expected: str) -> list[Any]:
    try:
        parsed = json.loads(answer)
    except (ValueError, RecursionError):
        parsed = None
    if not isinstance(parsed, list) or not all(isinstance(part, element) for part in parsed):
        raise InputError(f"expected a JSON list of {expected}, but found {answer[:60]!r}")
    return parsed


def chosen_set(answer: str) -> str:
    """Write a multiple choice so that the same options in any order are the same answer."""
    return json.dumps(sorted(set(json_list(answer, str, "strings"))), ensure_ascii=False)


def describe_label(result: QuestionResult, table: pd.DataFrame, settings: Settings) -> QuestionResult:
    answer, labels = named_codes(table["score"])
    result = _describe(result, table, answer, [[label] for label in labels], settings)
    if len(labels) <= MAX_OPTIONS:
        return with_counts(result, table, answer, labels)
    bins = [option.option for option in result.options]
    place = pd.Index(bins).get_indexer(pd.Index(labels))
    return with_counts(result, table, np.where(place < 0, len(bins), place)[answer], [*bins, "(all others)"])


def describe_labels(result: QuestionResult, table: pd.DataFrame, settings: Settings) -> QuestionResult:
    answer, choices = named_codes(table["score"])
    result = _describe(result, table, answer, [json.loads(choice) for choice in choices], settings)
    note = "α and κ ask for exactly the same set of options. Each option also has an α of its own."
    return replace(result, notes=(*result.notes, note))


def _describe(
    result: QuestionResult, table: pd.DataFrame, answer: Ints, options_in: list[list[str]], settings: Settings
) -> QuestionResult:
    sizes = system_means(of_systems(table).assign(score=0.0, z=0.0))
    systems = map(SystemResult, sizes.index, sizes["items"].tolist(), sizes["ratings"].tolist())
    result = with_agreement(replace(result, systems=tuple(systems)), table, "nominal", settings)
    result = with_options(result, table, answer, options_in, settings)
    return with_share_test(result, table, answer, options_in, settings)
