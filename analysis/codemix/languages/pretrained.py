"""Tagging by a token-classification model."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

import numpy as np
import torch
from transformers import AutoModelForTokenClassification

from analysis.codemix.languages.base import OTHER, Languages, Sentences
from analysis.codemix.languages.evidence import WordLists
from analysis.codemix.languages.labels import TagMeanings
from analysis.codemix.languages.tagged_file import TaggedText
from analysis.codemix.languages.words import LATIN, words_in
from analysis.errors import InputError
from analysis.language_models import best_device, load_pretrained, load_tokenizer, token_limit

_LONGEST_WINDOW = 512
_BATCH_PIECES = 4096
_PROBE_WORDS = 200
_PROBE_LENGTH = 10


class ModelTagger:
    """A token takes the label of its first piece that has a letter. One with no word is `other`."""

    def __init__(self, languages: Languages, name: str, stated: Mapping[str, str] | None = None) -> None:
        self._name = name
        self._tokenizer = load_tokenizer(name)
        model = load_pretrained(AutoModelForTokenClassification, name, trained_as="a token classifier")
        self._model = model.to(best_device())
        self._window = min(token_limit(model, self._tokenizer), _LONGEST_WINDOW)
        labels = list(model.config.id2label.values())
        lists = WordLists(languages)
        probes = list(_probes(lists))
        meanings = TagMeanings(name, labels, TaggedText(probes, self._labels(probes)), lists, stated)
        self._tag_of = {label: (*languages, OTHER)[meanings.side(label)] for label in labels}
        self.description = f"{name} ({meanings})"

    def tag(self, sentences: Sentences) -> list[list[str]]:
        return [
            [
                self._tag_of.get(label, OTHER) if words_in(token) else OTHER
                for token, label in zip(tokens, labels, strict=True)
            ]
            for tokens, labels in zip(sentences, self._labels(sentences), strict=True)
        ]

    def _labels(self, sentences: Sentences) -> list[list[str]]:
        """Blank for a token that the tokenizer drops. A long text is read in overlapping windows."""
        labels = [[""] * len(tokens) for tokens in sentences]
        if not sentences:
            return labels
        if not self._tokenizer.is_fast:
            raise InputError(f"{self._name}: its tokenizer cannot say which word a piece is from.")
        # A leading space makes a byte-level tokenizer treat the first word as it does the others.
        texts = ["".join(f" {token}" for token in tokens) for tokens in sentences]
        encoded = self._tokenizer(
            texts,
            truncation=True,
            max_length=self._window,
            stride=self._window // 4,
            return_overflowing_tokens=True,
            return_offsets_mapping=True,
        )
        margins = [[-1] * len(tokens) for tokens in sentences]
        starts = [_word_starts(tokens) for tokens in sentences]
        for window, guesses in self._guesses(encoded["input_ids"]):
            sentence = encoded["overflow_to_sample_mapping"][window]
            offsets = encoded["offset_mapping"][window]
            for piece, (start, end) in enumerate(offsets):
                # Of two windows that hold a token, the one with more text around it knows better.
                margin = min(piece, len(offsets) - piece)
                for token in (starts[sentence][at] for at in range(start, end) if at in starts[sentence]):
                    if margin > margins[sentence][token]:
                        margins[sentence][token] = margin
                        labels[sentence][token] = self._model.config.id2label[guesses[piece]]
        return labels

    def _guesses(self, windows: list[list[int]]) -> Iterator[tuple[int, list[int]]]:
        """Windows of like length go together, so that little is padding."""
        waiting = sorted(filter(windows.__getitem__, range(len(windows))), key=lambda w: -len(windows[w]))
        start = 0
        while start < len(waiting):
            width = len(windows[waiting[start]])
            batch = waiting[start : start + max(1, _BATCH_PIECES // width)]
            start += len(batch)
            padding = self._tokenizer.pad_token_id or 0
            ids = torch.tensor([windows[w] + [padding] * (width - len(windows[w])) for w in batch])
            mask = torch.arange(width) < torch.tensor([[len(windows[w])] for w in batch])
            device = self._model.device
            with torch.inference_mode():
                logits = self._model(input_ids=ids.to(device), attention_mask=mask.long().to(device)).logits
            yield from zip(batch, logits.argmax(-1).tolist(), strict=True)


def _word_starts(tokens: Sequence[str]) -> dict[int, int]:
    """The token whose first letter is at each such place, when a space comes before every token."""
    starts, place = {}, 1
    for number, token in enumerate(tokens):
        starts[place + next((at for at, letter in enumerate(token) if letter.isalpha()), 0)] = number
        place += len(token) + 1
    return starts


def _probes(lists: WordLists) -> Iterator[list[str]]:
    """Strings of each language's commonest words, to see which label the model gives them."""
    for side in (0, 1):
        if lexicon := lists.lexicon(side, LATIN) or lists.lexicons[side]:
            words = list(islice(filter(words_in, lexicon.frequencies), _PROBE_WORDS))
            for probe in np.array_split(words, _PROBE_WORDS // _PROBE_LENGTH):
                yield probe.tolist()
