"""The backup file: a zip of a manifest, one JSON Lines file for each table, and the uploads."""

import hashlib
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Annotated

from pydantic import AwareDatetime, BaseModel, Field, ValidationError

from analysis.errors import InputError

FORMAT = 1
MANIFEST = "manifest.json"
DIGEST = r"^[0-9a-f]{64}$"
# What the zip module raises, depending on which byte is wrong.
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, RuntimeError, OSError)


class Table(BaseModel):
    model: str
    columns: list[str]
    rows: int
    sha256: str


class Versioned(BaseModel):
    """All that a manifest of any format is sure to have."""

    format: int
    evalsite: str


class Manifest(Versioned):
    made_at: AwareDatetime
    migrations: list[tuple[str, str]]
    tables: list[Table]
    uploads: list[Annotated[str, Field(pattern=DIGEST)]]
    """Each is named by its SHA-256."""

    @property
    def rows(self) -> int:
        return sum(table.rows for table in self.tables)


def table_member(model: str) -> str:
    return f"tables/{model}.jsonl"


def upload_member(stored_as: str) -> str:
    return f"uploads/{stored_as}"


def chunks_of(file: IO[bytes]) -> Iterator[bytes]:
    return iter(lambda: file.read(1 << 20), b"")


def add_member(archive: zipfile.ZipFile, name: str, chunks: Iterable[bytes]) -> str:
    """Stream content into the archive, and return its SHA-256."""
    digest = hashlib.sha256()
    with archive.open(name, "w", force_zip64=True) as member:
        for chunk in chunks:
            digest.update(chunk)
            member.write(chunk)
    return digest.hexdigest()


@contextmanager
def verified(path: Path) -> Iterator[tuple[zipfile.ZipFile, Manifest]]:
    """Open a backup, having read all of it against its checksums."""
    with path.open("rb") as file:
        try:
            archive = zipfile.ZipFile(file)
            manifest = _manifest(archive, path)
            expected = {table_member(table.model): table.sha256 for table in manifest.tables}
            expected |= {upload_member(name): name for name in manifest.uploads}
            for name, digest in expected.items():
                if _digest(archive, name) != digest:
                    raise zipfile.BadZipFile(name)
        except InputError:
            raise
        except (*_DAMAGE, ValidationError):
            raise InputError(
                f"{path}: this file is damaged, cut short, or not an Evalsite backup. Nothing was changed."
            ) from None
        with archive:
            yield archive, manifest


def _manifest(archive: zipfile.ZipFile, path: Path) -> Manifest:
    text = archive.read(MANIFEST)
    versions = Versioned.model_validate_json(text)
    if versions.format > FORMAT:
        raise too_new(path, versions)
    return Manifest.model_validate_json(text)


def too_new(path: Path, manifest: Versioned) -> InputError:
    return InputError(f"{path}: a newer Evalsite ({manifest.evalsite}) made this backup. Upgrade first.")


def _digest(archive: zipfile.ZipFile, name: str) -> str:
    digest = hashlib.sha256()
    with archive.open(name) as member:
        for chunk in chunks_of(member):
            digest.update(chunk)
    return digest.hexdigest()


def is_backup(path: Path) -> bool:
    """Bundles and workbooks are zip files too."""
    try:
        with zipfile.ZipFile(path) as archive:
            Versioned.model_validate_json(archive.read(MANIFEST))
    except _DAMAGE:
        return False
    return True
