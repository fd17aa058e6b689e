"""Word alignment with a multilingual encoder, by the method of SimAlign (Jalili Sabet et al. 2020)."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from analysis.codemix.links import Link
from analysis.codemix.pair import Pair
from analysis.codemix.reading.link_choice import mutual_best, safe_links
from analysis.errors import InputError
from analysis.extras import require_lm
from analysis.language_models import best_device, load_config, load_pretrained, load_tokenizer, token_limit
from analysis.progress import progress

DEFAULT_ALIGNER = "sentence-transformers/LaBSE"

_DEFAULTS_LAYER = 6
_PAIRS_AT_ONCE = 64
_SENTENCES_IN_A_BATCH = 8


class _Subwords(NamedTuple):
    ids: list[int]
    words: list[int | None]
    """The position of each subword's word. A special token has none."""


class Aligner:
    """Runs only the encoder's lower layers: words match best in the middle of the stack."""

    def __init__(self, name: str = DEFAULT_ALIGNER) -> None:
        require_lm("Aligning text that has no links")
        import transformers

        config = load_config(name)
        if config.is_encoder_decoder or type(config) not in transformers.MODEL_FOR_MASKED_LM_MAPPING:
            raise InputError(
                f"{name} cannot align words. Name a multilingual encoder, such as {DEFAULT_ALIGNER}."
            )
        # SimAlign's layer 8 of 12. LaBSE does as well at 6, in three quarters of the time.
        layer = (
            _DEFAULTS_LAYER if name == DEFAULT_ALIGNER else max(1, round(config.num_hidden_layers * 2 / 3))
        )
        self._tokenizer = load_tokenizer(name)
        if not self._tokenizer.is_fast:
            raise InputError(
                f"{name} cannot align words: its tokenizer does not say which word a subword is from."
            )
        self._device = best_device()
        self._model = load_pretrained(transformers.AutoModel, name, num_hidden_layers=layer).to(self._device)
        self.limit = token_limit(self._model, self._tokenizer)

    def matches(self, pairs: Sequence[Pair]) -> Iterator[dict[Link, float] | None]:
        """Yield each pair's mutual best matches, or None if a side is longer than the model reads."""
        for start in range(0, len(pairs), _PAIRS_AT_ONCE):
            part = pairs[start : start + _PAIRS_AT_ONCE]
            sentences = self._subwords([list(side) for pair in part for side in (pair.first, pair.second)])
            vectors = self._vectors(sentences)
            for first in range(0, len(sentences), 2):
                if first in vectors and first + 1 in vectors:
                    words = ([w for w in sentences[n].words if w is not None] for n in (first, first + 1))
                    yield mutual_best(vectors[first] @ vectors[first + 1].T, *words)
                else:
                    yield None

    def _subwords(self, sentences: list[list[str]]) -> list[_Subwords]:
        encoded = self._tokenizer(sentences, is_split_into_words=True, truncation=False, padding=False)
        return [_Subwords(ids, encoded.word_ids(place)) for place, ids in enumerate(encoded["input_ids"])]

    def _vectors(self, sentences: list[_Subwords]) -> dict[int, NDArray[np.float32]]:
        """A unit vector for each subword of the sentences that fit. Batches of like length pad little."""
        import torch

        fitting = [place for place, sentence in enumerate(sentences) if len(sentence.ids) <= self.limit]
        fitting.sort(key=lambda place: len(sentences[place].ids))
        vectors = {}
        for start in range(0, len(fitting), _SENTENCES_IN_A_BATCH):
            batch = fitting[start : start + _SENTENCES_IN_A_BATCH]
            inputs = self._tokenizer.pad(
                {"input_ids": [sentences[place].ids for place in batch]},
                padding_side="right",
                return_tensors="pt",
            )
            with torch.inference_mode():
                states = self._model(**inputs.to(self._device)).last_hidden_state
            for place, rows in zip(
                batch, torch.nn.functional.normalize(states, dim=-1).cpu().numpy(), strict=True
            ):
                vectors[place] = rows[
                    [n for n, word in enumerate(sentences[place].words) if word is not None]
                ]
        return vectors


def align_pairs(pairs: Sequence[Pair], languages: Sequence[str], name: str) -> list[Pair]:
    aligner = Aligner(name)
    aligned = []
    with progress("Aligning", len(pairs)) as advance:
        for pair, matches in zip(pairs, aligner.matches(pairs), strict=True):
            if matches is None:
                problem = f"too long to align: {name} reads at most {aligner.limit} subwords of a sentence"
                aligned.append(replace(pair, link_problem=problem))
            elif links := safe_links(matches, pair.first, pair.second, languages):
                aligned.append(replace(pair, links=tuple(links)))
            else:
                aligned.append(replace(pair, link_problem=f"no links: {name} matched no words"))
            advance(1)
    return aligned
