"""Routes for what a study collects: items, tasks, raters and assignments, and rulings on them."""

import json
from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers as fields
from rest_framework.parsers import JSONParser, MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import Serializer

from annotations.api import shapes
from annotations.api.base import PageQuery, StudyView, page_of_shape
from annotations.domain import browse, review, work
from annotations.domain.raters import MOST_INVITATIONS_AT_ONCE, invite_raters, invited_raters
from annotations.domain.sharing import Role

_RATINGS_PAGE = page_of_shape(shapes.Rating)


class ItemQuery(PageQuery):
    control = fields.CharField(default="", allow_blank=True, help_text="List this control's items instead.")
    item = fields.CharField(default="", allow_blank=True, help_text="Find an item by its id.")


class ItemRows(Serializer[Any]):
    rows = fields.ListField(child=fields.DictField(), min_length=1, help_text="One object per item.")


class ItemUpload(Serializer[Any]):
    file = fields.FileField()


class TaskQuery(PageQuery):
    flagged = fields.BooleanField(default=False, help_text="Only the flagged ones.")


class RaterQuery(PageQuery):
    doubtful = fields.BooleanField(default=False, help_text="Only the doubtful ones.")


class AssignmentQuery(PageQuery):
    rater = fields.CharField(required=False)
    task = fields.IntegerField(required=False)


class Names(Serializer[Any]):
    names = fields.ListField(
        child=fields.CharField(max_length=200), min_length=1, max_length=MOST_INVITATIONS_AT_ONCE
    )


class Reason(Serializer[Any]):
    reason = fields.CharField(max_length=review.MOST_REASON_CHARACTERS, help_text="It is kept on record.")


class Ruling(StudyView):
    """Mounted twice: to take something out, and to put it back."""

    takes_out = True

    def grounds(self) -> review.Grounds:
        return review.Grounds(self.sent(Reason)["reason"], self.user.pk)


class Items(StudyView):
    parser_classes = [JSONParser, MultiPartParser]

    @extend_schema(
        operation_id="studies_items_list", parameters=[ItemQuery], responses=page_of_shape(shapes.Item)
    )
    def get(self, request: Request) -> Response:
        """A study's items. A draft has none until it opens: see `files/`."""
        asked = self.asked(ItemQuery)
        return self.paged(
            shapes.Item, browse.items_of(self.study, control=asked["control"], key=asked["item"]), "number"
        )

    @extend_schema(
        request={"application/json": ItemRows, "multipart/form-data": ItemUpload}, responses={202: shapes.Job}
    )
    def post(self, request: Request) -> Response:
        """Add items to a draft or to a running study."""
        if request.content_type.startswith("multipart/"):
            file = self.sent(ItemUpload)["file"]
            name, content = file.name, file.chunks()
        else:
            name, content = (
                "items.jsonl",
                (f"{json.dumps(row)}\n".encode() for row in self.sent(ItemRows)["rows"]),
            )
        job = work.request_more_items(self.study, name, content, self.user.pk)
        return self.reply(shapes.Job, job, 202)


class OneItem(StudyView):
    @extend_schema(responses=shapes.Item)
    def get(self, request: Request, number: int) -> Response:
        return self.reply(shapes.Item, browse.one(self.study.items.all(), number=number))


class ItemRatings(StudyView):
    @extend_schema(parameters=[PageQuery], responses=_RATINGS_PAGE)
    def get(self, request: Request, number: int) -> Response:
        return self.paged(shapes.Rating, browse.one(self.study.items.all(), number=number).ratings.all())


class ControlRuling(Ruling):
    @extend_schema(request=Reason, responses=shapes.Item)
    def post(self, request: Request, number: int) -> Response:
        """A suspended control counts against nobody."""
        item = browse.one(self.study.items.all(), number=number)
        review.rule_on_control(self.study, item, suspend=self.takes_out, grounds=self.grounds())
        return self.reply(shapes.Item, item)


class Tasks(StudyView):
    @extend_schema(parameters=[TaskQuery], responses=page_of_shape(shapes.Task))
    def get(self, request: Request) -> Response:
        tasks = (
            self.study.tasks.filter(flagged=True)
            if self.asked(TaskQuery)["flagged"]
            else self.study.tasks.all()
        )
        return self.paged(shapes.Task, tasks, "number")


