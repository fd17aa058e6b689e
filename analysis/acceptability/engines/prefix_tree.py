"""A causal model reads each distinct beginning once: variants of a sentence, and a context, are shared.

A batch is one long row holding the tree of its sentences' prefixes, depth first. Only attention needs to know
that it is a tree, and it looks at a short block of the row at a time.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import torch
from transformers import AttentionInterface
from transformers.integrations.sdpa_attention import sdpa_attention_forward

from analysis.acceptability.encoding import shared_length
from analysis.acceptability.engines.base import Engine, Part
from analysis.acceptability.engines.layers import OutputLayer, without_output_layer

_ATTENTION = "evalsite_prefix_tree"
_BLOCK = 64


class _Block(NamedTuple):
    queries: slice
    keys: torch.Tensor
    visible: torch.Tensor
    distance: torch.Tensor


def _attend(
    module: Any,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    attention_mask: None,
    *,
    blocks: list[_Block],
    sliding_window: int | None = None,
    **options: Any,
) -> tuple[torch.Tensor, None]:
    keys, values = key.transpose(1, 2).contiguous(), value.transpose(1, 2).contiguous()
    outputs = []
    for block in blocks:
        mask = block.visible & (block.distance < sliding_window) if sliding_window else block.visible
        key, value = (states.index_select(1, block.keys).transpose(1, 2) for states in (keys, values))
        outputs.append(
            sdpa_attention_forward(module, query[:, :, block.queries], key, value, mask, **options)[0]
        )
    return torch.cat(outputs, 1), None


AttentionInterface.register(_ATTENTION, _attend)


class PrefixTree(Engine):
    @cached_property
    def output(self) -> OutputLayer:
        return OutputLayer(self.model.get_output_embeddings(), self.dtype)

    def speed_up(self, reduced: bool) -> None:
        super().speed_up(reduced)
        if self.reduced:
            del self.output

    @contextmanager
    def rewired(self) -> Iterator[None]:
        _ = self.output
        usual = self.model.config._attn_implementation
        self.model.set_attn_implementation(_ATTENTION)
        try:
            with without_output_layer(self.model):
                yield
        finally:
            self.model.set_attn_implementation(usual)

    def batches(self, parts: list[Part]) -> Iterator[list[Part]]:
        batch: list[Part] = []
        nodes = 0
        for part in sorted(parts, key=lambda part: part.ids):
            if nodes >= self.batch_tokens:
                yield batch
                batch, nodes = [], 0
            if batch:  # The first is not counted, so that a long context is shared by many.
                nodes += max(1, len(part.ids) - 1 - shared_length(batch[-1].ids, part.ids))
            batch.append(part)
        if batch:
            yield batch

    def token_scores(self, batch: list[Part]) -> torch.Tensor:
        tokens: list[int] = []
        parents: list[int] = []
        depths: list[int] = []
        path: list[int] = []
        predictors: list[int] = []
        previous: tuple[int, ...] = ()
        for part in batch:
            read = part.ids[:-1]  # Nothing is predicted from the last token.
            del path[shared_length(previous, read) :]
            for token in read[len(path) :]:
                parents.append(path[-1] if path else -1)
                depths.append(len(path))
                path.append(len(tokens))
                tokens.append(token)
            predictors += (path[position - 1] for position in part.positions)
            previous = read
        hidden = self.model(
            input_ids=self.tensor([tokens]),
            position_ids=self.tensor([depths]),
            use_cache=False,
            blocks=list(self._blocks(parents, np.array(depths))),
        ).logits[0]
        needed, rows = np.unique(predictors, return_inverse=True)
        targets = [part.ids[position] for part in batch for position in part.positions]
        return self.output(hidden[self.tensor(needed)], self.tensor(rows), self.tensor(targets))

    def _blocks(self, parents: list[int], depths: Any) -> Iterator[_Block]:
        """Depth first, a node's ancestors are in its block, or are ancestors of the block's first node."""
        last_below = list(range(len(parents)))
        for node in reversed(range(len(parents))):
            if parents[node] >= 0:
                last_below[parents[node]] = max(last_below[parents[node]], last_below[node])
        ends = np.array(last_below)
        for first in range(0, len(parents), _BLOCK):
            queries = np.arange(first, min(first + _BLOCK, len(parents)))[:, None]
            keys = np.flatnonzero(ends[: first + _BLOCK] >= first)
            visible = (keys <= queries) & (queries <= ends[keys])
            distance = depths[queries] - depths[keys]
            yield _Block(
                slice(first, first + _BLOCK), *map(self.tensor, (keys, visible[None, None], distance))
            )
