"""Asking before something that cannot be undone."""

import sys

from analysis.errors import InputError


def require_yes(question: str, otherwise: str) -> None:
    print(f"{question} Type yes: ", end="", file=sys.stderr, flush=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise InputError(f"{otherwise} Answer yes, or pass --yes.")
