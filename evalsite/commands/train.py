"""`evalsite train`: test a rating predictor, fit it and save it."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from analysis.errors import InputError
from analysis.predictors import defaults
from evalsite.commands.output import add_json_option, print_json

if TYPE_CHECKING:
    from analysis.predictors import FineTuning, KernelMethod, Split

_SETTINGS = ("model", "scorer", "epochs", "learning_rate", "batch_size")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", type=Path, metavar="FILE", help="CSV, TSV, JSON Lines or a workbook")
    add("--text", required=True, metavar="COL", help="the sentences")
    add("--target", required=True, metavar="COL", help="what to predict: numbers or labels")
    add("--task", required=True, choices=defaults.TASKS)
    add("--out", required=True, type=Path, metavar="DIR", help="save the predictor in this folder")
    add("--context", nargs="+", action="extend", metavar="COL", help="also read, such as the source sentence")
    add("--threshold", type=float, metavar="X", help="binary: 1 from here up (default: the most even split)")
    add_json_option(parser)

    add = parser.add_argument_group("testing").add_argument
    add("--split", choices=["sources", "random", "none"], default="sources", help="default: sources")
    add("--source", metavar="COL", help="what sentences share, or none (default: found)")
    add("--folds", type=int, metavar="N", help=f"cross-validate (default: {defaults.FOLDS})")
    add("--seeds", type=int, metavar="N", help="split 70:10:20 N times instead (fine-tuning's default: 1)")
    add("--seed", type=int, default=0, metavar="N", help="the first seed (default: 0)")

    add = parser.add_argument_group("method").add_argument
    add("--method", choices=["kernel", "fine-tune"], default="kernel", help="default: %(default)s")
    add(
        "--model",
        metavar="NAME",
        help=f"the encoder, or none (default: {defaults.ENCODER}; to fine-tune, {defaults.FINE_TUNED})",
    )
    add(
        "--scorer", metavar="NAME", help=f"kernel: scores acceptability, or none (default: {defaults.SCORER})"
    )
    add("--epochs", type=int, metavar="N", help=f"fine-tune (default: {defaults.EPOCHS})")
    add("--learning-rate", type=float, metavar="X", help=f"fine-tune (default: {defaults.LEARNING_RATE})")
    add("--batch-size", type=int, metavar="N", help=f"fine-tune (default: {defaults.BATCH_SIZE})")


def run(args: argparse.Namespace) -> None:
    from analysis.predictors import save_predictor, train
    from analysis.predictors.storage import check_destination
    from analysis.predictors.terminal import print_training
    from analysis.tables import read_table

    method, split = _method(args), _split(args)
    check_destination(args.out)
    training = train(
        read_table(args.file),
        text=args.text,
        target=args.target,
        task=args.task,
        context=args.context or (),
        source=args.source,
        threshold=args.threshold,
        method=method,
        split=split,
        seed=args.seed,
        name=str(args.file),
    )
    save_predictor(training.predictor, args.out)
    if args.json:
        print_json({**training.to_dict(), "out": args.out})
    else:
        print_training(training)
        print(f"\nSaved in {args.out}, fitted to all the rows used.")


def _method(args: argparse.Namespace) -> "KernelMethod | FineTuning":
    from pydantic import ValidationError

    from analysis.predictors import FineTuning, KernelMethod

    given = {name: value for name in _SETTINGS if (value := getattr(args, name)) is not None}
    settings = {name: None if str(value).lower() == "none" else value for name, value in given.items()}
    try:
        return KernelMethod(**settings) if args.method == "kernel" else FineTuning(**settings)
    except ValidationError as error:
        problem = error.errors()[0]
        option = f"--{problem['loc'][0]}".replace("_", "-")
        if problem["type"] == "extra_forbidden" or problem["input"] is None:
            value = given[str(problem["loc"][0])]
            raise InputError(f"{option} {value} does not go with --method {args.method}.") from None
        raise InputError(f"{option}: {problem['msg'].lower()}.") from None


def _split(args: argparse.Namespace) -> "Split | None":
    from analysis.predictors import Split

    given = {name: value for name in ("folds", "seeds") if (value := getattr(args, name)) is not None}
    if len(given) + (args.split == "none") > 1:
        raise InputError("Give only one of --folds, --seeds and --split none.")
    if args.method == "fine-tune":
        given = given or {"seeds": 1}
    return None if args.split == "none" else Split(by_source=args.split == "sources", **given)
