"""What the API sends."""

from dataclasses import asdict
from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers as fields
from rest_framework.serializers import Serializer

from annotations import models
from annotations.definition.study import StudyDefinition
from annotations.domain.addresses import rater_link
from annotations.domain.money import amount
from annotations.domain.progress import study_status
from annotations.domain.raters import has_open_link
from annotations.domain.standing import describe_standing


def _text(**options: Any) -> fields.CharField:
    return fields.CharField(allow_blank=True, **options)


def _money(**options: Any) -> fields.DecimalField:
    return fields.DecimalField(None, 2, **options)


class _Cents(fields.DecimalField):
    def __init__(self, **options: Any) -> None:
        super().__init__(None, 2, **options)

    def to_representation(self, value: Any) -> Any:
        return super().to_representation(amount(value))


@extend_schema_field(StudyDefinition)  # type: ignore[arg-type]
class _Definition(fields.JSONField):
    def to_representation(self, value: Any) -> Any:
        return value.to_data()


class StudySummary(Serializer[Any]):
    slug = _text()
    title = _text()
    state = fields.ChoiceField(["draft", "open", "paused", "complete"])
    role = fields.ChoiceField(models.Membership.Role.values, help_text="Yours.")
    items = fields.IntegerField(source="item_count")
    tasks = fields.IntegerField(source="task_count")
    ratings = fields.IntegerField(source="rating_count")
    created_at = fields.DateTimeField()


class Study(StudySummary):
    role = fields.SerializerMethodField()  # type: ignore[assignment]
    link = fields.SerializerMethodField(help_text="The open link for raters, if there is one.")
    progress = fields.SerializerMethodField(help_text="As `evalsite study status --json` prints it.")
    wording = fields.IntegerField()
    definition = _Definition()

    def get_role(self, study: models.Study) -> str:
        return str(study.memberships.get(user=self.context["view"].user).role)

    def get_link(self, study: models.Study) -> str | None:
        return rater_link(study) if has_open_link(study) else None

    def get_progress(self, study: models.Study) -> dict[str, Any]:
        return asdict(study_status(study))


class Revision(Serializer[Any]):
    wording = fields.IntegerField(source="number")
    author = _text(allow_null=True)
    created_at = fields.DateTimeField()
    definition = _Definition()


class Template(Serializer[Any]):
    name = _text()
    title = _text()
    summary = _text()


class File(Serializer[Any]):
    name = _text()
    rows = fields.IntegerField()
    repeats = fields.IntegerField(help_text="Rows that are merged into an earlier one.")
    columns = fields.ListField(child=_text())
    sample = fields.ListField(child=fields.ListField(), help_text="Some rows, each after its number.")


class Quote(Serializer[Any]):
    items = fields.IntegerField()
    tasks = fields.IntegerField()
    assignments = fields.IntegerField()
    hours = fields.FloatField()
    cost = _money()
    hourly_pay = _money()
    currency = _text()
    estimated = fields.BooleanField()
    notes = fields.ListField(child=_text(), help_text="What to know before a draft is opened.")


class Job(Serializer[Any]):
    id = fields.IntegerField()
    kind = _text()
    state = fields.ChoiceField(models.Job.State.values)
    progress = fields.FloatField()
    message = _text(help_text="What it is doing, or why it failed.")
    result = fields.DictField()
    created_at = fields.DateTimeField()


class Item(Serializer[Any]):
    number = fields.IntegerField(help_text="Its place in routes.")
    item = _text(source="key", help_text="Its id in the ratings table.")
    text = _text()
    system = _text()
    source = _text()  # type: ignore[assignment]
    columns = fields.DictField()
    scores = fields.DictField(help_text="From language models, such as `slor@gpt2`.")
    control = _text()
    expect = _text()
    suspended = fields.SerializerMethodField()

    def get_suspended(self, item: models.Item) -> bool:
        return item.number in self.context["view"].study.suspended


class Task(Serializer[Any]):
    number = fields.IntegerField()
    panels = fields.ListField(child=fields.ListField(child=fields.IntegerField()), help_text="Item numbers.")
    wanted = fields.IntegerField()
    free = fields.IntegerField()
    flagged = fields.BooleanField()


