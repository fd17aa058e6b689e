"""What scoring did to a study: which items have scores, which have none, and which were dropped."""

import heapq
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from django.db.models import Count, Q, QuerySet, Value

from annotations.definition.scoring import model_label, score_column
from annotations.design.selection import by_source
from annotations.models import Job, Study

UNEQUAL_SHARES = 0.05
MOST_SYSTEMS_NAMED = 12
MOST_UNSCORED_SHOWN = 20


@dataclass(frozen=True)
class ScoringJob:
    id: int
    state: str
    progress: float
    message: str


@dataclass(frozen=True)
class ModelCount:
    """Of the items that are rated."""

    model: str
    scored: int
    unscored: int
    waiting: int


@dataclass(frozen=True)
class SystemCount:
    system: str
    candidates: int
    kept: int
    dropped: int


@dataclass(frozen=True)
class Unscored:
    item: str
    text: str
    problem: str
    kept: bool


@dataclass(frozen=True)
class ScoreSummary:
    models: list[ModelCount]
    systems: list[SystemCount]
    """Empty unless scores choose the items."""
    reasons: dict[str, int]
    unscored: list[Unscored]
    """The first few."""
    notes: list[str]


def scoring_job(study: Study) -> ScoringJob | None:
    """The latest, unless it ended well."""
    job = study.jobs.filter(kind="score").order_by("-pk").first() if study.definition.scoring.model else None
    if job is None or job.state == Job.State.DONE:
        return None
    return ScoringJob(job.pk, job.state, job.progress, job.message)


def score_summary(study: Study) -> ScoreSummary:
    if not study.definition.scoring.model:
        return ScoreSummary([], [], {}, [], [])
    reasons = study.dropped.values_list("reason").annotate(count=Count("pk")).order_by("-count", "reason")
    systems = _system_counts(study)
    return ScoreSummary(
        models=[_model_count(study, model) for model in study.definition.scoring.model],
        systems=systems,
        reasons=dict(reasons),
        unscored=list(_unscored(study))[:MOST_UNSCORED_SHOWN],
        notes=_selection_notes(study, systems) + _unscored_notes(study),
    )


def scoring_notes(study: Study) -> list[str]:
    """What a reader of the study's results must know."""
    if not study.definition.scoring.model:
        return []
    return _selection_notes(study, _system_counts(study)) + _unscored_notes(study)


def unfinished_scoring(study: Study) -> list[str]:
    counts = (_model_count(study, model) for model in study.definition.scoring.model)
    return [
        f"{each.model} has yet to score {each.waiting:,} of {study.item_count:,} items, "
        "so its correlations leave them out."
        for each in counts
        if each.waiting
    ]


def _model_count(study: Study, model: str) -> ModelCount:
    counts = study.items.filter(control="").aggregate(
        tried=Count("pk", filter=Q(scores__has_key=score_column("tokens", model))),
        unscored=Count("pk", filter=Q(scores__has_key=score_column("problem", model))),
    )
    tried, unscored = counts["tried"], counts["unscored"]
    return ModelCount(model_label(model), tried - unscored, unscored, study.item_count - tried)


def _system_counts(study: Study) -> list[SystemCount]:
    if not study.definition.scoring.selects:
        return []
    kept, dropped = (
        Counter(dict(rows.values_list("system").annotate(count=Count("pk"))))
        for rows in _kept_and_dropped(study)
    )
    return [
        SystemCount(system, total, kept[system], dropped[system])
        for system, total in sorted((kept + dropped).items())
    ]


def _kept_and_dropped(study: Study) -> tuple[QuerySet[Any], QuerySet[Any]]:
    return study.items.filter(control=""), study.dropped.all()


def _selection_notes(study: Study, systems: list[SystemCount]) -> list[str]:
    if not systems:
        return []
    scoring = study.definition.scoring
    whole = study.has_sources and by_source(study.definition, has_systems=study.has_systems)
    candidates = sum(each.candidates for each in systems)
    notes = [
        f"Scores from {model_label(scoring.model[0])} chose {study.item_count:,} of {candidates:,} items to "
        f"rate: {scoring.describe_selection()}{', as whole sources by their means' * whole}. "
        "Results, correlations with the scores included, hold for the chosen items only."
    ]
    systems = sorted(systems, key=lambda each: each.dropped / each.candidates, reverse=True)
    most, least = (each.dropped / each.candidates for each in (systems[0], systems[-1]))
    if len(systems) > 1 and most:
        losses = [f"{each.system} {each.dropped:,} of {each.candidates:,}" for each in systems]
        more = ["and others"] * (len(losses) > MOST_SYSTEMS_NAMED)
        notes.append(f"Dropped before rating: {', '.join(losses[:MOST_SYSTEMS_NAMED] + more)}.")
    if most - least >= UNEQUAL_SHARES:
        notes[-1] += (
            f" The systems lost unequal shares, so the comparison may flatter {systems[0].system}, "
            "which lost most."
        )
    return notes


def _with_problems(study: Study) -> list[QuerySet[Any]]:
    columns = [score_column("problem", model) for model in study.definition.scoring.model]
    return [rows.filter(scores__has_any_keys=columns) for rows in _kept_and_dropped(study)]


def _unscored(study: Study) -> Iterator[Unscored]:
    for rows, kept in zip(_with_problems(study), (True, False), strict=True):
        for item in rows.order_by("number")[:MOST_UNSCORED_SHOWN]:
            problems = [
                f"{model_label(model)}: {problem}"
                for model in study.definition.scoring.model
                if (problem := item.scores.get(score_column("problem", model)))
            ]
            yield Unscored(item.key, item.text, "; ".join(problems), kept)


def _unscored_notes(study: Study) -> list[str]:
    kept, dropped = (rows.count() for rows in _with_problems(study))
    if not kept + dropped:
        return []
    first = next(_unscored(study))
    return [
        f"Items that could not be scored: {kept:,} rated all the same, {dropped:,} dropped. "
        f"One is item {first.item} ({first.problem})."
    ]


def write_scores(study: Study, path: Path) -> int:
    """Every item that was read, with its scores and, if it is not rated, why."""
    from analysis.table_writer import write_table

    columns = study.definition.scoring.columns
    kept, dropped = _kept_and_dropped(study)
    both = (
        rows.order_by("number").values_list("number", "key", "text", "system", "source", "reason", "scores")
        for rows in (kept.annotate(reason=Value("")), dropped)
    )
    merged = heapq.merge(*(rows.iterator() for rows in both))
    lines = ([*cells, *map(scores.get, columns)] for _, *cells, scores in merged)
    return write_table(path, ["item", "text", "system", "source", "dropped", *columns], lines)
