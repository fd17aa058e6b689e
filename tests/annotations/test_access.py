"""Walks every address, as everyone who should not get in."""

import re

import pytest
from django.apps import apps
from django.core import serializers
from django.test import Client

from annotations.domain import accounts, sharing, work
from annotations.domain.raters import invite_raters
from annotations.models import Assignment
from tests.support.crowd import arrive, publish
from tests.support.raters import ScriptedRater
from tests.support.routes import routes
from tests.support.studies import NONSENSE, make_study

METHODS = ("get", "head", "options", "post", "put", "patch", "delete")
OPEN_TO_ALL = {"healthz", "api/v1/schema/", "sign-in/", "sign-out/", "recover/"}
BY_SECRET = {
    "sign-in/<slug:secret>/",
    "recover/<slug:secret>/",
    "join/<slug:secret>/",
    "s/<slug:slug>/<slug:personal_key>/",
}
RATER_LINK = "s/<slug:slug>/"
BODY = {
    "reason": "x",
    "amount": "1",
    "outcome": "cancel",
    "action": "exclude",
    "name": "intruder",
    "role": "editor",
    "names": "x",
    "format": "csv",
    "title": "Taken",
}


STUDY_ROUTES = [route for route in routes() if "studies/<slug:slug>/" in route]
OTHER_ROUTES = sorted(set(routes()) - {*STUDY_ROUTES, *OPEN_TO_ALL, *BY_SECRET, RATER_LINK})


@pytest.fixture
def study(tmp_path, owner, run_jobs, public):
    study = make_study(
        tmp_path, owner, slug="secret-plan", title="Confidential title", controls=[NONSENSE], sources=8
    )
    ScriptedRater("/s/secret-plan/").do_task()
    invite_raters(study, ["Confidential name"])
    sharing.invite(study, "viewer")
    publish(study, "panel")
    arrive("/s/secret-plan/?id=confidential-id").do_task()
    work.request_export(study, "csv", everything=True, author_id=owner.pk)
    run_jobs()
    return study


def address(route, study, slug=None):
    by_owner = {
        "jobs": study.jobs.get(kind="export").pk,
        "exports": study.jobs.get(kind="export").pk,
        "invitations": study.invitations.get().pk,
        "submissions": study.campaign.submissions.first().pk,
        "ledger": study.campaign.entries.first().pk,
    }
    values = {
        "slug": slug or study.slug,
        "name": "owner" if "members" in route else "r0001",
        "part": "questions" if "index" in route else "basics",
        "index": 0,
        "number": 1,
        "market": "panel",
    }
    row = next((pk for word, pk in by_owner.items() if word in route), Assignment.objects.first().pk)
    query = "?to=panel" * route.endswith("offer/")
    return "/" + re.sub(r"<\w+:(\w+)>", lambda match: str(values.get(match[1], row)), route) + query


def everything_stored():
    models = apps.get_app_config("annotations").get_models()
    return [serializers.serialize("json", model.objects.order_by("pk")) for model in models]


def client_for(user):
    client = Client(HTTP_AUTHORIZATION=f"Token {accounts.new_api_token(user)}")
    client.force_login(user)
    return client


def send(client, method, url):
    if url.startswith("/api/") and method in ("post", "put", "patch"):
        return getattr(client, method)(url, BODY | {"names": ["x"]}, content_type="application/json")
    return client.post(url, BODY) if method == "post" else getattr(client, method)(url)


def test_the_walk_reaches_real_things(study, owner):
    client = client_for(owner)

    assert len(STUDY_ROUTES) > 70
    for route in STUDY_ROUTES:
        assert client.get(address(route, study)).status_code in (200, 405), route


@pytest.mark.parametrize("who", ["stranger", "rater", "researcher"])
def test_outsiders_cannot_read_change_or_even_notice_a_study(study, tmp_path, who):
    client = Client()
    if who == "rater":
        rater = arrive("/s/secret-plan/?id=curious")
        rater.do_task()
        client = rater.client
    elif who == "researcher":
        intruder = accounts.create_user("intruder")
        make_study(tmp_path, intruder, slug="their-own")
        client = client_for(intruder)
    before = everything_stored()

    for route in STUDY_ROUTES:
        real, absent = address(route, study), address(route, study, "nonexistent")
        for method in METHODS:
            answer, for_nothing = send(client, method, real), send(client, method, absent)
            expected = 404 if who == "researcher" else 401 if route.startswith("api/") else 302
            assert answer.status_code == for_nothing.status_code == expected, (method, route)
            assert answer.content == for_nothing.content
    for route in OTHER_ROUTES:
        answer = client.get(f"/{route}")
        assert answer.status_code in ((200, 405) if who == "researcher" else (302, 401)), route
        assert b"Confidential" not in answer.content and b"secret-plan" not in answer.content
    for route in BY_SECRET:
        url = "/" + re.sub(r"<\w+:\w+>", "guess", route.replace("<slug:slug>", study.slug))
        assert client.post(url, BODY).status_code in (404, 405), route

    assert everything_stored() == before


def test_another_studys_rows_cannot_be_reached_through_ones_own(study, tmp_path):
    intruder = accounts.create_user("intruder")
    make_study(tmp_path, intruder, slug="their-own")
    client = client_for(intruder)
    before = everything_stored()

    for route in (route for route in STUDY_ROUTES if re.search(r"<int:\w*id>|raters/<", route)):
        for method in ("get", "post", "delete"):
            assert send(client, method, address(route, study, "their-own")).status_code in (404, 405), route

    assert everything_stored() == before


def test_a_viewer_changes_nothing_and_gets_no_raters_link(study):
    viewer = accounts.create_user("viewer")
    sharing.share(study, viewer, "viewer")
    client = client_for(viewer)
    secret = study.raters.exclude(invited_as="").get().key.encode()
    before = everything_stored()

    for route in STUDY_ROUTES:
        url = address(route, study)
        page = client.get(url).getvalue()
        assert secret not in page and b"confidential-id" not in page, route
        if not route.endswith(("copy/", "exports/", "preview/")):
            for method in ("post", "put", "patch", "delete"):
                assert send(client, method, url).status_code in (403, 405), (method, route)

    assert everything_stored() == before


def test_an_editor_cannot_share_or_delete(study):
    editor = accounts.create_user("intruder")
    sharing.share(study, editor, "editor")
    client = client_for(editor)

    for method, url in [
        ("post", "/studies/secret-plan/sharing/"),
        ("post", "/studies/secret-plan/delete/"),
        ("put", "/api/v1/studies/secret-plan/members/intruder/"),
        ("post", "/api/v1/studies/secret-plan/invitations/"),
        ("delete", "/api/v1/studies/secret-plan/"),
    ]:
        assert send(client, method, url).status_code == 403, url
    assert client.post("/studies/secret-plan/pause/").status_code == 302


def test_another_site_cannot_post_for_a_researcher(study, owner):
    client = Client(enforce_csrf_checks=True)
    client.force_login(owner)
    before = everything_stored()

    for route in STUDY_ROUTES:
        if route != "studies/<slug:slug>/preview/":
            assert send(client, "post", address(route, study)).status_code in (401, 403), route

    assert everything_stored() == before
