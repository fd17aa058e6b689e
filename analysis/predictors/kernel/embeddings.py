"""A frozen encoder's view of a text: its hidden states, averaged over the tokens."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from analysis.errors import InputError
from analysis.language_models import best_device, load_pretrained, load_tokenizer, token_limit
from analysis.progress import progress
from analysis.reading.sheet import Mask

_TOKENS_IN_A_BATCH = 1024
_LONGEST_PIECE = 512


class Encoder:
    def __init__(self, name: str) -> None:
        from transformers import AutoModel

        self.name = name
        self._tokenizer = load_tokenizer(name)
        if not self._tokenizer.is_fast:
            raise InputError(
                f"{name}: its tokenizer cannot divide a long text into pieces. "
                "Name an encoder that has a tokenizer.json, or use --method fine-tune."
            )
        self._model = load_pretrained(AutoModel, name).to(best_device())
        if self._model.config.is_encoder_decoder:
            raise InputError(f"{name} is an encoder with a decoder. Name an encoder alone, such as BERT.")
        self._limit = min(_LONGEST_PIECE, token_limit(self._model, self._tokenizer))

    def embed(self, texts: Sequence[str]) -> tuple[NDArray[np.float32], Mask]:
        """Return unit vectors (texts, 2, width) from the middle and last layers, and which texts are long.

        A text beyond the model's limit is read in pieces, so none of it is lost. A blank one is all zeros.
        """
        import torch

        model, tokenizer = self._model, self._tokenizer
        distinct = {text: place for place, text in enumerate(dict.fromkeys(texts))}
        encoded = tokenizer(
            list(distinct), truncation=True, max_length=self._limit, return_overflowing_tokens=True
        )
        owners, blank = encoded["overflow_to_sample_mapping"], distinct.get("")
        pieces = [
            (ids, owner)
            for ids, owner in zip(encoded["input_ids"], owners, strict=True)
            if ids and owner != blank
        ]
        pieces.sort(key=lambda piece: -len(piece[0]))

        sums = torch.zeros(len(distinct), 2, model.config.hidden_size)
        with torch.inference_mode(), progress("Embedding", len(pieces)) as advance:
            start = 0
            while start < len(pieces):
                batch = pieces[start : start + max(1, _TOKENS_IN_A_BATCH // len(pieces[start][0]))]
                rows = [torch.tensor(ids) for ids, _ in batch]
                ids = torch.nn.utils.rnn.pad_sequence(rows, True, tokenizer.pad_token_id or 0).to(
                    model.device
                )
                mask = torch.nn.utils.rnn.pad_sequence([torch.ones_like(row) for row in rows], True).to(ids)
                layers = model(input_ids=ids, attention_mask=mask, output_hidden_states=True).hidden_states
                states = torch.stack([layers[len(layers) // 2], layers[-1]], dim=1) * mask[:, None, :, None]
                sums.index_add_(0, torch.tensor([owner for _, owner in batch]), states.sum(dim=2).cpu())
                start += len(batch)
                advance(len(batch))
        places = [distinct[text] for text in texts]
        return torch.nn.functional.normalize(sums, dim=2).numpy()[places], np.bincount(owners)[places] > 1
