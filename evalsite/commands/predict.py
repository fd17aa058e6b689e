"""`evalsite predict`: add a trained predictor's answers to a file."""

import argparse
from pathlib import Path

from analysis.predictors import load_predictor, predict
from analysis.predictors.terminal import print_predictions
from analysis.report.wording import counted
from analysis.table_writer import check_writable, write_table
from analysis.tables import check_overwriting, read_table
from evalsite.commands.output import add_json_option, print_json


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("predictor", type=Path, metavar="DIR", help="a folder made by evalsite train")
    add("file", type=Path, metavar="FILE", help="CSV, TSV, JSON Lines or xlsx")
    add("--out", required=True, type=Path, metavar="FILE", help="the file with a column `prediction`")
    add("--text", metavar="COL", help="the sentences (default: as in training)")
    add(
        "--context", nargs="+", action="extend", metavar="COL", help="their context (default: as in training)"
    )
    add_json_option(parser)

    add = parser.add_argument_group("checking").add_argument
    add("--target", metavar="COL", help="true values, for F1, κ, MSE and the error analysis")
    add("--languages", nargs=2, metavar=("L1", "L2"), help="also analyse L1's share and the switch points")
    add("--tagged", type=Path, metavar="CONLL", help="words with their languages, to learn the tagging from")


def run(args: argparse.Namespace) -> None:
    check_writable(args.out)
    given = read_table(args.file)
    check_overwriting(args.file, given, args.out)
    predictions = predict(
        load_predictor(args.predictor),
        given,
        target=args.target,
        text=args.text,
        context=args.context,
        languages=args.languages or (),
        tagged=args.tagged,
        name=str(args.file),
    )
    table = predictions.table
    write_table(args.out, list(table.columns), table.itertuples(index=False, name=None))
    if args.json:
        print_json({**predictions.to_dict(), "out": args.out})
    else:
        print_predictions(predictions)
        print(f"\nWrote {counted(predictions.predicted, 'prediction')} to {args.out}.")
