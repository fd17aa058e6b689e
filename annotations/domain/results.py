"""A study's analysis and report, which the worker keeps up to date."""

import copy
import io
import json
import os
import secrets
import shutil
import zipfile
from datetime import timedelta
from pathlib import Path
from typing import Any

from django.db.models import Count, F, Q, QuerySet
from django.utils import timezone

from analysis.errors import InputError
from annotations.domain.errors import NotFound
from annotations.domain.export import ratings_frame
from annotations.domain.idle import when_idle
from annotations.domain.locking import locked
from annotations.domain.outages import outage_behind
from annotations.domain.rows import RATERS
from annotations.domain.scoring.computing import scoring_is_due
from annotations.models import Rating, Results, Study

# While ratings arrive, analysis takes at most a third of one core.
REST_PER_SECOND_OF_WORK = 2
MOST_FAILED_CONTROLS_SHOWN = 10
_FINDINGS = ".findings.json"
RATINGS_TO_YIELD = 50_000
"""From this many, an analysis lasts long enough for raters to notice it, and so it gives way to them."""
RATERS_IN_A_TURN = 200

Evidence = dict[str, dict[str, Any]]
"""By the rater's name."""


def studies_needing_results() -> QuerySet[Study]:
    stale = Q(results__changes__lt=F("changes"), results__next_at__lte=timezone.now())
    due = Study.objects.filter(submitted_count__gt=0).filter(Q(results=None) | stale)
    return due.order_by(F("results__next_at").asc(nulls_first=True))


def refresh_results(study: Study) -> None:
    """Analyse the study as it stands. A failure is recorded and shown beside the last good report."""
    started = _processor_seconds()
    outcome: dict[str, Any] = {"error": "The analysis failed. The server's log has the details."}
    try:
        # Scoring takes all the idle time that there is, for hours.
        yields = study.rating_count >= RATINGS_TO_YIELD and not scoring_is_due()
        report, evidence = when_idle(_analyse, study) if yields else _analyse(study)
        _store_evidence(study, evidence)
        outcome = report | {"error": ""}
    except InputError as error:
        if outage_behind(error):
            raise  # The job runs again.
        outcome = {"error": str(error)}
    finally:
        now = timezone.now()
        previous = latest_results(study)
        rest = timedelta(seconds=(_processor_seconds() - started) * REST_PER_SECOND_OF_WORK)
        outcome |= {
            "changes": study.changes,
            "made_at": now,
            "next_at": now + max(rest, timedelta(seconds=1)),
        }
        current, _ = Results.objects.update_or_create(study=study, defaults=outcome)
        # The previous report stays, as someone may be downloading it.
        for folder in study.folder.glob("report-*"):
            if folder.name not in (current.folder_name, previous and previous.folder_name):
                shutil.rmtree(folder, ignore_errors=True)


def _processor_seconds() -> float:
    used = os.times()
    return used.user + used.system + used.children_user + used.children_system


def _analyse(study: Study) -> tuple[dict[str, Any], Evidence]:
    """Write a report. It only reads from the database."""
    from analysis.pipeline import analyze
    from analysis.reading import ratings_from_table
    from analysis.report import conclusion, write_report

    analysis = analyze(ratings_from_table(ratings_frame(study), name=f"study {study.slug}"))
    folder = study.folder / f"report-{secrets.token_hex(6)}"
    command = f"evalsite analyze --study {study.slug} --seed {analysis.settings.seed}"
    write_report(analysis, folder, title=study.title, notice=study.notice, command=command)
    findings = analysis.to_dict()
    evidence = {each["rater"]: each for each in findings.pop("raters")}
    (folder / _FINDINGS).write_text(json.dumps(findings), encoding="utf-8")
    agreement = [
        {"question": name, "ratings": result.ratings}
        | {key: getattr(result.agreement, key) for key in ("level", "alpha", "interval", "note")}
        for name, result in analysis.questions.items()
    ]
    summary = {
        "conclusion": conclusion(analysis),
        "agreement": agreement,
        "doubtful": len(analysis.doubtful),
        **_control_summary(study),
    }
    return {"folder_name": folder.name, "summary": summary}, evidence


def _store_evidence(study: Study, evidence: Evidence) -> None:
    raters = list(study.raters.only("number", "evidence", "study"))
    changed = [rater for rater in raters if evidence.get(rater.name, {}) != rater.evidence]
    for start in range(0, len(changed), RATERS_IN_A_TURN):
        # In turn with the raters, who would find no gap between plain transactions. On a copy, as the caller
        # must keep the count of changes that was analysed.
        with locked(copy.copy(study)):
            for rater in changed[start : start + RATERS_IN_A_TURN]:
                found = evidence.get(rater.name, {})
                RATERS.update(rater, evidence=found, doubtful=bool(found.get("flags")))


def _control_summary(study: Study) -> dict[str, Any]:
    ratings = Rating.objects.filter(item__in=study.items.filter(control__in=list(study.definition.control)))
    counted = ~Q(item__number__in=study.suspended)
    groups = ratings.values(name=F("item__control")).annotate(
        shown=Count("pk"),
        judged=Count("passed", filter=counted),
        met=Count("pk", filter=counted & Q(passed=True)),
    )
    failed = (
        ratings.values(number=F("item__number"), text=F("item__text"))
        .annotate(judged=Count("passed"), failed=Count("pk", filter=Q(passed=False)))
        .filter(failed__gt=0)
    )
    return {
        "controls": list(groups.order_by("name")),
        "failed_controls": list(failed.order_by("-failed", "number")[:MOST_FAILED_CONTROLS_SHOWN]),
    }


def latest_results(study: Study) -> Results | None:
    return Results.objects.filter(study=study).first()


def is_current(study: Study, results: Results | None) -> bool:
    return results is not None and results.changes >= study.changes


def report_folder(study: Study) -> Path:
    results = latest_results(study)
    if results and results.folder_name:
        if (folder := study.folder / results.folder_name).exists():
            return folder
        results.delete()  # The data folder was cleared or replaced, so have the report made again.
    elif results:
        raise NotFound(results.error)
    if not study.submitted_count:
        raise NotFound("There are no results yet. They appear moments after the first task is handed in.")
    raise NotFound("The results are being worked out. They will be here in a moment.")


def findings_json(study: Study) -> bytes:
    """The analysis as one JSON object, less the evidence on each rater, which grows with the crowd."""
    return (report_folder(study) / _FINDINGS).read_bytes()


def findings(study: Study) -> Any:
    return json.loads(findings_json(study))


def report_archive(study: Study) -> bytes:
    """The report with its figures and tables, as a zip file."""
    folder = report_folder(study)
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for path in sorted(folder.rglob("[!.]*")):
            archive.write(path, path.relative_to(folder))
    return content.getvalue()
