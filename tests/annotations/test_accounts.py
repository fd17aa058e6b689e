import re
from urllib.parse import urlsplit

import pytest
from django.contrib.auth.models import User
from django.test import Client

from analysis.errors import InputError
from annotations.domain import accounts, sharing
from annotations.domain.addresses import sign_in_link
from annotations.models import ApiToken
from tests.support.studies import make_study

PASSWORD = "seven tall lanterns"
NEW = {"new_password1": PASSWORD, "new_password2": PASSWORD}


def signed_in(client):
    return client.get("/").status_code == 200


def test_a_sign_in_link_works_once_and_not_after_a_day(owner, later):
    link, unused = sign_in_link(owner), sign_in_link(owner)
    first, second = Client(), Client()

    assert first.get(link).status_code == first.get(link).status_code == 302 and signed_in(first)
    assert second.get(link).status_code == 404
    later(24 * 60 + 1)
    assert second.get(unused).status_code == 404 and not signed_in(second)


@pytest.mark.parametrize("target", ["//127.0.0.1:9/", "http://127.0.0.1:9/", "account"])
def test_a_sign_in_link_leads_only_into_the_site(owner, target):
    assert Client().get(sign_in_link(owner, then=target))["Location"] == "/"


def test_an_account_has_no_password_until_one_is_chosen(owner):
    client = Client()
    for guess in ("", "owner", "admin"):
        client.post("/sign-in/", {"username": "owner", "password": guess})
    assert not signed_in(client)

    client.get(sign_in_link(owner))
    assert (
        "too short"
        in client.post("/account/", {"action": "password", "new_password1": "x", "new_password2": "x"}).text
    )
    client.post("/account/", {"action": "password"} | NEW)

    other = Client()
    other.post("/sign-in/", {"username": "Owner", "password": PASSWORD})
    assert signed_in(client) and signed_in(other)
    changed = other.post("/account/", {"action": "password"} | dict.fromkeys(NEW, "another long phrase"))
    assert changed.status_code == 200 and User.objects.get().check_password(PASSWORD)


def test_recovery_by_mail_tells_a_stranger_nothing_and_signs_old_sessions_out(mail_worker, mailoutbox):
    user = accounts.create_user("ana", "ana@example.org", "the forgotten one")
    old_session, client = Client(), Client()
    old_session.force_login(user)

    answers = [
        client.post("/recover/", {"account": typed}, follow=True)
        for typed in ("ANA@example.org", "nobody", "ana")
    ]

    assert all("a link is on its way" in answer.text for answer in answers)
    assert mailoutbox == []
    mail_worker()
    [message] = mailoutbox
    link = re.search(r"http\S+", message.body)[0]
    assert link.startswith("http://127.0.0.1:8000/") and message.to == ["ana@example.org"]
    assert client.get(link).status_code == 200 and not signed_in(client)
    client.post(link, NEW)
    assert signed_in(client) and not signed_in(old_session)
    assert Client().get(link).status_code == 404


def test_the_old_password_cannot_be_guessed_for_long(later):
    client = Client()
    client.force_login(accounts.create_user("ana", password="the present one"))

    def change(old):
        return client.post("/account/", {"action": "password", "old_password": old} | NEW)

    assert all("entered incorrectly" in change("a guess").text for _ in range(10))
    assert "Too many wrong passwords" in change("the present one").text
    later(16)
    assert change("the present one").status_code == 302


def test_the_recovery_address_changes_only_with_the_password():
    client, user = Client(), accounts.create_user("ana", "ana@example.org", "the present one")
    client.force_login(user)

    def address_after(password):
        client.post("/account/", {"action": "email", "email": "new@example.org", "password": password})
        user.refresh_from_db()
        return user.email

    assert [address_after(each) for each in ("", "a guess")] == ["ana@example.org"] * 2
    assert address_after("the present one") == "new@example.org"


def test_an_invitation_makes_one_account_with_its_role(tmp_path, owner, site):
    study = make_study(tmp_path, owner)
    page = site.post("/studies/study/sharing/", {"action": "invite", "role": "viewer"}).text
    link = urlsplit(re.search(r'value="(http[^"]+/join/[^"]+)"', page)[1]).path
    client = Client()

    assert (
        client.post(link, {"username": "OWNER", "password1": PASSWORD, "password2": PASSWORD}).status_code
        == 200
    )
    client.post(link, {"username": "ben", "password1": PASSWORD, "password2": PASSWORD})

    assert client.get("/studies/study/").status_code == 200
    assert list(study.memberships.order_by("pk").values_list("user__username", "role")) == [
        ("owner", "owner"),
        ("ben", "viewer"),
    ]
    assert Client().get(link).status_code == 404


def test_an_invitation_is_not_a_sign_in_link_and_lowers_no_role(tmp_path, owner, site):
    study = make_study(tmp_path, owner)
    secret = sharing.invite(study, "viewer")

    assert Client().get(f"/sign-in/{secret}/").status_code == 404
    site.post(f"/join/{secret}/")
    assert study.memberships.get().role == "owner"


def test_a_study_always_has_one_owner(tmp_path, owner):
    study, ben = make_study(tmp_path, owner), accounts.create_user("ben")

    for attempt in (lambda: sharing.unshare(study, owner), lambda: sharing.share(study, owner, "viewer")):
        with pytest.raises(InputError, match="needs an owner"):
            attempt()
    sharing.share(study, ben, "owner")

    assert dict(study.memberships.values_list("user__username", "role")) == {
        "owner": "editor",
        "ben": "owner",
    }


def test_a_new_token_replaces_the_old_and_is_not_stored(owner):
    old, new = accounts.new_api_token(owner), accounts.new_api_token(owner)

    assert (accounts.user_with_token(old), accounts.user_with_token(new)) == (None, owner)
    assert new not in str(ApiToken.objects.values().get())
