"""Designing a study before it opens: templates, copies, files and column mapping."""

import re
import secrets
import tempfile
import zipfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path, PurePath
from typing import IO, TYPE_CHECKING

from django.contrib.auth.models import User
from django.db import transaction
from django.utils.text import slugify

from analysis.cells import header_key, loose_key
from analysis.errors import InputError
from annotations.definition.checks import edited, patched
from annotations.definition.study import Items, StudyDefinition
from annotations.definition.study_file import read_study_file, write_study_file
from annotations.design.items import require_few_enough
from annotations.design.repeats import OneRowPerItem
from annotations.domain.editing import apply_edit
from annotations.domain.files import (
    find_file,
    keep_file,
    read_stored,
    record_file,
    stored_path,
    summarise,
    summarise_unigrams,
    whole_tables,
)
from annotations.domain.locking import locked
from annotations.domain.studies import create_draft, require_draft, unused_name
from annotations.models import Study, StudyFile

if TYPE_CHECKING:
    import pandas as pd

STARTERS_FOLDER = Path(__file__).resolve().parent.parent / "starters"
STARTERS = {
    "rating-scales": "A few criteria, such as fluency and adequacy, each on a scale from 1 to 5.",
    "naturalness": "Understandability and naturalness of Spanglish, with its own controls and test.",
    "acceptability": "How acceptable each sentence is, on four levels, with damaged sentences as controls.",
    "direct-assessment": "A slider from 0 to 100, as in machine translation campaigns.",
    "pairwise": "Two outputs for one input, side by side: which is better?",
    "best-worst": "The best and the worst of up to four outputs for one input.",
    "error-spans": "Raters mark the errors in each text and say what kind they are.",
}


@dataclass(frozen=True)
class Starter:
    """A study template."""

    name: str
    title: str
    summary: str


@cache
def starter_definition(name: str) -> StudyDefinition:
    if name not in STARTERS:
        raise InputError(f"The template must be one of: {', '.join(STARTERS)}.")
    path = STARTERS_FOLDER / f"{name}.yaml"
    return read_study_file(path.read_bytes(), path.name)


def starters() -> list[Starter]:
    return [Starter(name, starter_definition(name).title, summary) for name, summary in STARTERS.items()]


def fresh_slug(title: str) -> str:
    """The random ending keeps links hard to guess, and tells nobody which names are in use."""
    return f"{slugify(title)[:40].strip('-_') or 'study'}-{secrets.token_hex(3)}"


def draft_from_starter(name: str, title: str, owner: User) -> Study:
    definition = starter_definition(name)
    title = title.strip() or definition.title
    with transaction.atomic():
        study = create_draft(edited(definition, {"title": title, "slug": fresh_slug(title)}), owner)
        for file_name in {control.file for control in definition.controls if control.file}:
            stored_as = keep_file(STARTERS_FOLDER / file_name)
            table = read_stored(stored_as, file_name)
            record_file(study, file_name, summarise(definition.items, stored_as, table))
    return study


def draft_from_study_file(content: bytes, name: str, owner: User, *, keep_slug: bool) -> Study:
    definition = read_study_file(content, name)
    return create_draft(edited(definition, {} if keep_slug else {"slug": fresh_slug(definition.slug)}), owner)


def copy_study(study: Study, owner: User) -> Study:
    """A draft with the same definition and files, and none of the raters or ratings."""
    title = f"{study.title[:190]} (copy)"
    with transaction.atomic():
        copy = create_draft(
            edited(study.definition, {"title": title, "slug": fresh_slug(study.title)}), owner
        )
        for file in study.files.all():
            file.pk, file.study = None, copy
            file.save()
    return copy


