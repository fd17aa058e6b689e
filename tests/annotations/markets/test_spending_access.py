"""Publishing and paying through the API and the site, and who may."""

from decimal import Decimal

from django.test import Client

from annotations.domain import accounts, sharing
from annotations.models import Campaign
from tests.support.crowd import PAY, publish, work_on_hits
from tests.support.studies import make_study

BASE = "/api/v1/studies/study/"


def test_a_program_publishes_with_a_yes_to_the_terms_that_it_saw(tmp_path, mturk, api, owner, run_jobs):
    make_study(tmp_path, owner, pay=PAY)
    stale = api.get(f"{BASE}offer/?to=mturk").json()
    assert [stale[key] for key in ("rewards", "fees", "total", "cap", "hourly_pay", "balance")] == [
        "0.50",
        "0.10",
        "0.60",
        "0.90",
        "7.50",
        "1000.00",
    ]
    assert "closed" in stale["notice"] and not stale["production"]
    api.patch(BASE, {"pay": {"cap": "5"}})

    assert api.post(f"{BASE}publish/", {"to": "mturk", "acceptance": stale["acceptance"]}).status_code == 409
    yes = {"to": "mturk", "acceptance": api.get(f"{BASE}offer/?to=mturk").json()["acceptance"]}
    assert [api.post(f"{BASE}publish/", yes).status_code for _ in range(2)] == [202, 202]
    run_jobs()
    work_on_hits(mturk, "AONE")
    api.post(f"{BASE}sync/")
    run_jobs()
    first = api.get(f"{BASE}submissions/?status=paid").json()["results"][0]["id"]
    for _ in range(2):
        assert (
            api.post(f"{BASE}submissions/{first}/bonus/", {"amount": "1", "reason": "Thanks"}).status_code
            == 202
        )
    run_jobs()

    assert len(mturk.hits) == 2 and api.get(f"{BASE}campaign/").json()["paid"] == "1.80"
    assert (
        sum(Decimal(each["paid"]) for each in api.get(f"{BASE}ledger/").json()["results"])
        == 1000 - mturk.balance
    )
    assert api.post(f"{BASE}submissions/{first}/reject/", {"reason": "Oops"}).status_code == 409


def test_an_account_cannot_spend_the_installations_money_unless_it_is_listed(
    tmp_path, mturk, owner, settings
):
    guest = accounts.create_user("guest")
    make_study(tmp_path, guest, slug="theirs", pay=PAY)
    shared = make_study(tmp_path, owner, pay=PAY)
    sharing.share(shared, guest, "editor")
    publish(shared, "mturk")
    work_on_hits(mturk, "AONE")
    publish(shared, "mturk")
    submission, asked = shared.campaign.submissions.first().pk, len(mturk.requests)
    client = Client(HTTP_AUTHORIZATION=f"Token {accounts.new_api_token(guest)}")
    client.force_login(guest)
    bonus = {"action": "bonus", "amount": "0.10", "reason": "Mine"}

    refused = [
        client.get("/api/v1/studies/theirs/offer/?to=mturk"),
        client.get("/studies/theirs/publish/prolific/"),
        client.post("/studies/theirs/publish/mturk/"),
        client.post(f"/studies/study/submissions/{submission}/", bonus),
        client.post(f"{BASE}submissions/{submission}/bonus/", bonus, content_type="application/json"),
    ]

    assert [each.status_code for each in refused] == [403] * 5
    assert len(mturk.requests) == asked and Campaign.objects.count() == 1
    settings.PAYERS = ["Guest"]
    assert client.get("/api/v1/studies/theirs/offer/?to=mturk").status_code == 200
