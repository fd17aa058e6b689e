"""A study that stops early buys places a round at a time."""

from annotations.domain.campaigns import make_offer
from annotations.domain.syncing import sync
from annotations.models import Study
from tests.support.crowd import PAY, do_sitting, hit_page, publish, work_on_hits
from tests.support.stopping import by_quality, early_study, run_worker
from tests.support.studies import NONSENSE, careless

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


def test_a_hit_that_cannot_be_extended_does_not_hold_up_its_round(tmp_path, mturk):
    qualities = {"a": 1.5, "b": 4}
    study = early_study(tmp_path, qualities, sources=100, pay=PAY, controls=[NONSENSE])
    publish(study, "mturk")
    hit = study.campaign.hits.get(bought=3).remote_id
    for number in range(9):
        assignment = mturk.accept(f"BAD{number}", hit)
        mturk.submit(
            assignment, hit_page(mturk, hit).filled(by_quality(qualities) if number < 2 else careless)
        )
        sync(study)

    while is_open():
        assert [
            each
            for worker in range(6)
            for each in work_on_hits(mturk, f"W{worker}", by_quality(qualities, worker), most=1)
        ]
        sync(study)

    assert Study.objects.get().rounds["different"] == 1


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
