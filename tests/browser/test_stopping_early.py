"""A study that stops early, with the real worker, and its pages in Chromium."""

from playwright.sync_api import expect

from tests.support.browser import check_page
from tests.support.raters import ScriptedRater
from tests.support.server import wait_for
from tests.support.stopping import by_quality, early_rows
from tests.support.studies import write_study

QUALITIES = {"baseline": 1.8, "small": 3.2, "large": 3.7}


def test_the_worker_decides_and_the_dashboard_shows_what_is_open_and_saved(page, evalsite, tmp_path):
    settings = {
        "task": {"items": 6, "ratings": 3},
        "stop_early": {"negligible": 0.1},
        "pay": {"reward": "0.25"},
    }
    evalsite.json("study", "create", write_study(tmp_path, rows=early_rows(QUALITIES, 400), **settings))
    raters, answer = [ScriptedRater(f"{evalsite.url}/s/study/") for _ in range(6)], by_quality(QUALITIES)

    def everyone_rates():
        for rater in raters:
            if rater.start().form == "task":
                rater.hand_in(answer)

    for _ in range(3):
        everyone_rates()
    page.goto(evalsite.links[1])
    page.goto(f"{evalsite.url}/studies/study/")
    expect(page.get_by_label("Undecided comparisons")).to_be_visible()
    check_page(page, "stopping-open")

    wait_for(lambda: everyone_rates() or "no more tasks" in raters[0].page, 60)

    status = evalsite.json("study", "status", "study")
    assert (status["state"], status["stopping"]["different"]) == ("complete", 3)
    assert status["stopping"]["assignments_saved"] > 400
    page.goto(f"{evalsite.url}/studies/study/design/")
    page.get_by_role("link", name="How large should the study be?").click()
    page.get_by_label("Budget").fill("40")
    page.get_by_role("button", name="Work it out").click()
    expect(page.get_by_text("A budget of 40.00 buys")).to_be_visible()
    check_page(page, "plan")
