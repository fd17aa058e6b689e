"""A study that stops early buys places a round at a time."""

from annotations.domain.campaigns import make_offer, sync
from annotations.models import Study
from tests.support.crowd import PAY, do_sitting, publish, work_on_hits
from tests.support.stopping import by_quality, early_study, run_worker

QUALITIES = {"a": 2.8, "b": 3.3}


def is_open():
    run_worker()
    assert sync(Study.objects.get()) == []
    return Study.objects.get().state == "open"


def test_on_mturk(tmp_path, mturk):
    study, answer = early_study(tmp_path, QUALITIES, sources=200, pay=PAY), by_quality(QUALITIES)
    assert make_offer(study, "mturk").places == 150
    publish(study, "mturk")
    first_round = len(mturk.hits)

    while is_open():
        assert [done for worker in range(6) for done in work_on_hits(mturk, f"W{worker}", answer, most=2)]
        sync(Study.objects.get())

    study = Study.objects.get()
    assert first_round < 9 < len(mturk.hits)
    assert study.rounds["different"] == 1 and study.valid_count < 100
    assert study.campaign.paid == 30 * study.submitted_count
    assert not work_on_hits(mturk, "LATE", answer)


def test_on_prolific(tmp_path, prolific):
    pay = {"reward": "0.40", "tasks_per_sitting": 3}
    study, answer = early_study(tmp_path, QUALITIES, sources=200, pay=pay), by_quality(QUALITIES)
    publish(study, "prolific")
    assert Study.objects.get().campaign.remote["places"] == 3

    while is_open():
        assert do_sitting(prolific, answer)["tasks"]
        sync(Study.objects.get())

    study = Study.objects.get()
    assert study.rounds["different"] == 1 and study.valid_count < 100
    assert study.campaign.remote["places"] <= study.valid_count / 3 + 6
    assert set(study.campaign.submissions.values_list("status", flat=True)) == {"paid"}
