"""Routes that export or erase one rater."""

from typing import Any

from django.http import HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers as fields
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import Serializer

from annotations.api import shapes
from annotations.api.base import StudyView
from annotations.domain import work
from annotations.domain.browse import rater_named
from annotations.domain.sharing import Role
from annotations.views import files


class Erasure(Serializer[Any]):
    paid = fields.BooleanField(
        default=False, help_text="You have paid what the payment sheet shows for them."
    )


class RaterData(StudyView):
    reading_needs = Role.EDITOR

    @extend_schema(responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, name: str) -> HttpResponseBase:
        """All that is stored about a rater, with their real id."""
        return files.personal_data_download(self.study, name)


class Erase(StudyView):
    changing_needs = Role.OWNER

    @extend_schema(request=Erasure, responses={202: shapes.Rater})
    def post(self, request: Request, name: str) -> Response:
        """Delete a rater's answers and ids for good. Get the rater until their `erasure` is `done`."""
        rater = rater_named(self.study, name)
        work.request_erasure(self.study, rater, paid=self.sent(Erasure)["paid"])
        return self.reply(shapes.Rater, rater, 202)
