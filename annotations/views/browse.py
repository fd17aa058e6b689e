"""Items, raters and assignments, with the rulings that a researcher can make on each."""

from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import redirect

from annotations.domain import browse, review
from annotations.domain.privacy.erasing import describe_erasure
from annotations.domain.sharing import Role
from annotations.domain.standing import describe_standing
from annotations.domain.studies import definition_at
from annotations.models import Assignment, Decision, Item, Rater
from annotations.views.access import StudyRequest, grounds_of, render_tab, study_page
from annotations.views.paging import page_of

_ANSWERS_SHOWN = 5


@study_page(read=Role.VIEWER)
def items(request: StudyRequest) -> HttpResponse:
    control, key = request.GET.get("control", ""), request.GET.get("id", "")
    page = page_of(request, browse.items_of(request.study, control=control, key=key), "number")
    answers = browse.first_answers([] if control else page.rows, _ANSWERS_SHOWN + 1)
    context = {"page": page, "answers": answers, "most": _ANSWERS_SHOWN, "control": control, "key": key}
    return render_tab(request, "items", "items", **context)


@study_page(read=Role.VIEWER, change=Role.EDITOR)
def item(request: StudyRequest, number: int) -> HttpResponse:
    study = request.study
    found = browse.one(study.items.all(), number=number)
    if request.method == "POST":
        suspend = request.POST.get("action") == "suspend"
        review.rule_on_control(study, found, suspend=suspend, grounds=grounds_of(request))
        messages.success(request, f"The control is {'suspended' if suspend else 'reinstated'}.")
        return redirect(request.path)
    page = page_of(request, browse.ratings_of(found), "pk")
    return render_tab(request, "item", "items", item=found, page=page, decisions=_decisions(found))


@study_page(read=Role.VIEWER)
def raters(request: StudyRequest) -> HttpResponse:
    doubtful = "doubtful" in request.GET
    page = page_of(request, browse.raters_of(request.study, doubtful=doubtful), "number")
    return render_tab(request, "raters", "raters", page=page, doubtful=doubtful, standing=describe_standing)


@study_page(read=Role.VIEWER, change=Role.EDITOR)
def rater(request: StudyRequest, name: str) -> HttpResponse:
    study = request.study
    found = browse.rater_named(study, name)
    if request.method == "POST":
        exclude = request.POST.get("action") == "exclude"
        review.rule_on_rater(study, found, exclude=exclude, grounds=grounds_of(request))
        messages.success(request, f"{found.name} is {'excluded' if exclude else 'restored'}.")
        return redirect(request.path)
    page = page_of(request, browse.assignments_of(found), "pk")
    context = {"rater": found, "page": page, "decisions": _decisions(found), "standing": describe_standing}
    erasure = describe_erasure(study, found) if found.erasure else None
    return render_tab(request, "rater", "raters", erasure=erasure, **context)


@study_page(read=Role.VIEWER, change=Role.EDITOR)
def assignment(request: StudyRequest, assignment_id: int) -> HttpResponse:
    study = request.study
    found = browse.one(browse.assignments_of(study), pk=assignment_id)
    if request.method == "POST":
        exclude = request.POST.get("action") == "exclude"
        review.rule_on_assignment(study, found, exclude=exclude, grounds=grounds_of(request))
        messages.success(request, f"The assignment is now {found.status}.")
        return redirect(request.path)
    context = {
        "assignment": found,
        "ratings": found.ratings.select_related("item").order_by("position"),
        "worded": definition_at(study, found.wording),
        "decisions": _decisions(found),
    }
    return render_tab(request, "assignment", "raters", **context)


def _decisions(about: Assignment | Item | Rater) -> QuerySet[Decision]:
    return browse.decisions_of(about).order_by("-pk")[:20]
