"""The designer's forms, filled in as a browser would."""

import io
import zipfile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from lxml import html

from annotations.domain.drafts import STARTERS
from annotations.domain.opening import create_from_file
from annotations.models import Assignment, Item, Rater, Study
from annotations.questions import QUESTION_TYPES
from annotations.views.sections import PARTS
from tests.support.raters import Page, ScriptedRater
from tests.support.studies import (
    EVERY_TYPE,
    NONSENSE,
    TEST,
    careful,
    item_rows,
    make_study,
    write_rows,
    write_study,
)


def form_values(site, url):
    form = html.fromstring(site.get(url).text).xpath("//main//form[.//*[@name='version']]")[0]
    values = {}
    for name, value in form.form_values():
        values.setdefault(name, []).append(value)
    return values


def save(site, url, **changes):
    return site.post(url, form_values(site, url) | changes)


@pytest.fixture
def draft(site, tmp_path, upload, run_jobs):
    def make(template="acceptability", rows=None):
        site.post("/new/", {"template": template, "title": "Mine"})
        base = f"/studies/{Study.objects.latest('pk').slug}/"
        site.post(
            f"{base}upload/",
            {"file": upload(write_rows(tmp_path / "mine.csv", rows or item_rows(60, "abcd")))},
        )
        run_jobs()
        return base

    return make


def definition():
    return Study.objects.latest("pk").definition


@pytest.mark.parametrize("template", STARTERS)
def test_every_template_can_be_previewed_quoted_and_opened(site, api, draft, run_jobs, template):
    base = draft(template)
    preview = Page(site.get(f"{base}preview/?page=task"))
    quoted = api.get(f"/api/v1{base}quote/").json()
    assert preview.form == "task" and (Item.objects.count(), Rater.objects.count()) == (0, 0)

    site.post(f"{base}open/")
    run_jobs()

    study = Study.objects.get()
    assert (study.state, study.item_count, study.task_count) == ("open", 240, quoted["tasks"])


def test_the_quote_is_paper_as_bill(site, api, draft):
    # Pratapa and Choudhury: 429 tasks of 8, three raters each, at $0.25 for two minutes.
    base = draft("naturalness", item_rows(858, "abcd"))

    quoted = api.get(f"/api/v1{base}quote/").json()

    assert [quoted[key] for key in ("tasks", "assignments", "hours", "cost", "hourly_pay")] == [
        429,
        1287,
        42.9,
        "321.75",
        "7.50",
    ]


def test_saving_a_form_untouched_changes_nothing(site, owner, tmp_path):
    practice = [
        {"text": ["a = b", "c"], "context": {"gloss": "x = y"}, "expect": "quality > 1", "feedback": "Fine"}
    ]
    controls = [{"name": "again", "kind": "repeat", "tolerance": 0.5}]
    study = make_study(
        tmp_path,
        owner,
        questions=EVERY_TYPE,
        qualification=TEST,
        practice=practice,
        controls=controls,
        pay={"reward": "0.25"},
    )
    before = study.definition
    parts = {name: part for name, part in PARTS.items() if name != "stopping"}  # Saving turns that on.
    pages = [f"{name}/0/" if part.editor.is_list else f"{name}/" for name, part in parts.items()]

    for slug in (study.slug, site.post("/studies/study/copy/")["Location"].split("/")[2]):
        for page in pages + [f"questions/{index}/" for index in range(len(EVERY_TYPE))]:
            assert save(site, f"/studies/{slug}/design/{page}").status_code == 302, page
        assert (
            Study.objects.get(slug=slug).definition.model_copy(update={"slug": "study", "title": "A study"})
            == before
        )
    assert study.revisions.count() == 1


def test_every_question_type_can_be_added(site, draft):
    base = draft()

    for index, kind in enumerate(QUESTION_TYPES, start=1):
        typed = {
            "name": f"q_{kind}",
            "prompt": "Well?",
            "options": "bad\r\ngood",
            "categories": "g = Grammar",
        }
        assert save(site, f"{base}design/questions/{index}/?kind={kind}", **typed).status_code == 302

    assert [question.type for question in definition().questions[1:]] == list(QUESTION_TYPES)
    assert definition().question["q_scale"].options == {1: "bad", 2: "good"}
    assert definition().question["q_choice"].options == {"bad": "bad", "good": "good"}


def test_a_mistake_is_shown_beside_its_field_with_the_rest_kept(site, draft):
    page = save(site, f"{draft()}design/questions/0/", prompt="My new prompt", keep_if="acceptabilty > 1")

    tree = html.fromstring(page.text)
    assert "did you mean acceptability" in tree.get_element_by_id("id_keep_if_error").text
    assert tree.get_element_by_id("id_prompt").value == "My new prompt"


