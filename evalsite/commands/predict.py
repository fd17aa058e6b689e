"""`evalsite predict`: add a trained predictor's answers to a file."""

import argparse
from pathlib import Path

from evalsite.commands.output import add_json_option, print_json


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("predictor", type=Path, metavar="DIR", help="a folder made by evalsite train")
    add("file", type=Path, metavar="FILE", help="CSV, TSV, JSON Lines or a workbook")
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
    from analysis.predictors import load_predictor, predict_file
    from analysis.predictors.terminal import print_predictions
    from analysis.report.wording import counted

    predictions = predict_file(
        load_predictor(args.predictor),
        args.file,
        args.out,
        target=args.target,
        text=args.text,
        context=args.context,
        languages=args.languages or (),
        tagged=args.tagged,
    )
    if args.json:
        print_json({**predictions.to_dict(), "out": args.out})
    else:
        print_predictions(predictions)
        print(f"\nWrote {counted(predictions.predicted, 'prediction')} to {args.out}.")
