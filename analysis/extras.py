"""The optional `lm` extra: torch and transformers are imported only by code that has asked for them here."""

from importlib.util import find_spec

from analysis.errors import InputError


def has_lm() -> bool:
    return all(find_spec(name) for name in ("torch", "transformers"))


def require_lm(purpose: str) -> None:
    if not has_lm():
        raise InputError(
            f"{purpose} needs torch and transformers. Install Evalsite with its lm extra: "
            'pip install ".[lm]" in a clone, or pip install torch transformers'
        )
