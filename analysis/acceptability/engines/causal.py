"""Any causal model, by its own forward pass."""

from collections.abc import Iterator
from itertools import groupby

import torch

from analysis.acceptability.engines.base import Engine, Part, chosen

_LOGITS_PER_BATCH = 2**26


class Causal(Engine):
    def batches(self, parts: list[Part]) -> Iterator[list[Part]]:
        """Sentences of one length go together, so nothing is padded."""
        tokens = min(self.batch_tokens, _LOGITS_PER_BATCH // self.model.config.get_text_config().vocab_size)
        for length, group in groupby(sorted(parts, key=_length), _length):
            equals, size = list(group), max(1, tokens // length)
            yield from (equals[first : first + size] for first in range(0, len(equals), size))

    def token_scores(self, batch: list[Part]) -> torch.Tensor:
        ids = self.tensor([part.ids for part in batch])
        logits = self.model(input_ids=ids, use_cache=False).logits
        rows = self.tensor([row for row, part in enumerate(batch) for _ in part.positions])
        positions = self.tensor([position for part in batch for position in part.positions])
        return chosen(logits[rows, positions - 1], ids[rows, positions])


def _length(part: Part) -> int:
    return len(part.ids)
