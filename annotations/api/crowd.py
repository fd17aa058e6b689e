"""Routes for publishing a study, and for paying its raters."""

from typing import Any

from django.http import HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers as fields
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import Serializer

from annotations.api import shapes
from annotations.api.base import PageQuery, StudyView, page_of_shape
from annotations.api.collection import Reason
from annotations.domain import browse, campaigns, payments, spending, work
from annotations.domain.marketplace import markets
from annotations.domain.pay_records import campaign_status
from annotations.domain.sharing import Role
from annotations.models import Submission
from annotations.views import files


class Destination(Serializer[Any]):
    to = fields.ChoiceField(list(markets()))
    production = fields.BooleanField(default=False, help_text="MTurk itself, and not its sandbox.")


class Yes(Destination):
    acceptance = fields.CharField(help_text="From the offer.")


class SubmissionQuery(PageQuery):
    status = fields.ChoiceField(Submission.Status.values, required=False)


class Bonus(Reason):
    amount = fields.CharField(max_length=20, help_text="Such as 0.75.")


class Outcome(Serializer[Any]):
    outcome = fields.ChoiceField(payments.OUTCOMES)


class Spending(StudyView):
    reading_needs = Role.EDITOR

    def offer(self, asked: dict[str, Any]) -> campaigns.Offer:
        return spending.offer(self.user, self.study, asked["to"], production=asked["production"])


class Offer(Spending):
    @extend_schema(parameters=[Destination], responses=shapes.Offer)
    def get(self, request: Request) -> Response:
        """What publishing would cost, with fees, the hourly rate and the balance. Nothing is bought."""
        return self.reply(shapes.Offer, self.offer(self.asked(Destination)))


class Publish(Spending):
    @extend_schema(request=Yes, responses={202: shapes.Campaign})
    def post(self, request: Request) -> Response:
        """Accept an offer. The worker then publishes the study."""
        sent = self.sent(Yes)
        spending.publish(self.user, self.study, self.offer(sent), sent["acceptance"])
        return self.reply(shapes.Campaign, campaign_status(self.study), 202)


class Campaign(StudyView):
    @extend_schema(responses=shapes.Campaign)
    def get(self, request: Request) -> Response:
        return self.reply(shapes.Campaign, campaign_status(self.study))


class Sync(Spending):
    @extend_schema(request=None, responses={202: shapes.Campaign})
    def post(self, request: Request) -> Response:
        """Collect, pay and buy replacements now."""
        status = campaign_status(self.study)
        work.request_sync(self.study)
        return self.reply(shapes.Campaign, status, 202)


class Submissions(StudyView):
    @extend_schema(parameters=[SubmissionQuery], responses=page_of_shape(shapes.Submission))
    def get(self, request: Request) -> Response:
        return self.paged(
            shapes.Submission,
            browse.submissions_of(self.study, self.asked(SubmissionQuery).get("status", "")),
        )


class Decide(Spending):
    def decide(self, action: str, id: int, sent: dict[str, str]) -> Response:
        return self.reply(shapes.Submission, spending.decide(self.user, self.study, id, action, **sent), 202)


class Pay(Decide):
    @extend_schema(request=None, responses={202: shapes.Submission})
    def post(self, request: Request, id: int) -> Response:
        """Pay a submission that is held back."""
        return self.decide("pay", id, {})


class Reject(Decide):
    @extend_schema(request=Reason, responses={202: shapes.Submission})
    def post(self, request: Request, id: int) -> Response:
        """Refuse pay, where the marketplace's rules allow it. The rater reads the reason."""
        return self.decide("reject", id, self.sent(Reason))


class GiveBonus(Decide):
    @extend_schema(request=Bonus, responses={202: shapes.Submission})
    def post(self, request: Request, id: int) -> Response:
        """The same amount and reason is one bonus, however often it is sent."""
        return self.decide("bonus", id, self.sent(Bonus))


class Ledger(StudyView):
    @extend_schema(parameters=[PageQuery], responses=page_of_shape(shapes.Entry))
    def get(self, request: Request) -> Response:
        return self.paged(shapes.Entry, browse.entries_of(self.study))


class Resolve(Spending):
    @extend_schema(request=Outcome, responses={202: shapes.Entry})
    def post(self, request: Request, id: int) -> Response:
        """Say what became of an entry that is stuck."""
        entry = spending.resolve(self.user, self.study, id, self.sent(Outcome)["outcome"])
        return self.reply(shapes.Entry, entry, 202)


class PaymentSheet(StudyView):
    reading_needs = Role.EDITOR

    @extend_schema(responses={(200, "text/csv"): OpenApiTypes.STR})
    def get(self, request: Request) -> HttpResponseBase:
        """What each rater has earned, with their real ids."""
        return files.payment_sheet_download(self.study)
