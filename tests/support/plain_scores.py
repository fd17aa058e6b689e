"""Acceptability by the definition: one sentence and one forward pass at a time, with transformers alone."""

import torch
from transformers import AutoModelForCausalLM, AutoModelForMaskedLM, AutoTokenizer


def plain_log_probabilities(name, texts, contexts=None, *, masked):
    """Return each sentence's log probability and its tokens."""
    tokenizer = AutoTokenizer.from_pretrained(name)
    model = (AutoModelForMaskedLM if masked else AutoModelForCausalLM).from_pretrained(
        name, dtype=torch.float32
    )
    results = []
    for text, context in zip(texts, contexts or [""] * len(texts), strict=True):
        whole = tokenizer(f"{context} {text}".strip(), add_special_tokens=masked).input_ids
        ids = whole if masked else [tokenizer.bos_token_id, *whole]
        positions = range(1 + len(tokenizer.tokenize(context)), len(ids) - masked)
        with torch.no_grad():
            if masked:
                hidden = ([*ids[:at], tokenizer.mask_token_id, *ids[at + 1 :]] for at in positions)
                rows = [
                    model(torch.tensor([one])).logits[0, at]
                    for at, one in zip(positions, hidden, strict=True)
                ]
            else:
                rows = model(torch.tensor([ids])).logits[0, positions.start - 1 : -1]
        lp = sum(
            row.double().log_softmax(-1)[ids[at]].item() for at, row in zip(positions, rows, strict=True)
        )
        results.append((lp, tokenizer.convert_ids_to_tokens([ids[at] for at in positions])))
    return results
