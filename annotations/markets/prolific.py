"""Prolific recruits and pays. Its participants rate on this server, several tasks in a sitting."""

import math
import re
from collections.abc import Mapping
from datetime import datetime, timedelta
from functools import cached_property

from django.db.models import Max, Q
from django.utils import timezone

from analysis.errors import InputError
from annotations.domain.errors import NotFound
from annotations.domain.ledger import Action, Refused, Result, Unanswered, booking, record_found
from annotations.domain.marketplace import TIMED_OUT, Exit, Marketplace, Price
from annotations.domain.money import cents
from annotations.domain.submissions import erased_id, handed_in, rater_with_id, submission_with_id
from annotations.markets import prolific_rules as rules
from annotations.markets.prolific_client import Absent, call, pages, setting
from annotations.markets.prolific_places import SCREEN_OUT_SLOTS, ProlificPlaces
from annotations.markets.prolific_requests import ProlificRequests, cost_of
from annotations.markets.public_address import require_reachable
from annotations.models import Submission

Status, Ending = Submission.Status, Submission.Ending

# Someone whom Prolific has timed out may still be finishing.
QUIET_BEFORE_PAYING_TIMED_OUT = timedelta(hours=1)
# Timed out, or returned because its participant withdrew here.
_CUT_SHORT = Q(status=Status.TIMED_OUT) | (
    Q(status=Status.RETURNED, ending=Ending.DECLINED) & ~Q(rater__erasure="")
)
_FINISH = "https://app.prolific.com/submissions/complete?cc="
_STATUS = {
    "AWAITING REVIEW": Status.WAITING,
    "APPROVED": Status.PAID,
    "PARTIALLY APPROVED": Status.PAID,
    "REJECTED": Status.REJECTED,
    "RETURNED": Status.RETURNED,
    "TIMED-OUT": Status.TIMED_OUT,
    "SCREENED OUT": Status.SCREENED_OUT,
}


