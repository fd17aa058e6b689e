"""A study's design: its definition, files, items and tasks."""

from pathlib import Path

from django.conf import settings
from django.db import models
from django.db.models import F, Q
from django.db.models.lookups import LessThanOrEqual
from django.utils import timezone

from annotations.definition.study import StudyDefinition, stored_definition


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
    market = models.CharField(max_length=20, blank=True, help_text="Where it is published, if it is.")
    simulated = models.BooleanField(default=False, help_text="Its raters are programs, and pages say so.")
    trusted_models = models.JSONField(
        default=dict, help_text="Where to load the models that the command line named. Never set by the site."
    )
    rounds = models.JSONField(default=dict, help_text="If it stops early: see `domain.rounds`.")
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

    # Items above `last_number` and tasks above `task_count` are still being stored: see `domain.storing`.
    last_number = models.IntegerField(default=0, help_text="Of its items, controls and dropped items.")
    storing_since = models.DateTimeField(null=True, help_text="Set while it may have such rows.")

    @property
    def items(self) -> "models.QuerySet[Item]":
        return self.item_rows.filter(self._up_to("last_number"))

    @property
    def dropped(self) -> "models.QuerySet[DroppedItem]":
        return self.dropped_rows.filter(self._up_to("last_number"))

    @property
    def tasks(self) -> "models.QuerySet[Task]":
        return self.task_rows.filter(self._up_to("task_count"))

    def _up_to(self, total: str) -> LessThanOrEqual:
        # Adding 0 keeps SQLite from walking this whole range when a query names a few numbers within it.
        return LessThanOrEqual(
            F("number") + 0, models.Subquery(Study.objects.filter(pk=self.pk).values(total))
        )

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
        finished = (
            not self.rounds["allocation"]["open"] if self.rounds else self.valid_count >= self.place_count
        )
        return "complete" if finished or self.mode == self.Mode.CLOSED else self.mode

    @property
    def most_places(self) -> int:
        """The valid assignments that it can come to need."""
        return max(self.place_count, int(self.rounds.get("most_places", 0)))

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
    repeats = models.IntegerField(default=0, help_text="Rows that are merged into an earlier one.")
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

    study = models.ForeignKey(Study, models.CASCADE, related_name="item_rows", db_index=False)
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
    scores = models.JSONField(default=dict, help_text="From language models, by their columns in exports.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "number"], name="one_item_per_number")]
        indexes = [
            models.Index(fields=["study", "key"]),
            models.Index(fields=["study", "control", "number"]),
        ]


class DroppedItem(models.Model):
    """An item that its scores kept out of the tasks. The fields are those of `Item`."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="dropped_rows", db_index=False)
    number = models.IntegerField()
    key = models.CharField(max_length=300)
    text = models.TextField()
    system = models.TextField(blank=True)
    source = models.TextField(blank=True)
    scores = models.JSONField(default=dict)
    reason = models.CharField(max_length=60)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "number"], name="one_dropped_per_number")]


class Task(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="task_rows", db_index=False)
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
