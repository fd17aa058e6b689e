"""Changing a study's definition, and bringing what is stored into line with it."""

from collections.abc import Callable
from pathlib import Path

from django.db.models import F

from annotations.definition.checks import edited
from annotations.definition.edits import check_edit, check_published_edit
from annotations.definition.errors import DefinitionError
from annotations.definition.study import StudyDefinition
from annotations.definition.study_file import read_study_file
from annotations.domain import jobs
from annotations.domain.controls import change_expectation
from annotations.domain.ledger import withdraw_listing
from annotations.domain.locking import locked
from annotations.domain.marketplace import make_sync_due
from annotations.domain.places import settle_all
from annotations.domain.scoring.allowed import named_by_operator
from annotations.domain.scoring.filling import follow_edit
from annotations.domain.storing import record_revision
from annotations.domain.studies import slug_taken
from annotations.models import Assignment, Study

TASKS_IN_A_TURN = 5000


def edit_study(
    study: Study, change: Callable[[StudyDefinition], StudyDefinition], author_id: int | None
) -> None:
    """Replace the definition. A study that has opened takes only edits that keep its ratings' meaning."""
    with locked(study):
        before = _reading(study)
        apply_edit(study, change(study.definition), author_id)
    if study.mode == Study.Mode.DRAFT and _reading(study) != before:
        # Which rows are repeats, and which a preview uses, has to be worked out again.
        for file in study.files.filter(name__in=study.definition.items.file):
            jobs.enqueue(study, "upload", author_id, name=file.name, stored_as=file.stored_as, use="named")


def _reading(study: Study) -> dict[str, object]:
    return study.definition.items.model_dump(exclude={"headings"})


def edit_from_file(
    study: Study, content: bytes, name: str, author_id: int | None, *, folder: Path | None = None
) -> None:
    """Apply an edited study file. The study keeps its slug and, once open, the items added since.

    Only the command line gives the file's `folder`, and so only it can name a model there.
    """
    new = read_study_file(content, name)

    def change(old: StudyDefinition) -> StudyDefinition:
        if folder:
            added = [model for model in new.scoring.model if model not in old.scoring.model]
            study.trusted_models |= named_by_operator(added, folder)
        behind = study.mode != Study.Mode.DRAFT and new.items.file == old.items.file[: len(new.items.file)]
        items = new.items.model_dump() | {"file": old.items.file if behind else new.items.file}
        return edited(new, {"slug": old.slug, "items": items})

    try:
        edit_study(study, change, author_id)
    except DefinitionError as error:
        raise DefinitionError(error.problems, lambda _: f"{name}: ") from None


def apply_edit(study: Study, new: StudyDefinition, author_id: int | None) -> None:
    """`edit_study` for a study that is already locked."""
    old = study.definition
    if new.model_dump_json() == old.model_dump_json():
        return
    if study.mode == Study.Mode.DRAFT:
        if Study.objects.filter(slug=new.slug).exclude(pk=study.pk).exists():
            raise slug_taken()
        study.slug, study.definition_json = new.slug, new.model_dump_json()
        study.changes += 1
        return
    check_edit(old, new)
    if study.market:
        check_published_edit(old, new, study.market, listed=not withdraw_listing(study.campaign))
    study.definition_json = new.model_dump_json()
    record_revision(study, author_id)
    if new.scoring != old.scoring:
        follow_edit(study, old.scoring, author_id)
    for before, after in zip(old.controls, new.controls, strict=True):
        if before.expect != after.expect:
            change_expectation(study, before, after)
    if more := new.task.ratings - old.task.ratings:
        study.place_count += more * study.task_count
        _offer_more(study, 1)
        if study.task_count > TASKS_IN_A_TURN:
            jobs.enqueue(study, "more_ratings", author_id, ratings=new.task.ratings)


def offer_more_ratings(study: Study) -> None:
    """Bring every task up to `task.ratings`, without keeping raters waiting. A repeat changes nothing."""
    for first in range(1, study.task_count + 1, TASKS_IN_A_TURN):
        with locked(study):
            _offer_more(study, first)
    make_sync_due(study)


def _offer_more(study: Study, first: int) -> None:
    wanted = study.definition.task.ratings
    tasks = study.tasks.filter(number__range=(first, first + TASKS_IN_A_TURN - 1))
    behind = tasks.filter(wanted__lt=wanted)
    behind.filter(flagged=False).update(free=F("free") + wanted - F("wanted"))
    behind.update(wanted=wanted)
    settle_all(study, Assignment.objects.filter(task__in=tasks, status=Assignment.Status.SURPLUS))
