"""`evalsite analyze`: tables in the terminal, JSON, and a report."""

import argparse
import shlex
import sys
from dataclasses import fields
from pathlib import Path
from typing import Any

from analysis.errors import InputError
from analysis.ratings import Ratings
from analysis.settings import Settings, Test, Total
from evalsite.commands.output import add_json_option, print_json
from evalsite.commands.ratings_input import read_input

_DEFAULTS = Settings()
_NOT_REPRODUCED = ("run", "file", "out", "json", "title", "seed")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    many: dict[str, Any] = {"nargs": "+", "action": "extend", "metavar": "COL"}
    ratings = parser.add_mutually_exclusive_group()
    ratings.add_argument("file", nargs="?", type=Path, metavar="FILE", help="CSV, TSV, JSON Lines or xlsx")
    ratings.add_argument("--study", metavar="SLUG", help="a stored study instead of a file")
    parser.add_argument("--out", type=Path, metavar="DIR", help="write a report into this folder")
    parser.add_argument("--title", help="the report's title (default: the file's name or the study's title)")
    add_json_option(parser)

    columns = parser.add_argument_group("columns", "Usual headers are found without these.")
    columns.add_argument("--rater", metavar="COL", help="who rated")
    columns.add_argument("--item", metavar="COL", help="what was rated (default: system and source together)")
    columns.add_argument("--system", metavar="COL", help="what made the item, or none")
    columns.add_argument("--source", metavar="COL", help="the input that systems share, or none")
    columns.add_argument("--score", **many, help="the questions; with --wide, the raters' columns")
    columns.add_argument("--labels", **many, help="questions whose answers are categories, not scores")
    columns.add_argument("--wide", action="store_true", help="one row per item and one column per rater")

    filters = parser.add_argument_group("what counts")
    filters.add_argument("--keep", action="append", metavar="RULE", help='such as "understandability > 1"')
    filters.add_argument(
        "--abstain", action="append", metavar="[COL=]VALUE", help="a value that means no answer"
    )
    filters.add_argument("--lower-is-better", **many, help="questions on which a low score is good")

    tests = parser.add_argument_group("comparisons")
    tests.add_argument("--by", metavar="COL", help="compare this column's values instead of the systems")
    tests.add_argument(
        "--match", **many, help="what a pair's items must share, or none (default: the source)"
    )
    tests.add_argument("--metric", **many, help="automatic scores to check against the raters")
    tests.add_argument(
        "--test", choices=list(map(str, Test)), help=f"rank-sum is WMT's (default: {_DEFAULTS.test})"
    )
    tests.add_argument(
        "--total",
        choices=list(map(str, Total)),
        help=f"how an item's z-scores combine (default: {_DEFAULTS.total})",
    )
    tests.add_argument(
        "--level", type=float, metavar="P", help=f"confidence level (default: {_DEFAULTS.level})"
    )
    tests.add_argument("--seed", type=int, default=_DEFAULTS.seed, metavar="N", help="seeds all resampling")


def run(args: argparse.Namespace) -> None:
    if not (args.file or args.study):
        raise InputError(
            "Name a ratings file, or a study with --study. Put the file before any option that takes several "
            "columns, such as --score."
        )
    if args.out and args.out.exists() and not args.out.is_dir():
        raise InputError(f"{args.out} is a file. --out names a folder for the report.")
    from analysis.pipeline import analyze

    ratings, title, notice = _read(args)
    analysis = analyze(ratings, _settings(args, ratings))
    page = None
    if args.out:
        from analysis.report import write_report

        page = write_report(
            analysis, args.out, title=args.title or title, notice=notice, command=_command(args)
        )
    if args.json:
        print_json(analysis.to_dict())
    else:
        from analysis.report.terminal import print_analysis

        print_analysis(analysis, notice=notice)
    if page:
        print(f"\nReport: {page}", file=sys.stderr if args.json else sys.stdout)


def _read(args: argparse.Namespace) -> tuple[Ratings, str, str | None]:
    from analysis.reading import Options

    options = {field.name: getattr(args, field.name, None) for field in fields(Options)}
    return read_input(args, options | {"metrics": args.metric, "features": _match(args)})


def _match(args: argparse.Namespace) -> list[str]:
    from analysis.reading.options import NO_COLUMN

    return [name for name in args.match or () if name.lower() != NO_COLUMN]


def _settings(args: argparse.Namespace, ratings: Ratings) -> Settings:
    return Settings(
        by=ratings.column(args.by) if args.by else _DEFAULTS.by,
        match=None if args.match is None else tuple(map(ratings.column, _match(args))),
        metrics=tuple(map(ratings.column, args.metric or ())),
        test=Test(args.test or _DEFAULTS.test),
        total=Total(args.total or _DEFAULTS.total),
        level=_DEFAULTS.level if args.level is None else args.level,
        seed=args.seed,
    )


def _command(args: argparse.Namespace) -> str:
    """The file goes by its name alone, as a report is passed on and its folder may be private."""
    words = ["evalsite", "analyze", *([args.file.name] if args.file else [])]
    for name, value in vars(args).items():
        option = f"--{name.replace('_', '-')}"
        if name in _NOT_REPRODUCED or value is None or value is False:
            continue
        if name in ("keep", "abstain"):
            words += [word for each in value for word in (option, each)]
        else:
            words += [option, *([] if value is True else value if isinstance(value, list) else [str(value)])]
    return shlex.join([*words, "--seed", str(args.seed)])
