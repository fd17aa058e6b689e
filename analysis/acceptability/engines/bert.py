"""BERT and its relatives (RoBERTa, XLM-R, CamemBERT), with the work that masking repeats left out.

The copies of a sentence differ in one token, so the first layer projects each token once. Only the masked
position leaves the last layer, so that layer computes no other.
"""

from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import Any

import torch
from torch.nn import functional

from analysis.acceptability.engines.base import Part, chosen
from analysis.acceptability.engines.layers import Dense, has_fast_bfloat16, replace_linear_layers
from analysis.acceptability.engines.masked import Masked

_HEAD_ROWS = 64


class _Layer:
    def __init__(self, layer: Any, dtype: torch.dtype) -> None:
        attention = layer.attention.self
        self.heads = attention.num_attention_heads
        self.projections = (attention.query, attention.key, attention.value)
        weight = torch.cat([one.weight for one in self.projections])
        self.project = Dense(weight, torch.cat([one.bias for one in self.projections]), dtype)
        self.mix = Dense(layer.attention.output.dense.weight, layer.attention.output.dense.bias, dtype)
        self.widen = Dense(layer.intermediate.dense.weight, layer.intermediate.dense.bias, dtype, gelu="none")
        self.narrow = Dense(layer.output.dense.weight, layer.output.dense.bias, dtype)
        self.norms = (layer.attention.output.LayerNorm, layer.output.LayerNorm)

    def attend(self, projected: torch.Tensor) -> torch.Tensor:
        query, key, value = torch.unflatten(projected, -1, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        return functional.scaled_dot_product_attention(query, key, value).transpose(1, 2).flatten(2)

    def attend_from(self, asking: torch.Tensor, hidden: torch.Tensor) -> torch.Tensor:
        """With one query per row, the key and value weights are applied to it instead of to every token."""
        to_query, to_key, to_value = self.projections
        width = hidden.shape[-1]
        query = to_query(asking).unflatten(-1, (self.heads, -1))
        keyed = torch.einsum("rhd,hdw->rhw", query, to_key.weight.view(self.heads, -1, width))
        weights = (keyed @ hidden.mT * query.shape[-1] ** -0.5).softmax(-1)
        values = torch.einsum("rhw,hdw->rhd", weights @ hidden, to_value.weight.view(self.heads, -1, width))
        return values.flatten(1).add_(to_value.bias)

    def finish(self, hidden: torch.Tensor, attended: torch.Tensor) -> torch.Tensor:
        hidden = self.norms[0](hidden.add_(self.mix.product(attended)))
        result: torch.Tensor = self.norms[1](hidden.add_(self.narrow.product(self.widen.product(hidden))))
        return result


class Bert(Masked):
    @cached_property
    def layers(self) -> list[_Layer]:
        return [_Layer(layer, self.dtype) for layer in self.model.base_model.encoder.layer]

    @property
    def head(self) -> Any:
        return self.model.cls if hasattr(self.model, "cls") else self.model.lm_head

    def speed_up(self, reduced: bool) -> None:
        self.reduced = reduced and has_fast_bfloat16(self.device)
        if self.reduced:
            del self.layers
        _ = self.layers
        replace_linear_layers(self.head, torch.float32)  # It reads few rows, so it is cheap in any precision.

    def all_scores(self, batches: list[list[Part]], pool: ThreadPoolExecutor) -> torch.Tensor:
        """A batch has few masks and the head's weights are large, so it reads several batches' at once."""
        hidden, targets = map(torch.cat, zip(*pool.map(self._at_masks, batches), strict=True))
        pieces = max(self.threads, len(hidden) // _HEAD_ROWS)
        return torch.cat(list(pool.map(self._score, hidden.chunk(pieces), targets.chunk(pieces))))

    @torch.inference_mode()
    def _score(self, hidden: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
        return chosen(self.head(hidden), targets)

    @torch.inference_mode()
    def _at_masks(self, batch: list[Part]) -> tuple[torch.Tensor, torch.Tensor]:
        ids, rows, positions, targets = self.masked_copies(batch)
        hidden = self.model.base_model.embeddings(input_ids=ids)
        *body, last = self.layers
        for layer in body:
            projected = (
                self._project_once(layer, ids, hidden) if layer is body[0] else layer.project.product(hidden)
            )
            hidden = layer.finish(hidden, layer.attend(projected))
        asking = hidden[rows, positions]
        return last.finish(asking, last.attend_from(asking, hidden)), targets

    def _project_once(self, layer: _Layer, ids: torch.Tensor, embedded: torch.Tensor) -> torch.Tensor:
        length = ids.shape[1]
        distinct, which = torch.unique(
            ids * length + torch.arange(length, device=self.device), return_inverse=True
        )
        example = torch.empty_like(distinct).scatter_(
            0, which.flatten(), torch.arange(ids.numel(), device=self.device)
        )
        return functional.embedding(which, layer.project.product(embedded.flatten(0, 1)[example]))
