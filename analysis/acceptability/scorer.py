"""Sentences in, acceptability out."""

import hashlib
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from analysis.acceptability.encoding import Encoded, Encoder
from analysis.acceptability.measures import measures
from analysis.acceptability.unigrams import check_unigram_source, unigram_log_probabilities
from analysis.errors import InputError
from analysis.language_models import load_config, load_tokenizer, require_model, token_limit
from analysis.transliteration import to_itrans

Precision = Literal["exact", "fast"]
_TEXTS_AT_ONCE = 4096


class Scorer:
    """A causal or masked language model, ready to score sentences.

    Args:
        model: A name on the Hugging Face hub, or a folder.
        unigrams: Counts of tokens or words, or a corpus to count. By default, wordfreq's frequencies.
        languages: Whose word frequencies to use, as codes. By default all, with English as half the text.
        precision: "fast" multiplies in bfloat16 where the hardware does that faster.
        transliterate: Spell Devanagari in ITRANS first.
        threads: How many processor cores to use. By default, torch's choice.
    """

    def __init__(
        self,
        model: str,
        *,
        unigrams: Path | None = None,
        languages: Sequence[str] = (),
        precision: Precision = "exact",
        transliterate: bool = False,
        threads: int | None = None,
    ) -> None:
        if precision not in ("exact", "fast"):
            raise InputError(f'The precision is "exact" or "fast", not "{precision}".')
        if threads is not None and threads < 1:
            raise InputError("The number of threads must be at least 1.")
        self.name = str(model)
        require_model(self.name, "Scoring")
        check_unigram_source(unigrams, languages)
        from analysis.acceptability.engines import is_masked, load_engine

        self.transliterate = transliterate
        config = load_config(self.name)
        self.masked = is_masked(config)
        tokenizer = load_tokenizer(self.name)
        self._encoder = Encoder(tokenizer, config, masked=self.masked)
        self._unigram_lp = unigram_log_probabilities(tokenizer, unigrams, languages, self._prepare)
        self._engine = load_engine(self.name, self._encoder, self.masked, precision == "fast", threads)
        self.precision: Precision = "fast" if self._engine.reduced else "exact"
        """What is really used."""
        self.device = str(self._engine.device)
        self.limit = token_limit(self._engine.model, tokenizer)

    def score(self, texts: Sequence[str], contexts: Sequence[str] | None = None) -> pd.DataFrame:
        """Return one row per text, with `tokens`, the five measures, `unknown` and `problem`.

        `unknown` counts tokens that the vocabulary lacks. `problem` says why measures are NaN, if so.
        """
        if isinstance(texts, str) or isinstance(contexts, str):
            raise InputError("Give a list of sentences, even if there is only one.")
        index = texts.index if isinstance(texts, pd.Series) else None
        texts = list(texts)
        contexts = [""] * len(texts) if contexts is None else list(contexts)
        if len(contexts) != len(texts):
            raise InputError(f"There are {len(texts)} sentences but {len(contexts)} contexts.")
        parts = [
            self._score(texts[first : first + _TEXTS_AT_ONCE], contexts[first : first + _TEXTS_AT_ONCE])
            for first in range(0, max(len(texts), 1), _TEXTS_AT_ONCE)
        ]
        scores = pd.concat(parts, ignore_index=True)
        return scores if index is None else scores.set_axis(index)

    def fingerprint(self) -> str:
        """Equal for two scorers only if they give the same scores."""
        probe = self.score(["The cat sat on the mat."])["lp"].round(2).tolist()
        digest = hashlib.sha256(repr((self.name, self.precision, self.transliterate, probe)).encode())
        digest.update(self._unigram_lp.tobytes())
        return digest.hexdigest()

    def _prepare(self, text: object) -> str:
        """Composed accents and no space around: how a file was saved must not change a score."""
        plain = unicodedata.normalize("NFC", "" if pd.isna(text) else str(text)).strip()
        return to_itrans(plain) if self.transliterate else plain

    def _score(self, texts: Sequence[str], contexts: Sequence[str]) -> pd.DataFrame:
        encoded = self._encoder.encode(list(map(self._prepare, texts)), list(map(self._prepare, contexts)))
        problems = list(map(self._problem, encoded))
        distinct = sorted({one for one, problem in zip(encoded, problems, strict=True) if not problem})
        lp_of = dict(zip(distinct, self._engine.log_probabilities(distinct), strict=True))
        lp = np.array([lp_of.get(one, np.nan) for one in encoded], dtype=float)
        unigram_lp = np.array([self._unigram_lp[list(one.sentence)].sum() for one in encoded], dtype=float)
        tokens = np.array([len(one.sentence) for one in encoded], dtype=np.int64)
        unknown_id = self._encoder.tokenizer.unk_token_id
        return pd.DataFrame(
            {
                "tokens": tokens,
                **measures(lp, unigram_lp, tokens.astype(float)),
                "unknown": np.array([one.sentence.count(unknown_id) for one in encoded], dtype=np.int64),
                "problem": pd.array(problems, dtype=str),
            }
        )

    def _problem(self, encoded: Encoded) -> str:
        if encoded.start == encoded.stop:
            return "empty"
        if len(encoded.ids) > self.limit:
            return f"too long: {len(encoded.ids):,} tokens in all, and the model reads {self.limit:,}"
        return ""
