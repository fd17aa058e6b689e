"""What every engine shares: batches go in, and each token's log probability is added to its sentence."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from typing import Any, NamedTuple

import numpy as np
import torch

from analysis.acceptability.encoding import Encoded
from analysis.acceptability.engines.layers import has_fast_bfloat16, replace_linear_layers
from analysis.coding import Floats

CPU_TOKENS, GPU_TOKENS = 384, 8192
"""Tokens per batch. On a processor, more is no faster, and leaves cores idle at the end."""
_BATCHES_AT_ONCE = 256


class Part(NamedTuple):
    """Some tokens of one sentence."""

    number: int
    """The sentence's place in the input."""
    ids: tuple[int, ...]
    positions: range


class Engine:
    def __init__(self, model: Any, mask_id: int | None, threads: int | None) -> None:
        self.model = model
        self.mask_id = mask_id
        self.device: torch.device = model.device
        on_cpu = self.device.type == "cpu"
        self.threads = (threads or torch.get_num_threads()) if on_cpu else 1
        self.batch_tokens = CPU_TOKENS if on_cpu else GPU_TOKENS
        self.reduced = False

    def batches(self, parts: list[Part]) -> Iterator[list[Part]]:
        raise NotImplementedError

    def token_scores(self, batch: list[Part]) -> torch.Tensor:
        """The log probability at each position of each part, in order."""
        raise NotImplementedError

    def rewired(self) -> Any:
        """A context in which the model is changed as `token_scores` needs."""
        return nullcontext()

    def speed_up(self, reduced: bool) -> None:
        """Lay the weights out for speed. The model is of no use to another engine afterwards."""
        self.reduced = reduced and has_fast_bfloat16(self.device)
        replace_linear_layers(self.model.base_model, self.dtype)

    @property
    def dtype(self) -> torch.dtype:
        return torch.bfloat16 if self.reduced else torch.float32

    def tensor(self, values: Any) -> torch.Tensor:
        return torch.as_tensor(np.asarray(values), device=self.device)

    def log_probabilities(self, sentences: Sequence[Encoded]) -> Floats:
        parts = [Part(number, one.ids, range(one.start, one.stop)) for number, one in enumerate(sentences)]
        batches = list(self.batches(parts))
        totals = np.zeros(len(sentences))
        with self.rewired(), _workers(self.threads, len(batches)) as pool:
            for first in range(0, len(batches), _BATCHES_AT_ONCE):
                some = batches[first : first + _BATCHES_AT_ONCE]
                owners = [part.number for batch in some for part in batch for _ in part.positions]
                np.add.at(totals, owners, self.all_scores(some, pool).float().cpu().numpy())
        return totals

    def all_scores(self, batches: list[list[Part]], pool: ThreadPoolExecutor) -> torch.Tensor:
        return torch.cat(list(pool.map(torch.inference_mode()(self.token_scores), batches)))


@contextmanager
def _workers(threads: int, batches: int) -> Iterator[ThreadPoolExecutor]:
    """A batch for each core is faster than all cores on each batch, where they wait for each other."""
    workers = max(1, min(threads, batches // 2))
    before = torch.get_num_threads()
    pool = ThreadPoolExecutor(workers, initializer=torch.set_num_threads, initargs=(threads // workers,))
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(before)


def chosen(logits: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    """The log probability of one token per row."""
    return logits.float().log_softmax(-1).gather(-1, targets[:, None])[:, 0]
