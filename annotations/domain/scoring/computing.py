"""Run the models over items, storing each chunk as it is done. Only this module leads to torch."""

import hashlib
import json
import math
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path, PurePath
from typing import TYPE_CHECKING, Any

from django.utils import timezone

from analysis.cells import header_key
from analysis.errors import InputError
from annotations.definition.scoring import NUMBERS, Scoring, model_label, score_column
from annotations.definition.study import StudyDefinition
from annotations.design.items import ItemData, Scores
from annotations.domain.broker import SCORING_QUEUE
from annotations.domain.files import stored_path
from annotations.domain.jobs import Progress
from annotations.domain.scoring.allowed import Locations
from annotations.models import ComputedScore, Job

if TYPE_CHECKING:
    from analysis.acceptability import Scorer

CHUNK = 256
COMPUTED_SCORES_STAY = timedelta(days=7)
_KEYS_IN_A_QUERY = 900
_FIRST_SHARE, _LAST_SHARE = 0.1, 0.9

Text = tuple[str, str]
"""What to score, and its context."""


@dataclass(frozen=True)
class ItemScorer:
    definition: StudyDefinition
    locations: Locations
    unigrams: str | None
    """The name that the unigram file is stored under."""
    progress: Progress

    @property
    def scoring(self) -> Scoring:
        return self.definition.scoring

    def __call__(self, items: Sequence[ItemData]) -> None:
        """Give the items the scores that they lack. No transaction is open while a model runs."""
        for place, model in enumerate(self.scoring.model):
            lacking = [item for item in items if score_column("tokens", model) not in item.scores]
            recipe = self._recipe(model)
            texts = list(map(self._text, lacking))
            keys = [hashlib.sha256(json.dumps([recipe, text]).encode()).hexdigest() for text in texts]
            found = _computed(keys)
            pending = {key: text for key, text in zip(keys, texts, strict=True) if key not in found}
            total = len(found) + len(pending)
            for chunk in self._compute(model, pending):
                found |= chunk
                share = (place + len(found) / total) / len(self.scoring.model)
                doing = f"{len(found):,} of {total:,} texts scored by {model_label(model)}"
                self.progress(_FIRST_SHARE + share * (_LAST_SHARE - _FIRST_SHARE), doing)
            for item, key in zip(lacking, keys, strict=True):
                item.scores |= {score_column(name, model): value for name, value in found[key].items()}

    def _text(self, item: ItemData) -> Text:
        if not (self.scoring.text or self.scoring.context):
            return item.text, ""
        roles = self.definition.items
        cells = {
            "item": item.key,
            header_key(roles.text or "text"): item.text,
            header_key(roles.system or "system"): item.system,
            header_key(roles.source or "source"): item.source,
        } | {header_key(name): cell.strip() for name, cell in item.columns.items()}
        text = cells.get(header_key(self.scoring.text), "") if self.scoring.text else item.text
        return text, cells.get(header_key(self.scoring.context), "") if self.scoring.context else ""

    def _recipe(self, model: str) -> str:
        """All that decides a score but the text. A folder that is trained again is another model."""
        location, scoring = self.locations[model], self.scoring
        paths = sorted(Path(location).glob("*")) if Path(location).is_absolute() else []
        files = [
            (path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in paths if path.is_file()
        ]
        options = [self.unigrams, scoring.languages, scoring.transliterate, scoring.precision]
        return hashlib.sha256(json.dumps([location, files, options]).encode()).hexdigest()

    def _compute(self, model: str, pending: dict[str, Text]) -> Iterator[dict[str, Scores]]:
        """Yields once before the model loads, so that progress shows what an earlier attempt did."""
        if not pending:
            return
        yield {}
        keys = list(pending)
        with self._loaded(model) as scorer:
            for start in range(0, len(keys), CHUNK):
                chunk = keys[start : start + CHUNK]
                texts, contexts = map(list, zip(*(pending[key] for key in chunk), strict=True))
                table = scorer.score(texts, contexts if self.scoring.context else None)
                done = dict(zip(chunk, map(_values, table.to_dict("records")), strict=True))
                rows = [ComputedScore(key=key, values=values) for key, values in done.items()]
                ComputedScore.objects.bulk_create(rows, ignore_conflicts=True)
                yield done

    @contextmanager
    def _loaded(self, model: str) -> Iterator["Scorer"]:
        from analysis.acceptability import Scorer

        scoring = self.scoring
        with tempfile.TemporaryDirectory() as folder:
            unigrams = None
            if self.unigrams and scoring.unigrams:
                # The stored name has no extension, which is what tells a file's format.
                unigrams = Path(folder, PurePath(scoring.unigrams).name)
                unigrams.symlink_to(stored_path(self.unigrams))
            try:
                yield Scorer(
                    self.locations[model],
                    unigrams=unigrams,
                    languages=scoring.languages,
                    precision=scoring.precision,
                    transliterate=scoring.transliterate,
                )
            except InputError as error:
                without_paths = str(error).replace(f"{folder}/", "").replace(self.locations[model], model)
                raise InputError(without_paths) from None


def _values(row: dict[Any, Any]) -> Scores:
    """A score that is missing has no key."""
    values: Scores = {name: round(float(row[name]), 6) for name in NUMBERS if math.isfinite(row[name])}
    lacking = [name for name in NUMBERS if name not in values]
    values["tokens"] = int(values.get("tokens", 0))
    if problem := row["problem"] or (lacking and f"no {lacking[0]}"):
        values["problem"] = problem
    return values


def _computed(keys: list[str]) -> dict[str, Scores]:
    found: dict[str, Scores] = {}
    for start in range(0, len(keys), _KEYS_IN_A_QUERY):
        rows = ComputedScore.objects.filter(key__in=keys[start : start + _KEYS_IN_A_QUERY])
        found.update(rows.values_list("key", "values"))
    return found


def scoring_is_due() -> bool:
    return Job.objects.filter(queue=SCORING_QUEUE, state__in=[Job.State.QUEUED, Job.State.RUNNING]).exists()


def remove_old_scores() -> None:
    """Items keep their own copy. A limited number at a time, so that raters never wait long."""
    old = ComputedScore.objects.filter(created_at__lt=timezone.now() - COMPUTED_SCORES_STAY)
    if old.exists() and not scoring_is_due():
        ComputedScore.objects.filter(key__in=old.values("key")[:20_000]).delete()
