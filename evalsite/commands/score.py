"""`evalsite score`: acceptability scores from language models."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

from evalsite.commands.output import add_json_option, print_json

if TYPE_CHECKING:
    from analysis.acceptability.files import ScoredFile


def add_arguments(parser: argparse.ArgumentParser) -> None:
    many: dict[str, Any] = {"nargs": "+", "action": "extend"}
    parser.add_argument("file", type=Path, metavar="FILE", help="CSV, TSV, JSON Lines or a workbook")
    parser.add_argument(
        "--text", metavar="COL", help="the sentences (default: a column named text or the like)"
    )
    parser.add_argument(
        "--model", **many, required=True, metavar="NAME", help="causal or masked models: hub names or folders"
    )
    parser.add_argument("--out", type=Path, required=True, metavar="FILE", help="the table with its scores")
    parser.add_argument(
        "--context", metavar="COL", help="text that the model reads first, but does not score"
    )
    parser.add_argument(
        "--human", **many, default=[], metavar="COL", help="ratings to correlate the scores with"
    )
    parser.add_argument(
        "--correlations", type=Path, metavar="FILE", help="write the correlations as a table, or as .tex"
    )
    unigrams = parser.add_mutually_exclusive_group()
    unigrams.add_argument(
        "--unigrams", type=Path, metavar="FILE", help="token counts, word counts or a corpus"
    )
    unigrams.add_argument(
        "--languages", **many, default=[], metavar="CODE", help="whose word frequencies to use (default: all)"
    )
    parser.add_argument("--transliterate", action="store_true", help="spell Devanagari in ITRANS first")
    parser.add_argument(
        "--precision",
        choices=("exact", "fast"),
        default="exact",
        help="fast uses bfloat16 where that is faster",
    )
    parser.add_argument("--threads", type=int, metavar="N", help="processor cores to use (default: all)")
    add_json_option(parser)


def run(args: argparse.Namespace) -> None:
    from analysis.acceptability.correlations import check_correlations_file, write_correlations
    from analysis.acceptability.files import score_file

    if args.correlations:
        check_correlations_file(args.correlations, args.human, others=(args.file, args.out))
    names = ("text", "context", "human", "unigrams", "languages", "transliterate", "precision", "threads")
    result = score_file(
        args.file, args.out, models=args.model, **{name: getattr(args, name) for name in names}
    )
    if args.correlations:
        write_correlations(args.correlations, result.agreements)
    if args.json:
        print_json(_as_json(result, args.out))
    else:
        _print(result, args.out)


def _as_json(result: "ScoredFile", out: Path) -> dict[str, object]:
    models = {
        run.model: {
            "prefix": run.prefix,
            "precision": run.precision,
            "device": run.device,
            "scored": run.scored,
            "unscored": dict(run.problems),
            "correlations": {one.human: one.as_json() for one in result.agreements if one.model == run.model},
        }
        for run in result.runs
    }
    correlations = result.agreements[0].as_json() if result.agreements else None
    return {
        "out": out,
        "rows": result.rows,
        "correlations": correlations,
        "models": models,
        "notes": result.notes,
    }


def _print(result: "ScoredFile", out: Path) -> None:
    from rich.console import Console

    from analysis.acceptability.correlations import comparison_tables, detailed_table
    from analysis.report.terminal import Printer
    from analysis.report.wording import counted

    printer = Printer(Console())
    printer.line(f"Wrote {counted(result.rows, 'row')} to {out}.")
    for note in result.notes:
        printer.line(note)
    details = detailed_table(result.agreements)
    printer.table(details if len(result.runs) > 1 else details.without("model"))
    for table in comparison_tables(result.agreements) if len(result.runs) > 1 else ():
        printer.table(table)
