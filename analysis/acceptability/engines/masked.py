"""Any masked model: a sentence is read once for each of its tokens, with that token hidden."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch

from analysis.acceptability.engines.base import Engine, Part, chosen


class Masked(Engine):
    """The model's own forward pass."""

    def batches(self, parts: list[Part]) -> Iterator[list[Part]]:
        """Copies of one length go together, so nothing is padded."""
        batch: list[Part] = []
        room = 0
        for part in sorted(parts, key=lambda part: len(part.ids)):
            positions = part.positions
            while positions:
                if batch and (not room or len(batch[0].ids) != len(part.ids)):
                    yield batch
                    batch = []
                if not batch:
                    room = max(1, self.batch_tokens // len(part.ids))
                taken, positions = positions[:room], positions[room:]
                batch.append(part._replace(positions=taken))
                room -= len(taken)
        if batch:
            yield batch

    def token_scores(self, batch: list[Part]) -> torch.Tensor:
        *copies, targets = self.masked_copies(batch)
        return chosen(self.logits(*copies), targets)

    def masked_copies(self, batch: list[Part]) -> tuple[torch.Tensor, ...]:
        """The copies' tokens, the row and position of each mask, and the token that it hides."""
        ids = self.tensor([part.ids for part in batch for _ in part.positions])
        positions = self.tensor([position for part in batch for position in part.positions])
        rows = torch.arange(len(ids), device=self.device)
        targets = ids[rows, positions]
        assert self.mask_id is not None
        ids[rows, positions] = self.mask_id
        return ids, rows, positions, targets

    def logits(self, ids: torch.Tensor, rows: torch.Tensor, positions: torch.Tensor) -> torch.Tensor:
        """The logits at the masked position of each row."""
        logits: torch.Tensor = self.model(input_ids=ids).logits
        return logits[rows, positions]


class MaskedPositions(Masked):
    """The same, but the model's head sees only the masked positions."""

    _wanted = threading.local()

    @contextmanager
    def rewired(self) -> Iterator[None]:
        def keep_masked(_module: Any, _inputs: Any, output: Any) -> None:
            output["last_hidden_state"] = output["last_hidden_state"][self._wanted.index][:, None]

        with self.model.base_model.register_forward_hook(keep_masked):
            yield

    def logits(self, ids: torch.Tensor, rows: torch.Tensor, positions: torch.Tensor) -> torch.Tensor:
        self._wanted.index = (rows, positions)
        logits: torch.Tensor = self.model(input_ids=ids).logits
        return logits[:, 0]
