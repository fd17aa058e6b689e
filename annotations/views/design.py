"""The designer's main page, and the files that go in and out of it."""

from django.contrib import messages
from django.http import FileResponse, HttpResponse
from django.shortcuts import redirect

from analysis.errors import InputError
from annotations.domain import jobs, work
from annotations.domain.files import find_file
from annotations.domain.preview import quote
from annotations.domain.scoring.allowed import scoring_obstacle
from annotations.domain.sharing import Role
from annotations.questions import QUESTION_TYPES
from annotations.views import files
from annotations.views.access import StudyRequest, render_tab, study_page, uploaded
from annotations.views.editors import CONTROL_KINDS


@study_page(read=Role.VIEWER)
def design(request: StudyRequest) -> HttpResponse:
    study = request.study
    try:
        estimate, obstacle = quote(study), None
    except InputError as error:
        estimate, obstacle = None, str(error)
    return render_tab(
        request,
        "design",
        "design",
        quote=estimate,
        obstacle=obstacle,
        files={name: find_file(study, name) for name in study.definition.files},
        question_types=[(name, question.type_label) for name, question in QUESTION_TYPES.items()],
        control_kinds=CONTROL_KINDS.items(),
        running=jobs.unfinished(study).filter(kind__in=jobs.IN_ORDER).first(),
        last_upload=study.jobs.filter(kind="upload").order_by("-pk").first(),
        last_opening=study.jobs.filter(kind="open").order_by("-pk").first(),
        scoring_obstacle=scoring_obstacle(study.definition.scoring, study.trusted_models),
    )


@study_page(change=Role.EDITOR)
def upload_items(request: StudyRequest) -> HttpResponse:
    file, study = uploaded(request), request.study
    if "more" in request.POST:
        job = work.request_more_items(study, str(file.name), file.chunks(), request.user.pk)
    else:
        job = work.request_upload(study, str(file.name), file.chunks(), "items", request.user.pk)
    return redirect("job", study.slug, job.pk)


@study_page(read=Role.VIEWER, change=Role.EDITOR)
def study_file(request: StudyRequest) -> HttpResponse | FileResponse:
    study = request.study
    if request.method == "POST":
        file = uploaded(request)
        files.apply_study_file(study, file, request.user)
        messages.success(request, f"Applied {file.name}.")
        return redirect("design", study.slug)
    return files.study_file_download(study)


@study_page(read=Role.VIEWER)
def bundle(request: StudyRequest) -> FileResponse:
    return files.bundle_download(request.study)
