"""Loading a model from the Hugging Face hub or a folder. No code that comes with a model is run."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from analysis.errors import InputError
from analysis.extras import require_lm

if TYPE_CHECKING:
    import torch

_NO_LIMIT = 1_000_000


def best_device() -> "torch.device":
    import torch

    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def require_model(name: str, purpose: str | None = None) -> None:
    """Refuse a mistyped name at once: importing transformers takes seconds."""
    require_lm(purpose or f"The model {name}")
    if not Path(name).is_dir():
        _require_on_hub(name)


@cache
def _require_on_hub(name: str) -> None:
    from huggingface_hub import errors, hf_hub_download

    try:
        hf_hub_download(name, "config.json")
    except errors.HFValidationError:
        raise InputError(f"{name}: there is no such folder.") from None
    except errors.GatedRepoError:
        raise InputError(f"{name}: ask for access on the Hugging Face hub, then run: hf auth login") from None
    except (OSError, errors.HfHubHTTPError):
        raise InputError(
            f"{name}: there is no such folder, and the Hugging Face hub gave no such model. "
            "Check the connection and the name, which looks like openai-community/gpt2."
        ) from None


def load_config(name: str) -> Any:
    with _loading(name) as transformers:
        return transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)


def load_tokenizer(name: str) -> Any:
    """A sentence that happens to contain "[MASK]" or "<s>" stays text."""
    with _loading(name) as transformers:
        tokenizer = transformers.AutoTokenizer.from_pretrained(
            name, trust_remote_code=False, split_special_tokens=True
        )
    # Without its files, transformers makes a tokenizer that knows no word.
    if len(tokenizer) <= len(tokenizer.all_special_ids):
        raise InputError(f"{name}: the model has no tokenizer files. Save the tokenizer beside the weights.")
    return tokenizer


def load_pretrained(auto_class: Any, name: str, *, trained_as: str | None = None, **options: Any) -> Any:
    """Load a model in 32 bits, ready for inference.

    Args:
        auto_class: Such as `transformers.AutoModel`.
        name: A name on the hub, or a folder.
        trained_as: If given, what the weights must be, in full: transformers fills any gap at random.
    """
    with _loading(name):
        model, loaded = auto_class.from_pretrained(
            name, **{"dtype": "float32", "trust_remote_code": False, "output_loading_info": True, **options}
        )
    if trained_as and loaded["missing_keys"]:
        raise InputError(
            f"{name} is not {trained_as}: it has no weights for {min(loaded['missing_keys'])}. "
            "Name a model that was trained as one."
        )
    return model.eval()


def token_limit(model: Any, tokenizer: Any) -> int:
    """The most tokens that the model reads at once, special ones included."""
    positions = getattr(model.config.get_text_config(), "max_position_embeddings", None) or _NO_LIMIT
    table = getattr(getattr(model.base_model, "embeddings", None), "position_embeddings", None)
    if getattr(table, "padding_idx", None) is not None:
        positions -= table.padding_idx + 1  # type: ignore[union-attr]  # RoBERTa counts from after its padding.
    return int(min(positions if positions > 0 else _NO_LIMIT, tokenizer.model_max_length))


@contextmanager
def _loading(name: str) -> Iterator[Any]:
    require_model(name)
    import transformers

    transformers.logging.set_verbosity_error()  # type: ignore[no-untyped-call]
    transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    try:
        yield transformers
    except Exception as error:  # A damaged file fails in torch, tokenizers, safetensors or transformers.
        cause = str(error).strip().partition("\n")[0]
        place = "folder" if Path(name).is_dir() else "repository"
        raise InputError(f"{name}: this {place} holds no model that can be loaded. {cause}") from None
