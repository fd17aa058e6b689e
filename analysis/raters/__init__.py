"""Evidence about each rater, and the grounds for doubting one. Nobody is dropped here."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np
import pandas as pd

from analysis.coding import means, named_codes, sums
from analysis.judgments import numbers
from analysis.raters.doubts import doubting_answers, failing_controls, rushing
from analysis.raters.habits import Habits, habits_of
from analysis.results import RaterAnswers, RaterEvidence, all_finite


def rater_evidence(rows: pd.DataFrame, answers: Mapping[str, pd.DataFrame]) -> tuple[RaterEvidence, ...]:
    """Gather the evidence on every rater, doubtful ones first.

    Args:
        rows: Every row, with `rater` and, where known, `control`, `control_passed` and `seconds`.
        answers: For each question, a table of `rater`, `item` and `score` for real items and repeats of
            them, kept or not. An optional boolean column `lowest` marks the scale's lowest score.
    """
    rater, names = named_codes(rows["rater"])
    blank = np.full(len(rows), np.nan)
    passed = numbers(rows, "control_passed") if "control_passed" in rows.columns else blank
    times = numbers(rows, "seconds") if "seconds" in rows.columns else blank
    real = rows["control"].isna().to_numpy() if "control" in rows.columns else np.ones(len(rows), dtype=bool)
    controls, pass_rate = sums(rater, ~np.isnan(passed)), means(rater, passed)
    seconds = pd.Series(times).groupby(rater).median().to_numpy()
    everyone = pd.Index(names, dtype=object)
    habits = {question: habits_of(table, everyone) for question, table in answers.items()}

    grounds = defaultdict(list)
    for doubt in (
        *failing_controls(controls, pass_rate),
        *rushing(seconds, sums(rater, ~np.isnan(times))),
        *doubting_answers(habits),
    ):
        grounds[doubt.rater].append(doubt)
    summaries = {question: _summaries(found) for question, found in habits.items()}
    figures = zip(
        names,
        sums(rater, real).astype(int).tolist(),
        controls.astype(int).tolist(),
        all_finite(pass_rate),
        all_finite(seconds),
        strict=True,
    )
    evidence = [
        RaterEvidence(
            *own,
            questions={question: found[i] for question, found in summaries.items() if found[i].answers},
            flags=tuple(dict.fromkeys(doubt.flag for doubt in grounds.get(i, ()))),
            reasons=tuple(doubt.reason for doubt in grounds.get(i, ())),
        )
        for i, own in enumerate(figures)
    ]
    return tuple(sorted(evidence, key=lambda one: (not one.flags, one.rater)))


def _summaries(habits: Habits) -> list[RaterAnswers]:
    return list(
        map(
            RaterAnswers,
            habits.answers.tolist(),
            all_finite(habits.mean),
            all_finite(habits.agreement),
            (habits.same / np.maximum(habits.answers, 1)).tolist(),
            habits.repeats.tolist(),
            all_finite(habits.consistency),
        )
    )
