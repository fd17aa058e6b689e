"""Amazon Mechanical Turk: one self-contained HIT for each task, so the researcher needs no public server."""

from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from functools import cached_property
from random import Random

from django.db.models import F, QuerySet
from django.db.models.functions import Length
from django.utils import timezone

from analysis.errors import InputError
from annotations.domain.assignments import layout_for, store_from_outside
from annotations.domain.ledger import Action, OverCap, Result, booking, record_found
from annotations.domain.marketplace import Marketplace, Price
from annotations.domain.money import cents
from annotations.domain.rounds.releasing import give_up_on
from annotations.domain.studies import definition_at
from annotations.domain.submissions import rater_with_id, submission_with_id
from annotations.markets import mturk_documents as documents
from annotations.markets.mturk_answers import as_shown
from annotations.markets.mturk_client import CLOSED, MTurkClient
from annotations.markets.mturk_listing import MTurkListing
from annotations.markets.mturk_requests import LIFETIME, MTurkRequests
from annotations.models import Assignment, Hit, Submission, Task

Status = Submission.Status

LARGE_HIT = 10
"""From this many assignments the fee doubles, and a smaller HIT can never be extended to it."""
RENEW_WITHIN = timedelta(hours=1)
_STATUS = {"Submitted": Status.WAITING, "Approved": Status.PAID, "Rejected": Status.REJECTED}


