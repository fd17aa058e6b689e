"""Keep the scores of a study that has opened in step with its definition and its items."""

from analysis.cells import header_key
from annotations.definition.errors import DefinitionError, Problem, suggestion
from annotations.definition.scoring import Scoring, score_column
from annotations.definition.study import StudyDefinition, stored_definition
from annotations.design.items import ItemData
from annotations.domain import jobs
from annotations.domain.broker import SCORING_QUEUE
from annotations.domain.errors import Conflict
from annotations.domain.files import require_file
from annotations.domain.jobs import Progress
from annotations.domain.locking import locked
from annotations.domain.scoring.allowed import locate_models
from annotations.domain.scoring.computing import ItemScorer
from annotations.domain.storing import ITEM_FIELDS, store_scores
from annotations.models import Job, Study

ITEMS_IN_A_TRANSACTION = 500


def scorer_of(study: Study, progress: Progress, definition: StudyDefinition | None = None) -> ItemScorer:
    """It stops at its next chunk if the study's scoring is edited, which is how to call off a long run."""
    definition, started_with = definition or study.definition, study.definition.scoring

    def report(share: float, doing: str) -> None:
        stored = Study.objects.filter(pk=study.pk).values_list("definition_json", flat=True).first()
        _require_unchanged(stored_definition(stored).scoring if stored else Scoring(), started_with)
        progress(share, doing)

    scoring = definition.scoring
    locations = locate_models(scoring, study.trusted_models)
    unigrams = require_file(study, scoring.unigrams).stored_as if scoring.unigrams else None
    return ItemScorer(definition, locations, unigrams, report)


def _require_unchanged(now: Scoring, before: Scoring) -> None:
    if now != before:
        raise Conflict("Scoring stopped, because its settings were changed.")


def queue_scoring(study: Study, author_id: int | None) -> Job:
    # With the wording, a job that is under way does not pass for one that would see the latest items.
    return jobs.enqueue(study, "score", author_id, queue=SCORING_QUEUE, wording=study.wording)


def queue_missing_scores(study: Study, items: list[ItemData], author_id: int | None) -> None:
    """For items that were just stored in a locked study."""
    if any(score_column("tokens", model) not in items[0].scores for model in study.definition.scoring.model):
        queue_scoring(study, author_id)


def check_scoring(study: Study, scoring: Scoring) -> None:
    """Refuse settings that the items of an open study cannot be scored with."""
    locate_models(scoring, study.trusted_models)
    for name in study.definition.items.file:
        columns = require_file(study, name).columns
        for setting, column in (("text", scoring.text), ("context", scoring.context)):
            if column and header_key(column) not in map(header_key, columns):
                cause = f"{name} has no column named {column}{suggestion(column, columns)}"
                raise DefinitionError([Problem(("scoring", setting), cause)])


def follow_edit(study: Study, old: Scoring, author_id: int | None) -> None:
    """For a locked study whose scoring was just edited. Scores of two recipes never share a column."""
    new = study.definition.scoring
    check_scoring(study, new)
    if not new.keeps_scores_of(old):
        study.items.exclude(scores={}).update(scores={})
    if new.model:
        queue_scoring(study, author_id)


def items_to_score(study: Study, scoring: Scoring) -> list[ItemData]:
    items = study.items.filter(control="")
    waiting = items.exclude(scores__has_keys=[score_column("tokens", model) for model in scoring.model])
    return [ItemData(*fields) for fields in waiting.order_by("number").values_list(*ITEM_FIELDS)]


def fill_scores(study: Study, progress: Progress) -> int:
    """Score the items that lack a model's scores, and return their number."""
    scoring = study.definition.scoring
    items = items_to_score(study, scoring) if scoring.model else []
    if items:
        scorer_of(study, progress)(items)
        progress(0.9, "Storing the scores")
    for start in range(0, len(items), ITEMS_IN_A_TRANSACTION):
        with locked(study):
            _require_unchanged(study.definition.scoring, scoring)
            store_scores(study, items[start : start + ITEMS_IN_A_TRANSACTION])
    return len(items)
