"""How each kind of question is analysed. A new kind needs one entry in `ANALYSERS`, with one function."""

from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd

from analysis.kinds.comparisons import as_reported, describe_comparisons, rank_comparisons
from analysis.kinds.labels import chosen_set, describe_label, describe_labels
from analysis.kinds.scales import describe_scale, rank_scale, with_oriented_z
from analysis.kinds.spans import describe_spans, error_count, rank_spans
from analysis.ratings import Kind
from analysis.results import QuestionResult
from analysis.settings import Settings

Step = Callable[[QuestionResult, pd.DataFrame, Settings], QuestionResult]
"""Adds to a result from a question's kept answers, of which there is at least one: see `answer_tables`."""


@dataclass(frozen=True)
class Analyser:
    """One kind's analysis.

    Attributes:
        describe: Adds everything but the ranking.
        rank: Scores and compares the systems. It runs first, and again without the doubtful raters.
        shown: Gives the `score`, and any `z`, that is reported for an item.
        parse: Turns an answer that is text into its `score`. None if answers are numbers.
        in_sets: Answers are relative to the other items of a `set`.
    """

    describe: Step
    rank: Step | None = None
    shown: Callable[[QuestionResult, pd.DataFrame], pd.DataFrame] = lambda _, table: table
    parse: Callable[[str], str | float] | None = None
    in_sets: bool = False


ANALYSERS = {
    Kind.NUMBER: Analyser(describe_scale, rank_scale, with_oriented_z),
    Kind.LABEL: Analyser(describe_label, parse=str),
    Kind.LABELS: Analyser(describe_labels, parse=chosen_set),
    Kind.PREFERENCE: Analyser(describe_comparisons, rank_comparisons, as_reported, in_sets=True),
    Kind.RANK: Analyser(describe_comparisons, rank_comparisons, as_reported, in_sets=True),
    Kind.BEST_WORST: Analyser(describe_comparisons, rank_comparisons, as_reported, in_sets=True),
    Kind.SPANS: Analyser(describe_spans, rank_spans, parse=error_count),
}
