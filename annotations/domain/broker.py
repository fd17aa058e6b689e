"""Messages to the worker."""

import logging
from functools import cache
from typing import Any

logger = logging.getLogger(__name__)

MAIN_QUEUE, SCORING_QUEUE = "celery", "scoring"
"""Language models run in a worker of their own, where nothing else waits for them."""


def send(task: str, *arguments: object, queue: str = MAIN_QUEUE) -> bool:
    """Ask for one of `annotations.tasks`. False if the broker is out, which is never waited for."""
    from kombu.exceptions import KombuError

    try:
        _sender().send_task(
            f"annotations.tasks.{task}", arguments, queue=queue, ignore_result=True, retry=False
        )
    except (KombuError, OSError) as error:
        logger.warning("A message (%s) was not sent, as the broker is out (%s)", task, error)
        return False
    return True


@cache
def _sender() -> Any:
    """Sending needs only the broker's settings, and none of the tasks."""
    from celery import Celery

    sender = Celery(set_as_current=False)
    sender.config_from_object("django.conf:settings", namespace="CELERY")
    return sender
