"""A researcher in real Chromium, from an empty account to a downloaded report, using only the site."""

import csv
import re
from collections import defaultdict
from pathlib import Path

from playwright.sync_api import expect

from tests.needs import shared_data
from tests.support.browser import check_page, tab
from tests.support.raters import ScriptedRater
from tests.support.studies import rankme_by_item

PASSWORD = "seven tall lanterns"


def click(page, name, role="button"):
    page.get_by_role(role, name=name, exact=True).first.click()


def follow(page, name):
    click(page, name, "link")


def fill(page, **fields):
    for label, value in fields.items():
        page.get_by_label(label.replace("_", " "), exact=True).fill(value)


def downloaded(page, name):
    with page.expect_download() as download:
        follow(page, name)
    return Path(download.value.path())


def test_from_an_empty_account_to_a_downloaded_report(page, browser, evalsite):
    by_item = rankme_by_item()

    page.goto(evalsite.links[1])
    check_page(page, "site-empty")
    follow(page, "Choose a password")
    fill(page, New_password=PASSWORD, New_password_confirmation=PASSWORD)
    click(page, "Set the password")
    click(page, "Make a new token")
    check_page(page, "site-account")
    click(page, "Sign out")
    follow(page, "No password, or forgotten it?")
    check_page(page, "site-recover")
    follow(page, "Back to signing in")
    fill(page, Username="local", Password="wrong")
    click(page, "Sign in")
    check_page(page, "site-sign-in")
    fill(page, Password=PASSWORD)
    click(page, "Sign in")

    design(page, shared_data("ratings/rankme_likert.csv"))
    click(page, "Open the study")
    expect(page.get_by_text("The study is open, with 300 items in 25 tasks.")).to_be_visible()
    link = page.get_by_label("Rater link").input_value()
    follow(page, "Results")
    check_page(page, "site-no-results")
    follow(page, "Overview")
    replay(link, by_item)
    expect(page.get_by_text("75 of 75")).to_be_visible()  # Without a reload.
    expect(page.get_by_role("link", name="Read the report")).to_be_visible()
    expect(page.get_by_text("newer ratings are being analysed")).to_have_count(0)

    follow(page, "Export")
    report = downloaded(page, "Download the report").read_text(encoding="utf-8")
    assert all(
        word in report
        for word in ("Restaurant descriptions", "informativeness", "slug2slug", "sheffield_v2", "900")
    )
    click(page, "Export the ratings")
    expect(page.get_by_text("Ready: 900 rows.")).to_be_visible()
    check_page(page, "site-job")
    with downloaded(page, "Download").open(encoding="utf-8-sig", newline="") as file:
        assert {row["system"] for row in csv.DictReader(file)} == {team for _, team in by_item}
    follow(page, "Export")
    check_page(page, "site-export")

    review(page)
    share(page, browser)
    page.goto(evalsite.json("user", "link", "colleague")["link"].replace("/sign-in/", "/recover/"))
    check_page(page, "site-new-password")


