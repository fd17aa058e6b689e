"""A researcher's export and erasure of one rater."""

from django.http import FileResponse, HttpResponse
from django.shortcuts import redirect

from analysis.errors import InputError
from annotations.domain import work
from annotations.domain.browse import rater_named
from annotations.domain.privacy.erasing import is_paid_by_hand
from annotations.domain.sharing import Role
from annotations.views import files
from annotations.views.access import StudyRequest, render_tab, study_page


@study_page(read=Role.EDITOR)
def rater_data(request: StudyRequest, name: str) -> FileResponse:
    return files.personal_data_download(request.study, name)


@study_page(read=Role.OWNER, change=Role.OWNER)
def erase(request: StudyRequest, name: str) -> HttpResponse:
    study = request.study
    rater = rater_named(study, name)
    if request.method != "POST":
        return render_tab(request, "erase", "raters", rater=rater, by_hand=is_paid_by_hand(study, rater))
    if "sure" not in request.POST:
        raise InputError("Nothing was erased. Tick the box to confirm.")
    work.request_erasure(study, rater, paid="paid" in request.POST)
    return redirect("rater", study.slug, rater.name)
