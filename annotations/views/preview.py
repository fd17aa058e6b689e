"""The rater pages as a researcher tries them. Answers are checked, and nothing is stored."""

from django.http import HttpResponse, HttpResponseRedirect
from django.urls import reverse
from django.views.decorators.csrf import csrf_exempt

from annotations.domain.preview import preview_sheet
from annotations.domain.qualification import read_attempt
from annotations.domain.sharing import Role
from annotations.domain.sheet import practice_sheet
from annotations.views.access import StudyRequest, study_page
from annotations.views.paging import whole_number
from annotations.views.rater_pages import RaterPages, form_of


@csrf_exempt  # The rater pages' forms have no token, and this view changes nothing.
@study_page(read=Role.VIEWER, change=Role.VIEWER)
def preview(request: StudyRequest) -> HttpResponse:
    definition = request.study.definition
    pages = RaterPages(request, definition, preview_of=reverse("design", args=[request.study.slug]))
    page, task = request.GET.get("page", "welcome"), whole_number(request.GET.get("number", "")) or 1
    answered = request.method == "POST" and not set(request.POST) <= {"consent", "wording"}
    if request.method == "POST" and not answered:
        return _lead_on(pages, page, task)
    form = form_of(request) if answered else None
    if page == "qualification":
        if form is None:
            return pages.qualification(1)
        attempt = read_attempt(definition.qualification, form)
        if not attempt.complete:
            return pages.qualification(1, attempt)
        notice = "qualification_passed" if attempt.passed else "qualification_failed"
        return pages.between(finished=0, notice=notice, can_start=attempt.passed)
    if page == "practice":
        sheet = practice_sheet(definition, form)
        return pages.practice(sheet, checked=answered and not sheet.has_errors)
    if page == "task":
        sheet = preview_sheet(request.study, task, form)
        if answered and not sheet.has_errors:
            return pages.between(finished=task, can_start=True)
        return pages.task(sheet, task)
    return pages.welcome(ask_consent=bool(definition.consent))


def _lead_on(pages: RaterPages, page: str, task: int) -> HttpResponse:
    definition = pages.definition
    if page == "welcome" and definition.consent and "consent" not in pages.request.POST:
        return pages.welcome(ask_consent=True, notice="consent_needed")
    if page == "task":
        following = f"task&number={task + 1}"
    elif page == "welcome" and definition.qualification.questions:
        following = "qualification"
    else:
        following = "practice" if page != "practice" and definition.practice else "task"
    return HttpResponseRedirect(f"?page={following}", status=303)