def design(page, items_file):
    follow(page, "New study")
    fill(page, Title="Restaurant descriptions")
    page.get_by_label("Acceptability").check()
    check_page(page, "site-new")
    click(page, "Create the draft")
    check_page(page, "site-design-empty")
    page.get_by_label("Items file").set_input_files(items_file)
    click(page, "Upload the items")
    expect(page.get_by_text("Read 914 rows from rankme_likert.csv.")).to_be_visible()
    expect(page.get_by_text("300 items")).to_be_visible()
    assert [
        page.get_by_label(name, exact=True).input_value() for name in ("Text to rate", "System", "Source")
    ] == ["ref", "team", "mr_id"]
    page.get_by_role("checkbox", name="mr", exact=True).check()
    fill(page, Heading_for_mr="Facts")
    check_page(page, "site-columns")
    click(page, "Save")

    follow(page, "Edit acceptability")
    fill(
        page,
        Name="informative ness",
        Prompt="Does it give all the facts?",
        Levels="1 = None\n2\n3\n4\n5\n6 = All",
    )
    click(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("Use only letters")
    check_page(page, "site-question")
    fill(page, Name="informativeness")
    click(page, "Save")
    follow(page, "Edit damaged")
    check_page(page, "site-control")
    click(page, "Remove")
    follow(page, "Edit Instructions and consent")
    fill(
        page,
        Instructions="Compare each description with its **facts**.",
        Consent="Your answers will be published.",
    )
    check_page(page, "site-basics")
    click(page, "Save")
    click(page, "Add a test question")
    fill(
        page,
        Sentence="It is a **cheap** pub.",
        Prompt="What is the marked word about?",
        Options="Price\nPlace",
        Right_answer="Price",
    )
    check_page(page, "site-test-question")
    click(page, "Save")
    follow(page, "Edit Tasks")
    fill(page, Items_in_a_task="12")
    check_page(page, "site-tasks")
    click(page, "Save")
    follow(page, "Edit Pay")
    fill(page, Reward_for_a_task="0.40")
    click(page, "Save")
    follow(page, "Edit Buttons and notices")
    fill(page, Submit="Send my answers")
    check_page(page, "site-wording")
    click(page, "Save")
    expect(page.get_by_text("30.00")).to_be_visible()
    check_page(page, "site-design")

    follow(page, "Preview as a rater")
    follow(page, "Task")
    expect(page.locator(".panel")).to_have_count(13)
    expect(page.get_by_text("Facts", exact=True)).to_have_count(13)
    expect(page.get_by_role("button", name="Send my answers")).to_be_visible()
    check_page(page, "site-preview")
    follow(page, "Back to the design")


def replay(link, by_item):
    """Three scripted raters give each text the scores that real people gave it."""
    scores = defaultdict(list)
    for rows in by_item.values():
        scores[rows[0]["ref"].strip()] += [row["informativeness"] for row in rows]
    for turn in range(3):
        rater = ScriptedRater(link)
        rater.get()
        rater.post({"consent": "yes"})
        rater.post(rater.page.values | {"1-answer": "Price"})
        assert rater.do_all(lambda text, turn=turn: {"informativeness": scores[text][turn]}) == 25
    rater.client.post(f"{link}?problem", data={"text": "One description was cut off."})


def review(page):
    follow(page, "Items")
    check_page(page, "site-items")
    follow(page, "1")
    check_page(page, "site-item")
    follow(page, "Raters")
    check_page(page, "site-raters")
    follow(page, "r0003")
    check_page(page, "site-rater")
    follow(page, "Task 2")
    check_page(page, "site-task")
    page.get_by_role("link", name=re.compile(r"Assignment \d+")).first.click()
    page.get_by_label("Reason").fill("My own trial run")
    click(page, "Exclude")
    expect(page.get_by_text("The assignment is now excluded.")).to_be_visible()
    check_page(page, "site-assignment")
    follow(page, "Overview")
    click(page, "Pause")
    expect(page.get_by_text("74 of 75")).to_be_visible()
    check_page(page, "site-overview")
    follow(page, "All reports")
    check_page(page, "site-problems")
    follow(page, "Overview")
    follow(page, "All decisions")
    check_page(page, "site-decisions")
    follow(page, "Results")
    check_page(page, "site-report")
    page.go_back()
    follow(page, "Raters")
    follow(page, "Personal links")
    page.get_by_label("Names or e-mail").fill("panel-01\npanel-02")
    click(page, "Make the links")
    check_page(page, "site-personal-links")
    assert downloaded(page, "Download as CSV").read_text(encoding="utf-8-sig").count("/s/") == 2
    follow(page, "Design")
    check_page(page, "site-design-open")


def share(page, browser):
    follow(page, "Sharing")
    click(page, "Make a link")
    check_page(page, "site-sharing")
    invitation = page.get_by_label("Invitation link").input_value()
    with tab(browser) as colleague:
        colleague.goto(invitation)
        fill(colleague, Username="colleague", Password=PASSWORD, Password_confirmation=PASSWORD)
        check_page(colleague, "site-join")
        click(colleague, "Make my account")
        expect(colleague.get_by_text("74 of 75")).to_be_visible()
        expect(colleague.get_by_role("button", name="Resume")).to_have_count(0)
        follow(colleague, "Studies")
        check_page(colleague, "site-home")
        colleague.goto(invitation)
        check_page(colleague, "site-refusal")
