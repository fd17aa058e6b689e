"""`publish` and `crowd` as real processes, and the real worker, against the fake MTurk."""

import os
import signal
import subprocess
from decimal import Decimal

from tests.fakes.mturk import FakeMTurk
from tests.support.crowd import PAY, work_on_hits
from tests.support.server import Installation, wait_for, workers_of
from tests.support.studies import NONSENSE, careless, write_study


def installation(tmp_path, mturk):
    evalsite = Installation(tmp_path, AWS_ENDPOINT_URL_MTURK=mturk.url)
    evalsite.token = evalsite.json("user", "create", "ana")["token"]
    evalsite.json("study", "create", write_study(tmp_path, controls=[NONSENSE], pay=PAY | {"cap": "5"}))
    return evalsite


def test_publishing_shows_the_cost_and_needs_a_yes(tmp_path):
    with FakeMTurk() as mturk:
        evalsite = installation(tmp_path, mturk)
        command = [evalsite.program, "publish", "study", "--to", "mturk"]

        declined, accepted = (
            (
                subprocess.run(
                    command, env=evalsite.environment, input=answer, capture_output=True, text=True
                ),
                len(mturk.hits),
            )
            for answer in ("", "yes\n")
        )

    assert [(result.returncode, hits) for result, hits in (declined, accepted)] == [(1, 0), (0, 2)]
    for expected in ("closed MTurk for good", "Prolific and links", "0.60 USD", "7.50 USD", "1,000.00 USD"):
        assert expected in declined[0].stdout
    assert "sandbox" in declined[0].stderr


def test_a_process_killed_at_each_change_in_turn_repeats_nothing(tmp_path):
    with FakeMTurk() as mturk:
        evalsite = installation(tmp_path, mturk)
        running, killed_at, done = [], [], [0]

        def kill_twice_per_change(name, changes):
            """First before the change is made, then after it but before the reply."""
            if not changes:
                return None
            if killed_at[-2:] == [(name, done[0] - 1)] * 2 and name == "CreateHITType":
                return None  # It has no lookup, and is simply sent again.
            killed_at.append((name, done[0]))
            running[-1].kill()
            running[-1].wait()
            if killed_at.count((name, done[0])) == 1:
                return "lose request"
            done[0] += 1
            return "lose reply"

        def until_it_succeeds(*arguments):
            for _ in range(20):
                running.append(
                    subprocess.Popen(
                        [evalsite.program, *arguments], env=evalsite.environment, stdout=subprocess.DEVNULL
                    )
                )
                if running[-1].wait() != -signal.SIGKILL:
                    break
            assert running[-1].returncode == 0

        mturk.fault = kill_twice_per_change
        until_it_succeeds("publish", "study", "--to", "mturk", "--yes")
        work_on_hits(mturk, "ABAD", careless, most=1)
        until_it_succeeds("crowd", "sync", "study")
        until_it_succeeds("crowd", "bonus", "study", "1", "1.00", "--reason", "Thanks")
        mturk.fault = lambda name, changes: None
        work_on_hits(mturk, "AGOOD")
        status = evalsite.json("crowd", "sync", "study")

    assert {name for name, _ in killed_at} == {
        "CreateQualificationType",
        "CreateHITType",
        "CreateHITWithHITType",
        "ApproveAssignment",
        "CreateAdditionalAssignmentsForHIT",
        "SendBonus",
    }
    assert [hit["public"]["MaxAssignments"] for hit in mturk.hits.values()] == [2, 1] and len(
        mturk.bonuses
    ) == 1
    assert Decimal(status["paid"]) == 1000 - mturk.balance == Decimal("2.10")
    assert evalsite.json("study", "export", "study", "--all", "--out", "all.csv")["rows"] == 15


def test_the_worker_collects_and_pays_unasked_even_when_killed_while_paying(tmp_path):
    with FakeMTurk() as mturk:
        evalsite = installation(tmp_path, mturk)
        evalsite.json("publish", "study", "--to", "mturk", "--yes")
        work_on_hits(mturk, "AWORKERID")
        evalsite.json("study", "resume", "study")  # So that the first sync is not half a minute away.

        def kill_the_worker(name, changes):
            if name == "ApproveAssignment" and not mturk.payments:
                for pid in workers_of(evalsite.process):
                    os.kill(pid, signal.SIGKILL)
                return "lose reply"

        mturk.fault = kill_the_worker
        # With a second web process, `workers_of` would have that killed too, perhaps in mid-request.
        with evalsite.serving("serve", "--processes", "1"), evalsite.api(evalsite.token) as api:
            wait_for(lambda: api.get("studies/study/campaign/").json()["paid"] == "0.60", 180)
            assert api.get("studies/study/").json()["state"] == "complete"

    assert mturk.requests.count("ApproveAssignment") == 2 and "evalsite.worker stopped" in evalsite.log
    stored = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert b"AWORKERID" in stored and b"dummy-secret-key" not in stored and b"dummy-key-id" not in stored
