"""Routes for sharing a study, and for one's own account."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers as fields
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import Serializer

from annotations.api import shapes
from annotations.api.base import PageQuery, StudyView, View, page_of_shape
from annotations.domain import accounts, sharing
from annotations.domain.addresses import invitation_link
from annotations.domain.sharing import Role


class NewRole(Serializer[Any]):
    role = fields.ChoiceField(Role.values)


class InvitedRole(Serializer[Any]):
    role = fields.ChoiceField([Role.VIEWER.value, Role.EDITOR.value])


class OwnersView(StudyView):
    changing_needs = Role.OWNER


class Members(StudyView):
    @extend_schema(parameters=[PageQuery], responses=page_of_shape(shapes.Member))
    def get(self, request: Request) -> Response:
        return self.paged(shapes.Member, self.study.memberships.select_related("user"))


class OneMember(OwnersView):
    @extend_schema(request=NewRole, responses=shapes.Member)
    def put(self, request: Request, name: str) -> Response:
        """Share the study with an account. A new owner makes you an editor."""
        user = accounts.get_user(name)
        sharing.share(self.study, user, self.sent(NewRole)["role"])
        return self.reply(shapes.Member, self.study.memberships.get(user=user))

    @extend_schema(responses={204: None})
    def delete(self, request: Request, name: str) -> Response:
        sharing.unshare(self.study, accounts.get_user(name))
        return Response(status=204)


class Invitations(OwnersView):
    reading_needs = Role.OWNER

    @extend_schema(parameters=[PageQuery], responses=page_of_shape(shapes.Invitation))
    def get(self, request: Request) -> Response:
        """Unused invitations for researchers. For raters, see `rater-links/`."""
        return self.paged(shapes.Invitation, sharing.open_invitations(self.study))

    @extend_schema(request=InvitedRole, responses={201: shapes.Link})
    def post(self, request: Request) -> Response:
        """Make a one-time link that shares the study, and makes an account if needed."""
        secret = sharing.invite(self.study, self.sent(InvitedRole)["role"])
        return Response({"link": invitation_link(secret)}, status=201)


class OneInvitation(OwnersView):
    @extend_schema(responses={204: None})
    def delete(self, request: Request, id: int) -> Response:
        sharing.withdraw_invitation(self.study, id)
        return Response(status=204)


class Account(View):
    @extend_schema(responses=shapes.Account)
    def get(self, request: Request) -> Response:
        return self.reply(shapes.Account, self.user)


class AccountInvitations(View):
    @extend_schema(request=None, responses={201: shapes.Link})
    def post(self, request: Request) -> Response:
        """Make a one-time link with which a colleague makes an account."""
        return Response({"link": invitation_link(sharing.invite())}, status=201)
