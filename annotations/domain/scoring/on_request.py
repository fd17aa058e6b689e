"""Score a study that has opened, because someone asks."""

from collections.abc import Sequence
from pathlib import Path

from annotations.definition.checks import patched
from annotations.definition.study import StudyDefinition
from annotations.domain import work
from annotations.domain.editing import apply_edit
from annotations.domain.errors import Conflict
from annotations.domain.jobs import Progress
from annotations.domain.locking import locked
from annotations.domain.scoring.allowed import named_by_operator
from annotations.domain.scoring.filling import (
    check_scoring,
    fill_scores,
    items_to_score,
    queue_scoring,
    scorer_of,
)
from annotations.domain.studies import require_opened
from annotations.models import Job, Study


def request_scoring(study: Study, author_id: int | None, more_models: Sequence[str] = ()) -> Job:
    """Have the worker compute whatever scores are missing."""
    with locked(study):
        return _request(study, author_id, more_models)


def score_here(study: Study, more_models: Sequence[str], progress: Progress) -> None:
    """For the command line, which needs no worker. A model joins the study only once it has worked."""
    trusted = named_by_operator(more_models, Path())
    study.trusted_models = study.trusted_models | trusted
    definition = _with_models(study, more_models)
    scorer_of(study, progress, definition)(items_to_score(study, definition.scoring))
    with locked(study):
        study.trusted_models |= trusted
        job = _request(study, None, more_models)
    fill_scores(study, progress)
    work.run_scoring_job(job.pk)  # It finds nothing left to do, and ends.


def _request(study: Study, author_id: int | None, more_models: Sequence[str]) -> Job:
    apply_edit(study, _with_models(study, more_models), author_id)
    return queue_scoring(study, author_id)


def _with_models(study: Study, more_models: Sequence[str]) -> StudyDefinition:
    require_opened(study)
    models = list(dict.fromkeys([*study.definition.scoring.model, *more_models]))
    if not models:
        raise Conflict("The study has no model to score with. Name one, such as openai-community/gpt2.")
    definition = patched(study.definition, {"scoring": {"model": models}})
    check_scoring(study, definition.scoring)
    return definition