class Rater(Serializer[Any]):
    rater = _text(source="name")
    invited_as = _text()
    standing = fields.SerializerMethodField()
    submitted = fields.IntegerField()
    failed = fields.IntegerField()
    attempts = fields.ListField(help_text="At the qualification test.")
    doubtful = fields.BooleanField()
    evidence = fields.DictField()
    erasure = fields.CharField(allow_blank=True, help_text="Blank, under way, awaiting pay or done.")

    def get_standing(self, rater: models.Rater) -> str:
        return describe_standing(rater, self.context["view"].study)


class RaterLink(Serializer[Any]):
    name = _text(source="invited_as")
    rater = _text(source="name")
    link = fields.SerializerMethodField()

    def get_link(self, rater: models.Rater) -> str:
        return rater_link(self.context["view"].study, rater)


class Assignment(Serializer[Any]):
    id = fields.IntegerField()
    task = fields.IntegerField(source="task.number")
    rater = _text(source="rater.name")
    status = fields.ChoiceField(models.Assignment.Status.values)
    wording = fields.IntegerField()
    started_at = fields.DateTimeField()
    submitted_at = fields.DateTimeField(allow_null=True)


class Rating(Serializer[Any]):
    assignment = fields.IntegerField(source="assignment_id")
    item = fields.IntegerField(source="item.number")
    position = fields.IntegerField()
    answers = fields.DictField(help_text="As given, by question.")
    passed = fields.BooleanField(allow_null=True)


class Decision(Serializer[Any]):
    action = _text()
    reason = _text()
    author = _text(allow_null=True)
    rater = _text(source="rater.name", allow_null=True)
    assignment = fields.IntegerField(source="assignment_id", allow_null=True)
    item = fields.IntegerField(source="item.number", allow_null=True)
    task = fields.IntegerField(source="task.number", allow_null=True)
    created_at = fields.DateTimeField()


class Problem(Serializer[Any]):
    rater = _text(source="rater.name")
    assignment = fields.IntegerField(source="assignment_id", allow_null=True)
    text = _text()
    created_at = fields.DateTimeField()


class Member(Serializer[Any]):
    name = _text(source="user.username")
    role = fields.ChoiceField(models.Membership.Role.values)


class Invitation(Serializer[Any]):
    id = fields.IntegerField()
    role = _text()
    expires_at = fields.DateTimeField()


class Link(Serializer[Any]):
    link = _text()


class Account(Serializer[Any]):
    name = _text(source="username")
    email = _text()


class Offer(Serializer[Any]):
    market = _text()
    production = fields.BooleanField()
    notice = _text()
    currency = _text()
    places = fields.IntegerField()
    tasks_per_place = fields.IntegerField()
    reward = _Cents(help_text="For one place.")
    rewards = _Cents()
    fees = _Cents()
    total = _Cents()
    cap = _Cents()
    hourly_pay = _Cents()
    balance = _Cents(allow_null=True)
    acceptance = _text(help_text="Send it to `publish/` to say yes to exactly these terms.")


class Campaign(Serializer[Any]):
    market = _text()
    production = fields.BooleanField()
    currency = _text()
    cap = _money()
    reserved = _money(help_text="The most that what has been bought can cost.")
    paid = _money()
    hourly_pay = _money(allow_null=True)
    waiting = fields.IntegerField(help_text="Submissions that wait for pay.")
    unclear_entries = fields.IntegerField()
    problems = fields.ListField(child=_text())
    link = _text(allow_null=True, help_text="For a panel, to be followed by each rater's id.")
    code = _text(allow_null=True)
    synced_at = fields.DateTimeField(allow_null=True)


class Submission(Serializer[Any]):
    id = fields.IntegerField()
    rater = _text(source="rater.name")
    status = fields.ChoiceField(models.Submission.Status.values)
    ending = _text()
    earned = _Cents()
    started_at = fields.DateTimeField()
    ended_at = fields.DateTimeField(allow_null=True)


class Entry(Serializer[Any]):
    id = fields.IntegerField()
    action = _text()
    state = fields.ChoiceField(models.Entry.State.values)
    submission = fields.IntegerField(source="submission_id", allow_null=True)
    author = _text(allow_null=True)
    reserved = _Cents()
    paid = _Cents()
    note = _text()
    created_at = fields.DateTimeField()
    sent_at = fields.DateTimeField(allow_null=True)
