"""Sharing a study with researchers, and inviting raters to it."""

from django.contrib import messages
from django.http import FileResponse, HttpResponse
from django.shortcuts import redirect

from analysis.errors import InputError
from analysis.table_writer import write_table
from annotations.domain import sharing
from annotations.domain.accounts import get_user
from annotations.domain.addresses import invitation_link, rater_link
from annotations.domain.raters import invite_raters, invited_raters
from annotations.domain.sharing import Role
from annotations.views.access import StudyRequest, render_tab, study_page
from annotations.views.files import table_download
from annotations.views.paging import page_of, whole_number


@study_page(read=Role.VIEWER, change=Role.OWNER)
def members(request: StudyRequest) -> HttpResponse:
    study, sent, link = request.study, request.POST, None
    action, role = sent.get("action"), sent.get("role", "")
    if action == "invite":
        link = invitation_link(sharing.invite(study, role))
    elif action:
        try:
            if action == "withdraw":
                sharing.withdraw_invitation(study, whole_number(sent.get("invitation", "")))
            elif action == "remove":
                sharing.unshare(study, get_user(sent.get("name", "")))
            else:
                sharing.share(study, get_user(sent.get("name", "")), role)
        except InputError as error:
            messages.error(request, str(error))
        return redirect(request.path)
    context = {
        "members": study.memberships.select_related("user").order_by("pk"),
        "invitations": sharing.open_invitations(study),
        "link": link,
    }
    return render_tab(request, "members", "sharing", **context)


@study_page(read=Role.EDITOR, change=Role.EDITOR)
def invitations(request: StudyRequest) -> HttpResponse:
    study = request.study
    if request.method == "POST":
        invited = invite_raters(study, request.POST.get("names", "").splitlines())
        messages.success(
            request, f"Personal links are ready for {len(invited):,}. Send each person their own."
        )
        return redirect(request.path)
    return render_tab(
        request,
        "invitations",
        "raters",
        page=page_of(request, invited_raters(study), "number"),
        link=rater_link,
    )


@study_page(read=Role.EDITOR)
def invitation_sheet(request: StudyRequest) -> FileResponse:
    study = request.study
    invited = invited_raters(study).order_by("number")
    rows = ([each.invited_as, each.name, each.submitted, rater_link(study, each)] for each in invited)
    return table_download(
        f"{study.slug}-links.csv",
        lambda path: write_table(path, ["name", "rater", "tasks_done", "link"], rows),
    )
