"""Prolific recruits and pays. Its participants rate on this server, several tasks in a sitting."""

import math
import re
from collections.abc import Mapping
from datetime import datetime, timedelta
from functools import cached_property

from django.db.models import Max, Sum
from django.utils import timezone

from analysis.errors import InputError
from annotations.domain import ledger
from annotations.domain.errors import NotFound
from annotations.domain.ledger import Action, Refused, Result, Unanswered, booking
from annotations.domain.money import cents, money
from annotations.domain.submissions import handed_in, rater_with_id
from annotations.markets import prolific_rules as rules
from annotations.markets.base import Exit, Marketplace, Price
from annotations.markets.prolific_client import Absent, call, pages, setting
from annotations.markets.prolific_requests import LEADS_FROM, ProlificRequests
from annotations.markets.public_address import require_reachable
from annotations.models import Entry, Submission

Status = Submission.Status

SCREEN_OUT_SLOTS = 10
# Someone whom Prolific has timed out may still be finishing.
QUIET_BEFORE_PAYING_TIMED_OUT = timedelta(hours=1)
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

    @cached_property
    def requests(self) -> ProlificRequests:
        return ProlificRequests(self.campaign)

    def actions(self) -> Mapping[str, Action]:
        return self.requests.actions(after_bonus=self.after_bonus)

    def price(self) -> Price:
        definition = self.study.definition
        rules.require_fair_pay(definition, self.requests.tasks, self.requests.minutes)
        reward, screen_out = (
            cents(definition.pay.reward) * self.requests.tasks,
            self.requests.screen_out_reward,
        )
        if screen_out >= reward:
            raise InputError("The reward for failing the test must be below the reward for a sitting.")
        setting("PROLIFIC_PROJECT")
        require_reachable()
        wallet = call("GET", f"workspaces/{setting('PROLIFIC_WORKSPACE')}/balance/")
        if wallet["currency_code"] != definition.pay.currency:
            raise InputError(
                f"The Prolific workspace pays in {wallet['currency_code']}. Set that currency under pay."
            )
        places = definition.task.ratings * math.ceil(self.study.task_count / self.requests.tasks)
        total = _cost(reward, places) + (_cost(screen_out, SCREEN_OUT_SLOTS) if screen_out else 0)
        return Price(
            places,
            self.requests.tasks,
            _cost(reward, 1),
            total,
            int(wallet["available_balance"]),
            self.requests.minutes,
        )

    def publish(self) -> None:
        if "id" not in self.campaign.remote:
            places = self.study.definition.task.ratings * math.ceil(self._open_tasks() / self.requests.tasks)
            slots = SCREEN_OUT_SLOTS if self.requests.screen_out_reward else 0
            each = _cost(self.requests.screen_out_reward, 1) if slots else 0
            reserve = _cost(self.campaign.reward, max(places, 1)) + (
                _cost(self.requests.screen_out_reward, slots) if slots else 0
            )
            self.ledger.do(
                ledger.LISTING,
                "make study",
                reserve=reserve,
                places=max(places, 1),
                slots=slots,
                screen_out_cost=each,
            )
        try:
            self._buy_what_is_missing()
        finally:
            self._recruit()

    def _open_tasks(self) -> int:
        return self.study.tasks.filter(free__gt=0).count()

    def _recruit(self) -> None:
        """Have Prolific send people only while there is a task for them, as each has to be paid."""
        status, remote = call("GET", self.requests.path)["status"], self.campaign.remote
        screened_out = self.campaign.submissions.filter(status=Status.SCREENED_OUT).count()
        wanted = self._open_tasks() > 0 and (not remote["slots"] or screened_out < remote["slots"])
        for step in ("PUBLISH", "START") if wanted else ("PAUSE",):
            if status in LEADS_FROM[step]:
                self._take_step(step)

    def _buy_what_is_missing(self) -> None:
        remote, sittings = self.campaign.remote, self.campaign.submissions
        if remote["slots"] and sittings.filter(status=Status.SCREENED_OUT).count() >= remote["slots"]:
            reserve = _cost(self.requests.screen_out_reward, SCREEN_OUT_SLOTS)
            self.ledger.do(
                f"slots:{remote['slots']}",
                "set places",
                reserve=reserve,
                slots=remote["slots"] + SCREEN_OUT_SLOTS,
            )
        free = self.study.tasks.filter(free__gt=0).aggregate(
            all=Sum("free", default=0), most=Max("free", default=0)
        )
        needed = max(math.ceil(free["all"] / self.requests.tasks), free["most"])
        unspent = remote["places"] - sittings.filter(status__in=[Status.WAITING, Status.PAID]).count()
        # Only more places reopen a study that was stopped.
        stopped = needed and call("GET", self.requests.path)["status"] in ("COMPLETED", "AWAITING REVIEW")
        more = max(needed - unspent, 1 if stopped else 0)
        if more > 0:
            affordable = (ledger.cap_of(self.campaign) - self.campaign.reserved) // self.campaign.place_cost
            more = max(min(more, affordable), 1)
            reserve = max(_cost(self.campaign.reward, more), more * self.campaign.place_cost)
            self.ledger.do(
                f"places:{remote['places']}", "set places", reserve=reserve, places=remote["places"] + more
            )

    def close(self) -> None:
        step = "PAUSE" if self.study.state == "paused" else "STOP"
        if "id" in self.campaign.remote and call("GET", self.requests.path)["status"] in LEADS_FROM[step]:
            self._take_step(step)

    def _take_step(self, step: str) -> None:
        taken = self.campaign.entries.filter(action="steer study", state=Entry.State.DONE).count()
        self.ledger.do(f"steer:{taken}:{step}", "steer study", step=step)

    def progress(self) -> bool:
        if "id" not in self.campaign.remote:
            return False
        known = dict(self.campaign.submissions.values_list("remote_id", "status"))
        for listed in list(pages("submissions/", study=self.campaign.remote["id"], ordering="started_at")):
            status = _STATUS.get(listed["status"], Status.WORKING)
            if known.get(listed["id"]) != status:
                with booking(self.campaign):
                    sitting = self._sitting(listed["id"], listed["participant_id"], listed.get("started_at"))
                    if status == Status.SCREENED_OUT:
                        sitting.cost = self.campaign.remote["screen_out_cost"]
                        sitting.ending = Submission.Ending.SCREENED_OUT
                    self.observe(sitting, status)
        unpaid = self._pay_timed_out_work()
        recruiting = call("GET", self.requests.path)["status"] in ("ACTIVE", "PUBLISHING")
        return recruiting or unpaid or self.campaign.submissions.filter(status=Status.WORKING).exists()

    def _pay_timed_out_work(self) -> bool:
        """Prolific pays nothing for a sitting that timed out, so its finished tasks are paid by bonus."""
        unpaid = False
        timed_out = self.campaign.submissions.filter(status=Status.TIMED_OUT, entries=None)
        for sitting in timed_out.annotate(last=Max("assignments__submitted_at")).filter(last__isnull=False):
            unpaid = True
            if timezone.now() - sitting.last > QUIET_BEFORE_PAYING_TIMED_OUT:
                owed = handed_in(sitting).count() * self.campaign.reward // self.requests.tasks
                params = {"amount": owed, "reason": "For the tasks finished before the time ran out."}
                try:
                    with booking(self.campaign):
                        ledger.record(
                            self.campaign,
                            f"timed out:{sitting.pk}",
                            "bonus",
                            reserve=self.bonus_cost(owed),
                            submission=sitting,
                            params=params,
                        )
                except ledger.OverCap as error:
                    self.problems.append(
                        f"{sitting.rater.name} is owed {money(owed, self.campaign.currency)}. {error}"
                    )
        return unpaid

    def _sitting(self, session: str, participant: str, started: str | None) -> Submission:
        if sitting := self.campaign.submissions.filter(remote_id=session).first():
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
        sitting = self.campaign.submissions.filter(remote_id=session).first()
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
        return rules.grounds_for_rejection(submission, self.requests.tasks, self.requests.minutes)

    def reject(self, submission: Submission, params: Result) -> None:
        # Prolific wants 100 characters or more.
        opening = "Thank you for your time. We are sorry that we cannot accept this submission."
        message = f"{opening} {params['finding']} {params['reason']}"
        body = {"action": "REJECT", "message": message, "rejection_category": params["category"]}
        call("POST", f"submissions/{submission.remote_id}/transition/", body)

    def status_of(self, submission: Submission) -> str:
        return _STATUS.get(call("GET", f"submissions/{submission.remote_id}/")["status"], Status.WORKING)

    def reward_for(self, submission: Submission) -> int:
        paid_less = (
            submission.ending == Submission.Ending.SCREENED_OUT
            and submission.cost != self.campaign.place_cost
        )
        return self.requests.screen_out_reward if paid_less else self.campaign.reward

    def bonus_cost(self, bonus: int) -> int:
        """An estimate. Prolific names the exact sum before it is paid, and the cap is checked again."""
        return math.ceil(bonus * self.campaign.place_cost / self.campaign.reward)


def _cost(reward: int, places: int) -> int:
    """With Prolific's fee and any VAT, which only Prolific knows."""
    body = {"reward": reward, "total_available_places": places}
    return math.ceil(float(call("POST", "study-cost-calculator/", body)["total_cost"]))
