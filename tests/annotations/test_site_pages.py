"""Every page of the site, on hostile text and at two sizes."""

from django.db import connection
from django.test.utils import CaptureQueriesContext
from lxml import html

from annotations.domain import review
from annotations.domain.drafts import starter_definition
from annotations.domain.raters import invite_raters
from annotations.domain.results import report_folder
from annotations.domain.studies import create_draft
from annotations.models import Study
from tests.support.raters import ScriptedRater
from tests.support.studies import NONSENSE, careful, careless, make_study

HOSTILE = """<x-evil a="b">'"></textarea></title><script>evil()</script> {{ 7*7 }} $x_1$ \\input{evil}"""


def crawl(site, start):
    """Follow the site's own links, one address of each shape. Gives each shape's page and query count."""
    found, waiting = {}, [start]
    while waiting:
        url = waiting.pop(0)
        shape = "".join(character for character in url.removeprefix(start) if not character.isdigit())
        if shape in found:
            continue
        with CaptureQueriesContext(connection) as queries:
            response = site.get(url)
        assert response.status_code == 200, url
        found[shape] = (response.getvalue(), len(queries))
        if not response.streaming:
            links = html.fromstring(response.text).xpath("//a/@href")
            links = [url.split("?")[0] + link if link.startswith("?") else link for link in links]
            waiting += [link for link in links if link.startswith(start) and "/publish/" not in link]
    return found


def test_everyones_text_stays_text(tmp_path, owner, site, run_jobs):
    rows = [
        {
            "text": f"{HOSTILE} {n}",
            "system": f"{HOSTILE}{n % 2}",
            "source": f"{HOSTILE}{n // 2}",
            HOSTILE: HOSTILE,
        }
        for n in range(8)
    ]
    options = {"x" + HOSTILE: HOSTILE, "b": "b"}
    study = make_study(
        tmp_path,
        owner,
        rows=rows,
        title=HOSTILE,
        instructions=HOSTILE,
        items={"file": "items.csv", "context": [HOSTILE]},
        wording={"submit": HOSTILE, "progress": HOSTILE, "remove": HOSTILE},
        controls=[{"name": HOSTILE[:60], "kind": "repeat"}],
        questions=[
            {"name": "quality", "prompt": HOSTILE, "hint": HOSTILE, "options": {1: HOSTILE, 3: "c", 5: "b"}},
            {"name": "tone", "type": "choice", "prompt": "T", "options": options},
            {"name": "errors", "type": "spans", "prompt": "E", "categories": options},
            {"name": "note", "type": "text", "prompt": "N"},
        ],
    )
    rater = ScriptedRater()
    pages = [
        rater.get().source,
        rater.start().source,
        rater.post(rater.page.values | {"1-note": HOSTILE}).source,
    ]
    given = {"tone": "x" + HOSTILE, "errors": f"1-3 x{HOSTILE}", "note": HOSTILE}
    rater.do_all(lambda text: given | {"quality": 5 if int(text[-1]) % 2 else 1})
    rater.client.post("/s/study/?problem", {"text": HOSTILE})
    [invited] = invite_raters(study, [HOSTILE])
    review.rule_on_rater(study, invited, exclude=True, grounds=review.Grounds(HOSTILE, owner.pk))
    run_jobs()

    crawled = crawl(site, "/studies/study/")

    assert {
        "results/",
        "items//",
        "assignments//",
        "problems/",
        "decisions/",
        "design/questions//",
    } <= crawled.keys()
    data = site.get("/studies/study/raters/r0001/data.json")
    assert (data["Content-Type"], data["Content-Disposition"][:10]) == ("application/json", "attachment")
    files = (".zip", ".yaml", ".csv", ".json")
    pages += [page.decode() for shape, (page, _) in crawled.items() if not shape.endswith(files)]
    for page in [*pages, site.get("/").text]:
        assert not html.fromstring(page).xpath("//x-evil | //script[not(@src)]")
    assert "evil()" in html.fromstring(crawled["results/"][0]).text_content()
    for path in report_folder(study).rglob("*.tex"):
        assert "\\input{evil}" not in path.read_text(encoding="utf-8")


def test_the_list_of_studies_is_paged_from_the_newest(owner, site):
    definition = starter_definition("pairwise")
    for number in range(50):
        create_draft(definition.model_copy(update={"title": str(number), "slug": f"s{number}"}), owner)

    def titles_and_links(query):
        tree = html.fromstring(site.get(f"/{query}").text)
        return list(map(int, tree.xpath("//h2/a/text()"))), tree.xpath("//nav[@aria-label='Pages']/a/@href")

    first, [onwards] = titles_and_links("")
    second, [back] = titles_and_links(onwards)

    assert first + second == list(range(49, -1, -1)) and titles_and_links(back)[0] == first


def test_no_page_needs_more_queries_in_a_larger_study(tmp_path, owner, site, run_jobs):
    counts = []
    for slug, sources, raters in (("small", 8, 2), ("large", 120, 60)):
        make_study(tmp_path, owner, slug=slug, sources=sources, controls=[NONSENSE], task={"ratings": 2})
        for number in range(raters):
            ScriptedRater(f"/s/{slug}/").do_task(careful if number % 2 else careless)
        invite_raters(Study.objects.get(slug=slug), [f"person {number}" for number in range(raters)])
        run_jobs()
        counts.append({shape: count for shape, (_, count) in crawl(site, f"/studies/{slug}/").items()})

    small, large = counts
    assert len(small) > 25
    assert {shape: count for shape, count in large.items() if count > small.get(shape, small["items/"])} == {}
