"""`evalsite rater`: export or erase all that is stored about one rater."""

import argparse
from functools import partial
from pathlib import Path

from evalsite.bootstrap import with_database
from evalsite.commands.asking import require_yes
from evalsite.commands.output import add_action, report


def add_arguments(parser: argparse.ArgumentParser) -> None:
    action = partial(add_action, parser.add_subparsers(metavar="ACTION", required=True))
    export = action("export", "write all that is stored about a rater, as JSON", _export)
    erase = action("erase", "delete a rater's answers and ids for good", _erase)
    for each in (export, erase):
        each.add_argument("name", metavar="RATER", help="such as r0007, a marketplace id or an invited name")
    export.add_argument("--out", type=Path, required=True, metavar="FILE")
    erase.add_argument("--paid", action="store_true", help="you have paid what the payment sheet shows")
    erase.add_argument("--yes", action="store_true", help="do not ask")


@with_database
def run(args: argparse.Namespace) -> None:
    from annotations.domain.privacy.personal_data import rater_known_as
    from annotations.domain.studies import get_study

    args.study = get_study(args.slug)
    args.rater = rater_known_as(args.study, args.name)
    args.handler(args)


def _export(args: argparse.Namespace) -> None:
    from analysis.table_writer import replacing
    from annotations.domain.privacy.personal_data import personal_data_file

    with replacing(args.out) as draft:
        draft.chmod(0o600)
        draft.write_bytes(personal_data_file(args.study, args.rater))
    name = args.rater.name
    report(args, {"rater": name, "file": str(args.out)}, f"Wrote the data of {name} to {args.out}.")


def _erase(args: argparse.Namespace) -> None:
    from annotations.domain.privacy.erasing import describe_erasure, erase_rater, finish_erasures

    study, rater = args.study, args.rater
    if not args.yes:
        require_yes(
            f"Erase {rater.name} for good, with {rater.submitted:,} finished tasks?", "Nothing was erased."
        )
    erase_rater(study, rater, paid=args.paid)
    finish_erasures(wait=True)
    rater.refresh_from_db()
    detail = describe_erasure(study, rater)
    report(args, {"rater": rater.name, "erasure": rater.erasure, "detail": detail}, detail)
