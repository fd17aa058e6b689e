"""Raters in real Chromium."""

import json

from playwright.sync_api import expect

from tests.support.browser import check_page, tab
from tests.support.server import Installation
from tests.support.studies import EVERY_TYPE, QUALITY, item_rows, write_study

RIGHT = ["Spanish", "English", "Neither", "Spanish", "English", "Natural", "Unnatural"]


def create(evalsite, slug, **definition):
    return evalsite.json("study", "create", write_study(evalsite.folder, slug=slug, **definition))["link"]


def stored(evalsite, slug):
    evalsite.json("study", "export", slug, "--out", "out.jsonl", "--all")
    return [
        json.loads(line) for line in (evalsite.folder / "out.jsonl").read_text(encoding="utf-8").splitlines()
    ]


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def test_a_rater_takes_the_demos_test_and_a_task(page, tmp_path):
    with Installation(tmp_path).serving("demo") as demo:
        page.goto(demo.links[0])
        check_page(page, "rater-welcome")
        page.get_by_role("button", name="Start").click()
        for panel, answer in zip(page.locator(".panel").all(), RIGHT, strict=True):
            panel.get_by_label(answer, exact=True).check()
        check_page(page, "rater-qualification")
        page.get_by_role("button", name="Submit").click()
        expect(page.get_by_text("You passed the test.")).to_be_visible()
        check_page(page, "rater-passed")
        page.get_by_role("button", name="Start").click()
        expect(page.locator(".panel")).to_have_count(10)
        for panel in page.locator(".panel").all():
            panel.get_by_label("Only by guessing").check()
            panel.get_by_label("Odd, though").check()
        page.get_by_role("button", name="Submit").click()
        expect(page.get_by_text("Please answer this question.").locator("visible=true")).to_have_count(10)
        expect(page.locator("textarea").first).to_be_focused()
        check_page(page, "rater-task")
        for field in page.locator("textarea").all():
            field.fill("I left my keys")
        page.get_by_role("button", name="Submit").click()
        expect(page.get_by_text("Tasks finished: 1.")).to_be_visible()
        check_page(page, "rater-thanks")

        assert demo.json("study", "status", "demo")["ratings"] == 8
        page.goto(demo.links[1])
        check_page(page, "site-report-demo")
        page.get_by_role("link", name="Back to the study").click()
        check_page(page, "site-overview-demo")


def test_every_question_type_by_keyboard_alone(page, evalsite):
    practice = [
        {"text": ["one two three", "four five"], "expect": "quality == 4", "feedback": "Both read **well**."}
    ]
    page.goto(
        create(
            evalsite,
            "keys",
            sources=1,
            questions=EVERY_TYPE,
            consent="We store your answers.",
            practice=practice,
        )
    )
    check_page(page, "rater-consent")

    def answer_everything():
        expect(page.locator("[name='1-quality']").first).to_be_focused()
        press(page, "4", "2")  # The two scales. A 2 brings up "Why so low?" for the second text.
        press(page, "End", "ArrowLeft", "Enter", "-", "7", "Enter")  # Sliders: by arrows, then by typing.
        press(page, "1", "2")  # Single choice.
        press(page, "1", "3", "Enter", "Tab", "Space", "Enter")  # Multiple choice: by keys, then by Space.
        page.keyboard.type("2 words")
        press(page, "Tab", "ArrowRight", "Space", "ArrowRight", "2")  # Words two and three: a meaning error.
        press(page, "Tab", "Tab", "Tab", "0", "Tab", "Enter")  # No errors in the second text.
        press(page, "3", "2", "1", "2", "1")  # Pairwise, ranking, best and worst.
        expect(page.get_by_role("button", name="Submit")).to_be_focused()

    press(page, "Tab", "Space", "Tab", "Enter")
    expect(page.get_by_role("heading", name="Practice")).to_be_visible()
    check_page(page, "rater-practice")
    answer_everything()
    press(page, "Enter")
    expect(page.get_by_text("As expected.")).to_be_visible()
    check_page(page, "rater-feedback")
    press(page, "Tab", "Enter")
    expect(page.get_by_role("heading", name="Task 1")).to_be_visible()
    answer_everything()
    expect(page.get_by_text("14 of 14 answered")).to_be_visible()
    check_page(page, "rater-every-type")
    press(page, "Enter")
    expect(page.get_by_text("Tasks finished: 1.")).to_be_visible()

    first, second = ([row[question["name"]] for question in EVERY_TYPE] for row in stored(evalsite, "keys"))
    error = '[{"start": 9, "end": 13, "category": "sense", "text": "1 of"}]'
    assert first == [4, 49, "formal", '["long", "rude"]', None, error, 0, 2, -1]
    assert second == [2, -7, "casual", '["vague"]', "2 words", "[]", 1, 1, 1]


def test_answers_survive_a_refresh_and_a_dropped_connection(page, evalsite):
    questions = [QUALITY, EVERY_TYPE[1], EVERY_TYPE[4], EVERY_TYPE[5]]
    page.goto(create(evalsite, "offline", rows=item_rows(1, "a"), questions=questions))
    page.get_by_role("button", name="Start").click()
    page.get_by_label("Poor").check()
    page.get_by_role("slider").click()
    page.get_by_role("textbox", name="Why so low?").fill("कमज़ोर")
    for name in ("of", "kind", "Grammar"):
        page.get_by_role("button", name=name).click()

    page.reload()
    expect(page.get_by_role("listitem")).to_contain_text("of kind")
    page.context.set_offline(True)
    page.get_by_role("button", name="Submit").click()
    expect(page.get_by_text("No connection.")).to_be_visible()
    assert stored(evalsite, "offline") == []
    page.context.set_offline(False)

    expect(page.get_by_text("Tasks finished: 1.")).to_be_visible(timeout=15000)
    [row] = stored(evalsite, "offline")
    assert (row["quality"], row["score"], row["why"], json.loads(row["errors"])[0]["text"]) == (
        2,
        0,
        "कमज़ोर",
        "of kind",
    )
    assert page.evaluate("localStorage.length") == 0


