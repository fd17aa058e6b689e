"""Finding a study, and the steps between its states. `opening` and `editing` do the long ones."""

from pathlib import Path

from django.contrib.auth.models import User
from django.db import IntegrityError, connection, transaction
from django.db.models import QuerySet

from annotations.definition.errors import DefinitionError, Problem
from annotations.definition.study import StudyDefinition
from annotations.domain.errors import Conflict, NotFound
from annotations.domain.locking import locked
from annotations.domain.marketplace import make_sync_due
from annotations.domain.storing import remove_hidden_rows
from annotations.models import Membership, Study

UNNAMED = "."
"""Starts the slug of a study that `create_from_file` has not finished. No real slug can."""


def all_studies() -> QuerySet[Study]:
    return Study.objects.exclude(slug__startswith=UNNAMED)


def get_study(slug: str) -> Study:
    """For the command line, whose user can read the whole database anyway. See `sharing` for the rest."""
    if study := all_studies().filter(slug=slug).first():
        return study
    known = ", ".join(all_studies().order_by("-pk").values_list("slug", flat=True)[:20])
    raise NotFound(
        f"There is no study named {slug}." + (f" There are: {known}." if known else f" {no_studies_here()}")
    )


def no_studies_here() -> str:
    """The usual cause is that the server was started with other settings."""
    database = connection.settings_dict["NAME"]
    return f"There are no studies yet in {database}. EVALSITE_HOME or DATABASE_URL chooses another."


def definition_at(study: Study, wording: int) -> StudyDefinition:
    if wording == study.wording:
        return study.definition
    return study.revisions.get(number=wording).definition


def slug_taken() -> DefinitionError:
    return DefinitionError([Problem(("slug",), "this name is not available. Choose another.")])


def create_draft(definition: StudyDefinition, owner: User) -> Study:
    try:
        with transaction.atomic():
            study = Study.objects.create(slug=definition.slug, definition_json=definition.model_dump_json())
            Membership.objects.create(study=study, user=owner, role=Membership.Role.OWNER)
    except IntegrityError:
        raise slug_taken() from None
    return study


def set_mode(study: Study, mode: Study.Mode) -> None:
    """Pause, close or reopen. Raters who hold a task can still hand it in."""
    with locked(study):
        require_opened(study)
        study.mode = mode
        make_sync_due(study)


def require_opened(study: Study) -> None:
    if study.mode == Study.Mode.DRAFT:
        raise Conflict("The study is still a draft. Open it first.")


def require_draft(study: Study) -> None:
    if study.mode != Study.Mode.DRAFT:
        raise Conflict("The study has opened, so this can no longer be done. Copy it to run it differently.")


def unused_name(study: Study, name: str) -> str:
    taken = {*study.files.values_list("name", flat=True), *study.definition.files}
    path, count = Path(name), 1
    while name in taken:
        count += 1
        name = f"{path.stem}-{count}{path.suffix}"
    return name


def delete_draft(study: Study) -> None:
    def require_unopened() -> None:
        if study.mode != Study.Mode.DRAFT:
            raise Conflict(
                "A study that has opened cannot be deleted, so that no answer is lost. Close it instead."
            )

    remove_hidden_rows(study, require_unopened)
    with locked(study):
        require_unopened()
        Study.objects.filter(pk=study.pk).delete()
