"""`evalsite generate`: code-mixed sentences from parallel text."""

import argparse
import re
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any, get_args

from analysis.codemix.generation.methods import NAMES
from analysis.codemix.generation.request import BALANCED_FEATURES, Request
from analysis.codemix.generation.settings import Script
from evalsite.commands.output import add_json_option, report


def add_arguments(parser: argparse.ArgumentParser) -> None:
    many: dict[str, Any] = {"nargs": "+", "action": "extend"}
    parser.add_argument(
        "pairs", type=Path, metavar="PAIRS", help="sentence, translation and links on each line"
    )
    parser.add_argument("--languages", nargs=2, required=True, metavar=("L1", "L2"), help="such as en es")
    parser.add_argument("--method", **many, required=True, metavar="M", help=", ".join(NAMES))
    parser.add_argument(
        "--out", type=Path, required=True, metavar="FILE", help="CSV, TSV, JSON Lines or xlsx"
    )
    add_json_option(parser)
    result = parser.add_argument_group("what to write").add_mutually_exclusive_group(required=True)
    result.add_argument("--count", action="store_true", help="how many sentences each pair and method gives")
    result.add_argument(
        "--sample", type=_positive, metavar="N", help="up to N sentences for each pair and method"
    )
    result.add_argument("--overlaps", action="store_true", help="how much each two methods share")

    given = parser.add_argument_group("input")
    given.add_argument("--trees", type=Path, metavar="FILE", help="parses of L1: bracketed or CoNLL-U")
    given.add_argument("--parser", metavar="NAME", help="a spaCy pipeline that parses L1")
    given.add_argument("--translations", type=Path, metavar="FILE", help="L2, if PAIRS holds only L1")
    given.add_argument("--aligner", metavar="NAME", help="the model that aligns pairs that have no links")
    given.add_argument("--save-pairs", type=Path, metavar="FILE", help="keep the aligned pairs as a TSV")
    given.add_argument("--dictionary", type=Path, metavar="FILE", help="L1 words and their translations")

    chosen = parser.add_argument_group("which sentences")
    chosen.add_argument(
        "--exclusive", action="store_true", help="only those that a relaxation or a heuristic adds"
    )
    chosen.add_argument("--switch-points", type=_span, metavar="N[-M]", help="such as 2, 3-4 or 7-")
    chosen.add_argument(
        "--total", type=_positive, metavar="N", help="N sentences in all, equally from each method"
    )
    chosen.add_argument(
        "--balance",
        **many,
        default=[],
        choices=BALANCED_FEATURES,
        help="spread the total evenly over these features' buckets",
    )
    chosen.add_argument(
        "--own-acs-buckets", action="store_true", help="set the buckets of ACS by these pairs"
    )
    chosen.add_argument("--matrix", metavar="L", help="the only matrix language of ml (default: either)")
    chosen.add_argument(
        "--postpositional",
        nargs="*",
        metavar="L",
        help="whose unaligned words lean back (default: known ones)",
    )
    chosen.add_argument("--seed", type=int, default=0, metavar="N", help="another seed gives another sample")

    shown = parser.add_argument_group("how they are written")
    shown.add_argument("--detokenize", action="store_true", help="join punctuation, and repair capitals")
    shown.add_argument(
        "--script",
        choices=get_args(Script),
        help="how to spell Devanagari (default: typed for wac and pac, original for the rest)",
    )


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError("give a whole number, 1 or more")
    return int(text)


def _span(text: str) -> range:
    found = re.fullmatch(r"([1-9]\d{0,3})(?:([-–+])(\d{0,4}))?", text)
    if not found or (found[3] and int(found[3]) < int(found[1])):
        raise argparse.ArgumentTypeError("give a number or a range from 1 up, such as 2, 3-4 or 7-")
    return range(int(found[1]), int(found[3] or 9999 if found[2] else found[1]) + 1)


def run(args: argparse.Namespace) -> None:
    options = vars(args) | {"methods": args.method}
    request = Request(**{field.name: options[field.name] for field in fields(Request)})
    from analysis.codemix.generation.files import generate_file

    result = generate_file(args.pairs, args.out, request)
    report(args, {"out": args.out, **asdict(result)}, "\n".join(result.summary(args.out)))
