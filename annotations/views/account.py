"""A researcher's own account: password, e-mail, API token, and inviting a colleague."""

from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.decorators import login_required
from django.contrib.auth.forms import PasswordChangeForm
from django.contrib.auth.models import User
from django.http import HttpResponse
from django.shortcuts import redirect, render

from annotations.domain.accounts import new_api_token
from annotations.domain.addresses import invitation_link
from annotations.domain.attempts import count_password_change
from annotations.domain.errors import TooOften
from annotations.domain.sharing import invite
from annotations.views.access import get_or_post
from annotations.views.signing_in import CAME_BY_LINK, EmailForm, NewPasswordForm


class ChangePasswordForm(NewPasswordForm, PasswordChangeForm):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["old_password"].widget.attrs.pop("autofocus")

    def clean_old_password(self) -> str:
        return _confirmed(self.user, self.cleaned_data["old_password"])


class ChangeEmailForm(EmailForm):
    """The address can replace the password, so changing it takes the password too."""

    password = forms.CharField(label="Your password", strip=False, widget=forms.PasswordInput)

    def __init__(self, user: User, data: Any, *, knows_password: bool) -> None:
        super().__init__(data, initial={"email": user.email})
        self.user = user
        if not knows_password:
            del self.fields["password"]

    def clean_password(self) -> str:
        return _confirmed(self.user, self.cleaned_data["password"])


def _confirmed(user: Any, password: str) -> str:
    try:
        attempt = count_password_change(user.pk)
    except TooOften as refusal:
        raise forms.ValidationError(str(refusal)) from None
    if not user.check_password(password):
        raise forms.ValidationError("Your password was entered incorrectly.")
    attempt.delete()
    return password


@login_required
@get_or_post
def account(request: Any) -> HttpResponse:
    user, action = request.user, request.POST.get("action")
    # A one-time link proves who they are, which is how a forgotten password is replaced.
    knows_password = user.has_usable_password() and not request.session.get(CAME_BY_LINK)
    password_form = (ChangePasswordForm if knows_password else NewPasswordForm)(
        user, request.POST if action == "password" else None
    )
    email_form = ChangeEmailForm(
        user, request.POST if action == "email" else None, knows_password=knows_password
    )
    if password_form.is_valid():
        update_session_auth_hash(request, password_form.save())
        request.session.pop(CAME_BY_LINK, None)
        messages.success(request, "Your password is set.")
        return redirect("account")
    if email_form.is_valid():
        user.email = email_form.cleaned_data["email"]
        user.save(update_fields=["email"])
        messages.success(request, "Your e-mail address is saved.")
        return redirect("account")
    context = {
        "password_form": password_form,
        "email_form": email_form,
        "token": new_api_token(user) if action == "token" else None,
        "invitation": invitation_link(invite()) if action == "invite" else None,
    }
    return render(request, "site/account.html", context)
