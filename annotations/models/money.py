"""A study at a marketplace. All amounts are in cents, or pence. No credential is ever stored."""

import secrets

from django.conf import settings
from django.db import models
from django.utils import timezone

from annotations.models.collection import Rater
from annotations.models.studies import Study, Task


def new_reference() -> str:
    return secrets.token_hex(8)


class Campaign(models.Model):
    """What a researcher said yes to, and where it stands."""

    study = models.OneToOneField(Study, models.PROTECT, related_name="campaign")
    reference = models.CharField(max_length=16, default=new_reference, help_text="Marks what it makes there.")
    production = models.BooleanField(default=True, help_text="False on MTurk's sandbox.")
    currency = models.CharField(max_length=3)
    reward = models.IntegerField(help_text="What a rater gets for one place.")
    place_cost = models.IntegerField(help_text="What one place costs, with fees.")
    sitting_tasks = models.IntegerField(default=0, help_text="The tasks that one participant does.")
    minutes = models.FloatField(default=0, help_text="What raters were told that a place takes.")
    cap = models.BigIntegerField()
    reserved = models.BigIntegerField(default=0, help_text="The most that the ledger's entries can cost.")
    paid = models.BigIntegerField(default=0)
    remote = models.JSONField(default=dict, help_text="The marketplace module's own ids and counts.")
    problems = models.JSONField(default=list, help_text="What the latest sync could not do.")
    settled = models.BooleanField(
        default=False, help_text="Nothing is on offer, out with a rater, or unpaid."
    )
    restored = models.BooleanField(default=False, help_text="From a backup, and not yet reconciled.")
    synced_at = models.DateTimeField(null=True)
    created_at = models.DateTimeField(default=timezone.now)


class Hit(models.Model):
    """A task on MTurk."""

    campaign = models.ForeignKey(Campaign, models.PROTECT, related_name="hits")
    task = models.OneToOneField(Task, models.PROTECT, related_name="hit")
    remote_id = models.CharField(max_length=64, unique=True)
    wording = models.IntegerField()
    layout = models.JSONField(help_text="The order of its fields.")
    place_cost = models.IntegerField()
    bought = models.IntegerField(help_text="Its MaxAssignments.")
    received = models.IntegerField(default=0)
    expires_at = models.DateTimeField()


class Submission(models.Model):
    """What a marketplace pays for: a HIT's assignment, or a participant's sitting of several tasks."""

    class Status(models.TextChoices):
        WORKING = "working"
        WAITING = "waiting", "Handed in, and waiting for pay"
        PAID = "paid"
        REJECTED = "rejected"
        RETURNED = "returned"
        TIMED_OUT = "timed out"
        SCREENED_OUT = "screened out"

    class Ending(models.TextChoices):
        NONE = ""
        COMPLETE = "complete"
        DECLINED = "declined", "They did not consent"
        SCREENED_OUT = "screened out"

    campaign = models.ForeignKey(Campaign, models.PROTECT, related_name="submissions")
    rater = models.ForeignKey(Rater, models.PROTECT, related_name="submissions")
    remote_id = models.CharField(max_length=200)
    status = models.CharField(max_length=15, choices=Status, default=Status.WORKING)
    ending = models.CharField(
        max_length=15, choices=Ending, blank=True, help_text="How it ended on our side."
    )
    cost = models.IntegerField(help_text="What paying it costs, with fees.")
    earned = models.IntegerField(default=0, help_text="What the rater has had for it, bonuses included.")
    raw = models.TextField(blank=True, help_text="The answers as the marketplace sent them.")
    started_at = models.DateTimeField(default=timezone.now)
    ended_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["campaign", "remote_id"], name="one_submission_per_id")
        ]
        indexes = [models.Index(fields=["campaign", "status"])]

    @property
    def seconds(self) -> float | None:
        return (self.ended_at - self.started_at).total_seconds() if self.ended_at else None


class Entry(models.Model):
    """One outside action in the ledger. It is written before it is sent."""

    class State(models.TextChoices):
        RECORDED = "recorded"
        SENT = "sent", "Sent, with no reply yet"
        REFUSED = "refused"
        UNCLEAR = "unclear", "A person has to say whether it happened"
        DONE = "done"
        CANCELLED = "cancelled"

    campaign = models.ForeignKey(Campaign, models.PROTECT, related_name="entries")
    key = models.CharField(max_length=100, help_text="The same intention always has the same key.")
    action = models.CharField(max_length=30)
    params = models.JSONField(default=dict)
    submission = models.ForeignKey(Submission, models.PROTECT, null=True, related_name="entries")
    author = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    state = models.CharField(max_length=10, choices=State, default=State.RECORDED)
    reserved = models.BigIntegerField(default=0, help_text="What it adds to the sum that the cap limits.")
    paid = models.BigIntegerField(default=0, help_text="What left the account for it, with fees.")
    result = models.JSONField(default=dict)
    note = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    sent_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["campaign", "key"], name="one_entry_per_key")]
        indexes = [models.Index(fields=["campaign", "state"])]

    @property
    def token(self) -> str:
        """Lets a marketplace that can tell a repeat recognise one."""
        return f"{self.campaign.reference}-{self.pk}"
