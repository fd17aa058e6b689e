"""Keeps Prolific sending as many people as the study's free tasks need, and no more: each has to be paid."""

import math

from django.db.models import Max, Sum

from analysis.errors import InputError
from annotations.domain.addresses import site_address
from annotations.domain.ledger import LISTING, Ledger, booking, cap_of
from annotations.markets.prolific_client import call
from annotations.markets.prolific_requests import LEADS_FROM, ProlificRequests, cost_of
from annotations.models import Decision, Entry, Study, Submission

Status = Submission.Status

SCREEN_OUT_SLOTS = 10
_ENDED = ("COMPLETED", "AWAITING REVIEW")


class ProlificPlaces:
    """`remote["halted"]` is true once it is known why the study stands still, so it may be restarted."""

    def __init__(self, requests: ProlificRequests, ledger: Ledger) -> None:
        self.requests, self.ledger = requests, ledger
        self.campaign, self.study = requests.campaign, requests.study

    def recruit(self) -> None:
        if "id" not in self.campaign.remote:
            self._list()
        if self._halted_by_hand():
            return
        self._require_same_address()
        try:
            self._buy_screen_outs()
            self._buy_places()
        finally:
            wanted = self._places_needed() > 0 and not self._out_of_screen_outs()
            self._take(*(("PUBLISH", "START") if wanted else ("PAUSE",)))

    def _require_same_address(self) -> None:
        """Prolific keeps the link that it was given, and a tunnel may get a new address at each start."""
        listed, now = self.campaign.remote.get("address"), site_address()
        if listed and listed != now:
            self._take("PAUSE")
            raise InputError(
                f"Prolific sends participants to {listed}, but the site is now at {now}. "
                "Recruiting is paused until you serve it at the first address again."
            )

    def halt(self) -> None:
        if "id" in self.campaign.remote:
            self._take("PAUSE" if self.study.state == "paused" else "STOP")

    def _list(self) -> None:
        sittings = math.ceil(self.study.tasks.filter(free__gt=0).count() / self.campaign.sitting_tasks)
        fixed_design = self.study.definition.task.ratings * sittings
        places = max(self._places_needed() if self.study.rounds else fixed_design, 1)
        reserve, slots, each = cost_of(self.campaign.reward, places), 0, 0
        if screen_out := self.requests.screen_out_reward:
            slots, each = SCREEN_OUT_SLOTS, cost_of(screen_out, 1)
            reserve += cost_of(screen_out, slots)
        self.ledger.do(
            LISTING,
            "make study",
            reserve=reserve,
            places=places,
            slots=slots,
            screen_out_cost=each,
            address=site_address(),
        )

    def _status(self) -> str:
        return str(call("GET", self.requests.path)["status"])

    def _places_taken(self, *also: str) -> int:
        return self.campaign.submissions.filter(status__in=[Status.WAITING, Status.PAID, *also]).count()

    def _places_needed(self) -> int:
        free = self.study.tasks.filter(free__gt=0).aggregate(
            all=Sum("free", default=0), most=Max("free", default=0)
        )
        return int(max(math.ceil(free["all"] / self.campaign.sitting_tasks), free["most"]))

    def _out_of_screen_outs(self) -> bool:
        used = self.campaign.submissions.filter(ending=Submission.Ending.SCREENED_OUT).count()
        return bool(0 < self.campaign.remote["slots"] <= used)

    def _halted_by_hand(self) -> bool:
        """A pause or a stop on Prolific's own site pauses the study here, instead of being undone."""
        status, remote = self._status(), self.campaign.remote
        is_full = status in _ENDED and self._places_taken(Status.WORKING) >= remote["places"]
        halted = status in ("PAUSED", *_ENDED)
        by_hand = halted and not (remote.get("halted") or is_full or self._out_of_screen_outs())
        if remote.get("halted", False) != halted:
            with booking(self.campaign):
                self.campaign.remote["halted"] = halted
                if by_hand and self.study.mode == Study.Mode.OPEN:
                    self.study.mode = Study.Mode.PAUSED
                    reason = "It was paused or stopped on Prolific's site. Resume it here to recruit again."
                    Decision.objects.create(study=self.study, action="pause", reason=reason)
        return by_hand

    def _buy_screen_outs(self) -> None:
        if self._out_of_screen_outs():
            slots, reserve = (
                self.campaign.remote["slots"],
                cost_of(self.requests.screen_out_reward, SCREEN_OUT_SLOTS),
            )
            self.ledger.do(f"slots:{slots}", "set places", reserve=reserve, slots=slots + SCREEN_OUT_SLOTS)

    def _buy_places(self) -> None:
        campaign, needed = self.campaign, self._places_needed()
        places = campaign.remote["places"]
        # Only more places reopen a study that has ended.
        more = max(needed - (places - self._places_taken()), int(needed > 0 and self._status() in _ENDED))
        if more > 0:
            more = max(min(more, (cap_of(campaign) - campaign.reserved) // campaign.place_cost), 1)
            reserve = max(cost_of(campaign.reward, more), more * campaign.place_cost)
            self.ledger.do(f"places:{places}", "set places", reserve=reserve, places=places + more)

    def _take(self, *steps: str) -> None:
        """Take whichever of these steps leads on from where the study stands."""
        status = self._status()
        for step in steps:
            if status in LEADS_FROM[step]:
                taken = self.campaign.entries.filter(action="steer study", state=Entry.State.DONE).count()
                self.ledger.do(f"steer:{taken}:{step}", "steer study", step=step)
