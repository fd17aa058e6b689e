"""A strict stand-in for Prolific, from its API description. Its fee is a third, rounded up."""

import itertools
import json
import math
import re
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from urllib.parse import parse_qsl, urlsplit

from tests.fakes.service import FakeService, Refusal

TOKEN, WORKSPACE, PROJECT = "dummy-prolific-token", "w" * 24, "p" * 24
REQUIRED = {
    "name",
    "description",
    "external_study_url",
    "prolific_id_option",
    "total_available_places",
    "estimated_completion_time",
    "reward",
    "completion_codes",
    "project",
}
OPTIONAL = {"internal_name", "filters", "maximum_allowed_time"}
TRANSITIONS = {
    "PUBLISH": ({"UNPUBLISHED"}, "ACTIVE"),
    "PAUSE": ({"ACTIVE"}, "PAUSED"),
    "START": ({"PAUSED"}, "ACTIVE"),
    "STOP": ({"ACTIVE", "PAUSED"}, "COMPLETED"),
}
CATEGORIES = {"TOO_QUICKLY", "FAILED_CHECK", "LOW_EFFORT", "NO_DATA", "OTHER"}
TAKE_A_PLACE = ("ACTIVE", "AWAITING REVIEW", "APPROVED")
LARGEST_PAGE = 7


def require(condition, detail, status=400):
    if not condition:
        raise Refusal(
            status, {"error": {"status": status, "error_code": 1, "title": "Error", "detail": detail}}
        )


def with_fee(payment):
    return payment + math.ceil(payment / 3)


