"""`evalsite restore`: a backup into this installation's database, of either kind."""

import argparse
from pathlib import Path

from evalsite.bootstrap import with_database
from evalsite.commands.output import add_json_option, report


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE")
    parser.add_argument("--replace", action="store_true", help="delete all that this installation holds")
    add_json_option(parser)


@with_database
def run(args: argparse.Namespace) -> None:
    from annotations.domain.backups.restoring import restore_backup
    from evalsite.in_use import while_not_serving

    with while_not_serving():
        restored = restore_backup(args.file, replace=args.replace)
    made_at = restored.manifest.made_at
    lines = [f"Restored the backup of {made_at:%Y-%m-%d %H:%M} UTC. Studies: {restored.studies:,}."]
    if restored.erased_again:
        lines.append(f"Raters who had been erased since, and were erased again: {restored.erased_again:,}.")
    lines += [
        f"{slug} pays nobody until you stop any other copy of it and run `evalsite crowd reconcile {slug}`."
        for slug in restored.to_reconcile
    ]
    result = {
        "made_at": made_at,
        "rows": restored.manifest.rows,
        "studies": restored.studies,
        "to_reconcile": restored.to_reconcile,
        "erased_again": restored.erased_again,
    }
    report(args, result, "\n".join(lines))
