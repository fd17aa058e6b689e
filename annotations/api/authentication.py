"""`Authorization: Token …`, checked against stored digests."""

from django.contrib.auth.models import User
from rest_framework import authentication, exceptions

from annotations.domain.accounts import user_with_token


class TokenAuthentication(authentication.TokenAuthentication):
    def authenticate_credentials(self, key: str) -> tuple[User, None]:
        if user := user_with_token(key):
            return user, None
        raise exceptions.AuthenticationFailed("This token is not valid.")
