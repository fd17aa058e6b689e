"""A large study's analysis runs in a process that gives way to raters."""

import json
import os
import sys

import pytest

from annotations.domain.idle import when_idle
from tests.support.server import Installation
from tests.support.studies import write_study

RATE_AND_ANALYSE = """
import json
from annotations.domain import assignments, raters, results
from annotations.models import Study

study = Study.objects.get()
for key in "abc":
    rater = raters.start(study, None, key, agreed=True)
    while task := assignments.claim(study, rater):
        assignments.submit(study, task, {f"{at}-quality": [str(at + (key == "a"))] for at in range(1, 5)})

def outcome():
    results.refresh_results(study)
    return [results.findings(study), list(study.raters.order_by("pk").values_list("evidence"))]

usual, results.RATINGS_TO_YIELD = results.RATINGS_TO_YIELD, 0
apart = outcome()
results.RATINGS_TO_YIELD = usual
print(json.dumps([apart, outcome()]))
"""


@pytest.fixture(autouse=True)
def own_settings(monkeypatch):
    monkeypatch.setenv("DJANGO_SETTINGS_MODULE", "evalsite.settings")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has this policy")
def test_only_the_other_process_is_put_last():
    assert when_idle(os.sched_getscheduler, 0) == os.SCHED_IDLE != os.sched_getscheduler(0)


def test_its_error_is_raised_in_the_caller():
    with pytest.raises(FileNotFoundError):
        when_idle(os.stat, "/no/such/file")


def test_it_finds_what_the_worker_itself_would(tmp_path):
    evalsite = Installation(tmp_path)
    evalsite.json("study", "create", write_study(tmp_path, task={"ratings": 3}))

    done = evalsite.run("shell", "--verbosity", "0", "--command", RATE_AND_ANALYSE)

    assert done.stderr == ""  # It would warn if the other process had failed.
    apart, here = json.loads(done.stdout)
    assert apart == here and apart[0]["questions"]["quality"]["ratings"] == 24
