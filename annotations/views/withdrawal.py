"""The page on which a rater withdraws, and which is all that they see afterwards."""

from django.http import HttpResponse

from annotations.domain.marketplace import market_of
from annotations.domain.privacy.erasing import erase_rater
from annotations.domain.sittings import sitting_of
from annotations.models import Rater, Study
from annotations.views.rater_pages import RaterPages


def withdrawal(pages: RaterPages, study: Study, rater: Rater) -> HttpResponse:
    if not rater.erasure and "sure" not in pages.request.POST:
        return pages.withdrawal(rater.name)
    sitting, way_out = sitting_of(rater), None  # Read before erasing: a panel's address may hold their id.
    if not rater.erasure:
        # The periodic tidying clears the copies, so that strangers cannot keep the database rewriting itself.
        erase_rater(study, rater)
    if sitting:
        sitting.refresh_from_db(fields=["ending"])
        way_out = market_of(study).way_out(sitting, sitting.ending)
    return pages.withdrawn(way_out)
