"""Which models a study may load. An account on the site must not reach the server's own files."""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from django.conf import settings

from analysis.errors import InputError
from analysis.extras import require_lm
from annotations.definition.scoring import Scoring

Locations = Mapping[str, str]
"""For a model as a definition names it, the hub name or the absolute folder to load."""

_PURPOSE = "Scoring a study's items"
_HUB_NAME = re.compile(r"(\w[\w.-]{0,95}/)?\w[\w.-]{0,95}", re.ASCII)


def named_by_operator(models: Iterable[str], folder: Path) -> dict[str, str]:
    """For the command line, whose user can read any file anyway. Paths are relative to `folder`."""
    paths = {model: folder / model for model in models}
    return {model: str(path.resolve()) if path.is_dir() else model for model, path in paths.items()}


def offered_models() -> dict[str, str]:
    """Those in EVALSITE_MODELS, where a folder goes by its last name. If there are none, the hub is open."""
    listed = named_by_operator(settings.SCORING_MODELS, Path())
    return {Path(place).name if Path(place).is_absolute() else place: place for place in listed.values()}


def locate_models(scoring: Scoring, trusted: Locations) -> Locations:
    """Refuse now what could not be scored later. `trusted` are those that the command line gave the study."""
    if scoring.model:
        require_lm(_PURPOSE)
    return {model: trusted.get(model) or _locate(model) for model in scoring.model}


def scoring_obstacle(scoring: Scoring, trusted: Locations) -> str | None:
    """Why scoring would be refused, for a designer to show before anyone asks for it."""
    try:
        require_lm(_PURPOSE)
        locate_models(scoring, trusted)
    except InputError as error:
        return str(error)
    return None


def _locate(model: str) -> str:
    if offered := offered_models():
        if model in offered:
            return offered[model]
        raise InputError(f"This site does not offer the model {model}. It offers: {', '.join(offered)}.")
    # transformers would take a name such as data/private for a folder, if there were one.
    if not _HUB_NAME.fullmatch(model) or os.path.lexists(model):
        raise InputError(
            f"Name the model {model} as the Hugging Face hub does, such as openai-community/gpt2. "
            "Whoever runs this site can offer a folder in EVALSITE_MODELS."
        )
    return model
