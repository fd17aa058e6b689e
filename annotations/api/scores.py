"""Routes for scoring a study's items with language models."""

from dataclasses import asdict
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
from annotations.domain.scoring.on_request import request_scoring
from annotations.domain.scoring.summary import score_summary, scoring_job
from annotations.domain.studies import require_opened
from annotations.views import files


class MoreModels(Serializer[Any]):
    model = fields.ListField(
        child=fields.CharField(max_length=1000),
        default=list,
        help_text="Hub names to add to the study's own.",
    )


class ScoreSummary(Serializer[Any]):
    job = fields.DictField(allow_null=True, help_text="While scoring is under way, or if it failed.")
    models = fields.ListField(child=fields.DictField(), help_text="Items `scored`, `unscored` and `waiting`.")
    systems = fields.ListField(child=fields.DictField(), help_text="`candidates`, `kept` and `dropped`.")
    reasons = fields.DictField(child=fields.IntegerField(), help_text="Why items were dropped.")
    unscored = fields.ListField(child=fields.DictField(), help_text="The first items without a score.")
    notes = fields.ListField(child=fields.CharField())


class Scores(StudyView):
    @extend_schema(responses=ScoreSummary)
    def get(self, request: Request) -> Response:
        """Which items have scores, and which were dropped for them."""
        require_opened(self.study)
        job = scoring_job(self.study)
        return Response({"job": job and asdict(job)} | asdict(score_summary(self.study)))

    @extend_schema(request=MoreModels, responses={202: shapes.Job})
    def post(self, request: Request) -> Response:
        """Compute the scores that an open study's items lack."""
        job = request_scoring(self.study, self.user.pk, self.sent(MoreModels)["model"])
        return self.reply(shapes.Job, job, 202)


class ScoreSheet(StudyView):
    @extend_schema(responses={(200, "text/csv"): OpenApiTypes.STR})
    def get(self, request: Request) -> HttpResponseBase:
        """Every item that was read, with its scores and, if it is not rated, why."""
        return files.scores_download(self.study)
