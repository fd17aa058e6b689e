"""Ways to compute log probabilities. A shortcut is taken only if it reproduces the model's own answer."""

from typing import Any

import numpy as np
from transformers import AutoModelForCausalLM, AutoModelForMaskedLM
from transformers.models.auto import modeling_auto

from analysis.acceptability.encoding import Encoded, Encoder
from analysis.acceptability.engines.base import Engine
from analysis.acceptability.engines.bert import Bert
from analysis.acceptability.engines.causal import Causal
from analysis.acceptability.engines.masked import Masked, MaskedPositions
from analysis.acceptability.engines.prefix_tree import PrefixTree
from analysis.errors import InputError
from analysis.language_models import best_device, load_pretrained

_PROBE = ("The cat sat.", "The cat ran off.", "A dog")


def is_masked(config: Any) -> bool:
    masked = config.model_type in modeling_auto.MODEL_FOR_MASKED_LM_MAPPING_NAMES
    causal = config.model_type in modeling_auto.MODEL_FOR_CAUSAL_LM_MAPPING_NAMES
    if config.is_encoder_decoder or not (masked or causal):
        raise InputError(
            f"{config.name_or_path} is a {config.model_type} model, which is neither causal nor masked."
        )
    return masked and not (causal and getattr(config, "is_decoder", False))


def load_engine(name: str, encoder: Encoder, masked: bool, reduced: bool, threads: int | None) -> Engine:
    auto_class = AutoModelForMaskedLM if masked else AutoModelForCausalLM
    model = load_pretrained(auto_class, name, trained_as="a language model").to(best_device())
    engine = _fastest(model, encoder, masked, threads)
    engine.speed_up(reduced)
    return engine


def _fastest(model: Any, encoder: Encoder, masked: bool, threads: int | None) -> Engine:
    probe = sorted(encoder.encode(_PROBE[2:] if masked else _PROBE, [""] * (1 if masked else len(_PROBE))))
    mask_id = encoder.tokenizer.mask_token_id
    plain = (Masked if masked else Causal)(model, mask_id, threads)
    expected = plain.log_probabilities(probe)
    if not masked:
        _refuse_looking_ahead(plain, probe[-1])
    for shortcut in (Bert, MaskedPositions) if masked else (PrefixTree,):
        engine = shortcut(model, mask_id, threads)
        try:
            if np.allclose(engine.log_probabilities(probe), expected, rtol=5e-6, atol=1e-4):
                return engine
        except (AttributeError, IndexError, KeyError, RuntimeError, TypeError, ValueError):
            continue  # The architecture is built otherwise than the shortcut assumes.
    return plain


def _refuse_looking_ahead(engine: Engine, sentence: Encoded) -> None:
    opening = Encoded(sentence.ids[:2], 1, 2)
    alone, followed = engine.log_probabilities([opening, sentence._replace(stop=2)])
    if abs(alone - followed) > 1e-3:
        raise InputError(
            f"{engine.model.name_or_path} reads ahead, so it cannot be scored as a causal model."
        )
