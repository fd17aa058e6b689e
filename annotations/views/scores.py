"""What language models made of a study's items."""

from django.http import FileResponse, HttpResponse
from django.shortcuts import redirect

from annotations.domain.scoring.on_request import request_scoring
from annotations.domain.scoring.summary import score_summary, scoring_job
from annotations.domain.sharing import Role
from annotations.domain.studies import require_opened
from annotations.models import Job
from annotations.views import files
from annotations.views.access import StudyRequest, render_tab, study_page


@study_page(read=Role.VIEWER, change=Role.EDITOR)
def scores(request: StudyRequest) -> HttpResponse:
    study = request.study
    if request.method == "POST":
        request_scoring(study, request.user.pk)
        return redirect(request.path)
    require_opened(study)
    job = scoring_job(study)
    # The page is fetched again and again during a job, so it counts the items only afterwards.
    under_way = job is not None and job.state != Job.State.FAILED
    return render_tab(
        request, "scores", "items", job=job, summary=None if under_way else score_summary(study)
    )


@study_page(read=Role.VIEWER)
def score_sheet(request: StudyRequest) -> FileResponse:
    return files.scores_download(request.study)