class FakeProlific(FakeService):
    def __init__(self, balance=100_000, currency="USD", screen_outs=False):
        super().__init__()
        self.wallet, self.currency, self.screen_outs = balance, currency, screen_outs
        self.studies, self.submissions, self.bonus_set_ups = {}, {}, {}
        self.late_bonuses = None
        """A list holds accepted bonuses back from view, as the real service does for some minutes."""
        self.ids = itertools.count(1)

    @property
    def environment(self):
        return {
            "PROLIFIC_API_URL": f"{self.url}/api/v1/",
            "PROLIFIC_TOKEN": TOKEN,
            "PROLIFIC_WORKSPACE": WORKSPACE,
            "PROLIFIC_PROJECT": PROJECT,
        }

    @property
    def study(self):
        [study] = self.studies.values()
        return study

    def new_id(self):
        return f"{next(self.ids):024x}"

    def throttled(self):
        return Refusal(429, {"detail": "Too many requests"})

    def route(self, request, body):
        sent = request.headers.get("Authorization")
        require(sent == f"Token {TOKEN}", f"Invalid header {sent}", 401)
        address = urlsplit(request.path)
        arguments = json.loads(body) if body else dict(parse_qsl(address.query))
        routes = {
            "GET workspaces/(\\w+)/balance/": self.balance,
            "POST study-cost-calculator/": self.cost,
            "POST studies/": self.create,
            "GET projects/(\\w+)/studies/": self.list_studies,
            "GET studies/(\\w+)/": lambda id: (200, self.find(self.studies, id)),
            "PATCH studies/(\\w+)/": self.patch,
            "POST studies/(\\w+)/transition/": self.steer,
            "GET submissions/": self.list_submissions,
            "POST submissions/bonus-payments/": self.set_up_bonus,
            "GET submissions/(\\w+)/": lambda id: (200, self.find(self.submissions, id)),
            "POST submissions/(\\w+)/transition/": self.decide,
            "POST bulk-bonus-payments/(\\w+)/pay/": self.pay_bonus,
        }
        for pattern, handler in routes.items():
            if match := re.fullmatch(pattern, f"{request.command} {address.path.removeprefix('/api/v1/')}"):
                changes = request.command != "GET" and handler != self.cost
                return handler.__name__, changes, lambda: handler(*match.groups(), **arguments)  # noqa: B023
        raise AssertionError(f"no such route: {request.command} {request.path}")

    def find(self, things, id):
        require(id in things, "Not found", 404)
        return things[id]

    def page(self, rows, page="1", page_size="20"):
        size = min(int(page_size), LARGEST_PAGE)
        start = (int(page) - 1) * size
        require(start == 0 or start < len(rows), "Invalid page", 404)
        following = f"{self.url}/next" if start + size < len(rows) else None
        return 200, {"results": rows[start : start + size], "_links": {"next": {"href": following}}}

    def locked_funds(self, study, places=None):
        paid = sum(each["status"] == "APPROVED" for each in self.submissions.values())
        return ((places or study["total_available_places"]) - paid) * with_fee(study["reward"])

    def balance(self, workspace):
        require(workspace == WORKSPACE, "Not found", 404)
        locked = sum(
            self.locked_funds(each)
            for each in self.studies.values()
            if each["status"] in ("ACTIVE", "PAUSED")
        )
        return 200, {"available_balance": self.wallet - locked, "currency_code": self.currency}

    def cost(self, reward, total_available_places):
        return 200, {"total_cost": with_fee(reward) * total_available_places}

    def create(self, **study):
        require(REQUIRED <= study.keys() <= REQUIRED | OPTIONAL, "Unknown or missing fields")
        require(study["project"] == PROJECT, {"project": ["Not found"]})
        require(
            set(re.findall(r"</?(\w+)", study["description"])) <= {"b", "i", "em", "strong", "p"},
            {"description": ["Bad tag"]},
        )
        require(
            study["external_study_url"].startswith("https://")
            and "{{%SESSION_ID%}}" in study["external_study_url"],
            "Bad address",
        )
        require(
            all(
                isinstance(study[name], int) and study[name] > 0
                for name in ("reward", "total_available_places", "estimated_completion_time")
            ),
            "Bad number",
        )
        require(
            study["reward"] * 60
            >= {"USD": 800, "GBP": 600}[self.currency] * study["estimated_completion_time"],
            {"reward": ["Too low"]},
        )
        self.check_codes(study["completion_codes"], study["reward"])
        id = self.new_id()
        self.studies[id] = study | {"id": id, "status": "UNPUBLISHED"}
        return 201, self.studies[id]

    def check_codes(self, codes, reward):
        require(len({each["code"] for each in codes}) == len(codes), "Codes must differ")
        for action in (action for each in codes for action in each["actions"]):
            assert action["action"] != "AUTOMATICALLY_APPROVE", "a leaked code would cost money"
            if action["action"] == "FIXED_SCREEN_OUT_PAYMENT":
                require(self.screen_outs, "Screen-outs are not enabled for this workspace")
                require(action["fixed_screen_out_reward"] < reward and action["slots"] > 0, "Bad screen-out")

    def list_studies(self, project, **paging):
        return self.page(list(self.studies.values()), **paging)

    def patch(self, id, **changes):
        study = self.find(self.studies, id)
        require(
            changes.keys() <= {"total_available_places", "completion_codes"}, "This is fixed after publishing"
        )
        places = changes.get("total_available_places", study["total_available_places"])
        require(places >= study["total_available_places"], "Places can only rise")
        require(self.locked_funds(study, places) <= self.wallet, "Not enough funds")
        self.check_codes(changes.get("completion_codes", ()), study["reward"])
        if places > study["total_available_places"] and study["status"] in ("COMPLETED", "AWAITING REVIEW"):
            study["status"] = "ACTIVE"
        study.update(changes)
        return 200, study

    def steer(self, id, action):
        study, (before, after) = self.find(self.studies, id), TRANSITIONS[action]
        require(study["status"] in before, f"Cannot {action} a study that is {study['status']}")
        require(action != "PUBLISH" or self.locked_funds(study) <= self.wallet, "Not enough funds")
        study["status"] = after
        return 200, study

    def list_submissions(self, study, ordering, **paging):
        rows = [
            {
                "id": id,
                "participant_id": each["participant"],
                "status": each["status"],
                "started_at": each["started_at"],
                "study_code": each.get("entered_code"),
            }
            for id, each in self.submissions.items()
            if each["study_id"] == study
        ]
        return self.page(rows, **paging)

    def decide(self, id, action, message="", rejection_category=None):
        submission = self.find(self.submissions, id)
        outcome = {"APPROVE": "APPROVED", "REJECT": "REJECTED"}[action]
        if submission["status"] != outcome:
            require(submission["status"] == "AWAITING REVIEW", f"The submission is {submission['status']}")
            require(
                action == "APPROVE" or (len(message) >= 100 and rejection_category in CATEGORIES),
                "Give a reason",
            )
            submission.update(status=outcome, category=rejection_category, message=message)
            self.wallet -= with_fee(self.study["reward"]) * (action == "APPROVE")
        return 200, submission

    def set_up_bonus(self, study_id, csv_bonuses):
        id, dollars = csv_bonuses.split(",")
        require(self.submissions.get(id, {}).get("study_id") == study_id, "Unknown id")
        amount, payment = int(Decimal(dollars) * 100), self.new_id()
        self.bonus_set_ups[payment] = (id, amount)
        return 201, {
            "id": payment,
            "amount": amount,
            "fees": with_fee(amount) - amount,
            "vat": 0,
            "total_amount": with_fee(amount),
        }

    def pay_bonus(self, payment):
        """Each repeat pays again."""
        id, amount = self.find(self.bonus_set_ups, payment)
        require(with_fee(amount) <= self.wallet, "Not enough funds")
        self.wallet -= with_fee(amount)
        (self.submissions[id]["bonus_payments"] if self.late_bonuses is None else self.late_bonuses).append(
            amount
        )
        return 202, {}

    # The participants' side.

    @property
    def has_place(self):
        taken = sum(each["status"] in TAKE_A_PLACE for each in self.submissions.values())
        return self.study["status"] == "ACTIVE" and taken < self.study["total_available_places"]

    def enter(self, minutes_ago=5):
        """Returns the new submission, and the link that its participant is sent to."""
        assert self.has_place
        started = (datetime.now(UTC) - timedelta(minutes=minutes_ago)).strftime("%Y-%m-%dT%H:%M:%SZ")
        submission = {"id": self.new_id(), "participant": self.new_id(), "study_id": self.study["id"]}
        self.submissions[submission["id"]] = submission
        submission.update(status="ACTIVE", started_at=started, bonus_payments=[])
        values = {
            "PROLIFIC_PID": submission["participant"],
            "STUDY_ID": self.study["id"],
            "SESSION_ID": submission["id"],
        }
        return submission, re.sub(
            r"\{\{%(\w+)%\}\}", lambda match: values[match[1]], self.study["external_study_url"]
        )

    def complete(self, submission, code):
        action = next(
            (each["actions"][0] for each in self.study["completion_codes"] if each["code"] == code), {}
        )
        submission.update(status="AWAITING REVIEW", entered_code=code)
        if action.get("action") == "FIXED_SCREEN_OUT_PAYMENT":
            submission["status"] = "SCREENED OUT"
            self.wallet -= with_fee(action["fixed_screen_out_reward"])
            if sum(each["status"] == "SCREENED OUT" for each in self.submissions.values()) >= action["slots"]:
                self.study["status"] = "PAUSED"
        statuses = [each["status"] for each in self.submissions.values()]
        if (
            statuses.count("AWAITING REVIEW") + statuses.count("APPROVED")
            >= self.study["total_available_places"]
        ):
            self.study["status"] = "AWAITING REVIEW"
