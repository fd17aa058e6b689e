"""The tables that a study's definition names, kept on disk under their digests."""

import hashlib
import secrets
from collections.abc import Iterable
from datetime import timedelta
from functools import cache
from pathlib import Path, PurePath
from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.utils import timezone

from analysis.errors import InputError
from annotations.definition.study import Items
from annotations.design.items import Tables
from annotations.design.repeats import first_rows
from annotations.models import Study, StudyFile

if TYPE_CHECKING:
    import pandas as pd

SAMPLE_ROWS = 100
UNUSED_FILES_STAY = timedelta(days=1)

Summary = dict[str, Any]
"""The fields of a `StudyFile`. It takes a pass over the file, so it is made before the study is locked."""


def stored_path(stored_as: str) -> Path:
    return Path(settings.HOME, "files", stored_as)


def keep_content(chunks: Iterable[bytes]) -> str:
    """Write a file's content to the data folder and return the name that it is stored under."""
    from analysis.table_writer import replacing

    digest = hashlib.sha256()
    incoming = stored_path(f"incoming-{secrets.token_hex(8)}")
    with replacing(incoming) as draft, draft.open("wb") as file:
        for chunk in chunks:
            digest.update(chunk)
            file.write(chunk)
    return incoming.replace(stored_path(digest.hexdigest())).name


def keep_file(path: Path) -> str:
    with path.open("rb") as file:
        return keep_content(iter(lambda: file.read(1 << 20), b""))


def changed_files(study: Study, folder: Path) -> list[str]:
    """The study's tables whose copies in `folder` are no longer what was read."""

    def digest(path: Path) -> str:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()

    stored = study.files.values_list("name", "stored_as")
    return [name for name, was in stored if (folder / name).is_file() and digest(folder / name) != was]


def read_stored(stored_as: str, name: str) -> "pd.DataFrame":
    from analysis.tables import read_table

    return read_table(stored_path(stored_as), name=name)


def record_file(study: Study, name: str, summary: Summary) -> StudyFile:
    return StudyFile.objects.update_or_create(study=study, name=name, defaults=summary)[0]


def summarise(roles: Items, stored_as: str, table: "pd.DataFrame") -> Summary:
    items = first_rows(roles, table)
    return {
        "stored_as": stored_as,
        "rows": len(table),
        "repeats": len(table) - len(items),
        "columns": list(table.columns),
        "sample": [[int(number), *cells] for number, *cells in _sample(roles, items).itertuples(name=None)],
    }


def summarise_unigrams(stored_as: str) -> Summary:
    """The one file that need not be a table. It is checked when a model first uses it."""
    with stored_path(stored_as).open("rb") as file:
        return {"stored_as": stored_as, "rows": sum(1 for _ in file), "columns": [], "sample": []}


def _sample(roles: Items, table: "pd.DataFrame") -> "pd.DataFrame":
    """The first sources with all their rows, wherever those stand, so that a preview has whole sets."""
    from analysis.tables import find_column

    source = find_column(table, roles.source or "source")
    if source is None or len(table) <= SAMPLE_ROWS:
        return table.head(SAMPLE_ROWS)
    sizes = table.groupby(source, sort=False).size()
    first = sizes.index[: max(int((sizes.cumsum() <= SAMPLE_ROWS).sum()), 1)]
    return table[table[source].isin(first)].head(SAMPLE_ROWS)


def find_file(study: Study, name: str) -> StudyFile | None:
    """Browsers send no folders, so `data/items.csv` in a definition also finds the upload `items.csv`."""
    files = study.files.filter(name__in=[name, PurePath(name).name])
    return max(files, key=lambda file: file.name == name, default=None)


def require_file(study: Study, name: str) -> StudyFile:
    if file := find_file(study, name):
        return file
    raise InputError(f"The study needs the file {name}, which has not been uploaded.")


def whole_tables(study: Study) -> Tables:
    return cache(lambda name: read_stored(require_file(study, name).stored_as, name))


def sample_tables(study: Study) -> Tables:
    """The first rows of each file, for previews that are quick at any size."""
    import pandas as pd

    def sample(name: str) -> pd.DataFrame:
        file = require_file(study, name)
        rows = [cells for _, *cells in file.sample]
        return pd.DataFrame(rows, columns=file.columns, index=[number for number, *_ in file.sample])

    return sample


def remove_unused_files() -> None:
    used = set(StudyFile.objects.values_list("stored_as", flat=True))
    before = (timezone.now() - UNUSED_FILES_STAY).timestamp()
    for path in stored_path("").glob("*"):
        if path.name not in used and path.stat().st_mtime < before:
            path.unlink(missing_ok=True)
