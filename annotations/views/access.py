"""The one way in to a study's pages, and what views read from a request."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.core.files.uploadedfile import UploadedFile
from django.http import HttpRequest, HttpResponse, HttpResponseBase, HttpResponseNotAllowed
from django.shortcuts import render
from django.views.decorators.http import require_http_methods

from analysis.errors import InputError
from annotations.domain.review import Grounds
from annotations.domain.sharing import Role, allows, member
from annotations.models import Study


class StudyRequest(HttpRequest):
    """A request from a member of the study in its address."""

    user: User
    study: Study
    role: str


Page = Callable[..., HttpResponseBase]

get_or_post = require_http_methods(["GET", "HEAD", "POST"])


def study_page(*, read: Role | None = None, change: Role | None = None) -> Callable[[Page], Page]:
    """Name the role that a GET needs (`read`) and that a POST needs (`change`). None forbids the method."""
    needed = {method: role for method, role in (("GET", read), ("HEAD", read), ("POST", change)) if role}

    def decorate(view: Page) -> Page:
        @login_required
        @wraps(view)
        def page(request: Any, slug: str, **arguments: Any) -> HttpResponseBase:
            membership = member(request.user, slug, needed.get(request.method, Role.VIEWER))
            if request.method not in needed:
                return HttpResponseNotAllowed(needed)
            request.study, request.role = membership.study, membership.role
            return view(request, **arguments)

        return page

    return decorate


def render_tab(request: StudyRequest, template: str, tab: str, **context: Any) -> HttpResponse:
    shared = {
        "study": request.study,
        "definition": request.study.definition,
        "tab": tab,
        "is_draft": request.study.mode == Study.Mode.DRAFT,
        "can_edit": allows(request.role, Role.EDITOR),
        "is_owner": allows(request.role, Role.OWNER),
    }
    return render(request, f"site/{template}.html", shared | context)


def posted(request: HttpRequest) -> Any:
    return request.POST if request.method == "POST" else None


def grounds_of(request: StudyRequest) -> Grounds:
    return Grounds(request.POST.get("reason", ""), request.user.pk)


def uploaded(request: HttpRequest) -> "UploadedFile[Any]":
    if file := request.FILES.get("file"):
        return file
    raise InputError("Choose a file first.")
