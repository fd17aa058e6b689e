"""Signing in: by password, by one-time link, by recovery and by invitation."""

import secrets
from datetime import timedelta
from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.forms import AuthenticationForm, SetPasswordForm, UserCreationForm
from django.contrib.auth.models import User
from django.contrib.auth.views import LoginView
from django.core.exceptions import NON_FIELD_ERRORS
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_GET

from annotations.domain import accounts
from annotations.domain.attempts import count_sign_in
from annotations.domain.errors import NotFound, TooOften
from annotations.domain.recovery import can_send_mail, request_recovery
from annotations.domain.sharing import accept_invitation
from annotations.views.access import get_or_post, posted
from annotations.views.origin import origin_of

CAME_BY_LINK = "came_by_link"
BROWSER_COOKIE = "evalsite_browser"
BROWSERS_STAY_KNOWN = timedelta(days=365)
PASSWORD_HINT = "At least 10 characters, and not a common password."


def _remember_browser(request: HttpRequest, response: HttpResponse) -> HttpResponse:
    """Give a browser that has signed in an allowance of its own, which strangers cannot use up."""
    response.set_signed_cookie(
        BROWSER_COOKIE,
        secrets.token_hex(16),
        salt=request.user.get_username(),
        max_age=BROWSERS_STAY_KNOWN,
        path=reverse("sign_in"),
        secure=settings.SESSION_COOKIE_SECURE,
        httponly=True,
        samesite="Lax",
    )
    return response


class SignInForm(AuthenticationForm):
    def clean_username(self) -> str:
        typed = self.cleaned_data["username"]
        user = User.objects.filter(username__iexact=typed).first()
        return str(user.username if user else typed)

    def clean(self) -> dict[str, Any]:
        if self.errors:
            return self.cleaned_data
        assert self.request
        name = self.cleaned_data["username"]
        browser = self.request.get_signed_cookie(BROWSER_COOKIE, None, salt=name, max_age=BROWSERS_STAY_KNOWN)
        try:
            attempt = count_sign_in(name, origin_of(self.request), browser)
        except TooOften as refusal:
            raise forms.ValidationError(str(refusal), "too_often") from None
        cleaned = super().clean()
        attempt.delete()
        return cleaned

    error_messages = AuthenticationForm.error_messages | {
        "invalid_login": "That name and password do not match."
    }


class NewPasswordForm(SetPasswordForm):  # type: ignore[type-arg]
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["new_password1"].help_text = PASSWORD_HINT
        self.fields["new_password2"].help_text = ""


class EmailForm(forms.Form):
    email = forms.EmailField(label="E-mail", required=False, help_text="Only for recovering your account.")


class JoinForm(EmailForm, UserCreationForm):  # type: ignore[type-arg]
    class Meta:
        model = User
        fields = ("username", "email")
        help_texts = {"username": "Letters and digits, without spaces. Colleagues use it to share studies."}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["password1"].help_text = PASSWORD_HINT
        self.fields["password2"].help_text = ""


class RecoveryForm(forms.Form):
    account = forms.CharField(label="Username or e-mail", max_length=254)


class SignIn(LoginView):
    template_name = "site/sign_in.html"
    authentication_form = SignInForm

    def form_valid(self, form: AuthenticationForm) -> HttpResponse:
        return _remember_browser(self.request, super().form_valid(form))

    def form_invalid(self, form: AuthenticationForm) -> HttpResponse:
        response = super().form_invalid(form)
        if form.has_error(NON_FIELD_ERRORS, "too_often"):
            response.status_code = 429
        return response


sign_in = SignIn.as_view()


@require_GET
def use_link(request: HttpRequest, secret: str) -> HttpResponse:
    then = request.GET.get("next", "")
    is_local = then.startswith("/") and url_has_allowed_host_and_scheme(then, allowed_hosts=None)
    response = redirect(then if is_local else "home")
    try:
        login(request, accounts.use_link(secret, signs_in=True).user)
    except NotFound:
        # The same link opened again in the same browser should just lead on.
        if not request.user.is_authenticated:
            raise
        return response
    request.session[CAME_BY_LINK] = True
    return _remember_browser(request, response)


@get_or_post
def recover(request: HttpRequest) -> HttpResponse:
    form = RecoveryForm(posted(request))
    if form.is_valid() and can_send_mail():
        request_recovery(form.cleaned_data["account"], origin_of(request))
        messages.success(request, "If that account has an e-mail address, a link is on its way.")
        return redirect("sign_in")
    return render(request, "site/recover.html", {"form": form, "by_mail": can_send_mail()})


@get_or_post
def recover_with(request: HttpRequest, secret: str) -> HttpResponse:
    """Only a POST uses the link up, as mail scanners open links."""
    user = accounts.find_link(secret, signs_in=True).user
    form = NewPasswordForm(user, posted(request))
    if form.is_valid():
        accounts.use_link(secret, signs_in=True)
        login(request, form.save())
        messages.success(request, "Your password is changed.")
        return _remember_browser(request, redirect("home"))
    return render(request, "site/new_password.html", {"form": form, "account": user})


@get_or_post
def join(request: HttpRequest, secret: str) -> HttpResponse:
    invitation = accounts.find_link(secret, signs_in=False)
    user = request.user if isinstance(request.user, User) else None
    form = JoinForm(None if user else posted(request))
    if request.method == "POST" and (user or form.is_valid()):
        with transaction.atomic():
            joining = user or form.save()
            study = accept_invitation(secret, joining)
        response = redirect("overview", study.slug) if study else redirect("home")
        if user:
            return response
        login(request, joining)
        return _remember_browser(request, response)
    return render(request, "site/join.html", {"form": form, "invitation": invitation})
