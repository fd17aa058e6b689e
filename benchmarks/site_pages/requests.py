"""What is timed: every address that can be read, and a researcher's changes in an order that works."""

import re

from django.core.files.uploadedfile import SimpleUploadedFile

from annotations.domain import work
from annotations.domain.drafts import copy_study
from annotations.domain.results import refresh_results
from annotations.models import Job, Study
from tests.support.raters import Page, ScriptedRater
from tests.support.routes import routes


def reads(study, owner):
    """Every route that a GET can read, by its pattern, and the far ends of the long lists."""
    refresh_results(study)
    job = work.request_export(study, "csv", everything=False, author_id=owner.pk)
    work.run_job(job.pk)
    last = study.assignments.latest("pk").pk
    values = {"slug": study.slug, "name": "r0001", "index": 0, "number": 1, "part": "task"}
    found = {}
    asks_a_marketplace = ("offer/", "<slug:market>/")
    for route in (
        route
        for route in routes()
        if "studies/<slug:slug>/" in route and not route.endswith(asks_a_marketplace)
    ):
        known = values | ({"part": "questions"} if "index" in route else {})
        row = (
            last
            if "assignments" in route
            else study.campaign.submissions.last().pk
            if "submissions" in route
            else job.pk
        )
        found[route] = "/" + re.sub(r"<\w+:(\w+)>", lambda match: str(known.get(match[1], row)), route)  # noqa: B023
    site, api, draft = (
        f"/studies/{study.slug}/",
        f"/api/v1/studies/{study.slug}/",
        copy_study(study, owner).slug,
    )
    found |= {
        "home": "/",
        "new study": "/new/",
        "account": "/account/",
        "api studies": "/api/v1/studies/",
        "api templates": "/api/v1/templates/",
        "api schema": "/api/v1/schema/",
        "rater: welcome": f"/s/{study.slug}/?id=newcomer",
        "items, last page": f"{site}items/?after={study.item_count - 50}",
        "items, by id": f"{site}items/?id={study.item_count}",
        "items of a control": f"{site}items/?control=nonsense",
        "a control": f"{site}items/{study.item_count + 1}/",
        "raters, doubtful": f"{site}raters/?doubtful=yes",
        "preview of a task": f"{site}preview/?page=task",
        "api ratings, last page": f"{api}ratings/?all=true&after={last - 12}",
        "api flagged tasks": f"{api}tasks/?flagged=true",
        "api a rater's assignments": f"{api}assignments/?rater=r0001",
        "draft: design": f"/studies/{draft}/design/",
        "draft: plan": f"/studies/{draft}/plan/",
        "draft: columns": f"/studies/{draft}/design/items/",
        "draft: preview": f"/studies/{draft}/preview/?page=task",
    }
    return {name.replace("studies/<slug:slug>", "…"): url for name, url in found.items()}


def changes(client, study, folder):
    """Yields a name and a function to time. What stands between the yields is not timed."""
    site, api = f"/studies/{study.slug}/", f"/api/v1/studies/{study.slug}/"

    def post(url, **data):
        return lambda: client.post(url, data)

    def send(method, url, **data):
        return lambda: getattr(client, method)(url, data, content_type="application/json")

    def save(url, **typed):
        form = Page(client.get(url)).tree.xpath("//main//form")[0]
        return post(url, **dict(form.form_values()) | typed)

    def file(name, content=None):
        return SimpleUploadedFile(name, content or (folder / name).read_bytes())

    def worker():
        for job in Job.objects.filter(state=Job.State.QUEUED, kind__in=("upload", "open", "export")):
            work.run_job(job.pk)
            job.refresh_from_db()
            assert job.state == Job.State.DONE, job.message

    yield "create from a template", post("/new/", template="rating-scales", title="New")
    yield "delete a draft", post(f"/studies/{Study.objects.latest('pk').slug}/delete/")
    yield "copy", post(f"{site}copy/")
    draft = f"/studies/{Study.objects.latest('pk').slug}/"
    yield "upload items", post(f"{draft}upload/", file=file("items.csv"))
    yield "worker: read the upload", worker
    yield "save columns", save(f"{draft}design/items/")
    worker()
    yield "save a question", save(f"{draft}design/questions/0/", prompt="Is it good?")
    yield "apply a study file", post(f"{draft}study.yaml", file=file("study.yaml"))
    worker()
    yield "open", post(f"{draft}open/")
    yield "worker: open", worker
    rater = ScriptedRater(draft.replace("studies", "s"))
    rater.client.defaults["HTTP_HOST"] = "localhost"
    rater.get()
    yield "rater: start a task", rater.post
    yield "rater: hand it in", lambda: rater.hand_in(lambda _: dict.fromkeys(study.definition.question, 1))
    yield "make 100 personal links", post(f"{draft}invitations/", names="\n".join(map(str, range(100))))
    yield "reword an open study", save(f"{site}design/questions/0/", prompt="Is it good?")
    yield "pause", post(f"{site}pause/")
    yield "resume", post(f"{site}resume/")
    assignment, control = study.assignments.first().pk, study.item_count + 1
    for what, path, actions in (
        ("a rater", "raters/r0001/", ("exclude", "restore")),
        ("an assignment", f"assignments/{assignment}/", ("exclude", "restore")),
        ("a control", f"items/{control}/", ("suspend", "reinstate")),
    ):
        for action in actions:
            yield f"{action} {what}", post(site + path, action=action, reason="A trial")
    yield "erase a rater", post(f"{site}raters/r0002/erase/", sure="yes", paid="yes")
    yield "ask for an export", post(f"{site}exports/", format="csv")
    yield "worker: export", worker
    yield "invite a colleague", post(f"{site}sharing/", action="invite", role="viewer")
    yield (
        "api create",
        send("post", "/api/v1/studies/", **study.definition.to_data() | {"slug": f"{study.slug}-2"}),
    )
    rows = [{"text": f"new {number}", "system": "s00"} for number in range(1000)]
    yield "api add 1,000 rows", send("post", f"{api}items/", rows=rows)
    Job.objects.filter(state=Job.State.QUEUED).delete()
    yield "api reword", send("patch", api, title="Another title")
    yield "api more ratings", send("patch", api, task={"ratings": study.definition.task.ratings + 1})