class OfferAgain(Ruling):
    @extend_schema(request=Reason, responses=shapes.Task)
    def post(self, request: Request, number: int) -> Response:
        """Put a flagged task back on offer."""
        task = browse.one(self.study.tasks.all(), number=number)
        review.offer_again(self.study, task, self.grounds())
        return self.reply(shapes.Task, task)


class Raters(StudyView):
    @extend_schema(
        operation_id="studies_raters_list", parameters=[RaterQuery], responses=page_of_shape(shapes.Rater)
    )
    def get(self, request: Request) -> Response:
        raters = browse.raters_of(self.study, doubtful=self.asked(RaterQuery)["doubtful"])
        return self.paged(shapes.Rater, raters, "number")


class OneRater(StudyView):
    @extend_schema(responses=shapes.Rater)
    def get(self, request: Request, name: str) -> Response:
        return self.reply(shapes.Rater, browse.rater_named(self.study, name))


class RaterRuling(Ruling):
    @extend_schema(request=Reason, responses=shapes.Rater)
    def post(self, request: Request, name: str) -> Response:
        """An excluded rater's work is kept, but left out of the results."""
        rater = browse.rater_named(self.study, name)
        review.rule_on_rater(self.study, rater, exclude=self.takes_out, grounds=self.grounds())
        return self.reply(shapes.Rater, rater)


class RaterLinks(StudyView):
    reading_needs = Role.EDITOR

    @extend_schema(parameters=[PageQuery], responses=page_of_shape(shapes.RaterLink))
    def get(self, request: Request) -> Response:
        return self.paged(shapes.RaterLink, invited_raters(self.study), "number")

    @extend_schema(request=Names, responses={201: shapes.RaterLink(many=True)})
    def post(self, request: Request) -> Response:
        """Give each name a personal link. A name that has one keeps it."""
        invited = invite_raters(self.study, self.sent(Names)["names"])
        return self.reply(shapes.RaterLink, invited, 201, many=True)


class Assignments(StudyView):
    @extend_schema(
        operation_id="studies_assignments_list",
        parameters=[AssignmentQuery],
        responses=page_of_shape(shapes.Assignment),
    )
    def get(self, request: Request) -> Response:
        asked, assignments = self.asked(AssignmentQuery), browse.assignments_of(self.study)
        if "rater" in asked:
            assignments = assignments.filter(rater=browse.rater_named(self.study, asked["rater"]))
        if "task" in asked:
            assignments = assignments.filter(task=browse.one(self.study.tasks.all(), number=asked["task"]))
        return self.paged(shapes.Assignment, assignments)


class OneAssignment(StudyView):
    @extend_schema(responses=shapes.Assignment)
    def get(self, request: Request, id: int) -> Response:
        return self.reply(shapes.Assignment, browse.one(browse.assignments_of(self.study), pk=id))


class AssignmentRatings(StudyView):
    @extend_schema(parameters=[PageQuery], responses=_RATINGS_PAGE)
    def get(self, request: Request, id: int) -> Response:
        ratings = browse.one(self.study.assignments.all(), pk=id).ratings.select_related("item")
        return self.paged(shapes.Rating, ratings, "position")


class AssignmentRuling(Ruling):
    @extend_schema(request=Reason, responses=shapes.Assignment)
    def post(self, request: Request, id: int) -> Response:
        """An excluded assignment's place goes to another rater."""
        assignment = browse.one(browse.assignments_of(self.study), pk=id)
        review.rule_on_assignment(self.study, assignment, exclude=self.takes_out, grounds=self.grounds())
        return self.reply(shapes.Assignment, assignment)


class Decisions(StudyView):
    @extend_schema(parameters=[PageQuery], responses=page_of_shape(shapes.Decision))
    def get(self, request: Request) -> Response:
        return self.paged(shapes.Decision, browse.decisions_of(self.study))


class Problems(StudyView):
    @extend_schema(parameters=[PageQuery], responses=page_of_shape(shapes.Problem))
    def get(self, request: Request) -> Response:
        """What raters reported."""
        return self.paged(shapes.Problem, browse.problems_of(self.study))