def test_the_servers_objection_keeps_the_page_filled_in(page, evalsite):
    why = {"name": "why", "type": "text", "prompt": "Why best?", "show_if": "extremes == 1"}
    page.goto(create(evalsite, "objection", rows=item_rows(1, "abcd"), questions=[*EVERY_TYPE[7:], why]))
    page.get_by_role("button", name="Start").click()
    expect(page.locator("[name='1-order']").first).to_be_focused()
    press(page, "1", "1", "3", "4", "2", "3")
    expect(page.locator("textarea:visible")).to_have_attribute("name", "2-why")
    page.keyboard.type("clear")
    press(page, "Tab", "Enter")

    expect(page.get_by_text("Please use each rank once.")).to_be_visible()
    check_page(page, "rater-objection")
    press(page, "2")
    page.get_by_role("button", name="Submit").click()
    expect(page.get_by_text("Tasks finished: 1.")).to_be_visible()
    assert [(row["order"], row["extremes"], row["why"]) for row in stored(evalsite, "objection")] == [
        (2, 0, None),
        (1, 1, "clear"),
        (3, -1, None),
        (4, 0, None),
    ]


def test_a_task_can_be_done_without_javascript(browser, evalsite):
    link = create(
        evalsite, "plain", rows=item_rows(1, "a"), questions=[QUALITY, EVERY_TYPE[1], EVERY_TYPE[5]]
    )
    with tab(browser, java_script_enabled=False) as page:
        page.goto(link)
        page.get_by_role("button", name="Start").click()
        page.get_by_label("Fair").check()
        page.get_by_role("textbox", name="Mark errors").fill("1-2 Grammar")
        page.get_by_role("button", name="Submit").click()
        expect(page.get_by_text("Some answers need another look.")).to_be_visible()
        page.get_by_role("spinbutton").fill("12")
        page.get_by_role("button", name="Submit").click()

        expect(page.get_by_text("Tasks finished: 1.")).to_be_visible()
    assert [(row["quality"], row["score"]) for row in stored(evalsite, "plain")] == [(3, 12)]


def test_right_to_left_and_indic_text_and_reporting_a_problem(page, evalsite):
    rows = [
        {"text": "ذهبت إلى السوق to buy بعض الخبز.", "المصدر": "I went to buy bread."},
        {"text": "मैं कल market जाऊँगी और सब्ज़ी लाऊँगी।", "المصدر": "I will go."},
    ]
    questions = [
        {
            "name": "quality",
            "prompt": "ما مدى طبيعية الجملة؟",
            "options": {1: "سيئة", 2: "مقبولة", 3: "جيدة"},
        },
        EVERY_TYPE[1] | {"prompt": "الدرجة", "low": "ضعيف", "high": "ممتاز"},
        EVERY_TYPE[5] | {"prompt": "حدد الأخطاء", "categories": ["نحو", "معنى"]},
    ]
    wording = {
        "start": "ابدأ",
        "submit": "أرسل",
        "task": "المهمة {number}",
        "place": "{number} من {count}",
        "no_errors": "لا أخطاء",
    }
    items = {"file": "items.csv", "context": ["المصدر"]}
    page.goto(
        create(
            evalsite,
            "arabic",
            title="دراسة",
            rows=rows,
            items=items,
            questions=questions,
            language="ar",
            wording=wording,
        )
    )
    page.get_by_role("button", name="ابدأ").click()
    check_page(page, "rater-right-to-left")

    directions = {
        text.inner_text(): text.evaluate("text => getComputedStyle(text).direction")
        for text in page.locator(".text").all()
    }
    assert directions == {rows[0]["text"]: "rtl", rows[1]["text"]: "ltr"}
    to, buy = (page.get_by_role("button", name=word, exact=True).bounding_box() for word in ("to", "buy"))
    assert to["x"] < buy["x"]
    page.get_by_role("button", name="ذهبت").focus()
    press(page, "ArrowLeft")
    expect(page.get_by_role("button", name="إلى")).to_be_focused()
    with page.context.expect_page() as opened:
        page.get_by_role("link", name="Report a problem").click()
    check_page(opened.value, "rater-problem")
    opened.value.get_by_role("textbox").fill("النص مقطوع")
    opened.value.get_by_role("button", name="Send").click()
    expect(opened.value.get_by_text("Your message was sent.")).to_be_visible()


def test_a_rater_withdraws_and_the_owner_erases_another(page, evalsite):
    link = create(evalsite, "leaving")
    for _ in range(2):
        page.context.clear_cookies()
        page.goto(link)
        page.get_by_role("button", name="Start").click()
        page.get_by_role("link", name="Withdraw from the study").click()
    check_page(page, "privacy-withdraw")
    page.get_by_label("Delete my answers").check()
    page.get_by_role("button", name="Withdraw from the study").click()
    expect(page.get_by_text("your answers are deleted")).to_be_visible()

    page.goto(evalsite.links[1])
    page.goto(f"{evalsite.url}/studies/leaving/raters/r0001/")
    page.get_by_role("link", name="Erase this rater").click()
    check_page(page, "privacy-erase")
    page.get_by_label("I understand").check()
    page.get_by_role("button", name="Erase for good").click()
    expect(page.get_by_role("status")).to_contain_text("erased")
