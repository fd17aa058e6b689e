"""What the worker does, and what it has found."""

from django.conf import settings
from django.db import models
from django.utils import timezone

from annotations.models.studies import Study


class Job(models.Model):
    """Work for the worker. Its state lives here, so a lost message or a killed worker only delays it."""

    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"

    study = models.ForeignKey(Study, models.CASCADE, related_name="jobs")
    kind = models.CharField(max_length=20)
    queue = models.CharField(max_length=20, default="celery", help_text="Whose worker may run it.")
    params = models.JSONField(default=dict)
    author = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    state = models.CharField(max_length=10, choices=State, default=State.QUEUED, db_index=True)
    progress = models.FloatField(default=0)
    message = models.TextField(blank=True, help_text="What it is doing, or why it failed.")
    result = models.JSONField(default=dict)
    attempts = models.IntegerField(default=0)
    resumed_from = models.FloatField(default=0, help_text="Its progress when the latest attempt began.")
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
