"""What scoring leaves beside the items."""

from django.db import models
from django.utils import timezone

from annotations.models.studies import Study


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


class ComputedScore(models.Model):
    """One text's scores, kept for a while so that interrupted scoring resumes where it was.

    It belongs to no study, as `study create` stores none until its items are chosen.
    """

    key = models.CharField(max_length=64, primary_key=True, help_text="A digest of all that decides it.")
    values = models.JSONField()
    created_at = models.DateTimeField(default=timezone.now, db_index=True)
