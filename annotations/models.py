"""What is stored. The rules that change it are in `annotations.domain`."""

import secrets
from pathlib import Path

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils import timezone

from annotations.definition.study import StudyDefinition, stored_definition


def new_secret() -> str:
    return secrets.token_urlsafe(18)


class Study(models.Model):
    class Mode(models.TextChoices):
        DRAFT = "draft"
        OPEN = "open"
        PAUSED = "paused"
        CLOSED = "closed"

    slug = models.SlugField(max_length=60, unique=True)
    mode = models.CharField(max_length=10, choices=Mode, default=Mode.DRAFT)
    # Text, because PostgreSQL's JSON type would lose the order of options.
    definition_json = models.TextField()
    wording = models.IntegerField(default=0, help_text="The number of the current revision.")
    columns = models.JSONField(default=list, help_text="The items' own columns, in file order.")
    has_systems = models.BooleanField(default=False)
    has_sources = models.BooleanField(default=False)
    suspended = models.JSONField(default=list, help_text="Numbers of controls that count against nobody.")
    simulated = models.BooleanField(default=False, help_text="Its raters are programs, and pages say so.")
    created_at = models.DateTimeField(default=timezone.now)

    # Running totals, kept under the study's lock so that no page has to count rows.
    item_count = models.IntegerField(default=0)
    task_count = models.IntegerField(default=0)
    rater_count = models.IntegerField(default=0)
    place_count = models.IntegerField(default=0, help_text="Valid assignments wanted.")
    valid_count = models.IntegerField(default=0)
    submitted_count = models.IntegerField(default=0)
    rating_count = models.IntegerField(default=0, help_text="Of real items, in valid assignments.")
    changes = models.IntegerField(default=0, help_text="Rises whenever the results would differ.")

    @property
    def definition(self) -> StudyDefinition:
        return stored_definition(self.definition_json)

    @property
    def title(self) -> str:
        return self.definition.title

    @property
    def notice(self) -> str | None:
        """What every report of it must say."""
        return "These ratings come from simulated raters, not from people." if self.simulated else None

    @property
    def state(self) -> str:
        if self.mode == self.Mode.DRAFT:
            return "draft"
        if self.mode == self.Mode.CLOSED or self.valid_count >= self.place_count:
            return "complete"
        return self.mode

    @property
    def folder(self) -> Path:
        """Where its reports and exports are written. They can all be made again from the database."""
        return Path(settings.HOME, "studies", str(self.pk))


