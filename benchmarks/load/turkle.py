"""Turkle under gunicorn, as its administration guide says, with the next task accepted automatically.

Its package has no Django project, so one is written here, with DEBUG off and no request log.
"""

import os
import re
import secrets
from urllib.parse import unquote, urlsplit

from benchmarks.load.browser import HOST, RequestFailed
from benchmarks.load.study import write_csv
from benchmarks.load.tool import NoTaskLeft, Rater, Tool, rater_name

PASSWORD = secrets.token_hex(8)
ACCEPT_NEXT = "/batch/1/accept_next_task/"
_FRAME = re.compile(rb'<iframe src="([^"]+)"')

_URLS = """
from django.contrib import admin
from django.urls import include, path

urlpatterns = [
    path("admin/", admin.site.urls),
    path("", include("django.contrib.auth.urls")),
    path("", include("turkle.urls")),
]
"""
_SET_UP = """
from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import User
from django.core.management import call_command
from turkle.models import Batch, Project

call_command("migrate", verbosity=0)
User.objects.bulk_create([User(username=name, password=make_password({password!r})) for name in {names!r}])
project = Project(name="Load", html_template={template!r}, assignments_per_task={raters_per_task})
project.clean()
project.save()
Batch.objects.create(name="Load", project=project, assignments_per_task={raters_per_task})
"""
# One transaction, as on its upload page. Its API commits each row, which is slower.
_IMPORT = """
from django.db import transaction
from turkle.models import Batch

with transaction.atomic(), open("items.csv", newline="") as file:
    Batch.objects.get().create_tasks_from_csv(file)
"""
_COUNT = """
from turkle.models import TaskAssignment

print(sum(len(each.answers) == {ratings} for each in TaskAssignment.objects.filter(completed=True)))
"""


class TurkleRater(Rater):
    async def arrive(self) -> None:
        self.assignment = None
        await self.browser.get("/login/")
        if not (await self._post("/login/", {"username": self.name, "password": PASSWORD})).location:
            raise RequestFailed("sign-in refused")

    async def do_task(self, scores: list[int]) -> None:
        # After a failure the rater returns to the task that they hold.
        self.assignment = self.assignment or await self._accept()
        frame = (await self.browser.get(self.assignment)).find(_FRAME)
        if frame is None:
            raise RequestFailed("no task on the page")
        await self.browser.get(frame.replace("&amp;", "&"))
        reply = await self._post(self.assignment, {f"quality{n}": score for n, score in enumerate(scores)})
        if reply.location != ACCEPT_NEXT:
            raise RequestFailed("answers refused")
        self.assignment = None
        self.acknowledged += 1

    async def _accept(self) -> str:
        reply = await self.browser.get(ACCEPT_NEXT)
        if "/assignment/" in reply.location:
            return reply.location
        if b"No more Tasks" in (await self.browser.follow(reply)).body:
            raise NoTaskLeft
        raise RequestFailed("database busy")

    async def _post(self, path: str, fields: dict):
        token = self.browser.cookies["csrftoken"]
        return await self.browser.post_form(path, fields | {"csrfmiddlewaretoken": token})


class Turkle(Tool):
    package = "turkle"
    rater = TurkleRater

    def load(self) -> float:
        study = self.study
        self.environment |= {"DJANGO_SETTINGS_MODULE": "site_settings"}
        settings = "".join(f"{name} = {value!r}\n" for name, value in self._settings().items())
        (self.folder / "site_settings.py").write_text(settings)
        (self.folder / "site_urls.py").write_text(_URLS)
        columns = [f"text{place}" for place in range(study.items_in_a_row)]
        write_csv(
            self.folder / "items.csv", columns, ([each["text"] for each in row] for row in study.rows())
        )
        set_up = _SET_UP.format(
            password=PASSWORD,
            names=[rater_name(seat, turn) for seat in range(study.raters) for turn in range(self.turns)],
            template="".join(map(_question, range(study.items_in_a_row))),
            raters_per_task=study.raters_per_task,
        )
        self.run(*_in_django(set_up))
        return self.timed(*_in_django(_IMPORT))

    def start(self) -> None:
        # On SQLite, the guide's command with its one worker: more would meet "database is locked".
        workers = os.cpu_count() + 1 if self.database_url else 1
        options = ["--bind", f"{HOST}:{self.port}", "--workers", workers]
        self.serve(
            "-m", "gunicorn", *options, "django.core.wsgi:get_wsgi_application()", ready_path="/login/"
        )

    def stored_tasks(self) -> int:
        return int(self.run(*_in_django(_COUNT.format(ratings=self.study.items_in_a_row))))

    def _settings(self) -> dict:
        contrib = ["admin", "auth", "contenttypes", "sessions", "messages", "staticfiles"]
        processors = [
            "django.template.context_processors.request",
            "django.contrib.auth.context_processors.auth",
            "django.contrib.messages.context_processors.messages",
            "turkle.utils.turkle_vars",
        ]
        return {
            "SECRET_KEY": secrets.token_hex(32),
            "ALLOWED_HOSTS": [HOST],
            "ROOT_URLCONF": "site_urls",
            "STATIC_URL": "/static/",
            "USE_TZ": True,
            "DEFAULT_AUTO_FIELD": "django.db.models.AutoField",
            "DATABASES": {"default": self._database() | {"CONN_MAX_AGE": 600}},
            "INSTALLED_APPS": [
                "turkle",
                "guardian",
                "djaa_list_filter2",
                "rest_framework",
                "rest_framework.authtoken",
                *(f"django.contrib.{name}" for name in contrib),
            ],
            "MIDDLEWARE": [
                "django.contrib.sessions.middleware.SessionMiddleware",
                "django.middleware.csrf.CsrfViewMiddleware",
                "django.contrib.auth.middleware.AuthenticationMiddleware",
                "django.contrib.messages.middleware.MessageMiddleware",
            ],
            "TEMPLATES": [
                {
                    "BACKEND": "django.template.backends.django.DjangoTemplates",
                    "APP_DIRS": True,
                    "OPTIONS": {"context_processors": processors},
                }
            ],
            "AUTHENTICATION_BACKENDS": [
                "django.contrib.auth.backends.ModelBackend",
                "guardian.backends.ObjectPermissionBackend",
            ],
            # Signing in is not measured, so it need not be slow.
            "PASSWORD_HASHERS": ["django.contrib.auth.hashers.MD5PasswordHasher"],
            "TURKLE_AUTO_ACCEPT_DEFAULT": True,
        }

    def _database(self) -> dict:
        if not self.database_url:
            return {"ENGINE": "django.db.backends.sqlite3", "NAME": str(self.folder / "db.sqlite3")}
        url = urlsplit(self.database_url)
        return {
            "ENGINE": "django.db.backends.postgresql",
            "NAME": url.path.lstrip("/"),
            "USER": unquote(url.username or ""),
            "PASSWORD": unquote(url.password or ""),
            "HOST": url.hostname or "",
            "PORT": url.port or "",
        }


def _in_django(code: str) -> tuple[str, str]:
    return "-c", f"import django\ndjango.setup()\n{code}"


def _question(place: int) -> str:
    option = '<label><input type="radio" name="quality{0}" value="{1}" required>{1}</label>'
    return f"<p>${{text{place}}}</p>" + "".join(option.format(place, score) for score in range(1, 6))
