"""How commands report: one JSON object with --json, plain text otherwise."""

import argparse
import json
from collections.abc import Mapping
from datetime import datetime
from functools import partial
from typing import Any

_READABLE = 200_000


def add_json_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def add_action(
    actions: Any, name: str, summary: str, handler: object, *, slug: bool = True
) -> argparse.ArgumentParser:
    """Add a subcommand, which by default is about one study."""
    added: argparse.ArgumentParser = actions.add_parser(
        name, help=summary, description=f"{summary.capitalize()}."
    )
    added.set_defaults(handler=handler, action=name)
    if slug:
        added.add_argument("slug", metavar="SLUG")
    add_json_option(added)
    return added


def _as_text(value: object) -> str:
    """Amounts of money keep their exact digits."""
    return value.isoformat() if isinstance(value, datetime) else str(value)


def print_json(result: Mapping[str, object]) -> None:
    encode = partial(json.dumps, result, ensure_ascii=False, allow_nan=False, default=_as_text)
    text = encode()
    # Indenting is several times slower, and only helps what a person could read.
    print(encode(indent=2) if len(text) <= _READABLE else text)


def report(args: argparse.Namespace, result: Mapping[str, object], text: str) -> None:
    if args.json:
        print_json(result)
    else:
        print(text)