@pytest.mark.parametrize(
    ("page", "typed", "message"),
    [
        ("task/", {"items": "0"}, "This must be at least 1."),
        ("pay/", {"reward": "0,40"}, "Expected a number, such as 0.5."),
        ("questions/0/", {"options": "a = Bad\nb = Good"}, "A scale's levels are whole numbers."),
        ("questions/0/", {"options": "1-5"}, "Give at least 2."),
    ],
)
def test_mistakes_are_named_in_plain_words(site, draft, page, typed, message):
    tree = html.fromstring(save(site, f"{draft()}design/{page}", **typed).text)

    assert tree.xpath("//*[@role='alert']/text()") == [message]


def test_the_text_column_must_be_chosen_where_none_could_be_guessed(site, draft):
    base = draft(rows=[{"first": "a", "second": "b"}])

    assert save(site, f"{base}design/items/").status_code == 200
    assert "/jobs/" in save(site, f"{base}design/items/", text="second")["Location"]


def test_entries_move_and_go_but_not_while_something_needs_them(site, draft):
    base = draft("naturalness")

    assert (
        "there is no question named understandability"
        in save(site, f"{base}design/questions/0/", action="remove").text
    )
    save(site, f"{base}design/questions/2/", action="up")
    save(site, f"{base}design/controls/1/", action="remove")

    assert list(definition().question) == ["understandability", "translation", "naturalness"]
    assert list(definition().control) == ["other-languages"]


def test_a_colleagues_change_is_not_overwritten_unnoticed(site, draft):
    url = f"{draft()}design/basics/"
    stale = form_values(site, url)
    save(site, url, instructions="Theirs")

    assert "changed this while you were editing" in site.post(url, stale | {"title": "Mine too"}).text
    assert definition().instructions == "Theirs"


