"""The assignment rules hold after any sequence of events. A model here says what each status should be."""

from collections import Counter
from datetime import timedelta
from unittest.mock import patch

import pytest
from django.db import transaction
from django.utils import timezone
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from annotations.domain import review
from annotations.domain.assignments import claim, find_assignment, release_lapsed_leases, submit
from annotations.domain.enrolment import new_rater
from annotations.domain.errors import Conflict
from annotations.domain.locking import locked
from annotations.domain.studies import set_mode
from annotations.models import Assignment, Rater, Rating, Study, new_secret
from tests.support.studies import NONSENSE, make_study

TASKS, PLACES, REAL_ITEMS = 3, 2, 2
ORIGINS = [1, 1, 1, 1, 1, 2, 3]
"""Of each rater: the first five may be one person, who hoards leases."""
GROUNDS = review.Grounds("a test", None)
anyone = st.integers(0, len(ORIGINS) - 1)
any_of = st.integers(0, 20)


def pick(things, place):
    return list(things)[place % len(things)]


class Collection(RuleBasedStateMachine):
    seen = set()
    """Over all runs, to show that the rare events happen."""

    def __init__(self):
        super().__init__()
        self.undone_at_the_end = transaction.atomic()
        self.undone_at_the_end.__enter__()
        self.now = timezone.now()
        self.clock = patch.object(timezone, "now", self.tick)
        self.clock.start()
        self.study = Study.objects.get()
        self.raters = list(Rater.objects.order_by("number"))
        self.controls = list(self.study.items.exclude(control="").order_by("number"))
        self.in_hand = {}
        """Pages that are open, by token, whether or not their lease still runs."""
        self.handed_in, self.failed_control, self.rulings = {}, {}, {}
        self.excluded, self.were_valid = set(), set()

    def tick(self):
        self.now += timedelta(milliseconds=1)
        return self.now

    def teardown(self):
        try:
            if not transaction.get_rollback():
                self.fresh_raters_finish_the_study()
        finally:
            self.clock.stop()
            transaction.set_rollback(True)
            self.undone_at_the_end.__exit__(None, None, None)

    def passes(self, token):
        failed = self.failed_control[token]
        return failed is None or failed in self.study.suspended or self.rulings.get(token) == "restore"

    def may_work(self, rater):
        own = rater.assignments.filter(token__in=self.handed_in).values_list("token", flat=True)
        failed = sum(not self.passes(token) for token in own)
        return rater.pk not in self.excluded and not (failed >= 3 and failed > len(own) / 3)

    @rule(order=st.permutations(range(len(ORIGINS))))
    def everyone_claims(self, order):
        for who in order:
            self.claims(who)

    @rule(who=anyone)
    def claims(self, who):
        rater, others = self.raters[who], Assignment.objects.exclude(rater=self.raters[who])
        running = Assignment.objects.filter(status="held", expires_at__gt=self.now + timedelta(seconds=1))
        before = {each.token: each for each in running}
        own = [token for token, each in before.items() if each.rater_id == rater.pk]

        assignment = claim(self.study, rater, ORIGINS[who])

        if own:
            assert [assignment.token] == own
        elif assignment:
            assert self.study.mode == "open" and self.may_work(rater)
            assert assignment.token not in self.handed_in
        elif self.study.mode == "open" and self.may_work(rater):
            done = rater.assignments.filter(token__in=self.handed_in).values("task")
            assert not self.study.tasks.filter(free__gt=0).exclude(pk__in=done).exists()
        for lost in others.filter(token__in=before).exclude(status="held"):
            self.seen.add("taken over")
            origin = before[lost.token].origin
            hoard = [each for each in before.values() if each.origin == origin]
            assert len(hoard) > 2 and not lost.rater.assignments.filter(token__in=self.handed_in).exists()
            assert origin != ORIGINS[who] or self.now - lost.started_at > timedelta(minutes=5)
            assert assignment and assignment.task_id == lost.task_id, "it was taken for nobody"
        if assignment:
            self.in_hand[assignment.token] = assignment

    def send(self, token, careful):
        assignment = find_assignment(self.study, token)
        numbers = [number for _, panel in assignment.layout for number in panel]
        (control,) = set(numbers) & {item.number for item in self.controls}
        scores = [1 if number == control and careful else 5 for number in numbers]
        form = {f"{position}-quality": [str(score)] for position, score in enumerate(scores, 1)}
        assert submit(self.study, assignment, form) is None
        self.handed_in.setdefault(token, scores)
        self.failed_control.setdefault(token, None if careful else control)

    @precondition(lambda self: self.in_hand)
    @rule(which=any_of, careful=st.booleans())
    def hands_in_on_time_or_late(self, which, careful):
        token = pick(self.in_hand, which)
        status = Assignment.objects.get(token=self.in_hand.pop(token).token).status
        self.send(token, careful)
        if status == "held" and careful:
            assert Assignment.objects.get(token=token).status == "valid"

    @rule(who=anyone, careful=st.booleans())
    def does_a_task(self, who, careful):
        self.claims(who)
        for token in self.raters[who].assignments.filter(status="held").values_list("token", flat=True):
            self.hands_in_on_time_or_late(list(self.in_hand).index(token), careful)

    @precondition(lambda self: self.handed_in)
    @rule(which=any_of, careful=st.booleans())
    def sends_again(self, which, careful):
        self.send(pick(self.handed_in, which), careful)

    @rule(minutes=st.sampled_from([7, 31]), worker_looks=st.booleans())
    def time_passes(self, minutes, worker_looks):
        self.now += timedelta(minutes=minutes)
        if worker_looks:
            release_lapsed_leases()
            assert not Assignment.objects.filter(status="held", expires_at__lt=self.now).exists()

    @precondition(lambda self: self.handed_in)
    @rule(which=any_of, exclude=st.booleans())
    def an_assignment_is_ruled_on(self, which, exclude):
        assignment = Assignment.objects.get(token=pick(self.handed_in, which))
        if not exclude and assignment.rater_id in self.excluded:
            with pytest.raises(Conflict):
                review.rule_on_assignment(self.study, assignment, exclude=False, grounds=GROUNDS)
            return
        review.rule_on_assignment(self.study, assignment, exclude=exclude, grounds=GROUNDS)
        self.rulings[assignment.token] = "exclude" if exclude else "restore"

    @rule(who=anyone)
    def a_rater_is_excluded_or_restored(self, who):
        rater = self.raters[who]
        self.excluded ^= {rater.pk}
        review.rule_on_rater(self.study, rater, exclude=rater.pk in self.excluded, grounds=GROUNDS)

    @rule(which=any_of)
    def a_control_is_suspended_or_reinstated(self, which):
        item = pick(self.controls, which)
        suspend = item.number not in self.study.suspended
        review.rule_on_control(self.study, item, suspend=suspend, grounds=GROUNDS)

    @rule(mode=st.sampled_from(["open", "open", "paused", "closed"]))
    def the_mode_changes(self, mode):
        set_mode(self.study, Study.Mode(mode))

    @invariant()
    def the_rules_hold(self):
        self.study.refresh_from_db()
        assignments = list(Assignment.objects.all())
        self.each_status_is_deserved(assignments)
        self.places_add_up(assignments)
        self.finished_work_is_kept_as_first_sent()
        self.totals_match_the_rows(assignments)

    def each_status_is_deserved(self, assignments):
        for each in assignments:
            if each.token not in self.handed_in:
                allowed = {"expired"} if each.rater_id in self.excluded else {"held", "expired"}
            elif each.rater_id in self.excluded or self.rulings.get(each.token) == "exclude":
                allowed = {"excluded"}
            elif not self.passes(each.token):
                allowed = {"invalid"}
            else:  # Work that counts never loses its place to other work.
                allowed = {"valid"} if each.token in self.were_valid else {"valid", "surplus"}
            assert each.status in allowed
            self.seen.add(each.status)
        self.were_valid = {each.token for each in assignments if each.status == "valid"}
        assert (
            max(Counter(each.rater_id for each in assignments if each.status == "held").values(), default=0)
            < 2
        )

    def places_add_up(self, assignments):
        for task in self.study.tasks:
            count = Counter(each.status for each in assignments if each.task_id == task.pk)
            room = PLACES - count["valid"] - count["held"]
            assert room >= 0 and task.free == (0 if task.flagged else room)
            assert not (room and count["surplus"]), "good work waits beside an empty place"
            assert not task.flagged or (count["invalid"] >= 3 and count["valid"] < PLACES)

    def finished_work_is_kept_as_first_sent(self):
        stored = {}
        for token, answers in Rating.objects.order_by("position").values_list("assignment__token", "answers"):
            stored.setdefault(token, []).append(answers["quality"])
        assert stored == self.handed_in

    def totals_match_the_rows(self, assignments):
        study, valid = self.study, len(self.were_valid)
        assert (study.valid_count, study.rating_count) == (valid, valid * REAL_ITEMS)
        assert study.submitted_count == len(self.handed_in)
        assert (study.state == "complete") == (valid == TASKS * PLACES or study.mode == "closed")
        done = Counter(
            (each.rater_id, self.passes(each.token)) for each in assignments if each.token in self.handed_in
        )
        for pk, passed, failed in Rater.objects.values_list("pk", "passed", "failed"):
            assert (passed, failed) == (done[pk, True], done[pk, False])

    def fresh_raters_finish_the_study(self):
        set_mode(self.study, Study.Mode.OPEN)
        self.time_passes(31, worker_looks=True)
        for task in self.study.tasks.filter(flagged=True):
            review.offer_again(self.study, task, GROUNDS)
        for _ in range(PLACES):
            rater = enrolled(self.study)
            while assignment := claim(self.study, rater):
                self.send(assignment.token, careful=True)
        self.the_rules_hold()
        assert self.study.valid_count == TASKS * PLACES


def enrolled(study):
    with locked(study):
        rater = new_rater(study, new_secret())
        rater.save()
    return rater


def test_the_rules_hold_whatever_happens(tmp_path):
    task = {"items": REAL_ITEMS, "ratings": PLACES}
    study = make_study(tmp_path, sources=TASKS, nonsense=2, controls=[NONSENSE], task=task)
    for _ in ORIGINS:
        enrolled(study)

    run_state_machine_as_test(Collection, settings=settings(max_examples=20, stateful_step_count=30))

    assert Collection.seen == {*Assignment.Status.values, "taken over"}
