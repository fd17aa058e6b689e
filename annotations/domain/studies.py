"""A study's life: create, edit, open, pause, close, add to and copy."""

import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from django.contrib.auth.models import User
from django.db import DatabaseError, IntegrityError, transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from annotations.definition.checks import edited
from annotations.definition.edits import check_edit, check_published_edit
from annotations.definition.errors import DefinitionError, Problem
from annotations.definition.study import StudyDefinition
from annotations.definition.study_file import MOST_BYTES, read_study_file
from annotations.design.items import ItemData, Known, Tables
from annotations.design.tasks import Design, Score, design_addition, design_study, held_back
from annotations.domain import jobs
from annotations.domain.accounts import first_user
from annotations.domain.controls import change_expectation
from annotations.domain.errors import Conflict, NotFound
from annotations.domain.files import (
    SAMPLE_ROWS,
    keep_file,
    read_stored,
    record_file,
    summarise,
    summarise_unigrams,
    whole_tables,
)
from annotations.domain.garbage import without_collection
from annotations.domain.jobs import Progress, no_progress
from annotations.domain.ledger import withdraw_listing
from annotations.domain.locking import locked
from annotations.domain.places import settle_all
from annotations.domain.rounds.releasing import begin
from annotations.domain.scoring.allowed import locate_models, named_by_operator
from annotations.domain.scoring.computing import ItemScorer
from annotations.domain.scoring.filling import follow_edit, queue_missing_scores, scorer_of
from annotations.domain.scoring.summary import scoring_notes
from annotations.domain.storing import ITEM_FIELDS, abandoned, record_revision, remove_hidden_rows, storing
from annotations.models import Assignment, Campaign, Item, Membership, Study

_SLUG_TAKEN = "this name is not available. Choose another."
_UNNAMED = "."
"""Starts the slug of a study that `create_from_file` has not finished. No real slug can."""


def all_studies() -> QuerySet[Study]:
    return Study.objects.exclude(slug__startswith=_UNNAMED)


def get_study(slug: str) -> Study:
    """For the command line, whose user can read the whole database anyway. See `sharing` for the rest."""
    if study := all_studies().filter(slug=slug).first():
        return study
    known = ", ".join(all_studies().order_by("-pk").values_list("slug", flat=True)[:20])
    raise NotFound(f"There is no study named {slug}." + (f" There are: {known}." if known else ""))


def definition_at(study: Study, wording: int) -> StudyDefinition:
    if wording == study.wording:
        return study.definition
    return study.revisions.get(number=wording).definition


def create_draft(definition: StudyDefinition, owner: User) -> Study:
    try:
        with transaction.atomic():
            study = Study.objects.create(slug=definition.slug, definition_json=definition.model_dump_json())
            Membership.objects.create(study=study, user=owner, role=Membership.Role.OWNER)
    except IntegrityError:
        raise DefinitionError([Problem(("slug",), _SLUG_TAKEN)]) from None
    return study


@without_collection()
def create_from_file(
    path: Path, owner: User | None = None, progress: Progress = no_progress
) -> tuple[Study, list[str]]:
    """Check a study file and its tables whole, then store and open the study. Also returns notes on it."""
    from analysis.tables import read_table

    with path.open("rb") as file:
        definition = read_study_file(file.read(MOST_BYTES + 1), str(path))
    taken = Conflict(f"{path}: a study named {definition.slug} already exists. Give this one another slug.")
    if Study.objects.filter(slug=definition.slug).exists():
        raise taken
    tables = cache(lambda name: read_table(path.parent / name, name=name))
    scoring = definition.scoring
    trusted = locate_models(scoring, named_by_operator(scoring.model, path.parent))
    unigrams = keep_file(path.parent / scoring.unigrams) if scoring.unigrams else None
    score = ItemScorer(definition, trusted, unigrams, progress) if scoring.selects else None
    design = _design(definition, tables, score)
    with _unnamed_study(definition) as study:
        for name in definition.files:
            if name != scoring.unigrams:
                summary = summarise(definition.items, keep_file(path.parent / name), tables(name))
                record_file(study, name, summary)
        if scoring.unigrams and unigrams:
            record_file(study, scoring.unigrams, summarise_unigrams(unigrams))
        with storing(study, design, lambda: None):
            try:
                with transaction.atomic():
                    Study.objects.filter(pk=study.pk).update(slug=definition.slug)
            except IntegrityError:
                raise taken from None
            Membership.objects.create(study=study, user=owner or first_user(), role=Membership.Role.OWNER)
            study.slug, study.trusted_models = definition.slug, trusted
            _open(study, design, None)
    return study, _notes(study, design)


@contextmanager
def _unnamed_study(definition: StudyDefinition) -> Iterator[Study]:
    """Without a real slug or an owner, nobody can find it while it is filled."""
    study = Study.objects.create(
        slug=_UNNAMED + secrets.token_hex(8),
        definition_json=definition.model_dump_json(),
        storing_since=timezone.now(),
    )
    try:
        yield study
    except Exception:
        with suppress(Conflict, DatabaseError):  # Then `remove_abandoned_imports` does it.
            delete_draft(Study.objects.get(pk=study.pk))
        raise


def remove_abandoned_imports() -> None:
    for study in abandoned():
        with suppress(Conflict):  # Somebody has begun again, and clears up first.
            (delete_draft if study.slug.startswith(_UNNAMED) else remove_hidden_rows)(study)


