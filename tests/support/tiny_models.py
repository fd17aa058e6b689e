"""Real architectures and tokenizers, small enough to build in a moment. The weights are seeded noise."""

import pytest

from analysis.extras import has_lm
from tests.needs import missing

POSITIONS = 96
_CORPUS = [
    "The cat sat on the mat, and the dog ran to the old house.",
    "A superconductor levitates on a magnetic track!",
    "Un superconductor levita sobre una pista magnética.",
    "ladke ne ek laal seb khaaya, but the boy ate a red apple?",
    'The quick brown fox jumps over 0123456789 lazy dogs; it\'s "good" (or bad): yes - no.',
    "ABCDEFGHIJKLMNOPQRSTUVWXYZ",
]
_SIZES = {
    "hidden_size": 32,
    "num_hidden_layers": 3,
    "num_attention_heads": 4,
    "max_position_embeddings": POSITIONS,
    "initializer_range": 0.3,
}


def _transformers():
    if not has_lm():
        missing("needs the lm extra")
    return pytest.importorskip("transformers")


def _save(folder, tokenizer, auto_class, architecture, settings):
    import torch

    transformers = _transformers()
    transformers.logging.disable_progress_bar()
    tokenizer = tokenizer.train_new_from_iterator(_CORPUS, 330, show_progress=False)
    ids = {f"{kind}_token_id": getattr(tokenizer, f"{kind}_token_id") for kind in ("bos", "eos", "pad")}
    config = transformers.AutoConfig.for_model(
        architecture, **{**_SIZES, **ids, "vocab_size": len(tokenizer), **settings}
    )
    torch.manual_seed(0)
    model = auto_class.from_config(config)
    with torch.no_grad():
        for name, parameter in model.named_parameters():
            if name.endswith("bias"):
                parameter.normal_(std=0.1)  # Left at zero, a forgotten bias would go unnoticed.
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


def tiny_causal(folder, architecture="gpt2", **settings):
    transformers = _transformers()
    return _save(
        folder, transformers.GPT2Tokenizer(), transformers.AutoModelForCausalLM, architecture, settings
    )


def tiny_masked(folder, architecture="bert", **settings):
    transformers = _transformers()
    settings = {"intermediate_size": 64, **settings}
    tokenizer = transformers.BertTokenizer(do_lower_case=False)
    return _save(folder, tokenizer, transformers.AutoModelForMaskedLM, architecture, settings)
