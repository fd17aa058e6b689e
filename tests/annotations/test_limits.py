"""What is refused past each limit in docs/limits.md."""

import io
import json
import socket
import threading
import zipfile

import pytest
from django.core import mail
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from openpyxl import Workbook
from waitress import wasyncore
from waitress.channel import HTTPChannel
from waitress.server import create_server

from analysis import table_limits
from analysis.errors import InputError
from analysis.tables import read_table, table_parts
from annotations.definition.study_file import read_study_file
from annotations.design import items, tasks
from annotations.domain import accounts, attempts, drafts, work
from annotations.domain.files import keep_file
from annotations.domain.opening import add_items
from annotations.models import Attempt, Study
from evalsite.body_limit import LimitedRequest
from evalsite.wsgi import application
from tests.support.studies import NONSENSE, item_rows, make_study, write_rows

PASSWORD = "a long enough password"


@pytest.fixture
def ana():
    return accounts.create_user("ana", "ana@example.org", PASSWORD)


def sign_in(password, name="ana", address="192.0.2.1", browser=None):
    sent = {"username": name, "password": password}
    return (browser or Client()).post("/sign-in/", sent, REMOTE_ADDR=address)


@pytest.mark.parametrize("name", ["ANA", "nobody"])
def test_the_eleventh_guess_is_refused_whether_or_not_the_account_exists(ana, name):
    assert {sign_in("wrong", name).status_code for _ in range(10)} == {200}

    refused = sign_in(PASSWORD, name.lower())

    assert refused.status_code == 429 and "try again in 15 minutes" in refused.text
    assert sign_in(PASSWORD, address="198.51.100.7").status_code == 302


def test_waiting_helps_however_often_one_was_refused_meanwhile(ana, later):
    for minute in range(20):
        sign_in("wrong")
        later(minute >= 10)
    later(6)

    assert sign_in(PASSWORD).status_code == 302
    work.tidy()
    assert not Attempt.objects.exists()


def test_right_passwords_are_not_counted(ana):
    assert {sign_in(PASSWORD).status_code for _ in range(11)} == {302}


def test_one_network_cannot_try_name_after_name(ana, monkeypatch):
    monkeypatch.setattr(attempts, "MOST_FAILURES_OF_A_NETWORK", 3)

    assert [sign_in("wrong", f"user{n}").status_code for n in range(4)] == [200, 200, 200, 429]


def test_guesses_from_many_networks_do_not_lock_the_researcher_out(ana, monkeypatch):
    monkeypatch.setattr(attempts, "MOST_FAILURES_FOR_A_NAME", 3)
    own, colleagues = Client(), Client()
    sign_in(PASSWORD, browser=own)
    sign_in(PASSWORD, accounts.create_user("ben", password=PASSWORD).username, browser=colleagues)

    guesses = [sign_in("wrong", address=f"203.0.113.{n}").status_code for n in range(4)]

    assert guesses == [200, 200, 200, 429]
    assert sign_in(PASSWORD, browser=colleagues).status_code == 429
    assert sign_in(PASSWORD, browser=own).status_code == 302
    assert Client().get(f"/sign-in/{accounts.new_link(accounts.SIGN_IN_LINKS_LAST, user=ana)}/").url == "/"
    assert [sign_in("wrong", browser=own).status_code for _ in range(11)] == [200] * 10 + [429]


def test_of_two_processes_that_see_room_for_one_more_guess_only_one_gets_it(ana, monkeypatch):
    monkeypatch.setattr(attempts, "MOST_FAILURES", 1)
    create, statuses = Attempt.objects.bulk_create, []

    def after_the_other(rows):
        monkeypatch.setattr(Attempt.objects, "bulk_create", create)
        statuses.append(sign_in("wrong").status_code)
        return create(rows)

    monkeypatch.setattr(Attempt.objects, "bulk_create", after_the_other)
    statuses.append(sign_in(PASSWORD).status_code)

    assert statuses == [200, 429]


def test_an_attempt_keeps_neither_the_address_nor_what_was_typed():
    sign_in("wrong", "my-secret")

    stored = repr(list(Attempt.objects.values()))
    assert Attempt.objects.exists() and "192.0.2" not in stored and "secret" not in stored


def test_recovery_is_limited_for_each_account_and_each_network(ana, mail_worker, later):
    statuses = []
    for _ in range(21):
        statuses.append(Client().post("/recover/", {"account": "ana"}).status_code)
        mail_worker()
        later(2)

    assert (statuses, len(mail.outbox)) == ([302] * 20 + [429], 5)


@pytest.fixture
def small_requests(settings):
    settings.DATA_UPLOAD_MAX_MEMORY_SIZE, settings.MOST_UPLOAD_BYTES = 2000, 10_000


