"""A study's one address for raters. What it shows follows from where the rater stands."""

import re

from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import reverse
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods

from annotations.domain import raters, sittings
from annotations.domain.assignments import current_assignment, find_assignment, submit, task_sheet
from annotations.domain.errors import NotFound
from annotations.domain.marketplace import market_of
from annotations.domain.qualification import read_attempt, record_attempt
from annotations.domain.raters import Step
from annotations.domain.sheet import practice_sheet
from annotations.domain.studies import definition_at
from annotations.models import Rater, Study, Submission, new_secret
from annotations.views.origin import origin_of
from annotations.views.paging import whole_number
from annotations.views.rater_pages import RaterPages, form_of
from annotations.views.withdrawal import withdrawal

COOKIE = "evalsite_rater"
_COOKIE_SECONDS = 365 * 24 * 3600
_NOTICES = {
    Step.NOT_QUALIFIED: "qualification_failed",
    Step.PAUSED: "paused",
    Step.COME_BACK: "come_back",
    Step.FINISHED: "finished",
}


# Another site cannot post for a rater: it knows neither a task's token nor a personal link, and browsers
# leave the SameSite cookie off its requests. A CSRF token would only add a way to lose finished work.
@csrf_exempt
@require_http_methods(["GET", "HEAD", "POST"])
def rate(request: HttpRequest, slug: str, personal_key: str = "") -> HttpResponse:
    study = raters.study_for_raters(slug)
    if "assignment" in request.POST:
        return _hand_in(request, study)
    if study.market and not personal_key and set(request.GET) - {"problem", "withdraw"}:
        # From here on the participant has a personal link, which needs no cookie.
        sitting = market_of(study).arrive(request.GET.dict())
        return HttpResponseRedirect(reverse("rate", args=[slug, sitting.rater.key]))
    cookie = request.COOKIES.get(COOKIE, "")
    key = personal_key or (cookie if re.fullmatch(r"[\w-]{24}", cookie, re.ASCII) else "")
    rater = raters.find_rater(study, key, by_link=bool(personal_key))
    pages = RaterPages(request, study.definition, study.wording, can_report=rater is not None)
    if rater and (rater.erasure or "withdraw" in request.GET):
        return withdrawal(pages, study, rater)
    if rater and "problem" in request.GET:
        return _report_problem(pages, study, rater)
    if request.method != "POST":
        response = _show(pages, study, rater)
    elif key:
        response = _act(pages, study, rater, key)
    else:
        return _welcome(pages, study, None, "cookies_needed")
    if not key:
        secure = settings.SESSION_COOKIE_SECURE
        response.set_cookie(
            COOKIE, new_secret(), _COOKIE_SECONDS, secure=secure, httponly=True, samesite="Lax"
        )
    return response


def _show(pages: RaterPages, study: Study, rater: Rater | None) -> HttpResponse:
    if rater and (assignment := current_assignment(study, rater)):
        return pages.task(task_sheet(study, assignment), rater.submitted + 1, assignment.token)
    step = raters.next_step(study, rater, origin_of(pages.request))
    if rater and step == Step.QUALIFICATION:
        return pages.qualification(len(rater.attempts) + 1)
    if step == Step.PRACTICE:
        return pages.practice(practice_sheet(study.definition))
    finished = rater.submitted if rater else 0
    if step in _NOTICES and (sitting := sittings.sitting_of(rater)):
        return _end_of_sitting(pages, study, sitting, step, finished)
    if step in _NOTICES:
        return pages.between(finished=finished, notice=_NOTICES[step])
    if rater and step == Step.READY and (finished or rater.qualified):
        return pages.between(
            finished=finished, notice="" if finished else "qualification_passed", can_start=True
        )
    return _welcome(pages, study, rater)


def _welcome(pages: RaterPages, study: Study, rater: Rater | None, notice: str = "") -> HttpResponse:
    sitting = sittings.sitting_of(rater)
    decline = market_of(study).way_out(sitting, Submission.Ending.DECLINED) if sitting else None
    return pages.welcome(
        ask_consent=raters.needs_consent(study, rater),
        notice=notice,
        in_sitting=bool(sitting),
        decline=decline,
    )


def _end_of_sitting(
    pages: RaterPages, study: Study, sitting: Submission, step: Step, finished: int
) -> HttpResponse:
    failed_test = step == Step.NOT_QUALIFIED
    sittings.end(sitting, Submission.Ending.SCREENED_OUT if failed_test else Submission.Ending.COMPLETE)
    way_out = market_of(study).way_out(sitting, sitting.ending)
    return pages.between(finished=finished, notice="screened_out" if failed_test else "", way_out=way_out)


def _act(pages: RaterPages, study: Study, rater: Rater | None, key: str) -> HttpResponse:
    sent = pages.request.POST
    # The study may have been edited since this page was shown.
    wording = min(whole_number(sent.get("wording", "")) or study.wording, study.wording)
    as_seen = RaterPages(pages.request, definition_at(study, wording), wording, can_report=pages.can_report)
    if rater and "attempt" in sent:
        attempt = read_attempt(as_seen.definition.qualification, form_of(pages.request))
        if not attempt.complete:
            return as_seen.qualification(len(rater.attempts) + 1, attempt)
        record_attempt(study, rater, attempt, sent.get("attempt", ""), wording)
    elif rater and "practice" in sent:
        sheet = practice_sheet(as_seen.definition, form_of(pages.request))
        if not sheet.has_errors:
            raters.finish_practice(rater)
        return as_seen.practice(sheet, checked=not sheet.has_errors)
    else:
        agreed = "consent" in sent and as_seen.definition.consent == study.definition.consent
        if not agreed and raters.needs_consent(study, rater):
            return _welcome(pages, study, rater, "consent_needed")
        raters.start(study, rater, key, agreed=agreed, origin=origin_of(pages.request))
    return HttpResponseRedirect(pages.request.path, status=303)


def _hand_in(request: HttpRequest, study: Study) -> HttpResponse:
    assignment = find_assignment(study, request.POST.get("assignment", ""))
    if assignment is None:
        raise NotFound("There is no such study.")
    if sheet := submit(study, assignment, form_of(request)):
        pages = RaterPages(request, study.definition, study.wording, can_report=True)
        return pages.task(sheet, assignment.rater.submitted + 1, assignment.token)
    return HttpResponseRedirect(request.path, status=303)


def _report_problem(pages: RaterPages, study: Study, rater: Rater) -> HttpResponse:
    if pages.request.method != "POST":
        return pages.problem()
    text = pages.request.POST.get("text", "")
    if raters.report_problem(study, rater, current_assignment(study, rater), text):
        return pages.problem(sent=True)
    return pages.problem(refused=text)
