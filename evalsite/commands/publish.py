"""`evalsite publish`: show the cost, ask, and publish. Run again, it finishes what is missing."""

import argparse
import sys
from dataclasses import asdict

from evalsite.bootstrap import with_database
from evalsite.commands.asking import require_yes
from evalsite.commands.output import add_json_option, report


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("slug", metavar="SLUG")
    parser.add_argument(
        "--to",
        required=True,
        choices=["prolific", "panel", "mturk"],
        help="MTurk closed on 2026-09-30; Prolific and a panel's link are the live routes",
    )
    parser.add_argument("--production", action="store_true", help="MTurk itself, and not its sandbox")
    parser.add_argument("--yes", action="store_true", help="accept the cost without being asked")
    add_json_option(parser)


@with_database
def run(args: argparse.Namespace) -> None:
    from annotations.api import shapes
    from annotations.domain.campaigns import accept_offer, make_offer
    from annotations.domain.marketplace import markets
    from annotations.domain.studies import get_study
    from evalsite.commands.crowd import describe, sync_or_fail

    study, out = get_study(args.slug), sys.stderr if args.json else sys.stdout
    print(markets()[args.to].notice, file=out)
    offer = make_offer(study, args.to, production=args.production)
    print("\n".join(f"  {label:16}{text}" for label, text in offer.lines()), file=out, flush=True)
    if not args.yes:
        require_yes(f"Publish {study.slug} ({offer.destination})?", "Nothing was published.")
    accept_offer(study, offer, offer.acceptance, None)
    status = sync_or_fail(study)
    running = "Keep `evalsite serve` running: it collects the work, pays for it and buys replacements."
    result = {"slug": study.slug, "offer": shapes.Offer(offer).data} | asdict(status)
    report(args, result, f"Published {study.slug}.\n{describe(status)}\n{running}")
