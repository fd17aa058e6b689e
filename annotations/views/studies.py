"""The list of studies, and what starts, steers, copies and deletes one."""

from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_safe

from analysis.errors import InputError
from annotations.domain import drafts, studies, work
from annotations.domain.sharing import Role, studies_of
from annotations.models import Study
from annotations.views.access import StudyRequest, get_or_post, study_page, uploaded
from annotations.views.files import draft_from_uploads
from annotations.views.paging import page_of


@login_required
@require_safe
def home(request: Any) -> HttpResponse:
    return render(request, "site/home.html", {"page": page_of(request, studies_of(request.user), "-pk", 48)})


@login_required
@get_or_post
def new_study(request: Any) -> HttpResponse:
    error = None
    if request.method == "POST":
        try:
            return _create(request)
        except InputError as refusal:
            error = str(refusal)
    return render(request, "site/new.html", {"starters": drafts.starters(), "error": error})


def _create(request: Any) -> HttpResponse:
    if "template" in request.POST:
        study = drafts.draft_from_starter(
            request.POST["template"], request.POST.get("title", ""), request.user
        )
    else:
        tables = request.FILES.getlist("tables")
        study = draft_from_uploads(uploaded(request), tables, request.user, keep_slug=False)
    return redirect("design", study.slug)


@study_page(change=Role.EDITOR)
def open_study(request: StudyRequest) -> HttpResponse:
    return redirect("job", request.study.slug, work.request_opening(request.study, request.user.pk).pk)


@study_page(change=Role.EDITOR)
def set_mode(request: StudyRequest, mode: Study.Mode) -> HttpResponse:
    studies.set_mode(request.study, mode)
    return redirect("overview", request.study.slug)


@study_page(change=Role.VIEWER)
def copy_study(request: StudyRequest) -> HttpResponse:
    copy = drafts.copy_study(request.study, request.user)
    messages.success(request, "This is your copy. It is a draft, with no raters or ratings.")
    return redirect("design", copy.slug)


@study_page(change=Role.OWNER)
def delete_study(request: StudyRequest) -> HttpResponse:
    studies.delete_draft(request.study)
    messages.success(request, f"Deleted the draft “{request.study.title}”.")
    return redirect("home")
