import csv
import io

import pytest
from django.test import Client

from analysis.errors import InputError
from annotations.domain import payments
from annotations.domain.campaigns import make_offer
from annotations.domain.pay_records import campaign_status
from annotations.domain.raters import invite_raters
from annotations.domain.syncing import sync
from annotations.models import Assignment, Rater, Submission
from tests.support.crowd import arrive, completion_code, publish
from tests.support.raters import ScriptedRater
from tests.support.studies import NONSENSE, TEST, careless, make_study

PAY = {"reward": "0.40", "currency": "EUR", "tasks_per_sitting": 2}


def sheet(site):
    text = site.get("/studies/study/payments.csv").getvalue().decode("utf-8-sig")
    return [
        (row["id"], row["tasks"], row["valid_tasks"], row["bonus"], row["total"])
        for row in csv.DictReader(io.StringIO(text))
    ]


def test_panel_raters_get_a_code_and_are_all_on_the_payment_sheet(tmp_path, public, owner, site):
    study = make_study(
        tmp_path, owner, sources=8, controls=[NONSENSE], pay=PAY | {"cap": "9"}, panel={"id_parameter": "pid"}
    )
    publish(study, "panel")
    status = campaign_status(study)
    good, bad, half = (arrive(status.link + name) for name in ("ana", "%3Dben", "cy"))

    assert (good.do_all(), bad.do_all(careless)) == (2, 2)
    half.do_task()
    assert (
        completion_code(good) == completion_code(bad) == status.code
        and arrive(status.link + "ana").do_all() == 0
    )
    sync(study)
    payments.decide(
        study, Submission.objects.get(remote_id="ana"), "bonus", None, reason="Careful", typed_amount="1"
    )
    sync(study)

    assert sheet(site) == [
        ("ana", "2", "2", "1", "1.8"),
        ("'=ben", "2", "0", "0", "0.8"),
        ("cy", "1", "1", "0", "0.4"),
    ]
    assert str(campaign_status(study).paid) == "2.60"


def test_a_panel_can_have_its_raters_back_by_redirect(tmp_path, public):
    panel = {
        "redirect": "https://panel.example.test/done?id={id}",
        "screen_out_redirect": "https://panel.example.test/out",
    }
    publish(make_study(tmp_path, pay=PAY, panel=panel, qualification=TEST | {"pass_mark": 0.3}), "panel")
    passes, fails = arrive("/s/study/?id=a%26b"), arrive("/s/study/?id=c")

    for rater, last in ((fails, "No"), (passes, "Yes")):
        rater.post(rater.start().values | {"1-answer": "English", "2-answer": "Spanish", "3-answer": last})
    passes.do_all()

    assert passes.page.tree.xpath("//a[@data-leave]/@href") == ["https://panel.example.test/done?id=a%26b"]
    assert fails.page.tree.xpath("//a[@data-leave]/@href") == ["https://panel.example.test/out"]


def test_no_task_is_handed_out_past_the_cap(tmp_path, public):
    study = make_study(tmp_path, controls=[NONSENSE], pay=PAY)  # The quote is 0.80, so the cap is 1.20.
    publish(study, "panel")

    assert [arrive(f"/s/study/?id={name}").do_all(careless) for name in "ab"] == [2, 1]
    assert Client().get("/s/study/?id=c").status_code == 409
    assert Assignment.objects.count() == 3 and "cap is reached" in sync(study)[0]


def test_an_unfilled_placeholder_is_nobodys_id(tmp_path, public):
    publish(make_study(tmp_path, pay=PAY), "panel")

    assert [
        Client().get(f"/s/study/{query}").status_code for query in ("?id={{ID}}", "?id=[%ID%]", "?id=", "")
    ] == [400, 400, 404, 404]
    assert Rater.objects.count() == 0


@pytest.mark.parametrize(
    "address",
    [
        "",
        "http://ratings.example.test",
        "https://localhost:8443",
        "https://127.0.0.1",
        "https://192.168.1.4",
        "https://laptop.local",
    ],
)
def test_a_link_that_raters_could_not_open_is_refused_unsent(tmp_path, settings, monkeypatch, address):
    settings.PUBLIC_URL = address
    monkeypatch.setattr("httpx.get", lambda *_, **__: pytest.fail("nothing should be sent"))

    with pytest.raises(InputError, match="set EVALSITE_URL"):
        make_offer(make_study(tmp_path, pay=PAY), "panel")


def test_raters_with_personal_links_are_on_the_sheet_too(tmp_path, owner, site):
    study = make_study(tmp_path, owner, pay=PAY)
    ana, _ = invite_raters(study, ["ana", "absent"])
    ScriptedRater(f"/s/study/{ana.key}/").do_all()

    assert sheet(site) == [("ana", "2", "2", "0", "0.8")]


def test_a_task_handed_in_after_its_sitting_was_closed_reaches_the_ledger_too(
    tmp_path, public, owner, site, later
):
    study = make_study(tmp_path, owner, pay=PAY)
    publish(study, "panel")
    rater = arrive("/s/study/?id=ana")
    rater.do_task()
    rater.start()
    later(25 * 60)
    sync(study)

    rater.hand_in()

    assert sheet(site) == [("ana", "2", "2", "0", "0.8")] and str(campaign_status(study).paid) == "0.80"