def attach_file(study: Study, name: str, stored_as: str, use: str, control: str = "") -> StudyFile:
    """Check that an upload is a table, and give it its place in a draft.

    `use` is `items`, `more_items`, `control`, `unigrams`, or `named` for a file that the definition names or
    will name.
    """
    unigrams = study.definition.scoring.unigrams
    if use == "unigrams" or (use == "named" and unigrams and name == PurePath(unigrams).name):
        return _attach_unigrams(study, name, stored_as)
    table = read_stored(stored_as, name)
    if table.empty:
        raise InputError(f"{name}: there are no rows below the header.")
    require_few_enough(name, len(table))
    # A first items file settles which column is the source, and the sample depends on that.
    replaces = use == "items" or (
        use == "more_items" and not any(find_file(study, each) for each in study.definition.items.file)
    )
    roles = _mapped(study.definition.items, list(table.columns)) if replaces else study.definition.items
    summary = summarise(roles, stored_as, table)
    with locked(study):
        require_draft(study)
        definition = study.definition
        if use == "control":
            if control not in definition.control:
                raise InputError(f"The study has no control named {control}.")
            if name in definition.items.file or any(
                c.file == name and c.name != control for c in definition.controls
            ):
                name = unused_name(study, name)
            controls = [
                c.model_dump() | ({"file": name} if c.name == control else {}) for c in definition.controls
            ]
            apply_edit(study, edited(definition, {"controls": controls}), None)
        elif use != "named":
            present = [
                each for each in definition.items.file if use == "more_items" and find_file(study, each)
            ]
            if any(file.stored_as == stored_as for file in study.files.filter(name__in=present)):
                raise InputError(f"{name}: these rows are already in the study.")
            if name in present or any(each.file == name for each in definition.controls):
                name = unused_name(study, name)
            items = definition.items if present else _mapped(definition.items, list(table.columns))
            apply_edit(
                study, edited(definition, {"items": items.model_dump() | {"file": [*present, name]}}), None
            )
        study.changes += 1
        return record_file(study, name, summary)


def _attach_unigrams(study: Study, name: str, stored_as: str) -> StudyFile:
    summary = summarise_unigrams(stored_as)
    with locked(study):
        require_draft(study)
        if name != PurePath(study.definition.scoring.unigrams or "").name:
            name = unused_name(study, name)
        apply_edit(study, patched(study.definition, {"scoring": {"unigrams": name}}), None)
        study.changes += 1
        return record_file(study, name, summary)


def _mapped(items: Items, columns: list[str]) -> Items:
    """Keep the choices that the new columns allow, and propose the rest for the researcher to confirm."""
    from analysis.reading.roles import USUAL_NAMES

    by_name = {header_key(column): column for column in columns}
    by_likeness = {loose_key(column): column for column in reversed(columns)}

    def kept(name: str | None) -> str | None:
        return by_name.get(header_key(name)) if name else None

    def proposed(*names: str) -> str | None:
        return next((by_likeness[key] for key in map(loose_key, names) if key in by_likeness), None)

    roles = {
        role: kept(getattr(items, role)) or proposed(*USUAL_NAMES[role])
        for role in ("text", "system", "source")
    }
    roles["text"] = roles["text"] or proposed("response") or (columns[0] if len(columns) == 1 else None)
    context = list(filter(kept, items.context))
    headings = {name: heading for name, heading in items.headings.items() if name in context}
    return items.model_copy(update=roles | {"id": kept(items.id), "context": context, "headings": headings})


def write_bundle(study: Study, target: IO[bytes]) -> None:
    """Write a zip of the study file and its tables, from which `study create` makes the same study."""
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        add_study_files(study, study.definition, archive)


def add_study_files(
    study: Study, definition: StudyDefinition, archive: zipfile.ZipFile, folder: str = ""
) -> None:
    files = {name: file for name in definition.files if (file := find_file(study, name))}
    merged = [name for name in definition.items.file if name in files and files[name].repeats]
    # A name such as ../data/items.csv must not unpack outside the folder.
    flat = {
        name: re.sub(r"[/\\:]+", "-", name).lstrip(".-") or PurePath(name).name for name in definition.files
    }
    flat |= {name: f"items-of-{flat[name].removesuffix('.csv')}.csv" for name in merged}
    data = definition.to_data()
    data["items"]["file"] = [flat[name] for name in definition.items.file]
    for control in data["controls"]:
        control["file"] = flat.get(control["file"])
    data["scoring"]["unigrams"] = flat.get(data["scoring"]["unigrams"])
    archive.writestr(f"{folder}study.yaml", write_study_file(edited(definition, data)))
    for name, file in files.items():
        if name in merged:
            _add_merged(
                archive, folder + flat[name], OneRowPerItem(definition.items, whole_tables(study))(name)
            )
        else:
            archive.write(stored_path(file.stored_as), folder + flat[name])


def _add_merged(archive: zipfile.ZipFile, name: str, items: "pd.DataFrame") -> None:
    """In place of a table of earlier ratings, whose raters' ids must not be passed on."""
    from analysis.table_writer import write_table

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "items.csv")
        write_table(path, list(items.columns), items.to_numpy().tolist())
        archive.write(path, name)
