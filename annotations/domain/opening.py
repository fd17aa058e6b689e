"""From a definition and its tables to stored tasks: create a study, open a draft, or add items."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from django.contrib.auth.models import User
from django.db import DatabaseError, IntegrityError, transaction
from django.utils import timezone

from annotations.definition.checks import edited
from annotations.definition.study import StudyDefinition
from annotations.definition.study_file import MOST_BYTES, read_study_file
from annotations.design.items import ItemData, Known, Tables
from annotations.design.tasks import Design, Score, design_addition, design_study, held_back
from annotations.domain.accounts import first_user
from annotations.domain.errors import Conflict
from annotations.domain.files import (
    keep_file,
    read_stored,
    record_file,
    summarise,
    summarise_unigrams,
    whole_tables,
)
from annotations.domain.garbage import without_collection
from annotations.domain.jobs import Progress, no_progress
from annotations.domain.rounds.releasing import begin
from annotations.domain.scoring.allowed import locate_models, named_by_operator
from annotations.domain.scoring.computing import ItemScorer
from annotations.domain.scoring.filling import queue_missing_scores, scorer_of
from annotations.domain.scoring.summary import scoring_notes
from annotations.domain.storing import ITEM_FIELDS, abandoned, record_revision, remove_hidden_rows, storing
from annotations.domain.studies import UNNAMED, delete_draft, require_opened, unused_name
from annotations.models import Item, Membership, Study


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
        slug=UNNAMED + secrets.token_hex(8),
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
            (delete_draft if study.slug.startswith(UNNAMED) else remove_hidden_rows)(study)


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
