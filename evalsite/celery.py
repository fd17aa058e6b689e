"""The Celery app. `celery -A evalsite.celery worker [-Q scoring]` starts a further worker."""

import os

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "evalsite.settings")

TICK_SECONDS = 2

app = Celery("evalsite", include=["annotations.tasks"])
app.config_from_object("django.conf:settings", namespace="CELERY")
app.conf.update(
    task_ignore_result=True,
    task_publish_retry=False,
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    worker_enable_remote_control=False,
    worker_hijack_root_logger=False,
    worker_prefetch_multiplier=0,
    beat_scheduler="celery.beat:Scheduler",  # In memory: the jobs themselves are in the database.
    beat_max_loop_interval=0.25,  # It notices a shutdown only between sleeps.
    beat_schedule={
        "tick": {"task": "annotations.tasks.tick", "schedule": TICK_SECONDS},
        "tidy": {"task": "annotations.tasks.tidy", "schedule": 600},
    },
)
