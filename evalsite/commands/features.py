"""`evalsite features`: add each word's language, and measures of code-mixing, to a file."""

import argparse
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from analysis.codemix.languages import word_tagger
from analysis.errors import InputError
from analysis.progress import progress
from analysis.table_writer import check_writable, write_table
from evalsite.commands.output import add_json_option, report


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", type=Path, metavar="FILE", help="CSV, TSV, JSON Lines or a workbook")
    add("--text", required=True, metavar="COL", help="the sentences")
    add("--languages", required=True, nargs=2, metavar=("L1", "L2"), help="two codes, such as en es")
    add("--out", required=True, type=Path, metavar="FILE", help="the file with the added columns")
    add_json_option(parser)

    tagging = parser.add_argument_group("each word's language", "Word frequencies decide without these.")
    add = tagging.add_mutually_exclusive_group().add_argument
    add(
        "--tagged", type=Path, metavar="CONLL", help="learn from a file with a token and its tag on each line"
    )
    add("--model", metavar="NAME", help="a token-classification model on the Hugging Face hub, or a folder")
    tagging.add_argument(
        "--tags",
        nargs="+",
        action="extend",
        type=_meaning,
        metavar="TAG=CODE",
        help="what their tags mean, such as lang1=en lang2=es (default: worked out from the words)",
    )

    add = parser.add_argument_group("the sentence pair behind each row").add_argument
    add("--pair", nargs=2, metavar="COL", help="a sentence and its translation, for SL")
    add("--links", metavar="COL", help='their word alignment, such as "0-0 1-2", for ACS1 and ACS2')
    add("--back-translation", metavar="COL", help="the translation translated back, for PFMS")
    add("--recompute-buckets", action="store_true", help="centre the ACS buckets on this file's pairs")


def run(args: argparse.Namespace) -> None:
    if not args.pair and (args.links or args.back_translation):
        raise InputError("--links and --back-translation need --pair, the columns with the two sentences.")
    check_writable(args.out)
    from analysis.codemix.feature_table import FeatureTable, PairColumns
    from analysis.tables import check_overwriting, read_table

    given = read_table(args.file)
    check_overwriting(args.file, given, args.out)
    table = FeatureTable(
        given,
        args.text,
        args.languages,
        pair=PairColumns(args.pair[0], args.pair[1], args.links, args.back_translation)
        if args.pair
        else None,
        recompute_buckets=args.recompute_buckets,
        name=str(args.file),
    )
    tagger = None
    if table.untagged:
        tagger = word_tagger(args.languages, args.tagged, args.model, tags=dict(args.tags or ()))
    elif args.tagged or args.model:
        table.notes.append(
            f"Every sentence has its tags already, so {args.tagged or args.model} was not used. "
            'Rename the column "languages" to have the words tagged afresh.'
        )
    with progress("Tagging", table.untagged) if tagger and args.model else nullcontext() as advance:
        rows = write_table(args.out, table.columns, table.rows(tagger, advance))
    result = {"rows": rows, "out": args.out, "tagger": tagger and tagger.description, **table.summary()}
    report(args, result, _described(result))


def _meaning(text: str) -> tuple[str, str]:
    tag, _, language = text.rpartition("=")
    if not (tag and language):
        raise argparse.ArgumentTypeError(f'write a tag and its language, as in lang1=en, not "{text}"')
    return tag, language


def _described(result: dict[str, Any]) -> str:
    lines = []
    if result["already_tagged"]:
        lines.append(f"Sentences that kept their own tags: {result['already_tagged']:,}")
    if result["tagger"]:
        lines.append(f"Words tagged from: {result['tagger']}")
    lines += [
        "Tokens: " + ", ".join(f"{count:,} {tag}" for tag, count in result["tokens"].items()),
        f"Sentences with a switch point: {result['mixed']:,} of {result['sentences']:,}",
        f"Mean CMI (2016): {result['mean_cmi']:.1f}",
        *(f"{name.upper()} buckets: {' and '.join(labels)}" for name, labels in result["buckets"].items()),
        *result["notes"],
        f"Wrote {result['out']}.",
    ]
    return "\n".join(lines)
