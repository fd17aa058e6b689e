"""Raters, their assignments and their answers."""

import secrets

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils import timezone

from annotations.models.studies import Item, Study, Task


def new_secret() -> str:
    return secrets.token_urlsafe(18)


class Rater(models.Model):
    class Erasure(models.TextChoices):
        NONE = ""
        UNDER_WAY = "under way", "Their answers are deleted, and copies are being cleared"
        AWAITING_PAY = "awaiting pay", "Only their id is left, until they have been paid"
        DONE = "done"

    study = models.ForeignKey(Study, models.CASCADE, related_name="raters", db_index=False)
    number = models.IntegerField()
    key = models.CharField(max_length=64, help_text="The secret in their cookie or personal link.")
    invited_as = models.CharField(max_length=200, blank=True, help_text="Never exported with ratings.")
    market_id = models.CharField(max_length=200, blank=True, help_text="Their id at the marketplace.")
    started_at = models.DateTimeField(null=True)
    consent_wording = models.IntegerField(null=True, help_text="The revision whose consent they agreed to.")
    attempts = models.JSONField(default=list, help_text="At the qualification test: answers and score.")
    qualified = models.BooleanField(default=False)
    practised = models.BooleanField(default=False)
    excluded = models.BooleanField(default=False)
    passed = models.IntegerField(default=0, help_text="Submitted assignments that met their controls.")
    failed = models.IntegerField(default=0)
    doubtful = models.BooleanField(default=False, help_text="The latest analysis flagged them.")
    evidence = models.JSONField(default=dict, help_text="From the latest analysis.")
    erasure = models.CharField(max_length=12, choices=Erasure, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["study", "key"], name="one_rater_per_key"),
            models.UniqueConstraint(fields=["study", "number"], name="one_rater_per_number"),
            models.UniqueConstraint(
                fields=["study", "market_id"], condition=~Q(market_id=""), name="one_rater_per_market_id"
            ),
        ]
        indexes = [
            models.Index(fields=["study", "number"], condition=Q(doubtful=True), name="doubtful_raters")
        ]

    @property
    def name(self) -> str:
        return rater_name(self.number)

    @property
    def submitted(self) -> int:
        return self.passed + self.failed


def rater_name(number: int) -> str:
    return f"r{number:04}"


class Assignment(models.Model):
    class Status(models.TextChoices):
        HELD = "held"
        EXPIRED = "expired"
        VALID = "valid"
        INVALID = "invalid"
        SURPLUS = "surplus"
        EXCLUDED = "excluded"

    class Ruling(models.TextChoices):
        NONE = ""
        EXCLUDE = "exclude"
        RESTORE = "restore"

    study = models.ForeignKey(Study, models.CASCADE, related_name="assignments")
    task = models.ForeignKey(Task, models.CASCADE, related_name="assignments", db_index=False)
    rater = models.ForeignKey(Rater, models.CASCADE, related_name="assignments")
    submission = models.ForeignKey("Submission", models.PROTECT, null=True, related_name="assignments")
    token = models.CharField(max_length=32, unique=True, default=new_secret)
    wording = models.IntegerField(help_text="The revision that it is shown under.")
    layout = models.JSONField(help_text="In page order: a panel's place in the task, and its item numbers.")
    status = models.CharField(max_length=10, choices=Status, default=Status.HELD)
    failed_controls = models.JSONField(default=list, help_text="Their numbers, suspended ones included.")
    incomplete = models.BooleanField(
        default=False, help_text="From a marketplace, which cannot send it back."
    )
    ruling = models.CharField(max_length=10, choices=Ruling, blank=True, help_text="By a researcher.")
    started_at = models.DateTimeField()
    expires_at = models.DateTimeField()
    submitted_at = models.DateTimeField(null=True)
    origin = models.SmallIntegerField(null=True, help_text="Of an open link's request, while it is held.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["task", "rater"], name="one_turn_per_task_and_rater")]
        indexes = [
            models.Index(fields=["study", "status", "expires_at"]),
            models.Index(fields=["study", "submitted_at"]),
            models.Index(fields=["rater", "submitted_at"]),
        ]

    @property
    def seconds(self) -> float | None:
        return (self.submitted_at - self.started_at).total_seconds() if self.submitted_at else None


class Rating(models.Model):
    """One rater's answers about one item. Answers are JSON, so a new question type needs no new schema."""

    assignment = models.ForeignKey(Assignment, models.CASCADE, related_name="ratings", db_index=False)
    item = models.ForeignKey(Item, models.CASCADE, related_name="ratings")
    position = models.IntegerField(help_text="On the page, from 1.")
    panel = models.IntegerField(help_text="Its panel's place in the task.")
    answers = models.JSONField(help_text="By question name.")
    passed = models.BooleanField(null=True, help_text="Whether a control's expectation was met.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["assignment", "position"], name="one_rating_per_position")
        ]


class Decision(models.Model):
    """A record of who excluded, restored or suspended what, and why."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="decisions")
    action = models.CharField(max_length=20)
    reason = models.TextField()
    author = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    rater = models.ForeignKey(Rater, models.CASCADE, null=True, related_name="decisions")
    assignment = models.ForeignKey(Assignment, models.CASCADE, null=True, related_name="decisions")
    item = models.ForeignKey(Item, models.CASCADE, null=True, related_name="decisions")
    task = models.ForeignKey(Task, models.CASCADE, null=True, related_name="decisions")
    created_at = models.DateTimeField(default=timezone.now)


class ProblemReport(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="problems")
    rater = models.ForeignKey(Rater, models.CASCADE, related_name="problems")
    assignment = models.ForeignKey(Assignment, models.SET_NULL, null=True, related_name="problems")
    text = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)
