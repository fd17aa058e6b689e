"""Publishing a study, and paying its raters."""

from django.contrib import messages
from django.http import FileResponse, HttpResponse
from django.shortcuts import redirect

from analysis.errors import InputError
from annotations.domain import browse, campaigns, ledger, payments, work
from annotations.domain.errors import NotFound
from annotations.domain.pay_records import campaign_status
from annotations.domain.sharing import Role
from annotations.markets import MARKETS, market_of
from annotations.views import files
from annotations.views.access import StudyRequest, render_tab, study_page
from annotations.views.paging import page_of, whole_number


@study_page(read=Role.VIEWER, change=Role.EDITOR)
def crowd(request: StudyRequest) -> HttpResponse:
    study = request.study
    if not study.market:
        return render_tab(request, "markets", "crowd", markets=MARKETS)
    if request.method == "POST":
        work.request_sync(study)
        return redirect(request.path)
    chosen = request.GET.get("status", "")
    context = {
        "market": MARKETS[study.market],
        "status": campaign_status(study),
        "page": page_of(request, browse.submissions_of(study, chosen), "pk"),
        "chosen": chosen,
    }
    return render_tab(request, "crowd", "crowd", **context)


@study_page(read=Role.EDITOR, change=Role.EDITOR)
def publish(request: StudyRequest, market: str) -> HttpResponse:
    study = request.study
    if market not in MARKETS:
        raise NotFound("There is no such page.")
    campaigns.require_payer(request.user, market)
    offer, obstacle = None, None
    try:
        offer = campaigns.make_offer(study, market, production="production" in request.GET)
        if request.method == "POST":
            campaigns.accept_offer(study, offer, request.POST.get("acceptance", ""), request.user.pk)
            work.request_sync(study)
            messages.success(request, f"The study is being published to {offer.destination}.")
            return redirect("crowd", study.slug)
    except InputError as error:
        obstacle = str(error)
    return render_tab(
        request, "publish", "crowd", name=market, market=MARKETS[market], offer=offer, obstacle=obstacle
    )


@study_page(read=Role.VIEWER, change=Role.EDITOR)
def submission(request: StudyRequest, submission_id: int) -> HttpResponse:
    study, sent = request.study, request.POST
    found = browse.one(browse.submissions_of(study), pk=submission_id)
    if request.method == "POST":
        campaigns.require_payer(request.user, study.market)
        try:
            payments.decide(
                study,
                found,
                sent.get("action", ""),
                request.user.pk,
                reason=sent.get("reason", ""),
                typed_amount=sent.get("amount", ""),
            )
            work.request_sync(study)
            messages.success(request, "It is in the ledger, and will be sent in a moment.")
        except InputError as error:
            messages.error(request, str(error))
        return redirect(request.path)
    context = {
        "submission": found,
        "held": payments.held_because(market_of(study), found) if found.status == "waiting" else None,
        "page": page_of(request, found.assignments.select_related("rater", "task"), "pk"),
        "entries": found.entries.select_related("author").exclude(action="hand out").order_by("pk"),
    }
    return render_tab(request, "submission", "crowd", **context)


@study_page(read=Role.VIEWER, change=Role.EDITOR)
def entries(request: StudyRequest) -> HttpResponse:
    study = request.study
    everything = browse.entries_of(study)
    if request.method == "POST":
        campaigns.require_payer(request.user, study.market)
        entry = browse.one(everything, pk=whole_number(request.POST.get("entry", "")))
        payments.resolve(study, entry, request.POST.get("outcome", ""))
        work.request_sync(study)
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