@without_collection()
def open_study(study: Study, author_id: int | None, progress: Progress = no_progress) -> list[str]:
    """Check a draft's files whole, build its tasks and let raters in. Returns notes on the design."""
    if study.mode != Study.Mode.DRAFT:
        return []
    checked = study.changes

    def require_unedited() -> None:
        if study.changes != checked:
            raise Conflict("The study was edited while it was being opened. Please open it again.")

    progress(0.1, "Checking the files and building tasks")
    design = _design(study.definition, whole_tables(study), _deciding_scorer(study, progress))
    progress(0.9, f"Storing {len(design.items):,} items")
    with storing(study, design, require_unedited):
        _open(study, design, author_id)
    return _notes(study, design)


def _design(definition: StudyDefinition, tables: Tables, score: Score | None) -> Design:
    design = design_study(definition, tables, score)
    return held_back(definition, design) if definition.stop_early else design


def _deciding_scorer(study: Study, progress: Progress) -> Score | None:
    """Scores that choose no items can wait, but a model that is not allowed is refused at once."""
    scorer = scorer_of(study, progress)
    return scorer if study.definition.scoring.selects else None


def _open(study: Study, design: Design, author_id: int | None) -> None:
    record_revision(study, author_id)
    study.mode = Study.Mode.OPEN
    if study.definition.stop_early:
        begin(study, design)
    queue_missing_scores(study, design.items, author_id)


def _notes(study: Study, design: Design) -> list[str]:
    definition = study.definition
    notes = scoring_notes(study) + design.notes()
    if definition.pay.reward and definition.access == "link":
        notes.append(
            "Raters on the open link cannot be paid. For that, use personal links or publish the study."
        )
    if definition.stop_early:
        notes.append("These tasks are the first round. The worker builds more as they are needed.")
    return notes


def edit_study(
    study: Study, change: Callable[[StudyDefinition], StudyDefinition], author_id: int | None
) -> None:
    """Replace the definition. A study that has opened takes only edits that keep its ratings' meaning."""
    with locked(study):
        source = study.definition.items.source
        apply_edit(study, change(study.definition), author_id)
    if study.definition.items.source != source:
        # A preview needs whole sources, so the rows that it uses have to be chosen again.
        for file in study.files.filter(name__in=study.definition.items.file, rows__gt=SAMPLE_ROWS):
            jobs.enqueue(study, "upload", author_id, name=file.name, stored_as=file.stored_as, use="named")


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
            raise DefinitionError([Problem(("slug",), _SLUG_TAKEN)])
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
        study.place_count += more * study.tasks.update(wanted=F("wanted") + more)
        study.tasks.filter(flagged=False).update(free=F("free") + more)
        settle_all(study, study.assignments.filter(status=Assignment.Status.SURPLUS))


def set_mode(study: Study, mode: Study.Mode) -> None:
    """Pause, close or reopen. Raters who hold a task can still hand it in."""
    with locked(study):
        require_opened(study)
        study.mode = mode
        Campaign.objects.filter(study=study).update(settled=False, synced_at=None)  # The marketplace follows.


def require_opened(study: Study) -> None:
    if study.mode == Study.Mode.DRAFT:
        raise Conflict("The study is still a draft. Open it first.")


def require_draft(study: Study) -> None:
    if study.mode != Study.Mode.DRAFT:
        raise Conflict("The study has opened, so this can no longer be done. Copy it to run it differently.")


@without_collection()
def add_items(
    study: Study, name: str, stored_as: str, author_id: int | None, progress: Progress = no_progress
) -> dict[str, Any]:
    """Build new tasks from a further items file. Tasks that exist do not change."""
    require_opened(study)
    if study.rounds:
        raise Conflict("The items are part of the rule for stopping early. Copy the study to add some.")
    progress(0.1, "Checking the file and building tasks")
    table = read_stored(stored_as, name)
    study.refresh_from_db()
    last, known = study.last_number, Known()

    def require_no_others() -> None:
        if study.last_number != last:
            raise Conflict("Other items were added at the same moment. Please add this file again.")

    # Rows that scoring dropped stay dropped: a second chance would lower the bar for them alone.
    for rows in (study.items.filter(control=""), study.dropped.all()):
        known.add(rows.values_list("key", "text", "system", "source").iterator())
    controls = study.items.filter(role=Item.Role.FILE).order_by("number").values_list(*ITEM_FIELDS)
    design = design_addition(
        study.definition,
        name,
        lambda _: table,
        controls=[ItemData(*fields) for fields in controls],
        first_number=last + 1,
        known=known,
        score=scorer_of(study, progress) if study.definition.scoring.selects else None,
    )
    progress(0.9, f"Storing {len(design.items):,} items")
    summary = summarise(study.definition.items, stored_as, table)
    with storing(study, design, require_no_others):
        name = unused_name(study, name)
        record_file(study, name, summary)
        items = study.definition.items.model_dump() | {"file": [*study.definition.items.file, name]}
        study.definition_json = edited(study.definition, {"items": items}).model_dump_json()
        record_revision(study, author_id)
        queue_missing_scores(study, design.items, author_id)
    notes = scoring_notes(study) + design.notes()
    return {"items": len(design.items), "tasks": len(design.tasks), "notes": notes}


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
