from datetime import timedelta

import pytest
from celery import Celery
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django.utils import timezone
from rest_framework.test import APIClient

from annotations import tasks
from annotations.domain import accounts, work
from annotations.markets import panel, prolific
from annotations.models import Job
from tests.fakes.tunnel import HOST


@pytest.fixture(autouse=True)
def database(db, settings, tmp_path):
    settings.HOME = tmp_path / "home"
    settings.HOME.mkdir()


@pytest.fixture
def later(monkeypatch):
    """Moves the clock on."""

    def move(minutes):
        now = timezone.now
        monkeypatch.setattr(timezone, "now", lambda: now() + timedelta(minutes=minutes))

    return move


@pytest.fixture
def owner():
    return accounts.create_user("owner")


@pytest.fixture
def site(owner):
    client = Client()
    client.force_login(owner)
    return client


@pytest.fixture
def api(owner):
    client = APIClient(HTTP_AUTHORIZATION=f"Token {accounts.new_api_token(owner)}")
    client.default_format = "json"
    return client


@pytest.fixture
def run_jobs():
    """Does here what the worker would. tests/evalsite and tests/browser use the real worker."""

    def run():
        work.tick()
        for run_job in (work.run_job, work.run_scoring_job):
            for job in Job.objects.filter(state=Job.State.QUEUED).order_by("pk"):
                run_job(job.pk)

    return run


@pytest.fixture
def mail_worker(monkeypatch, settings):
    """Turns mail on. Calling it does what the worker would with the messages that it was sent."""
    settings.EMAIL_HOST, sent = "127.0.0.1", []
    monkeypatch.setattr(Celery, "send_task", lambda _, name, arguments, **__: sent.append((name, arguments)))

    def run():
        while sent:
            name, arguments = sent.pop(0)
            getattr(tasks, name.removeprefix("annotations.tasks."))(*arguments)

    return run


@pytest.fixture
def upload():
    return lambda path: SimpleUploadedFile(path.name, path.read_bytes())


@pytest.fixture
def public(monkeypatch, settings):
    """These tests have no server for the address to lead to. tests/browser goes through a tunnel."""
    settings.PUBLIC_URL = f"https://{HOST}"
    for module in (panel, prolific):
        monkeypatch.setattr(module, "require_reachable", lambda: None)