class Prolific(Marketplace):
    label = "Prolific"
    notice = "Prolific has no sandbox: publishing commits real money."
    pays_unfinished_by_bonus = True

    @cached_property
    def requests(self) -> ProlificRequests:
        return ProlificRequests(self.campaign)

    def actions(self) -> Mapping[str, Action]:
        return self.requests.actions(after_bonus=self.after_bonus)

    def price(self) -> Price:
        definition, campaign = self.study.definition, self.campaign
        most_tasks = math.ceil(self.study.most_places / definition.task.ratings)
        # The size of a sitting is fixed at publishing, as its reward is.
        tasks = campaign.sitting_tasks or min(definition.pay.tasks_per_sitting, most_tasks)
        minutes = int(campaign.minutes or rules.sitting_minutes(definition, tasks))
        rules.require_fair_pay(definition, tasks, minutes)
        reward, screen_out = cents(definition.pay.reward) * tasks, self.requests.screen_out_reward
        if screen_out >= reward:
            raise InputError("The reward for failing the test must be below the reward for a sitting.")
        setting("PROLIFIC_PROJECT")
        require_reachable()
        wallet = call("GET", f"workspaces/{setting('PROLIFIC_WORKSPACE')}/balance/")
        if wallet["currency_code"] != definition.pay.currency:
            raise InputError(
                f"The Prolific workspace pays in {wallet['currency_code']}. Set that currency under pay."
            )
        places = definition.task.ratings * math.ceil(most_tasks / tasks)
        total = cost_of(reward, places) + (cost_of(screen_out, SCREEN_OUT_SLOTS) if screen_out else 0)
        return Price(places, tasks, cost_of(reward, 1), total, int(wallet["available_balance"]), minutes)

    def publish(self) -> None:
        ProlificPlaces(self.requests, self.ledger).recruit()

    def close(self) -> None:
        ProlificPlaces(self.requests, self.ledger).halt()

    def progress(self) -> bool:
        if "id" not in self.campaign.remote:
            return False
        known = dict(self.campaign.submissions.values_list("remote_id", "status"))
        for listed in list(pages("submissions/", study=self.campaign.remote["id"], ordering="started_at")):
            status = _STATUS.get(listed["status"], Status.WORKING)
            if (known.get(listed["id"]) or known.get(erased_id(self.campaign, listed["id"]))) != status:
                with booking(self.campaign):
                    sitting = self._sitting(listed["id"], listed["participant_id"], listed.get("started_at"))
                    self._note_ending(sitting, status, listed.get("study_code"))
                    self.observe(sitting, status)
        unpaid = self._pay_timed_out_work()
        recruiting = call("GET", self.requests.path)["status"] in ("ACTIVE", "PUBLISHING")
        return recruiting or unpaid or self.campaign.submissions.filter(status=Status.WORKING).exists()

    def _note_ending(self, sitting: Submission, status: str, code: str | None) -> None:
        if status == Status.SCREENED_OUT:
            sitting.cost, sitting.ending = self.campaign.remote["screen_out_cost"], Ending.SCREENED_OUT
        elif status == Status.WAITING and not sitting.ending:
            if handed_in(sitting).count() >= self.campaign.sitting_tasks:  # Only the last page was missed.
                sitting.ending, sitting.ended_at = Ending.COMPLETE, timezone.now()
            elif code == self.requests.code(Ending.DECLINED):
                sitting.ending = Ending.DECLINED

    def _pay_timed_out_work(self) -> bool:
        """Prolific pays nothing for a sitting that timed out, so its finished tasks are paid by bonus."""
        campaign, unpaid = self.campaign, False
        timed_out = campaign.submissions.filter(_CUT_SHORT)
        for sitting in timed_out.annotate(last=Max("assignments__submitted_at")).filter(last__isnull=False):
            tasks, owed = handed_in(sitting).count(), self.owed_by_bonus(sitting)
            unpaid |= owed > 0
            if owed > 0 and timezone.now() - sitting.last > QUIET_BEFORE_PAYING_TIMED_OUT:
                params = {"amount": owed, "reason": "For the tasks finished before the sitting ended."}
                self.record_pay(
                    f"{TIMED_OUT}{sitting.pk}:{tasks}", "bonus", sitting, self.bonus_cost(owed), params
                )
        return unpaid

    def owed_by_bonus(self, submission: Submission) -> int:
        if not self.campaign.submissions.filter(_CUT_SHORT, pk=submission.pk).exists():
            return 0
        earned = handed_in(submission).count() * self.campaign.reward // self.campaign.sitting_tasks
        earlier = submission.entries.filter(key__startswith=TIMED_OUT).values_list("params", flat=True)
        return int(earned - sum(each["amount"] for each in earlier))

    def bonuses_paid(self, submission: Submission) -> list[int]:
        paid = call("GET", f"submissions/{submission.remote_id}/").get("bonus_payments") or []
        return [round(each) for each in paid]

    def catch_up(self) -> None:
        campaign = self.campaign
        if "id" not in campaign.remote:
            listed = pages(f"projects/{setting('PROLIFIC_PROJECT')}/studies/")
            if any((each.get("internal_name") or "").startswith(campaign.reference) for each in listed):
                self.require_no_more_buying("a study")
            return
        places = call("GET", self.requests.path)["total_available_places"]
        with booking(campaign):
            if (more := places - campaign.remote["places"]) > 0:
                key = f"places:{campaign.remote['places']}"
                record_found(campaign, key, "set places", more * campaign.place_cost)
                campaign.remote["places"] = places

    def unreserved(self, submission: Submission) -> int:
        """Someone can finish after their place has gone to another, and then no place pays for them."""
        paying = Q(status=Status.PAID) | Q(status=Status.WAITING, entries__action="pay")
        others = self.campaign.submissions.filter(paying).exclude(pk=submission.pk).distinct()
        return submission.cost if others.count() >= self.campaign.remote["places"] else 0

    def _sitting(self, session: str, participant: str, started: str | None) -> Submission:
        if sitting := submission_with_id(self.campaign, session):
            return sitting
        return self.campaign.submissions.create(
            rater=rater_with_id(self.study, participant),
            remote_id=session,
            cost=self.campaign.place_cost,
            started_at=datetime.fromisoformat(started) if started else timezone.now(),
        )

    def arrive(self, query: Mapping[str, str]) -> Submission:
        """The link's ids are not signed, so Prolific is asked whether they belong together."""
        session, participant = query.get("SESSION_ID", ""), query.get("PROLIFIC_PID", "")
        if not session and not participant:
            raise NotFound("There is no such study.")
        unknown = NotFound("Prolific does not know this session. Please open the study from Prolific.")
        if not re.fullmatch(r"[A-Za-z0-9]{1,64}", session) or "id" not in self.campaign.remote:
            raise unknown
        sitting = submission_with_id(self.campaign, session)
        if sitting is None:
            try:
                found = call("GET", f"submissions/{session}/")
            except Absent:
                raise unknown from None
            except (Refused, Unanswered):
                raise Unanswered(
                    "Your session could not be checked with Prolific just now. Please reload this page."
                ) from None
            if (found["study_id"], found["participant"]) != (self.campaign.remote["id"], participant):
                raise unknown
            with booking(self.campaign):
                sitting = self._sitting(session, participant, found.get("started_at"))
                if found["status"] in ("RETURNED", "TIMED-OUT"):
                    self.observe(sitting, _STATUS[found["status"]])
        if sitting.rater.market_id != participant:
            raise unknown
        return sitting

    def way_out(self, sitting: Submission, ending: str) -> Exit:
        return Exit(self.requests.code(ending), _FINISH + self.requests.code(ending))

    def pay(self, submission: Submission) -> None:
        call("POST", f"submissions/{submission.remote_id}/transition/", {"action": "APPROVE"})

    def review(self, submission: Submission) -> Result:
        return rules.grounds_for_rejection(submission, self.campaign.sitting_tasks, self.campaign.minutes)

    def reject(self, submission: Submission, params: Result) -> None:
        # Prolific wants 100 characters or more.
        opening = "Thank you for your time. We are sorry that we cannot accept this submission."
        message = f"{opening} {params['finding']} {params['reason']}"
        body = {"action": "REJECT", "message": message, "rejection_category": params["category"]}
        call("POST", f"submissions/{submission.remote_id}/transition/", body)

    def status_of(self, submission: Submission) -> str:
        return _STATUS.get(call("GET", f"submissions/{submission.remote_id}/")["status"], Status.WORKING)

    def reward_for(self, submission: Submission, tasks: int) -> int:
        paid_less = (
            submission.ending == Submission.Ending.SCREENED_OUT
            and submission.cost != self.campaign.place_cost
        )
        return self.requests.screen_out_reward if paid_less else self.campaign.reward

    def bonus_cost(self, bonus: int) -> int:
        """An estimate. Prolific names the exact sum before it is paid, and the cap is checked again."""
        return math.ceil(bonus * self.campaign.place_cost / self.campaign.reward)
