"""Who may see and change a study. To everyone else it does not exist."""

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from analysis.errors import InputError
from annotations.domain.accounts import INVITATIONS_LAST, new_link, use_link
from annotations.domain.browse import one
from annotations.domain.errors import Conflict, Forbidden, NotFound
from annotations.domain.locking import locked
from annotations.models import Membership, OneTimeLink, Study

Role = Membership.Role


def studies_of(user: User) -> QuerySet[Study]:
    """Each has the user's `role`."""
    return Study.objects.filter(memberships__user=user).annotate(role=F("memberships__role"))


def allows(role: str, needed: Role) -> bool:
    return Role.values.index(role) >= Role.values.index(needed)


def member(user: User, slug: str, needed: Role) -> Membership:
    """The user's membership of a study, if their role is enough."""
    membership = Membership.objects.select_related("study").filter(user=user, study__slug=slug).first()
    if membership is None:
        raise NotFound("There is no such study.")
    if not allows(membership.role, needed):
        raise Forbidden(
            f"Only {'the owner' if needed == Role.OWNER else 'an editor'} of this study can do that."
        )
    return membership


def share(study: Study, user: User, role: str) -> None:
    """Give a user a role. Making someone the owner makes the present owner an editor."""
    if role not in Role.values:
        raise InputError(f"The role must be one of: {', '.join(Role.values)}.")
    with locked(study):
        owner = study.memberships.filter(role=Role.OWNER)
        if role != Role.OWNER and owner.filter(user=user).exists():
            raise Conflict("A study needs an owner. Make someone else the owner first.")
        if role == Role.OWNER:
            owner.update(role=Role.EDITOR)
        Membership.objects.update_or_create(study=study, user=user, defaults={"role": role})


def unshare(study: Study, user: User) -> None:
    with locked(study):
        if study.memberships.filter(user=user, role=Role.OWNER).exists():
            raise Conflict("A study needs an owner. Make someone else the owner first.")
        study.memberships.filter(user=user).delete()


def invite(study: Study | None = None, role: str = "") -> str:
    """Return the secret of a link that makes an account, and shares the study if one is given."""
    if study and role not in (Role.VIEWER, Role.EDITOR):
        raise InputError("An invitation is for a viewer or an editor.")
    return new_link(INVITATIONS_LAST, study=study, role=role)


def accept_invitation(secret: str, user: User) -> Study | None:
    """Use an invitation. It never lowers a role that the user already has."""
    with transaction.atomic():
        link = use_link(secret, signs_in=False)
        if link.study:
            held = link.study.memberships.filter(user=user).first()
            if held is None or not allows(held.role, Role(link.role)):
                share(link.study, user, link.role)
    return link.study


def withdraw_invitation(study: Study, invitation_id: int) -> None:
    one(study.invitations.all(), pk=invitation_id).delete()


def open_invitations(study: Study) -> QuerySet[OneTimeLink]:
    return study.invitations.filter(expires_at__gt=timezone.now()).order_by("pk")
