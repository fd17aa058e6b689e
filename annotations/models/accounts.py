"""Researchers' access."""

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils import timezone

from annotations.models.studies import Study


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


class Attempt(models.Model):
    """One try at signing in or at recovery, for as long as it counts against a limit."""

    counter = models.CharField(max_length=64, db_index=True, help_text="A keyed digest of whose limit it is.")
    expires_at = models.DateTimeField()


class ApiToken(models.Model):
    """Only a digest is kept, so a copy of the database gives no access."""

    user = models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(default=timezone.now)
