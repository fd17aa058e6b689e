"""`evalsite backup`: everything in one file, also while serving."""

import argparse
from pathlib import Path

from evalsite.bootstrap import with_database
from evalsite.commands.output import add_json_option, report


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="such as evalsite-backup.zip")
    add_json_option(parser)


@with_database
def run(args: argparse.Namespace) -> None:
    from annotations.domain.backups.making import make_backup

    manifest, notes = make_backup(args.file)
    result = {"file": str(args.file), "rows": manifest.rows, "uploads": len(manifest.uploads), "notes": notes}
    done = (
        f"Wrote {manifest.rows:,} rows and {len(manifest.uploads):,} uploads to {args.file}. "
        "It holds raters' ids and personal links, so keep it private."
    )
    report(args, result, "\nNote: ".join([done, *notes]))