def table_of(size):
    return {"file": SimpleUploadedFile("items.csv", b"text\n" + b"words\n" * (size // 6))}


def test_only_a_researcher_may_upload_much(owner, site, api, small_requests):
    slug = drafts.draft_from_starter("acceptability", "", owner).slug
    page, route = f"/studies/{slug}/upload/", f"/api/v1/studies/{slug}/files/"
    forger = Client(HTTP_AUTHORIZATION="Token made-up")
    forger.cookies["evalsite_session"] = "a" * 32

    assert site.post(page, table_of(5000)).status_code == 302
    assert api.post(route, table_of(5000), format="multipart").status_code == 202
    for refused in (
        site.post(page, table_of(11_000)),
        *(Client().post(path, table_of(5000)) for path in (page, "/sign-in/", f"/s/{slug}/")),
        Client(HTTP_COOKIE=f"evalsite_session={'a' * 32}").post(page, table_of(5000)),
    ):
        assert refused.status_code == 413 and "<h1>That is too large" in refused.text
    for refused in (
        api.post(route, table_of(11_000), format="multipart"),
        api.post("/api/v1/studies/", {"title": "x" * 5000}),
        forger.post(route, table_of(5000)),
    ):
        assert refused.status_code == 413 and "at most 0.01 MB" in refused.json()["detail"]


@pytest.mark.parametrize(
    "rest",
    [
        b"Content-Length: 5000\r\n\r\n",
        b"Content-Length: 5000\r\nExpect: 100-continue\r\n\r\n",
        b"Transfer-Encoding: chunked\r\n\r\n1388\r\n" + b"x" * 3000,
    ],
    ids=["declared", "expecting", "chunked"],
)
def test_the_server_refuses_a_stranger_without_waiting_for_the_body(small_requests, monkeypatch, rest):
    monkeypatch.setattr(HTTPChannel, "parser_class", LimitedRequest)
    channels = {}
    server = create_server(application, map=channels, host="127.0.0.1", port=0, threads=1)
    done = threading.Event()

    def serve():
        while not done.is_set():
            wasyncore.loop(0.02, map=channels, count=1)

    thread = threading.Thread(target=serve)
    thread.start()
    try:
        with socket.create_connection(("127.0.0.1", int(server.effective_port)), timeout=60) as client:
            client.sendall(b"POST /api/v1/studies/ HTTP/1.1\r\nContent-Type: multipart/form-data\r\n" + rest)
            head, _, body = client.makefile("rb").read().partition(b"\r\n\r\n")
    finally:
        done.set()
        thread.join()
        server.task_dispatcher.shutdown()
        server.close()

    assert head.startswith(b"HTTP/1.1 413") and "signed in" in json.loads(body)["detail"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("lines.csv", lambda: "text\n" + "\n" * 20_000_001, "at most 20,000,000 lines"),
        ("long.csv", lambda: "text\n" + "," * 22_000_000, "line 2: a line may be at most 20 MB"),
        ("wide.csv", lambda: "a," * 50_001, "line 1: a table may have at most 50,000 columns"),
        ("ragged.csv", lambda: ("a," * 9999 + "a\n") * 60 + "\n" * 60_000, "limit of 500,000,000 cells"),
        ("keys.jsonl", lambda: "".join(f'{{"k{n}": 1}}\n' for n in range(10**3)) + "\n" * 10**6, "cells"),
    ],
)
def test_a_table_that_would_fill_the_memory_is_refused(tmp_path, name, content, message):
    (tmp_path / name).write_text(content())

    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read_table(tmp_path / name)


def test_a_table_that_is_streamed_may_be_longer(tmp_path, monkeypatch):
    monkeypatch.setattr(table_limits, "MOST_BYTES", 100)
    path = write_rows(tmp_path / "items.csv", item_rows(10))

    assert sum(map(len, table_parts(path)())) == 20
    with pytest.raises(InputError, match="a table may be at most"):
        read_table(path)


def workbook(path, change):
    book, saved = Workbook(), io.BytesIO()
    book.active.append(["text"])
    book.save(saved)
    with zipfile.ZipFile(saved) as old, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b"</sheetData>", change + b"</sheetData>"))
    return path


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda: b" " * 21_000_000, "unpacks to 21 MB"),
        (lambda: b'<row r="999999999"><c><v>1</v></c></row>', "a sheet may have at most"),
        (lambda: b'<row r="5001"><c><v>1</v></c></row>', "at most 5,000 rows"),
        (lambda: b'<row r="4000"><c r="XFD4000"><v>1</v></c></row>', "stray cells"),
    ],
)
def test_a_small_workbook_cannot_unfold_into_a_huge_one(tmp_path, monkeypatch, change, message):
    monkeypatch.setattr(table_limits, "MOST_SHEET_ROWS", 5000)

    with pytest.raises(InputError, match=message):
        read_table(workbook(tmp_path / "items.xlsx", change()))


def test_additions_count_towards_the_items_of_a_study(tmp_path, monkeypatch):
    monkeypatch.setattr(items, "MOST_ITEMS", 9)
    study = make_study(tmp_path)
    more = keep_file(write_rows(tmp_path / "more.csv", item_rows(1, first=5)))

    with pytest.raises(InputError, match="that makes 10 items, but a study may have at most 9"):
        add_items(study, "more.csv", more, None)


def test_controls_cannot_multiply_without_end(tmp_path, monkeypatch):
    monkeypatch.setattr(tasks, "MOST_CONTROL_PLACES", 3)

    with pytest.raises(InputError, match="would hold 4 controls"):
        make_study(tmp_path, controls=[NONSENSE | {"per_task": 2}])
    assert not Study.objects.exists()


@pytest.mark.parametrize(("column", "most"), [("text", 30_000), ("note", 1_000_000)])
def test_a_cell_of_an_item_has_a_longest_length(tmp_path, column, most):
    rows = [{"text": "a", "note": "b"} | {column: "x" * length} for length in (most, most + 1)]

    with pytest.raises(InputError, match=f"row 3: the column {column} has over {most:,} characters"):
        make_study(tmp_path, rows=rows)


LAUGHS = ", ".join(f"&k{n} [{', '.join([f'*k{n - 1}' if n else 'x'] * 10)}]" for n in range(12))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a: " + "[" * 500_000, "10 levels deep"),
        (f"a: &long {'x' * 50_000}\nb: [{'*long, ' * 50}]", "2,000,000 characters"),
        (f"? [{LAUGHS}]\n: 1", "put quotes around"),
        ("#" * 1_000_001, "at most 1 MB"),
    ],
    ids=["deep", "long aliases", "aliases as a name", "large"],
)
def test_a_study_file_cannot_unfold_into_a_huge_one(content, message):
    with pytest.raises(InputError, match=message):
        read_study_file(content.encode(), "study.yaml")
