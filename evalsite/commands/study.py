"""`evalsite study`: create, inspect, steer and export studies."""

import argparse
import sys
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from evalsite.bootstrap import with_database
from evalsite.commands.output import add_action, report

if TYPE_CHECKING:
    from annotations.models import Study

_MODES = {"pause": "paused", "resume": "open", "close": "closed"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    action = partial(add_action, parser.add_subparsers(metavar="ACTION", required=True))
    create = action("create", "check a study file, build its tasks and open the study", _create, slug=False)
    create.add_argument("file", type=Path, metavar="FILE")
    create.add_argument("--owner", metavar="NAME", help="an account (default: the first one)")
    action("list", "list the studies", _list, slug=False)
    action("status", "show a study's progress", _status)
    export = action("export", "write the ratings table", _export)
    export.add_argument("--out", type=Path, required=True, metavar="FILE", help=".csv, .jsonl or .xlsx")
    export.add_argument("--all", action="store_true", help="add controls and left-out work, with reasons")
    export.add_argument("--marketplace-ids", action="store_true", help="add real ids beside the pseudonyms")
    bundle = action("bundle", "write ratings, study, report and datasheet for publishing", _bundle)
    bundle.add_argument("--out", type=Path, required=True, metavar="FILE", help=".zip")
    bundle.add_argument("--free-text", action="store_true", help="keep typed answers, which may name people")
    edit = action("edit", "apply an edited study file: wording, or more ratings", _edit)
    edit.add_argument("file", type=Path, metavar="FILE")
    add = action("add", "add the items of a further file", _add)
    add.add_argument("file", type=Path, metavar="FILE")
    score = action("score", "score a study's items with language models, here and now", _score)
    score.add_argument(
        "--model", nargs="+", action="extend", default=[], metavar="NAME", help="add a hub name or a folder"
    )
    score.add_argument("--out", type=Path, metavar="FILE", help="write every item's scores, dropped ones too")
    invite = action("invite", "print a personal link for each rater", _invite)
    invite.add_argument("names", nargs="+", metavar="NAME")
    action("pause", "stop handing out tasks for now", _set_mode)
    action("resume", "hand out tasks again", _set_mode)
    action("close", "end a study with the ratings that it has", _set_mode)


@with_database
def run(args: argparse.Namespace) -> None:
    if "slug" in args:
        from annotations.domain.studies import get_study

        args.study = get_study(args.slug)
    args.handler(args)


def _show_scoring(share: float, doing: str) -> None:
    print(doing, file=sys.stderr)


def _create(args: argparse.Namespace) -> None:
    from annotations.domain.accounts import get_user
    from annotations.domain.addresses import rater_link
    from annotations.domain.opening import create_from_file

    study, notes = create_from_file(args.file, get_user(args.owner) if args.owner else None, _show_scoring)
    owner = study.memberships.get().user.username
    notes += _scoring_advice(study)
    link = rater_link(study) if study.definition.access == "link" else None
    next_step = f"With `evalsite serve` running, raters go to {link}"
    lines = [
        f"Opened {study.slug}: {study.item_count:,} items in {study.task_count:,} tasks. Its owner is "
        f"{owner}.",
        *(f"Note: {note}" for note in notes),
        next_step if link else f"Invite raters with `evalsite study invite {study.slug} NAME…`.",
    ]
    result = {"slug": study.slug, "items": study.item_count, "tasks": study.task_count}
    report(args, result | {"owner": owner, "link": link, "notes": notes}, "\n".join(lines))


def _scoring_advice(study: "Study") -> list[str]:
    from annotations.domain.scoring.summary import scoring_job

    job = scoring_job(study)
    if job is None:
        return []
    if job.state == "queued":
        return [f"`evalsite serve` scores the items meanwhile, or run `evalsite study score {study.slug}`."]
    return [
        f"Scoring failed. {job.message}"
        if job.state == "failed"
        else f"Scoring: {job.message or 'starting'}."
    ]


def _list(args: argparse.Namespace) -> None:
    from annotations.domain.studies import all_studies, no_studies_here

    studies = [
        {"slug": each.slug, "state": each.state, "title": each.title} for each in all_studies().order_by("pk")
    ]
    lines = [f"{each['slug']:30} {each['state']:9} {each['title']}" for each in studies]
    report(args, {"studies": studies}, "\n".join(lines) or no_studies_here())


def _status(args: argparse.Namespace) -> None:
    from analysis.report.wording import counted
    from annotations.domain.progress import study_status

    status = study_status(args.study)
    lines = [
        f"{status.title} ({status.slug}) is {status.state}.",
        f"{counted(status.items, 'item')} in {counted(status.tasks, 'task')}; "
        f"{counted(status.ratings, 'rating')}; {counted(status.raters, 'rater')}.",
        f"Assignments: {status.assignments_valid:,} of {status.assignments_wanted:,} valid, "
        f"{status.assignments_held:,} in progress, {status.assignments_left_out:,} left out.",
    ]
    if status.flagged_tasks or status.suspended_controls:
        lines.append(
            f"See the dashboard about {status.flagged_tasks:,} flagged tasks "
            f"and {status.suspended_controls:,} suspended controls."
        )
    lines += [status.stopping.sentence()] if status.stopping else []
    lines += _scoring_advice(args.study)
    report(args, asdict(status), "\n".join(lines))


def _export(args: argparse.Namespace) -> None:
    from annotations.domain.export import export_ratings

    rows = export_ratings(args.study, args.out, everything=args.all, marketplace_ids=args.marketplace_ids)
    report(args, {"file": str(args.out), "rows": rows}, f"Wrote {rows:,} rows to {args.out}.")


def _bundle(args: argparse.Namespace) -> None:
    from annotations.domain.privacy.bundle import write_publishable

    rows = write_publishable(args.study, args.out, free_text=args.free_text)
    done = f"Wrote {args.out}, with {rows:,} rows. Its DATASHEET.md ends with what only you can add."
    report(args, {"file": str(args.out), "rows": rows}, done)


def _edit(args: argparse.Namespace) -> None:
    from annotations.domain.editing import edit_from_file
    from annotations.domain.files import changed_files

    before = args.study.definition_json
    edit_from_file(args.study, args.file.read_bytes(), str(args.file), None, folder=args.file.parent)
    advice = "has changed, but items and controls stay as they were read. `study add` takes new rows."
    notes = [f"{name} {advice}" for name in changed_files(args.study, args.file.parent)]
    notes += _scoring_advice(args.study)
    edited = args.study.definition_json != before
    lines = [f"Edited {args.slug}." if edited else "The study file has not changed.", *notes]
    report(args, {"wording": args.study.wording, "notes": notes}, "\nNote: ".join(lines))


def _add(args: argparse.Namespace) -> None:
    from annotations.domain.files import keep_file
    from annotations.domain.jobs import no_progress
    from annotations.domain.opening import add_items

    added = add_items(
        args.study,
        args.file.name,
        keep_file(args.file),
        None,
        _show_scoring if args.study.definition.scoring.selects else no_progress,
    )
    added["notes"] += _scoring_advice(args.study)
    lines = [f"Added {added['items']:,} items in {added['tasks']:,} tasks.", *added["notes"]]
    report(args, added, "\nNote: ".join(lines))


def _score(args: argparse.Namespace) -> None:
    from annotations.domain.scoring.on_request import score_here
    from annotations.domain.scoring.summary import score_summary, write_scores

    score_here(args.study, args.model, _show_scoring)
    summary = score_summary(args.study)
    lines = [
        f"{each.model} scored {each.scored:,} of {args.study.item_count:,} items." for each in summary.models
    ]
    lines += [f"Note: {note}" for note in summary.notes]
    if args.out:
        lines.append(f"Wrote {write_scores(args.study, args.out):,} rows to {args.out}.")
    report(args, asdict(summary), "\n".join(lines))


def _invite(args: argparse.Namespace) -> None:
    from annotations.domain.addresses import rater_link
    from annotations.domain.raters import invite_raters

    links = {
        rater.invited_as: rater_link(args.study, rater) for rater in invite_raters(args.study, args.names)
    }
    report(args, {"links": links}, "\n".join(f"{name}\t{link}" for name, link in links.items()))


def _set_mode(args: argparse.Namespace) -> None:
    from annotations.domain.studies import set_mode
    from annotations.models import Study

    set_mode(args.study, Study.Mode(_MODES[args.action]))
    _status(args)
