"""`evalsite crowd`: follow, review and pay the raters of a published study."""

import argparse
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from analysis.errors import InputError
from evalsite.bootstrap import with_database
from evalsite.commands.output import add_action, report

if TYPE_CHECKING:
    from annotations.domain.pay_records import CampaignStatus
    from annotations.models import Study


def add_arguments(parser: argparse.ArgumentParser) -> None:
    action = partial(add_action, parser.add_subparsers(metavar="ACTION", required=True))
    action("status", "show spending, hourly pay and anything that is stuck", _status)
    action("sync", "collect, pay and buy replacements now", _sync)
    action("close", "close the study, stop recruiting and pay what is due", _close)
    action("reconcile", "after a restore, catch up with the marketplace and pay again", _reconcile)
    action("submissions", "list the submissions", _submissions).add_argument(
        "--status", default="", help="such as waiting"
    )
    for name, summary in (
        ("pay", "pay a submission that is held back"),
        ("reject", "refuse to pay a submission"),
        ("bonus", "pay a bonus for a submission"),
    ):
        decide = action(name, summary, _decide)
        decide.add_argument("submission", type=int, metavar="ID")
        if name == "bonus":
            decide.add_argument("amount", metavar="AMOUNT", help="such as 0.75")
        if name != "pay":
            decide.add_argument("--reason", required=True, help="the rater reads it")
    action("ledger", "list every action at the marketplace", _ledger)
    resolve = action("resolve", "say what became of a ledger entry that is stuck", _resolve)
    resolve.add_argument("entry", type=int, metavar="ID")
    resolve.add_argument("outcome", choices=["happened", "send", "cancel"])
    sheet = action("sheet", "write the payment sheet, which holds raters' real ids", _sheet)
    sheet.add_argument("--out", type=Path, required=True, metavar="FILE")


@with_database
def run(args: argparse.Namespace) -> None:
    from annotations.domain.studies import get_study

    args.study = get_study(args.slug)
    args.handler(args)


def sync_or_fail(study: "Study") -> "CampaignStatus":
    from annotations.domain.pay_records import campaign_status
    from annotations.domain.syncing import sync

    if problems := sync(study):
        raise InputError(
            "\n".join([*problems, "Mend that, and run this again. Nothing is paid or bought twice."])
        )
    return campaign_status(study)


def describe(status: "CampaignStatus") -> str:
    from annotations.domain.marketplace import markets

    currency = status.currency
    paid = "Paid" if markets()[status.market].uses_credentials else "On the payment sheet:"
    lines = [f"{paid} {status.paid:,} {currency}; {status.reserved:,} committed, of a cap of {status.cap:,}."]
    if status.hourly_pay is not None:
        lines.append(f"Raters earn {status.hourly_pay:,} {currency} an hour (median).")
    if status.waiting or status.unclear_entries:
        lines.append(
            f"{status.waiting:,} submissions wait for pay; {status.unclear_entries:,} payments are unclear."
        )
    if status.link:
        lines.append(f"Give the panel this link, followed by each rater's id: {status.link}")
    if status.code:
        lines.append(f"Completion code: {status.code}")
    return "\n".join(lines + status.problems)


def _status(args: argparse.Namespace) -> None:
    from annotations.domain.marketplace import markets
    from annotations.domain.pay_records import campaign_status

    status = campaign_status(args.study)
    report(args, asdict(status), f"{markets()[status.market].notice}\n{describe(status)}")


def _sync(args: argparse.Namespace) -> None:
    status = sync_or_fail(args.study)
    report(args, asdict(status), describe(status))


def _reconcile(args: argparse.Namespace) -> None:
    from annotations.domain.backups.reconciling import reconcile

    reconcile(args.study)
    _sync(args)


def _close(args: argparse.Namespace) -> None:
    from annotations.domain.browse import campaign_of
    from annotations.domain.studies import set_mode

    campaign_of(args.study)
    set_mode(args.study, args.study.Mode.CLOSED)
    _sync(args)


def _decide(args: argparse.Namespace) -> None:
    from annotations.domain.browse import one, submissions_of
    from annotations.domain.payments import decide

    submission = one(submissions_of(args.study), pk=args.submission)
    decide(
        args.study,
        submission,
        args.action,
        None,
        reason=vars(args).get("reason", ""),
        typed_amount=vars(args).get("amount", ""),
    )
    _sync(args)


def _resolve(args: argparse.Namespace) -> None:
    from annotations.domain.browse import entries_of, one
    from annotations.domain.payments import resolve

    resolve(args.study, one(entries_of(args.study), pk=args.entry), args.outcome)
    _sync(args)


def _submissions(args: argparse.Namespace) -> None:
    from annotations import models
    from annotations.api.shapes import Submission
    from annotations.domain.browse import submissions_of

    if args.status not in (statuses := ["", *models.Submission.Status.values]):
        raise InputError(f"--status must be one of: {', '.join(statuses[1:])}.")
    rows = Submission(submissions_of(args.study, args.status).order_by("pk"), many=True).data
    _list(args, "submissions", rows, ("id", "rater", "status", "earned"))


def _ledger(args: argparse.Namespace) -> None:
    from annotations.api.shapes import Entry
    from annotations.domain.browse import entries_of

    rows = Entry(entries_of(args.study).order_by("pk"), many=True).data
    _list(args, "entries", rows, ("id", "action", "state", "reserved", "paid", "note"))


def _list(args: argparse.Namespace, name: str, rows: Any, columns: tuple[str, ...]) -> None:
    lines = ["\t".join(columns), *("\t".join(str(row[column]) for column in columns) for row in rows)]
    report(args, {name: rows}, "\n".join(lines))


def _sheet(args: argparse.Namespace) -> None:
    from annotations.domain.pay_records import write_payment_sheet

    rows = write_payment_sheet(args.study, args.out)
    report(args, {"file": str(args.out), "rows": rows}, f"Wrote {rows:,} rows to {args.out}.")
