"""Workers and participants in real Chromium, against the fake marketplaces."""

import json
from urllib.parse import urlsplit

from playwright.sync_api import expect

from tests.fakes.mturk import FakeMTurk
from tests.fakes.prolific import FakeProlific
from tests.fakes.tunnel import Tunnel
from tests.support.browser import check_page, tab
from tests.support.server import Installation, wait_for
from tests.support.studies import EVERY_TYPE, NONSENSE, QUALITY, careful, item_rows, write_study


def test_a_hit_is_filled_in_inside_another_sites_frame_without_cookies(page, tmp_path):
    rows = [row | {"text": f"😀 {row['text']}"} for row in item_rows(3)]
    questions = [QUALITY, EVERY_TYPE[1], EVERY_TYPE[3], EVERY_TYPE[4], EVERY_TYPE[5]]
    with FakeMTurk() as mturk:
        evalsite = Installation(tmp_path, AWS_ENDPOINT_URL_MTURK=mturk.url)
        definition = {
            "questions": questions,
            "controls": [NONSENSE],
            "consent": "May we?",
            "task": {"items": 6},
        }
        evalsite.json(
            "study", "create", write_study(tmp_path, rows=rows, pay={"reward": "0.25"}, **definition)
        )
        evalsite.json("publish", "study", "--to", "mturk", "--yes")
        [hit] = mturk.hits
        site = mturk.url.replace("127.0.0.1", "localhost")
        frame = page.frame_locator("iframe")

        page.goto(f"{mturk.url}/hit/{hit}?assignmentId=ASSIGNMENT_ID_NOT_AVAILABLE")
        expect(page.get_by_text("Accept the HIT")).to_be_visible()
        expect(page.get_by_role("button", name="Submit")).to_be_disabled()
        check_page(page, "hit-preview")
        in_preview = page.locator(".text").all_inner_texts()
        page.goto(
            f"{site}/frame/{hit}?assignmentId={mturk.accept('AONE', hit)}&turkSubmitTo=http://127.0.0.1:9"
        )
        assert (
            page.frames[1].evaluate("() => { try { document.cookie } catch (error) { return error.name } }")
            == "SecurityError"
        )
        shown = frame.locator(".text").all_inner_texts()
        for panel, text in zip(frame.locator(".panel").all(), shown, strict=True):
            panel.locator(f"[name$=quality][value='{careful(text)['quality']}']").check()
            panel.get_by_role("spinbutton").fill(str(len(text)))
            for option in ("long", "rude", "No errors"):
                panel.get_by_label(option, exact=True).check()
        frame.get_by_role("textbox", name="Why so low?").fill("¿qué? 😀")
        frame.get_by_label("I have read this").check()
        frame.get_by_role("button", name="Submit").click()
        expect(frame.get_by_text("HIT submitted")).to_be_visible()

        assert evalsite.json("crowd", "sync", "study")["paid"] == "0.30"
    evalsite.json("study", "export", "study", "--all", "--out", "all.jsonl")
    stored = [json.loads(line) for line in (tmp_path / "all.jsonl").read_text(encoding="utf-8").splitlines()]
    assert [row["text"] for row in stored] == shown != in_preview
    for row in stored:
        assert (row["quality"], row["score"], row["faults"]) == (
            careful(row["text"])["quality"],
            len(row["text"]),
            '["long", "rude"]',
        )
        assert (row["why"], row["left_out"]) == (("¿qué? 😀", "control") if row["control"] else (None, None))


def test_published_on_the_site_a_prolific_participant_goes_from_the_link_to_the_code(browser, tmp_path):
    with FakeProlific() as prolific, Tunnel(tmp_path) as tunnel:
        evalsite = Installation(tmp_path, **prolific.environment, **tunnel.environment)
        pay = {"reward": "0.45", "tasks_per_sitting": 2, "cap": "5"}
        evalsite.json(
            "study", "create", write_study(tmp_path, controls=[NONSENSE], consent="May we?", pay=pay)
        )
        unreachable = evalsite.run("publish", "study", "--to", "prolific", "--yes")
        assert (
            "Raters could not open https://ratings.example.test" in unreachable.stderr
            and not prolific.studies
        )
        through_tunnel = {"proxy": {"server": tunnel.proxy}, "ignore_https_errors": True}

        with (
            evalsite.serving(),
            tab(browser, **through_tunnel) as researcher,
            tab(browser, **through_tunnel) as participant,
        ):
            tunnel.port = urlsplit(evalsite.url).port
            researcher.goto(evalsite.links[1])
            for name in ("A study", "Crowd"):
                researcher.get_by_role("link", name=name).click()
            check_page(researcher, "site-markets")
            researcher.get_by_role("link", name="Settings for Prolific").click()
            check_page(researcher, "site-market-settings")
            researcher.get_by_role("button", name="Save").click()
            researcher.get_by_role("link", name="See the cost at Prolific").click()
            expect(researcher.get_by_text("1.20 USD", exact=True)).to_be_visible()
            check_page(researcher, "site-publish")
            researcher.get_by_role("button", name="Yes, publish").click()
            wait_for(lambda: prolific.studies and prolific.has_place)

            submission, link = prolific.enter()
            participant.goto(link)
            check_page(participant, "rater-sitting")
            participant.get_by_label("I have read this").check()
            for button in ("Start", "Next task"):
                participant.context.clear_cookies()
                participant.get_by_role("button", name=button).click()
                expect(participant.locator(".panel")).to_have_count(5)
                for panel in participant.locator(".panel").all():
                    panel.locator(
                        f"[value='{careful(panel.locator('.text').inner_text())['quality']}']"
                    ).check()
                participant.get_by_role("button", name="Submit").click()
            code = participant.locator("#completion-code").inner_text()
            finish = participant.get_by_role("link", name="Finish")
            expect(finish).to_have_attribute(
                "href", f"https://app.prolific.com/submissions/complete?cc={code}"
            )
            check_page(participant, "rater-code")

            prolific.complete(submission, code)
            researcher.get_by_role("button", name="Sync now").click()
            wait_for(lambda: submission["status"] == "APPROVED")
            researcher.reload()
            check_page(researcher, "site-crowd")
            researcher.get_by_role("link", name="Submission 1").click()
            prolific.fault = lambda name, changes: "lose request" if name == "pay_bonus" else None
            researcher.get_by_label("Amount in USD").fill("0.50")
            researcher.get_by_label("Reason for the bonus").fill("Thorough")
            researcher.get_by_role("button", name="Pay the bonus").click()
            check_page(researcher, "site-submission")
            researcher.get_by_role("link", name="Overview").click()
            researcher.get_by_role("link", name="Please check the ledger").click()
            check_page(researcher, "site-ledger")
            prolific.fault = lambda name, changes: None
            researcher.get_by_role("button", name="send it again").click()
            wait_for(lambda: submission["bonus_payments"] == [50])

    stored = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert prolific.environment["PROLIFIC_TOKEN"].encode() not in stored
