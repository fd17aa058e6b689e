"""Scoring from the designer, with the real server and both workers."""

import os
import subprocess

import pytest
from playwright.sync_api import expect

from tests.browser.test_site import click, fill, follow
from tests.needs import program
from tests.support.browser import check_page
from tests.support.raters import ScriptedRater
from tests.support.server import Installation, wait_for, workers_of
from tests.support.studies import item_rows, write_study
from tests.support.tiny_models import tiny_causal

KILOBYTES_WITH_TORCH = 250_000


def ps(field, pids):
    command = [program("ps"), "-o", f"{field}=", "-p", ",".join(map(str, pids))]
    return list(map(int, subprocess.run(command, capture_output=True, text=True).stdout.split()))


@pytest.fixture
def evalsite(tmp_path):
    with Installation(tmp_path, EVALSITE_MODELS=tiny_causal(tmp_path / "tiny")).serving() as installation:
        yield installation


def test_a_model_chooses_the_items_and_gives_its_memory_back(page, evalsite, tmp_path):
    rows = [*item_rows(12), {"text": "word " * 200, "system": "alpha", "source": "long"}]
    (tmp_path / "corpus.txt").write_text("sentence one of kind two\n")
    page.goto(evalsite.links[1])
    page.goto(f"{evalsite.url}/new/")
    page.locator("[name=file]").set_input_files(write_study(tmp_path, rows=rows))
    page.locator("[name=tables]").set_input_files(tmp_path / "items.csv")
    page.locator("form:has([name=tables]) button").click()

    follow(page, "Edit Model scores")
    page.get_by_label("tiny").check()
    page.get_by_label("Unigram file").set_input_files(tmp_path / "corpus.txt")
    check_page(page, "scoring-models")
    click(page, "Save")
    follow(page, "Choose items by score")
    fill(page, Sample="12", Strata="3")
    check_page(page, "scoring-selection")
    click(page, "Save")
    expect(page.get_by_text("a sample of 12 from 3 strata of slor")).to_be_visible()
    check_page(page, "scoring-design")
    click(page, "Open the study")

    expect(page.get_by_text("The study is open, with 13 items")).to_be_visible(timeout=180_000)
    ScriptedRater(page.get_by_label("Rater link").input_value()).do_all()
    follow(page, "Items")
    follow(page, "Model scores")
    expect(page.get_by_role("row", name="beta 12 6 6")).to_be_visible()
    expect(page.get_by_role("cell", name="tiny: too long")).to_be_visible()
    check_page(page, "scoring-scores")
    assert max(ps("nice", workers_of(evalsite.process))) == min(os.nice(0) + 10, 19)
    wait_for(
        lambda: max(ps("rss", [evalsite.process.pid, *workers_of(evalsite.process)])) < KILOBYTES_WITH_TORCH
    )
    assert "ERROR" not in evalsite.log
