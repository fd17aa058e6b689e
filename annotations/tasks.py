"""The Celery tasks, which are domain functions under the names that messages use."""

from celery import shared_task

from annotations.domain import recovery, work

run_job = shared_task(work.run_job, name="annotations.tasks.run_job")
run_scoring_job = shared_task(work.run_scoring_job, name="annotations.tasks.run_scoring_job")
tick = shared_task(work.tick, name="annotations.tasks.tick")
tidy = shared_task(work.tidy, name="annotations.tasks.tidy")
send_recovery = shared_task(recovery.send_recovery, name="annotations.tasks.send_recovery")
