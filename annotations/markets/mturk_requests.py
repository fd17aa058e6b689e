"""How each of MTurk's ledger entries is sent, looked up and stored."""

from collections.abc import Callable, Mapping
from datetime import timedelta
from functools import cached_property

from analysis.errors import InputError
from annotations.domain.assignments import layout_sheet
from annotations.domain.ledger import Action, Result
from annotations.domain.money import amount
from annotations.markets import mturk_documents as documents
from annotations.markets.mturk_client import PRODUCTION, SANDBOX, MTurkClient
from annotations.models import Campaign, Entry, Task

LIFETIME = timedelta(days=7)


class MTurkRequests:
    def __init__(self, campaign: Campaign) -> None:
        self.campaign, self.study = campaign, campaign.study

    @cached_property
    def client(self) -> MTurkClient:
        client = MTurkClient(production=self.campaign.production)
        published_at = self.campaign.remote.get("endpoint", client.endpoint)
        if published_at != client.endpoint:
            raise InputError(
                f"This study is at {published_at}, but AWS's settings now lead to {client.endpoint}."
            )
        return client

    def actions(self, *, after_bonus: Callable[[Entry], None]) -> Mapping[str, Action]:
        return {
            "make qualification": Action(self._make_qualification, self._find_qualification),
            "make HIT type": Action(self._make_hit_type),
            "make HIT": Action(self._make_hit, self._find_hit, buys=True, done=self._after_hit),
            "extend HIT": Action(self._extend, self._find_extension, buys=True, done=self._after_extension),
            "set expiry": Action(self._set_expiry, done=self._after_expiry),
            "bar worker": Action(self._bar, self._find_bar, done=self._after_bar),
            "bonus": Action(self._bonus, self._find_bonus, done=after_bonus),
        }

    def question(self, task: Task, wording: int, panels: list[list[int]]) -> str:
        sheet = layout_sheet(self.study, task.number, wording, panels)
        origin = {PRODUCTION: "https://www.mturk.com", SANDBOX: "https://workersandbox.mturk.com"}
        return documents.hit_question(
            sheet, task.number, origin.get(self.client.endpoint, self.client.endpoint.rstrip("/"))
        )

    def _qualification_name(self, entry: Entry) -> str:
        return f"Evalsite {self.study.slug} {entry.params['name']} {self.campaign.reference}"

    def _make_qualification(self, entry: Entry) -> Result:
        definition = self.study.definition
        test = definition.qualification
        details: Result = {"Description": "No more tasks of this study."}
        if entry.params["name"] == "test":
            details = {
                "Description": documents.plain(f"{definition.title}: {definition.wording.qualification}"),
                "Test": documents.qualification_test(test),
                "AnswerKey": documents.answer_key(test),
            }
            details |= {"TestDurationInSeconds": 1800} | (
                {"RetryDelayInSeconds": 86_400} if test.attempts > 1 else {}
            )
        made = self.client.call(
            "create_qualification_type",
            Name=self._qualification_name(entry),
            QualificationTypeStatus="Active",
            **details,
        )
        return {"id": made["QualificationType"]["QualificationTypeId"]}

    def _find_qualification(self, entry: Entry) -> Result | None:
        query = {"Query": self.campaign.reference, "MustBeRequestable": False, "MustBeOwnedByCaller": True}
        listed = self.client.pages("list_qualification_types", "QualificationTypes", **query)
        return next(
            (
                {"id": each["QualificationTypeId"]}
                for each in listed
                if each["Name"] == self._qualification_name(entry)
            ),
            None,
        )

    def _make_hit_type(self, entry: Entry) -> Result:
        return {"id": self.client.call("create_hit_type", **entry.params)["HITTypeId"]}

    def _make_hit(self, entry: Entry) -> Result:
        params = entry.params
        task = self.study.tasks.get(number=params["task"])
        made = self.client.call(
            "create_hit_with_hit_type",
            HITTypeId=params["type"],
            MaxAssignments=params["places"],
            LifetimeInSeconds=int(LIFETIME.total_seconds()),
            Question=self.question(task, params["wording"], [panel for _, panel in params["layout"]]),
            RequesterAnnotation=entry.token,
            UniqueRequestToken=entry.token,
        )
        return _hit_result(made["HIT"])

    def _find_hit(self, entry: Entry) -> Result | None:
        """MTurk forgets a request's token after a day, but keeps the annotation."""
        listed = self.client.pages("list_hits", "HITs")
        return next(
            (_hit_result(each) for each in listed if each.get("RequesterAnnotation") == entry.token), None
        )

    def _after_hit(self, entry: Entry) -> None:
        params = entry.params
        self.campaign.hits.create(
            task=self.study.tasks.get(number=params["task"]),
            remote_id=entry.result["id"],
            wording=params["wording"],
            layout=params["layout"],
            place_cost=params["cost"],
            bought=params["places"],
            expires_at=entry.result["expires"],
        )

    def _extend(self, entry: Entry) -> Result:
        more = {"NumberOfAdditionalAssignments": entry.params["more"], "UniqueRequestToken": entry.token}
        self.client.call("create_additional_assignments_for_hit", HITId=entry.params["hit"], **more)
        return {}

    def _find_extension(self, entry: Entry) -> Result | None:
        hit = self.client.call("get_hit", HITId=entry.params["hit"])["HIT"]
        return {} if hit["MaxAssignments"] >= entry.params["total"] else None

    def _after_extension(self, entry: Entry) -> None:
        self.campaign.hits.filter(remote_id=entry.params["hit"]).update(bought=entry.params["total"])

    def _set_expiry(self, entry: Entry) -> Result:
        self.client.call("update_expiration_for_hit", HITId=entry.params["hit"], ExpireAt=entry.params["at"])
        return {}

    def _after_expiry(self, entry: Entry) -> None:
        self.campaign.hits.filter(remote_id=entry.params["hit"]).update(expires_at=entry.params["at"])

    def _bar(self, entry: Entry) -> Result:
        if entry.params["barred"]:
            self.client.call(
                "associate_qualification_with_worker", **self._holder(entry), SendNotification=False
            )
        else:
            self.client.call("disassociate_qualification_from_worker", **self._holder(entry))
        return {}

    def _holder(self, entry: Entry) -> Result:
        worker = self.study.raters.get(pk=entry.params["rater"]).market_id
        return {"QualificationTypeId": entry.params["qualification"], "WorkerId": worker}

    def _find_bar(self, entry: Entry) -> Result | None:
        holder = self._holder(entry)
        query = {"QualificationTypeId": holder["QualificationTypeId"], "Status": "Granted"}
        holders = self.client.pages("list_workers_with_qualification_type", "Qualifications", **query)
        return (
            {}
            if any(each["WorkerId"] == holder["WorkerId"] for each in holders) == entry.params["barred"]
            else None
        )

    def _after_bar(self, entry: Entry) -> None:
        barred, rater = self.campaign.remote.setdefault("barred", {}), str(entry.params["rater"])
        barred[rater] = barred.get(rater, 0) + 1

    def _bonus(self, entry: Entry) -> Result:
        assert entry.submission
        self.client.call(
            "send_bonus",
            WorkerId=entry.submission.rater.market_id,
            AssignmentId=entry.submission.remote_id,
            BonusAmount=str(amount(entry.params["amount"])),
            Reason=f"{documents.plain(entry.params['reason'])} [{entry.token}]",
            UniqueRequestToken=entry.token,
        )
        return {}

    def _find_bonus(self, entry: Entry) -> Result | None:
        assert entry.submission
        paid = self.client.pages(
            "list_bonus_payments", "BonusPayments", AssignmentId=entry.submission.remote_id
        )
        return {} if any(each.get("Reason", "").endswith(f"[{entry.token}]") for each in paid) else None


def _hit_result(hit: Result) -> Result:
    return {"id": hit["HITId"], "expires": hit["Expiration"].isoformat()}
