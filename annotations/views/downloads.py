"""The report and the exports."""

from django.http import FileResponse, HttpResponse
from django.shortcuts import redirect
from django.template.loader import render_to_string

from annotations.domain import work
from annotations.domain.errors import NotFound
from annotations.domain.results import is_current, latest_results, report_folder
from annotations.domain.sharing import Role
from annotations.views import files
from annotations.views.access import StudyRequest, render_tab, study_page

# The report brings its own styles, and has no scripts.
_REPORT_POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; img-src data: 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)


@study_page(read=Role.VIEWER)
def results(request: StudyRequest) -> HttpResponse:
    """The report exactly as `analyze --out` writes it, under a bar that leads back to the study."""
    study = request.study
    try:
        report = (report_folder(study) / "report.html").read_text(encoding="utf-8")
    except NotFound as absence:
        return render_tab(request, "no_results", "results", message=str(absence))
    latest = latest_results(study)
    context = {"study": study, "results": latest, "current": is_current(study, latest)}
    response = HttpResponse(
        report.replace("<body>", f"<body>{render_to_string('site/report_bar.html', context)}", 1)
    )
    response["Content-Security-Policy"] = _REPORT_POLICY
    return response


@study_page(read=Role.VIEWER)
def report_page(request: StudyRequest) -> FileResponse:
    return files.report_download(request.study)


@study_page(read=Role.VIEWER)
def report_files(request: StudyRequest) -> FileResponse:
    return files.report_files_download(request.study)


@study_page(read=Role.VIEWER, change=Role.VIEWER)
def exports(request: StudyRequest) -> HttpResponse:
    study = request.study
    if request.method == "POST":
        file_format, everything = request.POST.get("format", ""), "everything" in request.POST
        job = work.request_export(
            study,
            file_format,
            everything=everything,
            free_text="free_text" in request.POST,
            author_id=request.user.pk,
        )
        return redirect("job", study.slug, job.pk)
    latest = latest_results(study)
    recent = work.requested_jobs(study).filter(kind="export")[:10]
    return render_tab(
        request, "exports", "export", exports=recent, has_report=bool(latest and latest.folder_name)
    )


@study_page(read=Role.VIEWER)
def exported(request: StudyRequest, job_id: int) -> FileResponse:
    return files.export_download(request.study, job_id)
