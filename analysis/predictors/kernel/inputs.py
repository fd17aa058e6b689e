"""Everything that the default method knows of a row. Nothing here is learned, so folds can share it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from analysis.acceptability import Scorer
from analysis.language_models import require_model
from analysis.predictors.kernel import surface
from analysis.predictors.kernel.embeddings import Encoder
from analysis.predictors.sentences import Sentences
from analysis.progress import progress
from analysis.reading.sheet import Codes
from analysis.row_notes import RowNotes

Dense = NDArray[np.float32]
Sparse = sparse.csr_array

_SCORED_AT_ONCE = 256
_SCORES = ["mean_lp", "pen_lp", "norm_lp", "slor"]
_PROBE = "The cat sat on the mat, pero नहीं."


@dataclass(frozen=True)
class Inputs:
    counts: dict[str, Sparse]
    """Hashed n-grams, by kind."""
    measures: dict[str, Dense]
    """A few numbers of each kind. NaN is unknown."""
    embeddings: dict[str, Dense]
    probes: dict[str, tuple[str, Dense]]
    """By role, each model's name and what it makes of one fixed sentence, which tells it from another."""

    def take(self, places: Codes) -> "Inputs":
        kinds: tuple[dict[str, Any], ...] = (self.counts, self.measures, self.embeddings)
        counts, measures, embeddings = ({name: each[places] for name, each in kind.items()} for kind in kinds)
        return Inputs(counts, measures, embeddings, self.probes)


class Reader:
    def __init__(self, encoder: str | None, scorer: str | None) -> None:
        for name in filter(None, (encoder, scorer)):
            require_model(name, "A predictor, unless trained with --model none --scorer none,")
        self._encoder = Encoder(encoder) if encoder else None
        self._scorer = Scorer(scorer) if scorer else None

    def __call__(self, sentences: Sentences, notes: RowNotes) -> Inputs:
        counts, measures = _surface_inputs(sentences)
        embeddings, probes = {}, {}
        if encoder := self._encoder:
            probe, own, *others = _embeddings(encoder, sentences, notes)
            probes["encoder"] = (encoder.name, probe)
            embeddings = {"middle layer": own[:, 0], "last layer": own[:, 1]}
            if others:
                cosines = [(a * b).sum(axis=2) for a, b in combinations([own, *others], 2)]
                measures["similarity"] = np.hstack(cosines)
        if scorer := self._scorer:
            measures["acceptability"] = _acceptability(scorer, sentences, notes)
            probes["scorer"] = (scorer.name, scorer.score([_PROBE])[_SCORES].to_numpy(np.float32))
        return Inputs(counts, measures, embeddings, probes)


def _surface_inputs(sentences: Sentences) -> tuple[dict[str, Sparse], dict[str, Dense]]:
    texts = sentences.texts
    rows = list(zip(texts, *sentences.contexts, strict=True))
    counts = {
        "characters": _hashed(_ngrams(f" {text.casefold()} ", range(1, 6)) for text in texts),
        "frame": _hashed(_word_ngrams(surface.frame(text, contexts)) for text, *contexts in rows),
        # These two take up what repeats of a sentence or a source share, which would pass for a rule.
        "same text": _hashed([text] for text in texts),
        "same context": _hashed(filter(None, contexts) for _, *contexts in rows),
    }
    measures = {"form": np.array(list(map(surface.form, texts)), dtype=np.float32)}
    for number, context in enumerate(sentences.contexts, 1):
        counts[f"context {number}"] = _hashed(_ngrams(f" {cell.casefold()} ", (3, 4)) for cell in context)
        measures[f"overlap {number}"] = np.array(list(map(surface.overlap, texts, context)), dtype=np.float32)
    return counts, measures


def _embeddings(encoder: Encoder, sentences: Sentences, notes: RowNotes) -> list[Dense]:
    """Of the probe, the sentences and each context."""
    columns = [sentences.texts, *sentences.contexts]
    vectors, long = encoder.embed([_PROBE, *(cell for column in columns for cell in column)])
    rows = sentences.rows[long[1:].reshape(len(columns), -1).any(axis=0)]
    notes.add(f"{encoder.name} read ", rows, " in pieces, being too long for it. Nothing was cut.")
    return [vectors[0], *np.split(vectors[1:], len(columns))]


def _acceptability(scorer: Scorer, sentences: Sentences, notes: RowNotes) -> Dense:
    distinct = sorted(set(sentences.texts))  # Neighbours then share beginnings, which are scored once.
    parts = []
    with progress("Scoring", len(distinct)) as advance:
        for start in range(0, len(distinct), _SCORED_AT_ONCE):
            parts.append(scorer.score(distinct[start : start + _SCORED_AT_ONCE]))
            advance(len(parts[-1]))
    scores = pd.concat(parts).set_axis(distinct).loc[sentences.texts]
    sizes = np.log1p(np.abs(scores[["tokens", "lp"]].to_numpy(dtype=np.float32, na_value=np.nan)))
    table: Dense = np.hstack([sizes, scores[_SCORES].to_numpy(dtype=np.float32, na_value=np.nan)])
    notes.add(
        "The scorer gave no score for ",
        sentences.rows[np.isnan(table[:, 1])],
        ", too long for it or without a token. The training mean stands in.",
    )
    return table


def _hashed(rows: Iterable[Iterable[str]]) -> Sparse:
    from sklearn.feature_extraction import FeatureHasher  # Slow to import, so no refusal waits for it.

    hasher = FeatureHasher(2**22, input_type="string", alternate_sign=False, dtype=np.float32)
    return sparse.csr_array(hasher.transform(rows))


def _ngrams(text: str, sizes: Iterable[int]) -> list[str]:
    return [text[start : start + size] for size in sizes for start in range(len(text) - size + 1)]


def _word_ngrams(tokens: Sequence[str]) -> list[str]:
    return [
        " ".join(tokens[start : start + size])
        for size in (1, 2, 3)
        for start in range(len(tokens) - size + 1)
    ]
