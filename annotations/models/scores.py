"""What scoring keeps between its runs."""

from django.db import models
from django.utils import timezone


class ComputedScore(models.Model):
    """One text's scores, kept for a while so that interrupted scoring resumes where it was.

    It belongs to no study, as `study create` stores none until its items are chosen.
    """

    key = models.CharField(max_length=64, primary_key=True, help_text="A digest of all that decides it.")
    values = models.JSONField()
    created_at = models.DateTimeField(default=timezone.now, db_index=True)
