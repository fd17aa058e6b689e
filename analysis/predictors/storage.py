"""A predictor as a folder of JSON and safetensors, which holds no code and is loaded without pickle."""

import json
import secrets
import shutil
from importlib.metadata import version
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from analysis.errors import InputError
from analysis.predictors.predictor import Description, Predictor

FORMAT = "evalsite-predictor"
FORMAT_VERSION = 2
"""Raise this when the inputs are computed differently, too: old weights would no longer fit them."""

_MANIFEST = "predictor.json"
_TRAINED_ON = "trained_on.safetensors"


def check_destination(folder: Path | str) -> None:
    """Only an empty folder or an earlier predictor, with nothing added to it, may be replaced."""
    folder = Path(folder)
    existing = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not existing.is_dir():
        raise InputError(f"{existing}: this is a file, and a predictor needs a folder.")
    if folder.resolve() == Path.cwd():
        raise InputError(f"{folder}: a predictor needs a folder of its own, not the working folder.")
    if folder.is_dir():
        own = {_MANIFEST, *_manifest(folder).get("files", ())} if _manifest(folder) else set()
        if others := sorted(set(_files(folder)) - own):
            raise InputError(
                f"{folder}: this folder holds {others[0]}, which is not part of a predictor. "
                "Name a new or empty folder."
            )


def save_predictor(predictor: Predictor, folder: Path | str) -> None:
    """Write beside the folder and then rename, so that it is never seen half made."""
    check_destination(folder)
    place = Path(folder).resolve()
    draft, earlier = (place.with_name(f".{secrets.token_hex(8)}.{end}") for end in ("part", "old"))
    try:
        draft.mkdir(parents=True)
        _write(predictor, draft)
        if place.exists():
            place.rename(earlier)
        draft.rename(place)
    except (OSError, SafetensorError) as error:
        cause = getattr(error, "strerror", None) or str(error)
        raise InputError(f"{folder}: cannot be written ({cause.lower()}).") from None
    finally:
        if earlier.exists() and not place.exists():
            earlier.rename(place)
        for leftover in (draft, earlier):
            shutil.rmtree(leftover, ignore_errors=True)


def load_predictor(folder: Path | str) -> Predictor:
    folder = Path(folder)
    manifest = _manifest(folder)
    if not manifest:
        cause = f"it has no readable {_MANIFEST}" if folder.is_dir() else "there is no such folder"
        raise InputError(f"{folder}: not a predictor, as {cause}. Make one with evalsite train.")
    if manifest.get("format_version") != FORMAT_VERSION:
        raise InputError(
            f"{folder}: saved in format {manifest.get('format_version')}, but this Evalsite reads format "
            f"{FORMAT_VERSION}. Use Evalsite {manifest.get('evalsite')}, or train it again."
        )
    try:
        description = Description.model_validate(manifest)
        trained_on = load_file(folder / _TRAINED_ON)["fingerprints"]
        return Predictor(description, description.method.load(folder, description.target), trained_on, folder)
    except ValidationError as error:
        cause = f"{_MANIFEST} has no valid {'.'.join(map(str, error.errors()[0]['loc']))}"
    except (OSError, KeyError, SafetensorError) as error:
        cause = str(error)
    raise InputError(f"{folder}: the predictor is damaged ({cause}). Copy or train it again.")


def _write(predictor: Predictor, folder: Path) -> None:
    predictor.fitted.save(folder)
    (folder / _TRAINED_ON).write_bytes(save({"fingerprints": predictor.trained_on}))
    manifest = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "evalsite": version("evalsite"),
        **predictor.description.model_dump(mode="json"),
        "files": _files(folder),
    }
    (folder / _MANIFEST).write_text(json.dumps(manifest, indent=2) + "\n", encoding="utf-8")


def _files(folder: Path) -> list[str]:
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if not path.is_dir())


def _manifest(folder: Path) -> dict[str, Any]:
    """Empty unless the folder is a predictor."""
    try:
        manifest = json.loads((folder / _MANIFEST).read_bytes())
    except (OSError, ValueError):
        return {}
    return manifest if isinstance(manifest, dict) and manifest.get("format") == FORMAT else {}
