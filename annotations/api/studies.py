"""Routes that make, edit and steer a study."""

from typing import Any

from django.http import HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers as fields
from rest_framework.parsers import JSONParser, MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import Serializer

from annotations.api import shapes
from annotations.api.base import PageQuery, StudyView, View, page_of_shape
from annotations.definition.checks import parse_definition, patched
from annotations.definition.study import StudyDefinition
from annotations.domain import drafts, editing, studies, work
from annotations.domain.preview import preview_sheet, quote
from annotations.domain.sharing import Role, studies_of
from annotations.models import Study
from annotations.views import files
from annotations.views.rater_pages import RaterPages


class StudyUpload(Serializer[Any]):
    file = fields.FileField(help_text="The study file.")


class NewStudyUpload(StudyUpload):
    tables = fields.ListField(child=fields.FileField(), default=list, help_text="The tables that it names.")


class TableUpload(Serializer[Any]):
    file = fields.FileField()
    use = fields.ChoiceField(
        ["named", "items", "control", "unigrams"],
        default="named",
        help_text="A file that the definition names, the draft's new items, the new file of `control`, "
        "or the unigram file for scoring.",
    )
    control = fields.CharField(default="", max_length=60)


class FromTemplate(Serializer[Any]):
    template = fields.ChoiceField(list(drafts.STARTERS))
    title = fields.CharField(default="", max_length=200)


class PreviewQuery(Serializer[Any]):
    task = fields.IntegerField(min_value=1, max_value=10**9, default=1)


class Studies(View):
    parser_classes = [JSONParser, MultiPartParser]

    @extend_schema(
        operation_id="studies_list", parameters=[PageQuery], responses=page_of_shape(shapes.StudySummary)
    )
    def get(self, request: Request) -> Response:
        """The studies that you own or that are shared with you."""
        return self.paged(shapes.StudySummary, studies_of(self.user))

    @extend_schema(
        request={"application/json": StudyDefinition, "multipart/form-data": NewStudyUpload},
        responses={201: shapes.Study},
    )
    def post(self, request: Request) -> Response:
        """Make a draft from a definition, or from a study file and its tables."""
        if request.content_type.startswith("multipart/"):
            sent = self.sent(NewStudyUpload)
            study = files.draft_from_uploads(sent["file"], sent["tables"], self.user, keep_slug=True)
        else:
            study = studies.create_draft(parse_definition(request.data), self.user)
        return self.reply(shapes.Study, study, 201)


class Templates(View):
    @extend_schema(responses=shapes.Template(many=True))
    def get(self, request: Request) -> Response:
        return self.reply(shapes.Template, drafts.starters(), many=True)

    @extend_schema(request=FromTemplate, responses={201: shapes.Study})
    def post(self, request: Request) -> Response:
        """Make a draft from a template."""
        sent = self.sent(FromTemplate)
        study = drafts.draft_from_starter(sent["template"], sent["title"], self.user)
        return self.reply(shapes.Study, study, 201)


class MergePatchParser(JSONParser):
    media_type = "application/merge-patch+json"


class OneStudy(StudyView):
    parser_classes = [JSONParser, MergePatchParser]

    @extend_schema(responses=shapes.Study)
    def get(self, request: Request) -> Response:
        return self.reply(shapes.Study, self.study)

    @extend_schema(request=StudyDefinition, responses=shapes.Study)
    def put(self, request: Request) -> Response:
        """Replace the definition. An edit that would change what stored ratings mean is refused."""
        definition = parse_definition(request.data)
        editing.edit_study(self.study, lambda _: definition, self.user.pk)
        return self.get(request)

    @extend_schema(request=OpenApiTypes.OBJECT, responses=shapes.Study)
    def patch(self, request: Request) -> Response:
        """Change part of the definition, as a JSON merge patch: `{"task": {"ratings": 5}}`."""
        changes = request.data
        editing.edit_study(self.study, lambda old: patched(old, changes), self.user.pk)
        return self.get(request)

    @extend_schema(responses={204: None})
    def delete(self, request: Request) -> Response:
        """Delete a draft. Only its owner can."""
        self.require(Role.OWNER)
        studies.delete_draft(self.study)
        return Response(status=204)


class Open(StudyView):
    @extend_schema(request=None, responses={202: shapes.Job})
    def post(self, request: Request) -> Response:
        """Check a draft's files, build its tasks and let raters in."""
        return self.reply(shapes.Job, work.request_opening(self.study, self.user.pk), 202)


class SetMode(StudyView):
    mode = Study.Mode.OPEN

    @extend_schema(request=None, responses=shapes.Study)
    def post(self, request: Request) -> Response:
        studies.set_mode(self.study, self.mode)
        return self.reply(shapes.Study, self.study)


class Copy(StudyView):
    changing_needs = Role.VIEWER

    @extend_schema(request=None, responses={201: shapes.Study})
    def post(self, request: Request) -> Response:
        """Make a draft of your own with the same definition and files."""
        return self.reply(shapes.Study, drafts.copy_study(self.study, self.user), 201)


class StudyFile(StudyView):
    parser_classes = [MultiPartParser]

    @extend_schema(responses={(200, "application/yaml"): OpenApiTypes.OBJECT})
    def get(self, request: Request) -> HttpResponseBase:
        return files.study_file_download(self.study)

    @extend_schema(request=StudyUpload, responses=shapes.Study)
    def put(self, request: Request) -> Response:
        """Apply an edited study file."""
        files.apply_study_file(self.study, self.sent(StudyUpload)["file"], self.user)
        return self.reply(shapes.Study, self.study)


class Bundle(StudyView):
    @extend_schema(responses={(200, "application/zip"): OpenApiTypes.BINARY})
    def get(self, request: Request) -> HttpResponseBase:
        """The study file with its tables."""
        return files.bundle_download(self.study)


class Files(StudyView):
    parser_classes = [MultiPartParser]

    @extend_schema(parameters=[PageQuery], responses=page_of_shape(shapes.File))
    def get(self, request: Request) -> Response:
        return self.paged(shapes.File, self.study.files.all())

    @extend_schema(request=TableUpload, responses={202: shapes.Job})
    def post(self, request: Request) -> Response:
        """Upload a table to a draft."""
        sent = self.sent(TableUpload)
        file = sent["file"]
        job = work.request_upload(
            self.study, file.name, file.chunks(), sent["use"], self.user.pk, sent["control"]
        )
        return self.reply(shapes.Job, job, 202)


class Quote(StudyView):
    @extend_schema(responses=shapes.Quote)
    def get(self, request: Request) -> Response:
        """Tasks, time and cost."""
        return self.reply(shapes.Quote, quote(self.study))


class Preview(StudyView):
    @extend_schema(parameters=[PreviewQuery], responses={(200, "text/html"): OpenApiTypes.STR})
    def get(self, request: Request) -> HttpResponseBase:
        """A task's page as a rater would get it. Nothing is recorded."""
        number = self.asked(PreviewQuery)["task"]
        return RaterPages(request, self.study.definition).task(preview_sheet(self.study, number), number)


class Revisions(StudyView):
    @extend_schema(parameters=[PageQuery], responses=page_of_shape(shapes.Revision))
    def get(self, request: Request) -> Response:
        """Every wording that ratings may have been given under."""
        return self.paged(shapes.Revision, self.study.revisions.select_related("author"), "number")