def test_columns_are_proposed_and_can_be_changed(site, draft):
    base = draft(
        rows=[{"Output": f"text {n}", "Model": "m", "prompt": "p", "batch": n // 2} for n in range(4)]
    )
    assert (definition().items.text, definition().items.system, definition().items.source) == (
        "Output",
        "Model",
        "prompt",
    )

    save(site, f"{base}design/items/", source="batch", context=["prompt"])

    assert Page(site.get(f"{base}preview/?page=task")).tree.xpath("//*[@class='context']/span/text()")[
        :2
    ] == ["prompt", "p"]


def ratings_of_six_items():
    return [
        row | {"Worker ID": rater, "score": number % 2 + len(rater), "genre": "news"}
        for number, row in enumerate(item_rows(3))
        for rater in ("a", "bb", "ccc")
    ]


def test_a_table_of_ratings_makes_one_item_of_each_text_without_its_old_ratings(site, api, draft, run_jobs):
    base = draft(rows=ratings_of_six_items())
    assert "18 rows that make 6 items" in site.get(f"{base}design/").text
    assert api.get(f"/api/v1{base}quote/").json()["items"] == 6

    job = site.post(f"{base}open/")["Location"]
    run_jobs()

    assert "left out: Worker ID and score." in site.get(job, follow=True).text
    assert [item.columns for item in Item.objects.filter(control="")] == [{"genre": "news"}] * 6


def test_a_bundle_leaves_the_earlier_raters_out_and_makes_the_same_study(site, draft, tmp_path):
    base, unpacked = draft(rows=ratings_of_six_items()), tmp_path / "unpacked"
    zipfile.ZipFile(io.BytesIO(site.get(f"{base}study.zip").getvalue())).extractall(unpacked)
    site.post(f"{base}delete/")

    study, _ = create_from_file(unpacked / "study.yaml")

    assert study.item_count == 6 and study.columns == ["genre"]
    assert not any(b"ccc" in path.read_bytes() for path in unpacked.glob("*.csv"))


@pytest.mark.parametrize(
    ("rater_column", "choice", "items"),
    [
        ("Worker ID", {"repeats": "each"}, 18),
        ("Worker ID", {"context": ["score"]}, 18),
        ("sample", {}, 18),
        ("sample", {"repeats": "once"}, 6),
    ],
)
def test_the_quote_and_the_study_follow_what_counts_as_a_repeat(
    site, api, draft, run_jobs, rater_column, choice, items
):
    renamed = {"Worker ID": rater_column}
    base = draft(rows=[{renamed.get(k, k): v for k, v in row.items()} for row in ratings_of_six_items()])
    save(site, f"{base}design/items/", **choice)
    run_jobs()
    quoted = api.get(f"/api/v1{base}quote/").json()["items"]

    site.post(f"{base}open/")
    run_jobs()

    assert (quoted, Study.objects.get().item_count) == (items, items)


def test_a_shown_column_has_a_heading_that_can_be_reworded_later(site, draft, run_jobs):
    base = draft(rows=[{"mr": f"fact {n}", "text": f"text {n}"} for n in range(4)])
    save(site, f"{base}design/items/", **{"context": ["mr"], "heading-0": "Fcts", "heading-1": "Not shown"})
    site.post(f"{base}open/")
    run_jobs()

    save(site, f"{base}design/items/", **{"heading-0": "Facts"})

    task = ScriptedRater(base.replace("studies", "s")).start()
    assert task.tree.xpath("//*[@class='context']/span/text()")[0] == "Facts"
    assert definition().items.headings == {"mr": "Facts"}


def test_split_sources_are_pointed_out_before_the_study_opens(site, draft):
    base = draft(rows=item_rows(10, "abc"))
    assert "sources are split" in site.get(f"{base}design/").text

    save(site, f"{base}design/task/", items="9")

    assert "sources are split" not in site.get(f"{base}design/").text


def test_a_new_scale_starts_with_the_last_ones_levels_and_shows_even_boxes(site, draft):
    base = draft("rating-scales")

    save(site, f"{base}design/questions/2/?kind=scale", name="style", prompt="Style?")

    assert definition().question["style"].options == {1: "Very badly", 2: "", 3: "", 4: "", 5: "Very well"}
    block = Page(site.get(f"{base}preview/?page=task")).tree.xpath("//fieldset")[2]
    assert block.xpath(".//label/span/text()") == list("12345")
    assert block.xpath("p[@class='ends']/span/text()") == ["1 = Very badly", "5 = Very well"]


def test_a_controls_file_never_replaces_the_items_of_the_same_name(site, draft, run_jobs):
    base = draft()
    file = SimpleUploadedFile("mine.csv", b"text\nnonsense one\n")

    save(site, f"{base}design/controls/2/?kind=file", name="gold", expect="acceptability < 2", file=file)
    run_jobs()

    assert dict(Study.objects.get().files.values_list("name", "rows")) == {"mine.csv": 240, "mine-2.csv": 1}
    assert definition().control["gold"].file == "mine-2.csv"


def test_a_fault_late_in_the_file_stops_the_opening_with_its_row(site, draft, run_jobs):
    base = draft(rows=[*item_rows(100), {"text": "", "system": "a", "source": "z"}])

    job = site.post(f"{base}open/")["Location"]
    run_jobs()

    assert "mine.csv, row 202: the column text is empty" in site.get(job).text
    assert (Study.objects.get().state, Item.objects.count()) == ("draft", 0)


def test_a_study_file_goes_up_with_its_tables_and_comes_down_again(site, tmp_path, upload, run_jobs):
    path = write_study(tmp_path, controls=[NONSENSE])
    tables = [upload(tmp_path / "items.csv"), upload(tmp_path / "nonsense.csv")]
    base = site.post("/new/", {"file": upload(path), "tables": tables})["Location"].removesuffix("design/")
    site.post(f"{base}open/")
    run_jobs()

    text = site.get(f"{base}study.yaml").getvalue().replace(b"How good?", b"How fine?")
    site.post(f"{base}study.yaml", {"file": SimpleUploadedFile("edited.yaml", text)})

    assert "How fine?" in ScriptedRater(base.replace("studies", "s")).start()


def test_an_uploaded_study_file_cannot_read_the_servers_files(site, tmp_path, upload, run_jobs):
    path = write_study(tmp_path, items={"file": str(tmp_path / "items.csv")})
    base = site.post("/new/", {"file": upload(path)})["Location"].removesuffix("design/")

    job = site.post(f"{base}open/")["Location"]
    run_jobs()

    assert "has not been uploaded" in site.get(job).text and Item.objects.count() == 0


def test_the_preview_walks_the_raters_path_and_records_nothing(site, owner, tmp_path):
    make_study(tmp_path, owner, qualification=TEST, consent="Yes?", practice=[{"text": "t", "feedback": "f"}])
    url = "/studies/study/preview/"

    assert site.post(url, {"consent": "yes"})["Location"] == "?page=qualification"
    assert site.post(f"{url}?page=qualification")["Location"] == "?page=practice"
    task = Page(site.get(f"{url}?page=task"))
    assert len(Page(site.post(f"{url}?page=task", task.values)).errors) == 4
    assert "Thank you" in Page(site.post(f"{url}?page=task", task.filled(careful)))
    assert (Rater.objects.count(), Assignment.objects.count()) == (0, 0)


def test_a_comparison_can_be_previewed_once_its_scattered_sources_are_mapped(site, draft, run_jobs):
    base = draft(
        "pairwise",
        [{"text": f"{name} {n}", "system": name, "topic": n} for name in "ab" for n in range(150)],
    )

    save(site, f"{base}design/items/", source="topic")
    run_jobs()

    assert "Open the study" in site.get(f"{base}design/").text
    first, second = Page(site.get(f"{base}preview/?page=task")).texts[:2]
    assert first.split()[0] != second.split()[0]