def with_fee(payment: int, assignments: int = 1) -> int:
    """Amazon's fee is 20%, at least a cent and rounded half up, and as much again on a large HIT."""
    return payment + max((payment * 20 + 50) // 100, 1) * (2 if assignments >= LARGE_HIT else 1)


class MTurk(Marketplace):
    label = "MTurk"
    notice = CLOSED
    rejection_frees_money = True
    has_sandbox = True

    @cached_property
    def requests(self) -> MTurkRequests:
        return MTurkRequests(self.campaign)

    @property
    def client(self) -> MTurkClient:
        return self.requests.client

    def actions(self) -> Mapping[str, Action]:
        return self.requests.actions(after_bonus=self.after_bonus)

    def price(self) -> Price:
        definition = self.study.definition
        if definition.pay.currency != "USD" or not definition.pay.reward:
            raise InputError("MTurk needs a reward in USD. Set it under pay.")
        for question in definition.questions:
            if question.repeats_field and any("|" in value for value in question.model_dump()["options"]):
                raise InputError(
                    f"MTurk joins answers with |, so the options of {question.name} cannot hold one."
                )
        documents.qualification_test(definition.qualification)
        for task in self._longest_tasks():
            self.requests.question(task, self.study.wording, task.panels)
        cost, places = with_fee(cents(definition.pay.reward), definition.task.ratings), self.study.most_places
        balance = cents(self.client.call("get_account_balance")["AvailableBalance"])
        return Price(places, 1, cost, places * cost, balance)

    def _longest_tasks(self) -> list[Task]:
        """Those most likely to be too large for MTurk, to find that out before anything is bought."""
        items = self.study.items.annotate(length=Length("text")).values_list("number", "length", "context")
        size = {number: length + sum(map(len, context)) for number, length, context in items}
        tasks = list(self.study.tasks.order_by("number"))
        tasks[1:] = sorted(
            tasks[1:], key=lambda task: -sum(size[each] for panel in task.panels for each in panel)
        )
        return tasks[:20]

    def publish(self) -> None:
        listing = MTurkListing(self.requests, self.ledger)
        hit_type = listing.hit_type()
        # First what is free, which must go on when the cap or the balance stops the buying.
        listing.bar_stopped_workers()
        hits = self.campaign.hits.select_related("task")
        self._expire(hits.filter(task__free=0))
        for hit in hits.filter(task__free__gt=0, expires_at__lt=timezone.now() + RENEW_WITHIN):
            self._expire_at(hit, timezone.now() + LIFETIME)
        try:
            self._buy_replacements(list(hits.filter(task__free__gt=F("bought") - F("received"))))
        finally:
            self._make_missing_hits(hit_type)

    def _make_missing_hits(self, hit_type: str) -> None:
        for task in list(self.study.tasks.filter(hit=None, free__gt=0).order_by("number")):
            layout = layout_for(self.study, task, Random(f"{self.study.definition.seed}:{task.number}"))
            cost = with_fee(self.campaign.reward, task.free)
            page: Result = {
                "task": task.number,
                "type": hit_type,
                "wording": self.study.wording,
                "layout": layout,
            }
            self.requests.question(task, self.study.wording, [panel for _, panel in layout])
            self.ledger.do(
                f"hit:{task.number}",
                "make HIT",
                reserve=cost * task.free,
                places=task.free,
                cost=cost,
                **page,
            )

    def _buy_replacements(self, hits: list[Hit]) -> None:
        full, over_cap = [], None
        for hit in hits:
            wanted = hit.received + hit.task.free
            total = min(wanted, LARGE_HIT - 1) if hit.bought < LARGE_HIT else wanted
            if total > hit.bought:
                reserve = (total - hit.bought) * hit.place_cost
                try:
                    self.ledger.do(
                        f"extend:{hit.pk}:{hit.bought}",
                        "extend HIT",
                        reserve=reserve,
                        hit=hit.remote_id,
                        total=total,
                        more=total - hit.bought,
                    )
                except OverCap as error:
                    over_cap = error
            elif hit.received == hit.bought and self.study.rounds:
                give_up_on(self.study, hit.task)
            elif hit.received == hit.bought:
                full.append(str(hit.task.number))
        if over_cap:
            raise over_cap
        if full:
            raise InputError(
                f"MTurk extends no HIT past nine assignments. These tasks stay short: {', '.join(full[:20])}."
            )

    def close(self) -> None:
        self._expire(self.campaign.hits.all())

    def _expire(self, hits: QuerySet[Hit]) -> None:
        for hit in hits.filter(bought__gt=F("received"), expires_at__gt=timezone.now()):
            self._expire_at(hit, datetime(2000, 1, 1, tzinfo=UTC))

    def _expire_at(self, hit: Hit, moment: datetime) -> None:
        earlier = self.campaign.entries.filter(key__startswith=f"expiry:{hit.pk}:", state="done")
        key = f"expiry:{hit.pk}:{earlier.count()}"
        self.ledger.do(key, "set expiry", hit=hit.remote_id, at=moment.isoformat())

    def progress(self) -> bool:
        waiting = {
            hit.remote_id: hit
            for hit in self.campaign.hits.filter(bought__gt=F("received")).select_related("task")
        }
        at_work = False
        for listed in self.client.pages("list_hits", "HITs") if waiting else ():
            if hit := waiting.get(listed["HITId"]):
                pending = listed["NumberOfAssignmentsPending"]
                at_work |= pending > 0 or listed["HITStatus"] == "Assignable"
                if listed["MaxAssignments"] - listed["NumberOfAssignmentsAvailable"] - pending > hit.received:
                    for assignment in self.client.pages(
                        "list_assignments_for_hit", "Assignments", HITId=hit.remote_id
                    ):
                        self._receive(hit, assignment)
        return at_work

    def _receive(self, hit: Hit, sent: Result) -> None:
        """The submission and its ratings are stored together, so none is paid for and then lost."""
        fields = documents.read_answers(sent.get("Answer", ""))
        definition = definition_at(self.study, hit.wording)
        layout, form = as_shown(definition, hit.layout, fields)
        with booking(self.campaign):
            if submission_with_id(self.campaign, sent["AssignmentId"]):
                return
            rater = rater_with_id(self.study, sent["WorkerId"])
            raw = "" if rater.erasure else sent.get("Answer", "").replace("\0", "")
            consented = not definition.consent or bool(fields.get("consent"))
            rater.started_at = rater.started_at or sent["AcceptTime"]
            rater.consent_wording = hit.wording if consented else rater.consent_wording
            rater.qualified = True
            rater.save()
            submission = self.campaign.submissions.create(
                rater=rater,
                remote_id=sent["AssignmentId"],
                status=Status.WAITING,
                ending=Submission.Ending.COMPLETE,
                cost=hit.place_cost,
                raw=raw,
                started_at=sent["AcceptTime"],
                ended_at=sent["SubmitTime"],
            )
            assignment = Assignment(
                task=hit.task, wording=hit.wording, layout=layout, incomplete=not consented
            )
            store_from_outside(self.study, submission, assignment, form)
            Hit.objects.filter(pk=hit.pk).update(received=F("received") + 1)
            self.observe(submission, _STATUS[sent["AssignmentStatus"]])

    def pay(self, submission: Submission) -> None:
        self.client.call("approve_assignment", AssignmentId=submission.remote_id)

    def reject(self, submission: Submission, params: Result) -> None:
        feedback = documents.plain(params["reason"])[:1024]
        self.client.call("reject_assignment", AssignmentId=submission.remote_id, RequesterFeedback=feedback)

    def status_of(self, submission: Submission) -> str:
        found = self.client.call("get_assignment", AssignmentId=submission.remote_id)
        return _STATUS[found["Assignment"]["AssignmentStatus"]]

    def bonuses_paid(self, submission: Submission) -> list[int]:
        paid = self.client.pages("list_bonus_payments", "BonusPayments", AssignmentId=submission.remote_id)
        return [cents(each["BonusAmount"]) for each in paid]

    def catch_up(self) -> None:
        hits = {hit.remote_id: hit for hit in self.campaign.hits.all()}
        for listed in self.client.pages("list_hits", "HITs"):
            if hit := hits.get(listed["HITId"]):
                with booking(self.campaign):
                    if (more := listed["MaxAssignments"] - hit.bought) > 0:
                        key = f"extend:{hit.pk}:{hit.bought}"
                        record_found(self.campaign, key, "extend HIT", more * hit.place_cost)
                    hit.bought, hit.expires_at = listed["MaxAssignments"], listed["Expiration"]
                    hit.save(update_fields=["bought", "expires_at"])
            elif listed.get("RequesterAnnotation", "").startswith(self.campaign.reference):
                self.require_no_more_buying("HITs")

    def bonus_cost(self, bonus: int) -> int:
        return with_fee(bonus)
