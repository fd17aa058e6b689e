"""A running study at a glance, and its jobs."""

from typing import Any

from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import redirect

from annotations.domain.addresses import rater_link
from annotations.domain.browse import assignments_of, decisions_of, items_in, one, problems_of
from annotations.domain.pay_records import campaign_status
from annotations.domain.progress import study_status
from annotations.domain.results import is_current, latest_results
from annotations.domain.review import offer_again
from annotations.domain.sharing import Role
from annotations.domain.work import requested_jobs
from annotations.models import Job, Study
from annotations.views.access import StudyRequest, grounds_of, render_tab, study_page
from annotations.views.paging import page_of

SHOWN = 5


@study_page(read=Role.VIEWER)
def overview(request: StudyRequest) -> HttpResponse:
    study = request.study
    if study.mode == Study.Mode.DRAFT:
        return redirect("design", study.slug)
    results = latest_results(study)
    return render_tab(
        request,
        "overview",
        "overview",
        status=study_status(study),
        crowd=campaign_status(study) if study.market else None,
        link=rater_link(study),
        results=results,
        summary=results.summary if results else {},
        current=is_current(study, results),
        flagged=study.tasks.filter(flagged=True).order_by("number")[:SHOWN],
        problems=problems_of(study).order_by("-pk")[:SHOWN],
        decisions=decisions_of(study).order_by("-pk")[:SHOWN],
    )


@study_page(read=Role.VIEWER)
def record(request: StudyRequest, kind: str) -> HttpResponse:
    """The whole of a list that the overview shows the newest of."""
    study = request.study
    rows: QuerySet[Any] = problems_of(study) if kind == "problems" else decisions_of(study)
    return render_tab(request, "record", "overview", kind=kind, page=page_of(request, rows, "-pk"))


@study_page(read=Role.VIEWER, change=Role.EDITOR)
def task(request: StudyRequest, number: int) -> HttpResponse:
    study = request.study
    found = one(study.tasks.all(), number=number)
    if request.method == "POST":
        offer_again(study, found, grounds_of(request))
        messages.success(request, f"Task {number} is on offer again.")
        return redirect(request.path)
    page = page_of(request, assignments_of(found), "pk")
    return render_tab(request, "task", "items", task=found, items=items_in(found), page=page)


@study_page(read=Role.VIEWER)
def job(request: StudyRequest, job_id: int) -> HttpResponse:
    """Shows progress until the job ends, then leads on to what it made."""
    slug = request.study.slug
    found = one(requested_jobs(request.study), pk=job_id)
    if found.state != Job.State.DONE or found.kind == "export":
        return render_tab(request, "job", "export" if found.kind == "export" else "design", job=found)
    if found.kind == "score":
        return redirect("scores", slug)
    result = found.result
    if found.kind == "upload":
        messages.success(request, f"Read {result['rows']:,} rows from {result['file']}.")
        maps_columns = found.params["use"] == "items"
        return redirect("section", slug, "items") if maps_columns else redirect("design", slug)
    done = "The study is open, with" if found.kind == "open" else "Added"
    messages.success(request, f"{done} {result['items']:,} items in {result['tasks']:,} tasks.")
    for note in result["notes"]:
        messages.warning(request, note)
    return redirect("overview", slug)
