"""Publishing a study, and paying its raters."""

from django.contrib import messages
from django.http import FileResponse, HttpResponse
from django.shortcuts import redirect

from analysis.errors import InputError
from annotations.domain import browse, ledger, payments, spending, work
from annotations.domain.errors import Forbidden, NotFound
from annotations.domain.marketplace import market_of, markets
from annotations.domain.pay_records import campaign_status
from annotations.domain.sharing import Role
from annotations.views import files
from annotations.views.access import StudyRequest, render_tab, study_page
from annotations.views.paging import page_of, whole_number


@study_page(read=Role.VIEWER, change=Role.EDITOR)
def crowd(request: StudyRequest) -> HttpResponse:
    study = request.study
    if not study.market:
        return render_tab(request, "markets", "crowd", markets=markets())
    if request.method == "POST":
        work.request_sync(study)
        return redirect(request.path)
    chosen = request.GET.get("status", "")
    context = {
        "market": markets()[study.market],
        "status": campaign_status(study),
        "page": page_of(request, browse.submissions_of(study, chosen), "pk"),
        "chosen": chosen,
    }
    return render_tab(request, "crowd", "crowd", **context)


@study_page(read=Role.EDITOR, change=Role.EDITOR)
def publish(request: StudyRequest, market: str) -> HttpResponse:
    study = request.study
    if market not in markets():
        raise NotFound("There is no such page.")
    offer, obstacle = None, None
    try:
        offer = spending.offer(request.user, study, market, production="production" in request.GET)
        if request.method == "POST":
            spending.publish(request.user, study, offer, request.POST.get("acceptance", ""))
            messages.success(request, f"The study is being published to {offer.destination}.")
            return redirect("crowd", study.slug)
    except Forbidden:
        raise
    except InputError as error:
        obstacle = str(error)
    return render_tab(
        request, "publish", "crowd", name=market, market=markets()[market], offer=offer, obstacle=obstacle
    )


@study_page(read=Role.VIEWER, change=Role.EDITOR)
def submission(request: StudyRequest, submission_id: int) -> HttpResponse:
    study, sent = request.study, request.POST
    found = browse.one(browse.submissions_of(study), pk=submission_id)
    if request.method == "POST":
        action, reason, amount = (sent.get(name, "") for name in ("action", "reason", "amount"))
        try:
            spending.decide(request.user, study, found.pk, action, reason=reason, amount=amount)
            messages.success(request, "It is in the ledger, and will be sent in a moment.")
        except Forbidden:
            raise
        except InputError as error:
            messages.error(request, str(error))
        return redirect(request.path)
    context = {
        "submission": found,
        "held": payments.held_because(market_of(study), found) if found.status == "waiting" else None,
        "page": page_of(request, browse.assignments_of(found), "pk"),
        "entries": found.entries.select_related("author").exclude(action="hand out").order_by("pk"),
    }
    return render_tab(request, "submission", "crowd", **context)


@study_page(read=Role.VIEWER, change=Role.EDITOR)
def entries(request: StudyRequest) -> HttpResponse:
    study = request.study
    everything = browse.entries_of(study)
    if request.method == "POST":
        entry, outcome = whole_number(request.POST.get("entry", "")), request.POST.get("outcome", "")
        spending.resolve(request.user, study, entry, outcome)
        return redirect(request.path)
    stuck = ledger.open_entries(study.campaign).exclude(note="").order_by("pk")[:20]
    return render_tab(
        request,
        "ledger",
        "crowd",
        page=page_of(request, everything, "pk"),
        stuck=stuck,
        can_cancel=payments.can_cancel,
    )


@study_page(read=Role.EDITOR)
def payment_sheet(request: StudyRequest) -> FileResponse:
    return files.payment_sheet_download(request.study)
