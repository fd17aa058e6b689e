"""From a sentence and its context to the tokens that a model reads."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from analysis.errors import InputError


class Encoded(NamedTuple):
    """All that the model reads. The sentence itself is `ids[start:stop]`."""

    ids: tuple[int, ...]
    start: int
    stop: int

    @property
    def sentence(self) -> tuple[int, ...]:
        return self.ids[self.start : self.stop]


class Encoder:
    def __init__(self, tokenizer: Any, config: Any, *, masked: bool) -> None:
        self.tokenizer = tokenizer
        self._before, self._after = _masked_frame(tokenizer) if masked else (_start(tokenizer, config), ())

    def encode(self, texts: Sequence[str], contexts: Sequence[str]) -> list[Encoded]:
        """The context is tokenised with the sentence, since a token can carry the space between them."""
        joined = [
            f"{context} {text}" if context and text else text
            for context, text in zip(contexts, texts, strict=True)
        ]
        distinct = list(set(contexts))
        context_ids = dict(zip(distinct, token_ids(self.tokenizer, distinct), strict=True))
        encoded = []
        for ids, context in zip(token_ids(self.tokenizer, joined), contexts, strict=True):
            start = len(self._before) + shared_length(ids, context_ids[context])
            encoded.append(Encoded((*self._before, *ids, *self._after), start, len(self._before) + len(ids)))
        return encoded


def token_ids(tokenizer: Any, texts: Sequence[str]) -> list[list[int]]:
    if not texts:
        return []
    options = {"add_special_tokens": False, "return_attention_mask": False, "verbose": False}
    ids: list[list[int]] = tokenizer(list(texts), **options)["input_ids"]
    return ids


def shared_length(first: Sequence[int], second: Sequence[int]) -> int:
    """How many tokens two sequences begin with in common."""
    differing = (place for place, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    return next(differing, min(len(first), len(second)))


def _masked_frame(tokenizer: Any) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """The special tokens before and after a text, such as [CLS] and [SEP]."""
    if tokenizer.mask_token_id is None:
        raise InputError(f"{tokenizer.name_or_path}: the tokenizer has no mask token.")
    framed = tokenizer("a", return_special_tokens_mask=True)
    ids, special = framed["input_ids"], framed["special_tokens_mask"]
    return tuple(ids[: special.index(0)]), tuple(ids[len(ids) - special[::-1].index(0) :])


def _start(tokenizer: Any, config: Any) -> tuple[int, ...]:
    """A model without a start token saw its documents begin after the end token."""
    for token in (tokenizer.bos_token_id, getattr(config, "bos_token_id", None), tokenizer.eos_token_id):
        if token is not None:
            return (token,)
    raise InputError(f"{tokenizer.name_or_path}: the tokenizer has neither a start nor an end token.")
