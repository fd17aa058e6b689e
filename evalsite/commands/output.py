"""How commands report: one JSON object with --json, plain text otherwise."""

import argparse
import json
from collections.abc import Mapping


def add_json_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def print_json(result: Mapping[str, object]) -> None:
    print(json.dumps(result, ensure_ascii=False, allow_nan=False, indent=2))


def report(args: argparse.Namespace, result: Mapping[str, object], text: str) -> None:
    if args.json:
        print_json(result)
    else:
        print(text)
