"""What a study is at Prolific, and how each of its ledger entries is sent, looked up and stored."""

import html
import math
import re
from collections.abc import Callable, Mapping

from django.utils.crypto import salted_hmac

from annotations.domain.addresses import rater_link
from annotations.domain.ledger import Action, Refused, Result
from annotations.domain.money import amount, cents, money
from annotations.markets.prolific_client import call, pages, setting
from annotations.models import Campaign, Entry, Submission

_PLACEHOLDERS = "?PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}"
LEADS_FROM = {
    "PUBLISH": ("UNPUBLISHED",),
    "PAUSE": ("ACTIVE",),
    "START": ("PAUSED",),
    "STOP": ("ACTIVE", "PAUSED"),
}


class ProlificRequests:
    def __init__(self, campaign: Campaign) -> None:
        self.campaign, self.study = campaign, campaign.study

    def actions(self, *, after_bonus: Callable[[Entry], None]) -> Mapping[str, Action]:
        return {
            "make study": Action(self._make_study, self._find_study, buys=True, done=self._remember),
            "set places": Action(self._patch, self._find_patch, buys=True, done=self._remember),
            "steer study": Action(self._steer, self._find_steering, done=self._after_steering),
            "bonus": Action(
                self._bonus, self._find_bonus, repeatable=False, prepare=self._set_up_bonus, done=after_bonus
            ),
        }

    @property
    def screen_out_reward(self) -> int:
        definition = self.study.definition
        return (
            cents(definition.prolific.screen_out_reward or "0") if definition.qualification.questions else 0
        )

    @property
    def path(self) -> str:
        return f"studies/{self.campaign.remote['id']}/"

    def code(self, ending: str) -> str:
        """Stored nowhere, and the same whenever it is asked for."""
        return salted_hmac("evalsite.prolific", ending, self.campaign.reference).hexdigest()[:8].upper()

    def _completion_codes(self, slots: int) -> list[Result]:
        # A code proves nothing, so none pays by itself, except Prolific's own small screen-out payment.
        review = {"action": "MANUALLY_REVIEW"}
        fixed = {
            "action": "FIXED_SCREEN_OUT_PAYMENT",
            "fixed_screen_out_reward": self.screen_out_reward,
            "slots": slots,
        }
        codes = {
            Submission.Ending.COMPLETE: ("COMPLETED", review),
            Submission.Ending.SCREENED_OUT: ("FIXED_SCREENOUT", fixed) if slots else ("OTHER", review),
            Submission.Ending.DECLINED: (
                "NO_CONSENT",
                {"action": "REQUEST_RETURN", "return_reason": "Did not consent."},
            ),
        }
        return [
            {"code": self.code(ending), "code_type": kind, "actions": [action]}
            for ending, (kind, action) in codes.items()
        ]

    def _make_study(self, entry: Entry) -> Result:
        definition = self.study.definition
        paragraphs = (definition.instructions or definition.title).replace("*", "").split("\n\n")
        body = {
            "name": definition.title,
            "internal_name": entry.token,
            "description": "".join(f"<p>{html.escape(paragraph)}</p>" for paragraph in paragraphs),
            "project": setting("PROLIFIC_PROJECT"),
            "external_study_url": rater_link(self.study) + _PLACEHOLDERS,
            "prolific_id_option": "url_parameters",
            "total_available_places": entry.params["places"],
            "estimated_completion_time": int(self.campaign.minutes),
            "reward": self.campaign.reward,
            "completion_codes": self._completion_codes(entry.params["slots"]),
            "filters": [_filter(name, values) for name, values in definition.prolific.filters.items()],
        }
        return {"id": call("POST", "studies/", body)["id"]}

    def _find_study(self, entry: Entry) -> Result | None:
        """Were it missed and made again, the spare would be an unpublished draft, which costs nothing."""
        listed = pages(f"projects/{setting('PROLIFIC_PROJECT')}/studies/")
        return next(({"id": each["id"]} for each in listed if each.get("internal_name") == entry.token), None)

    def _remember(self, entry: Entry) -> None:
        self.campaign.remote.update(entry.params | entry.result)

    def _patch(self, entry: Entry) -> Result:
        """Totals, not differences, so a repeat changes nothing."""
        if "places" in entry.params:
            call("PATCH", self.path, {"total_available_places": entry.params["places"]})
        else:
            call("PATCH", self.path, {"completion_codes": self._completion_codes(entry.params["slots"])})
        return {}

    def _find_patch(self, entry: Entry) -> Result | None:
        has = (
            "places" in entry.params
            and call("GET", self.path)["total_available_places"] >= entry.params["places"]
        )
        return {} if has else None

    def _steer(self, entry: Entry) -> Result:
        if entry.params["step"] in ("PUBLISH", "START") and self.study.state != "open":
            return {"skipped": "The study was no longer open."}
        call("POST", f"{self.path}transition/", {"action": entry.params["step"]})
        return {}

    def _find_steering(self, entry: Entry) -> Result | None:
        return None if call("GET", self.path)["status"] in LEADS_FROM[entry.params["step"]] else {}

    def _after_steering(self, entry: Entry) -> None:
        if "skipped" not in entry.result:
            self.campaign.remote["halted"] = entry.params["step"] in ("PAUSE", "STOP")

    def _bonuses_like(self, entry: Entry) -> int:
        assert entry.submission
        paid = call("GET", f"submissions/{entry.submission.remote_id}/").get("bonus_payments") or []
        return int(paid.count(entry.params["amount"]))

    def _set_up_bonus(self, entry: Entry) -> tuple[Result, int]:
        """The first of Prolific's two steps pays nothing."""
        assert entry.submission
        bonus = entry.params["amount"]
        alike = entry.submission.entries.filter(action="bonus", params__amount=bonus).exclude(pk=entry.pk)
        if alike.filter(state__in=[Entry.State.SENT, Entry.State.UNCLEAR]).exists():
            raise Refused("This bonus waits until an earlier one of the same amount is clear.")
        # One that Prolific accepted may not show yet.
        before = max(self._bonuses_like(entry), alike.filter(state=Entry.State.DONE).count())
        lines = f"{entry.submission.remote_id},{amount(bonus)}"
        made = call(
            "POST",
            "submissions/bonus-payments/",
            {"study_id": self.campaign.remote["id"], "csv_bonuses": lines},
        )
        if round(made["amount"]) != bonus:
            read = money(round(made["amount"]), self.campaign.currency)
            raise Refused(f"Prolific read the bonus as {read}, so it was not paid.")
        return {"payment": made["id"], "before": before}, round(made["total_amount"])

    def _bonus(self, entry: Entry) -> Result:
        call("POST", f"bulk-bonus-payments/{entry.params['payment']}/pay/")
        return {}

    def _find_bonus(self, entry: Entry) -> Result | None:
        return {} if self._bonuses_like(entry) > entry.params["before"] else None


def cost_of(reward: int, places: int) -> int:
    """With Prolific's fee and any VAT, which only Prolific knows."""
    body = {"reward": reward, "total_available_places": places}
    return math.ceil(float(call("POST", "study-cost-calculator/", body)["total_cost"]))


def _filter(name: str, values: str) -> Result:
    if between := re.fullmatch(r"(\d+)\s*\.\.\s*(\d+)", values):
        return {"filter_id": name, "selected_range": {"lower": int(between[1]), "upper": int(between[2])}}
    return {"filter_id": name, "selected_values": [value.strip() for value in values.split(",")]}
