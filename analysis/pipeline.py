"""The whole analysis of a ratings table."""

from dataclasses import replace
from importlib import metadata

import pandas as pd

from analysis.answer_tables import answered, coded_rows, left_out, rater_view
from analysis.item_scores import item_scores
from analysis.kinds import ANALYSERS
from analysis.losses import count_losses
from analysis.raters import rater_evidence
from analysis.ratings import Question, Ratings
from analysis.results import Analysis, QuestionResult, WithoutDoubtful
from analysis.settings import Settings, Test
from analysis.stopping.verdicts import ROUND

DEFAULTS = Settings()


def analyze(ratings: Ratings, settings: Settings = DEFAULTS) -> Analysis:
    """Analyse every question, count what was left out, and weigh the raters.

    The result does not depend on the order of rows. Thin data, such as a study's first ratings, gives
    None and a note wherever a figure cannot be had.

    Raises:
        InputError: A column in the settings is missing or unfit, or an answer is malformed.
    """
    settings = replace(settings, metrics=tuple(dict.fromkeys(settings.metrics + ratings.metrics)))
    rows = coded_rows(ratings, settings)
    tables = {question: answered(rows, ratings, question) for question in ratings.questions}
    raters = rater_evidence(rows, {q.name: rater_view(table, q) for q, table in tables.items()})
    doubtful = tuple(rater.rater for rater in raters if rater.flags)

    questions, losses, without_doubtful, counted = {}, {}, {}, []
    for question, table in tables.items():
        kept = table[table["left_out"].isna()]
        result = _ranking(question, kept, settings)
        if len(kept):
            result = ANALYSERS[question.kind].describe(result, kept, settings)
        questions[question.name] = result
        counted.append((result, kept))
        losses[question.name] = count_losses(left_out(ratings, question), rows.get("system"))
        trusted = kept[~kept["rater"].isin(doubtful)]
        if result.comparisons and len(trusted) < len(kept):
            without_doubtful[question.name] = _contrast(result, _ranking(question, trusted, settings))

    return Analysis(
        questions=questions,
        losses=losses,
        raters=raters,
        doubtful=doubtful,
        without_doubtful=without_doubtful,
        settings=settings,
        version=metadata.version("evalsite"),
        columns=dict(ratings.columns),
        notes=ratings.notes + (() if questions else ("There are no questions with answers to analyse.",)),
        cautions=ratings.cautions + _stopping_cautions(ratings, rows, settings),
        items=item_scores(ratings, rows["item"], counted, doubtful),
    )


def rank_systems(ratings: Ratings, question: Question) -> QuestionResult:
    """One question's systems and comparisons, as `analyze` gives them, without all the rest."""
    table = answered(coded_rows(ratings, DEFAULTS), ratings, question)
    return _ranking(question, table[table["left_out"].isna()], DEFAULTS)


def _stopping_cautions(ratings: Ratings, rows: pd.DataFrame, settings: Settings) -> tuple[str, ...]:
    if ROUND not in ratings.rows.columns:
        return ()
    if ROUND not in rows.columns or settings.test != Test.MIXED:
        return ("The study could stop early, which only the default test between its systems allows for.",)
    real = rows["control"].isna() if "control" in rows.columns else True
    waiting = int((rows[ROUND].isna() & real).sum())
    late = (
        f" {waiting:,} ratings came after the last round ended, and are not in the test." if waiting else ""
    )
    return (
        "The study could stop early. Its p-values and intervals allow for that, but a difference that "
        f"ended it soon tends to be overestimated.{late}",
    )


def _ranking(question: Question, kept: pd.DataFrame, settings: Settings) -> QuestionResult:
    result = QuestionResult(
        name=question.name,
        kind=question.kind,
        lower_is_better=question.lower_is_better,
        ratings=len(kept),
        raters=kept["rater"].nunique(),
        items=kept["item"].nunique(),
    )
    if kept.empty:
        return replace(result, notes=("No answers count, so there is nothing to analyse.",))
    unassigned = int(kept["system"].isna().sum()) if "system" in kept.columns else len(kept)
    if unassigned == len(kept):
        result = replace(result, notes=(f"The items have no {settings.by}, so nothing is compared.",))
    elif unassigned:
        note = f"Ratings with no {settings.by} ({unassigned:,}) count in agreement but not in comparisons."
        result = replace(result, notes=(note,))
    rank = ANALYSERS[question.kind].rank
    return rank(result, kept, settings) if rank else result


def _contrast(everyone: QuestionResult, trusted: QuestionResult) -> WithoutDoubtful:
    before, after = ({(c.a, c.b) for c in r.comparisons if c.significant} for r in (everyone, trusted))
    differing = before ^ after
    changed = tuple((c.a, c.b) for c in everyone.comparisons if {(c.a, c.b), (c.b, c.a)} & differing)
    order_changed = [s.system for s in everyone.systems] != [s.system for s in trusted.systems]
    raters = everyone.raters - trusted.raters
    order = "changes" if order_changed else "stays the same"
    verdicts = (
        f"the verdict changes for {len(changed):,} of {len(everyone.comparisons):,} pairs"
        if changed
        else "no verdict on a pair changes"
    )
    outcome = f"the order of the systems {order}, and {verdicts}" if trusted.ratings else "no ratings remain"
    note = f"Without the {'doubtful rater' if raters == 1 else f'{raters:,} doubtful raters'}, {outcome}."
    return WithoutDoubtful(
        raters, everyone.ratings - trusted.ratings, trusted.systems, order_changed, changed, note
    )