class Revision(models.Model):
    """The definition as it stood from one edit to the next."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="revisions")
    number = models.IntegerField()
    definition_json = models.TextField()
    author = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "number"], name="one_revision_per_number")]

    @property
    def definition(self) -> StudyDefinition:
        return stored_definition(self.definition_json)


class StudyFile(models.Model):
    """A table that the definition names. Its content is on disk, under its digest."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="files")
    name = models.CharField(max_length=1000)
    stored_as = models.CharField(max_length=80)
    rows = models.IntegerField()
    columns = models.JSONField()
    sample = models.JSONField(help_text="For previews: some rows, each after its number in the file.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "name"], name="one_file_per_name")]


class Item(models.Model):
    class Role(models.TextChoices):
        REAL = ""
        FILE = "file"
        REPEAT = "repeat"
        DEGRADED = "degraded"
        COMPANION = "companion", "Shown beside a degraded copy"

    study = models.ForeignKey(Study, models.CASCADE, related_name="items", db_index=False)
    number = models.IntegerField(help_text="What tasks refer to. Never sent to a rater.")
    key = models.CharField(max_length=300, help_text="Its id in exports.")
    text = models.TextField()
    system = models.TextField(blank=True)
    source = models.TextField(blank=True)
    context = models.JSONField(
        default=list, help_text="One text for each of the definition's context columns."
    )
    columns = models.JSONField(default=dict)
    control = models.CharField(max_length=60, blank=True, help_text="The control that it belongs to.")
    role = models.CharField(max_length=10, choices=Role, blank=True)
    expect = models.TextField(blank=True)
    original = models.IntegerField(null=True, help_text="The number of the item that it copies.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "number"], name="one_item_per_number")]
        indexes = [
            models.Index(fields=["study", "key"]),
            models.Index(fields=["study", "control", "number"]),
        ]


class Task(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="tasks", db_index=False)
    number = models.IntegerField()
    panels = models.JSONField(help_text="Lists of item numbers: each list is judged at once.")
    twins = models.JSONField(default=list, help_text="Pairs of panels to keep apart.")
    real_items = models.IntegerField(help_text="The ratings that one valid assignment adds.")
    wanted = models.IntegerField(help_text="Valid assignments asked for.")
    free = models.IntegerField(help_text="Places on offer now.")
    flagged = models.BooleanField(default=False)
    offered_again_at = models.DateTimeField(null=True, help_text="Earlier failures no longer flag it.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["study", "number"], name="one_task_per_number"),
            models.CheckConstraint(condition=Q(free__gte=0), name="task_is_never_overbooked"),
        ]
        indexes = [
            models.Index(fields=["study", "number"], condition=Q(free__gt=0), name="tasks_on_offer"),
            models.Index(fields=["study", "number"], condition=Q(flagged=True), name="flagged_tasks"),
        ]


class Rater(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="raters", db_index=False)
    number = models.IntegerField()
    key = models.CharField(max_length=64, help_text="The secret in their cookie or personal link.")
    invited_as = models.CharField(max_length=200, blank=True, help_text="Never exported with ratings.")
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

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["study", "key"], name="one_rater_per_key"),
            models.UniqueConstraint(fields=["study", "number"], name="one_rater_per_number"),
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
    token = models.CharField(max_length=32, unique=True, default=new_secret)
    wording = models.IntegerField(help_text="The revision that it is shown under.")
    layout = models.JSONField(help_text="In page order: a panel's place in the task, and its item numbers.")
    status = models.CharField(max_length=10, choices=Status, default=Status.HELD)
    failed_controls = models.JSONField(default=list, help_text="Their numbers, suspended ones included.")
    ruling = models.CharField(max_length=10, choices=Ruling, blank=True, help_text="By a researcher.")
    started_at = models.DateTimeField()
    expires_at = models.DateTimeField()
    submitted_at = models.DateTimeField(null=True)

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


class Job(models.Model):
    """Work for the worker. Its state lives here, so a lost message or a killed worker only delays it."""

    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"

    study = models.ForeignKey(Study, models.CASCADE, related_name="jobs")
    kind = models.CharField(max_length=20)
    params = models.JSONField(default=dict)
    author = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    state = models.CharField(max_length=10, choices=State, default=State.QUEUED, db_index=True)
    progress = models.FloatField(default=0)
    message = models.TextField(blank=True, help_text="What it is doing, or why it failed.")
    result = models.JSONField(default=dict)
    attempts = models.IntegerField(default=0)
    created_at = models.DateTimeField(default=timezone.now)
    seen_at = models.DateTimeField(default=timezone.now, help_text="Its latest sign of life.")

    @property
    def finished(self) -> bool:
        return self.state in (self.State.DONE, self.State.FAILED)


class Results(models.Model):
    """The latest analysis of a study. The report itself is in the study's folder."""

    study = models.OneToOneField(Study, models.CASCADE, related_name="results")
    changes = models.IntegerField(help_text="The study's count of changes when it was read.")
    folder_name = models.CharField(max_length=60, blank=True)
    summary = models.JSONField(default=dict)
    error = models.TextField(blank=True)
    made_at = models.DateTimeField()
    next_at = models.DateTimeField(help_text="No refresh starts before this.")


class Membership(models.Model):
    class Role(models.TextChoices):
        VIEWER = "viewer"
        EDITOR = "editor"
        OWNER = "owner"

    study = models.ForeignKey(Study, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=10, choices=Role)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["study", "user"], name="one_role_per_member"),
            models.UniqueConstraint(fields=["study"], condition=Q(role="owner"), name="one_owner_per_study"),
        ]


class OneTimeLink(models.Model):
    """Signs `user` in or, without one, invites someone to make an account or to join `study`."""

    digest = models.CharField(max_length=64, unique=True)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, null=True, related_name="+")
    study = models.ForeignKey(Study, models.CASCADE, null=True, related_name="invitations")
    role = models.CharField(max_length=10, choices=Membership.Role, blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField()


class ApiToken(models.Model):
    """Only a digest is kept, so a copy of the database gives no access."""

    user = models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(default=timezone.now)
