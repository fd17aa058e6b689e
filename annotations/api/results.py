"""Routes for the ratings table, the results, and the jobs that make files."""

from typing import Any

from django.http import HttpResponse, HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers as fields
from rest_framework.renderers import JSONRenderer
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import Serializer

from annotations.api import shapes
from annotations.api.base import PageQuery, StudyView, page_of_shape, page_shape
from annotations.domain import work
from annotations.domain.browse import one
from annotations.domain.export import RatingsTable
from annotations.domain.results import findings_json, is_current, latest_results
from annotations.domain.sharing import Role
from annotations.views import files
from annotations.views.paging import page_of

_ALL = "Add controls and left-out work, each with its reason."


class RatingQuery(PageQuery):
    all = fields.BooleanField(default=False, help_text=_ALL)


class Export(Serializer[Any]):
    format = fields.ChoiceField(
        work.EXPORT_FORMATS, default="csv", help_text="zip is the publishable bundle."
    )
    all = fields.BooleanField(default=False, help_text=_ALL)
    free_text = fields.BooleanField(default=False, help_text="Keep typed answers in the publishable bundle.")


class Results(Serializer[Any]):
    """What `evalsite analyze --json` prints, less `raters`, and these."""

    current = fields.BooleanField(help_text="False while newer ratings are being analysed.")
    made_at = fields.DateTimeField()
    summary = fields.DictField(help_text="The dashboard's conclusion, agreement and control pass rates.")
    questions = fields.DictField()


class Ratings(StudyView):
    @extend_schema(
        parameters=[RatingQuery],
        responses=page_shape("RatingsTable", fields.ListField(child=fields.DictField())),
    )
    def get(self, request: Request) -> Response:
        """Rows of the exported table. A page holds whole assignments, so `limit` is approximate."""
        asked = self.asked(RatingQuery)
        table = RatingsTable(self.study, everything=asked["all"])
        definition = self.study.definition
        assignments = max(asked["limit"] // (definition.task.items * definition.set_size), 1)
        page = page_of(request, table.assignments().only("study"), "pk", assignments)
        columns = table.columns
        return self.page_response(
            page, [dict(zip(columns, row, strict=True)) for row in table.rows(assignments=page.rows)]
        )


class LatestResults(StudyView):
    @extend_schema(responses=Results)
    def get(self, request: Request) -> HttpResponseBase:
        """The worker's latest analysis. 404 until there is one."""
        analysis = findings_json(self.study)
        latest = latest_results(self.study)
        assert latest
        about = {
            "current": is_current(self.study, latest),
            "made_at": latest.made_at,
            "summary": latest.summary,
        }
        # Two objects joined as text: the analysis can be megabytes, and is polled.
        joined = JSONRenderer().render(about).removesuffix(b"}") + b"," + analysis.removeprefix(b"{")
        return HttpResponse(joined, content_type="application/json")


class Report(StudyView):
    @extend_schema(responses={(200, "text/html"): OpenApiTypes.STR})
    def get(self, request: Request) -> HttpResponseBase:
        return files.report_download(self.study)


class ReportFiles(StudyView):
    @extend_schema(responses={(200, "application/zip"): OpenApiTypes.BINARY})
    def get(self, request: Request) -> HttpResponseBase:
        """The report with its figures and tables."""
        return files.report_files_download(self.study)


class Exports(StudyView):
    changing_needs = Role.VIEWER

    @extend_schema(request=Export, responses={202: shapes.Job})
    def post(self, request: Request) -> Response:
        """Have the worker write the ratings table. When the job is done, get `jobs/{id}/file/`."""
        sent = self.sent(Export)
        job = work.request_export(
            self.study,
            sent["format"],
            everything=sent["all"],
            free_text=sent["free_text"],
            author_id=self.user.pk,
        )
        return self.reply(shapes.Job, job, 202)


class Jobs(StudyView):
    @extend_schema(
        operation_id="studies_jobs_list", parameters=[PageQuery], responses=page_of_shape(shapes.Job)
    )
    def get(self, request: Request) -> Response:
        return self.paged(shapes.Job, work.requested_jobs(self.study))


class OneJob(StudyView):
    @extend_schema(responses=shapes.Job)
    def get(self, request: Request, id: int) -> Response:
        return self.reply(shapes.Job, one(work.requested_jobs(self.study), pk=id))


class JobFile(StudyView):
    @extend_schema(responses={(200, "*/*"): OpenApiTypes.BINARY})
    def get(self, request: Request, id: int) -> HttpResponseBase:
        return files.export_download(self.study, id)
