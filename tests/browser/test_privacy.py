"""Withdrawing, erasing and publishing, in a browser."""

import zipfile

from playwright.sync_api import expect

from tests.browser.test_site import click, follow
from tests.support.browser import check_page
from tests.support.raters import ScriptedRater
from tests.support.studies import write_study


def test_one_rater_withdraws_another_is_erased_and_the_rest_is_published(page, evalsite):
    evalsite.json("study", "create", write_study(evalsite.folder, task={"ratings": 3}))
    for _ in range(2):
        ScriptedRater(f"{evalsite.url}/s/study/").do_all()

    page.goto(f"{evalsite.url}/s/study/")
    click(page, "Start")
    follow(page, "Withdraw from the study")
    check_page(page, "privacy-withdraw")
    page.get_by_label("Delete my answers").check()
    click(page, "Withdraw from the study")
    expect(page.get_by_text("your answers are deleted")).to_be_visible()

    page.goto(evalsite.links[1])
    page.goto(f"{evalsite.url}/studies/study/raters/r0001/")
    follow(page, "Erase this rater")
    check_page(page, "privacy-erase")
    page.get_by_label("I understand").check()
    click(page, "Erase for good")
    expect(page.get_by_role("status")).to_contain_text("erased")

    follow(page, "Export")
    click(page, "Make the bundle")
    with page.expect_download(timeout=60_000) as download:
        page.get_by_role("link", name="Download", exact=True).click(timeout=60_000)
    sheet = zipfile.ZipFile(download.value.path()).read("DATASHEET.md").decode()
    assert "Raters in the table: 1, of 3 who started." in sheet
