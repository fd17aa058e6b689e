"""The Celery tasks, which are domain functions under the names that messages use."""

from annotations.domain import work
from evalsite.celery import app

run_job = app.task(work.run_job, name="annotations.tasks.run_job")
run_scoring_job = app.task(work.run_scoring_job, name="annotations.tasks.run_scoring_job")
tick = app.task(work.tick, name="annotations.tasks.tick")
tidy = app.task(work.tidy, name="annotations.tasks.tidy")
