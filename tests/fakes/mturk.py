"""A strict stand-in for MTurk, written from its documentation and botocore's service model.

Its fees are worked out here, in decimals, independently of the product's.
"""

import itertools
import json
import re
import time
from decimal import ROUND_HALF_UP, Decimal
from functools import cache
from urllib.parse import parse_qs, urlsplit
from xml.sax.saxutils import escape

import botocore.session
from lxml import etree

from tests.fakes.service import FakeService, Refusal
from tests.needs import shared_file

SYSTEM_QUALIFICATIONS = {"000000000000000000L0", "00000000000000000040", "00000000000000000071"}
ANSWERS = (
    "http://mechanicalturk.amazonaws.com/AWSMechanicalTurkDataSchemas/2005-10-01/QuestionFormAnswers.xsd"
)
DAY = 24 * 3600


@cache
def model():
    return botocore.session.get_session().get_service_model("mturk")


@cache
def schema(root):
    return etree.XMLSchema(file=str(shared_file(f"reference/mturk-schemas/{root}.xsd")))


def require(condition, message, code="InvalidParameterValue", kind="RequestError"):
    if not condition:
        raise Refusal(
            400,
            {
                "__type": kind,
                "Message": f"{message} ({time.time_ns()} s)",
                "TurkErrorCode": f"AWS.MechanicalTurk.{code}",
            },
        )


def check_shape(shape, value):
    """The limits that boto3 sends on unchecked."""
    if shape.type_name == "structure":
        for name, inner in value.items():
            check_shape(shape.members[name], inner)
    elif shape.type_name == "list":
        for inner in value:
            check_shape(shape.member, inner)
    elif shape.type_name in ("string", "integer"):
        limits, size = shape.metadata, len(value) if isinstance(value, str) else value
        fits = size <= limits.get("max", size) and value in limits.get("enum", [value])
        require(
            fits and re.search(limits.get("pattern", ""), str(value)),
            f"Bad {shape.name}",
            kind="ParameterValidationError",
        )


def parsed(document, root):
    require(len(document.encode()) <= 65_535, f"{root} is too long")
    require(max(map(ord, document)) <= 0xFFFF, "Bad QuestionXML", kind="ParameterValidationError")
    tree = etree.fromstring(document.encode())
    require(schema(root).validate(tree), f"{root}: {schema(root).error_log}", "XMLParseError")
    return tree


def with_fee(payment, large=False):
    fee = max((payment / 5).quantize(Decimal("0.01"), ROUND_HALF_UP), Decimal("0.01"))
    return payment + fee * (2 if large else 1)


class FakeMTurk(FakeService):
    def __init__(self, balance="1000.00"):
        super().__init__()
        for root in ("HTMLQuestion", "QuestionForm", "AnswerKey", "QuestionFormAnswers"):
            schema(root)
        self.balance = Decimal(balance)
        """What is available: money for open places is already taken off."""
        self.types, self.hits, self.assignments, self.qualifications = {}, {}, {}, {}
        self.granted, self.tokens, self.bonuses, self.payments = {}, {}, [], []
        self.ids = itertools.count(1)
        self.days_later = 0

    @property
    def now(self):
        return time.time() + self.days_later * DAY

    def new_id(self, prefix):
        return f"{prefix}{next(self.ids):029}"

    def throttled(self):
        return Refusal(400, {"__type": "ThrottlingException", "Message": "Rate exceeded"})

    def route(self, request, body):
        if request.path != "/":
            return "page", False, lambda: (200, self.worker_page(request, body))
        signed = r"AWS4-HMAC-SHA256 Credential=dummy-key-id/\d{8}/us-east-1/mturk-requester/aws4_request"
        require(
            re.match(signed, request.headers.get("Authorization", "")),
            "Bad signature",
            kind="InvalidSignatureException",
        )
        require(request.headers["Content-Type"] == "application/x-amz-json-1.1", "Bad content type")
        name = request.headers["X-Amz-Target"].removeprefix("MTurkRequesterServiceV20170117.")
        arguments = json.loads(body)
        check_shape(model().operation_model(name).input_shape, arguments)
        return (
            name,
            not name.startswith(("Get", "List")),
            lambda: (200, getattr(self, name)(**arguments) or {}),
        )

    def page(self, key, rows, MaxResults=10, NextToken="0"):
        """The last page that has rows still carries a token."""
        start = int(NextToken)
        shown = rows[start : start + MaxResults]
        return {key: shown, "NumResults": len(shown)} | (
            {"NextToken": str(start + len(shown))} if shown else {}
        )

    def use_token(self, token, code):
        require(
            token is None or self.now - self.tokens.get(token, 0) > DAY, "This request was already made", code
        )

    def take(self, amount, token=None):
        require(amount <= self.balance, "This Requester has insufficient funds", "InsufficientFunds")
        self.balance -= amount
        self.tokens[token] = self.now

    def GetAccountBalance(self):
        return {"AvailableBalance": str(self.balance)}

    def CreateQualificationType(
        self, Name, Description, QualificationTypeStatus, Test=None, AnswerKey=None, **timing
    ):
        taken = any(each["Name"] == Name for each in self.qualifications.values())
        require(not taken, "You have already created a QualificationType with this name")
        require(not Test or "TestDurationInSeconds" in timing, "A test needs a duration")
        test = Test and parsed(Test, "QuestionForm")
        for content in test.iterfind(".//{*}FormattedContent") if Test else ():
            used = etree.fromstring(f"<p>{content.text}</p>").iter()
            require(all(each.tag in ("p", "b", "u", "i") and not each.attrib for each in used), "Bad XHTML")
        made = {"QualificationTypeId": self.new_id("Q"), "Name": Name}
        self.qualifications[made["QualificationTypeId"]] = (
            made | timing | {"test": test, "key": AnswerKey and parsed(AnswerKey, "AnswerKey")}
        )
        return {"QualificationType": made}

    def ListQualificationTypes(self, Query, MustBeRequestable, MustBeOwnedByCaller, **paging):
        rows = [
            {"QualificationTypeId": id, "Name": each["Name"]}
            for id, each in self.qualifications.items()
            if Query in each["Name"]
        ]
        return self.page("QualificationTypes", rows, **paging)

    def AssociateQualificationWithWorker(self, QualificationTypeId, WorkerId, SendNotification=True):
        assert not SendNotification, "this would e-mail the worker"
        require(QualificationTypeId in self.qualifications, "No such qualification")
        self.granted[QualificationTypeId, WorkerId] = 1

    def DisassociateQualificationFromWorker(self, QualificationTypeId, WorkerId):
        require(self.granted.pop((QualificationTypeId, WorkerId), None), "The worker does not have it")

    def ListWorkersWithQualificationType(self, QualificationTypeId, Status, **paging):
        return self.page(
            "Qualifications",
            [{"WorkerId": worker} for id, worker in self.granted if id == QualificationTypeId],
            **paging,
        )

    def CreateHITType(self, **hit_type):
        require(len(hit_type["Title"]) <= 128 and len(hit_type["Description"]) <= 2000, "Too long")
        require(30 <= hit_type["AssignmentDurationInSeconds"] <= 31_536_000, "Bad duration")
        require(0 <= hit_type["AutoApprovalDelayInSeconds"] <= 2_592_000, "Bad delay")
        require(len(hit_type["QualificationRequirements"]) <= 10, "Too many requirements")
        for each in hit_type["QualificationRequirements"]:
            require(
                each["QualificationTypeId"] in {*SYSTEM_QUALIFICATIONS, *self.qualifications},
                "No such qualification",
            )
            require((each["Comparator"] in ("Exists", "DoesNotExist")) == (len(each) == 2), "Bad values")
        id = next((id for id, other in self.types.items() if other == hit_type), None) or self.new_id("T")
        self.types[id] = hit_type
        return {"HITTypeId": id}

    def CreateHITWithHITType(
        self,
        HITTypeId,
        LifetimeInSeconds,
        Question,
        MaxAssignments,
        RequesterAnnotation,
        UniqueRequestToken=None,
    ):
        self.use_token(UniqueRequestToken, "HitAlreadyExists")
        require(30 <= LifetimeInSeconds <= 31_536_000 and len(RequesterAnnotation) <= 255, "Out of range")
        page = parsed(Question, "HTMLQuestion").findtext("{*}HTMLContent")
        require(
            page.lower().startswith("<!doctype html>") and "<form" in page,
            "Not a whole HTML5 page with a form",
        )
        cost = with_fee(Decimal(self.types[HITTypeId]["Reward"]), large=MaxAssignments >= 10)
        self.take(cost * MaxAssignments, UniqueRequestToken)
        id = self.new_id("H")
        public = {
            "HITId": id,
            "HITTypeId": HITTypeId,
            "MaxAssignments": MaxAssignments,
            "RequesterAnnotation": RequesterAnnotation,
        }
        self.hits[id] = {
            "public": public | {"Expiration": self.now + LifetimeInSeconds},
            "page": page,
            "cost": cost,
            "taken": [],
        }
        return self.GetHIT(id)

    def GetHIT(self, HITId):
        hit = self.hits[HITId]
        statuses = [each["AssignmentStatus"] for each in hit["taken"]]
        available, pending = hit["public"]["MaxAssignments"] - len(statuses), statuses.count("Accepted")
        is_open = available and hit["public"]["Expiration"] > self.now
        counts = {
            "HITStatus": "Assignable" if is_open else "Unassignable" if pending else "Reviewable",
            "NumberOfAssignmentsAvailable": available,
            "NumberOfAssignmentsPending": pending,
            "NumberOfAssignmentsCompleted": statuses.count("Approved") + statuses.count("Rejected"),
        }
        return {"HIT": hit["public"] | counts}

    def ListHITs(self, **paging):
        listed = self.page("HITs", list(self.hits), **paging)
        return listed | {"HITs": [self.GetHIT(id)["HIT"] for id in listed["HITs"]]}

    def CreateAdditionalAssignmentsForHIT(
        self, HITId, NumberOfAdditionalAssignments, UniqueRequestToken=None
    ):
        self.use_token(UniqueRequestToken, "DuplicateRequest")
        hit = self.hits[HITId]
        before = hit["public"]["MaxAssignments"]
        require(
            before >= 10 or before + NumberOfAdditionalAssignments < 10,
            "Cannot reach 10",
            "InvalidMaximumAssignmentsIncrease",
        )
        self.take(hit["cost"] * NumberOfAdditionalAssignments, UniqueRequestToken)
        hit["public"]["MaxAssignments"] += NumberOfAdditionalAssignments

    def UpdateExpirationForHIT(self, HITId, ExpireAt):
        self.hits[HITId]["public"]["Expiration"] = ExpireAt

    def ListAssignmentsForHIT(self, HITId, **paging):
        return self.page(
            "Assignments", [each for each in self.hits[HITId]["taken"] if "Answer" in each], **paging
        )

    def GetAssignment(self, AssignmentId):
        require("Answer" in self.assignments.get(AssignmentId, ()), "The assignment does not exist")
        return {"Assignment": self.assignments[AssignmentId]}

    def decide(self, id, status):
        assignment = self.GetAssignment(id)["Assignment"]
        require(
            assignment["AssignmentStatus"] == "Submitted",
            "This operation can be called with a status of: Submitted",
        )
        assignment["AssignmentStatus"] = status
        return self.hits[assignment["HITId"]]["cost"]

    def ApproveAssignment(self, AssignmentId):
        self.payments.append(self.decide(AssignmentId, "Approved"))

    def RejectAssignment(self, AssignmentId, RequesterFeedback):
        require(
            len(RequesterFeedback) <= 1024 and not re.search("[\0-\b\v\f\x0e-\x1f]", RequesterFeedback),
            "Bad feedback",
        )
        self.balance += self.decide(AssignmentId, "Rejected")

    def SendBonus(self, WorkerId, AssignmentId, BonusAmount, Reason, UniqueRequestToken=None):
        self.use_token(UniqueRequestToken, "DuplicateRequest")
        require(
            self.GetAssignment(AssignmentId)["Assignment"]["WorkerId"] == WorkerId,
            "Not this worker's assignment",
        )
        self.take(with_fee(Decimal(BonusAmount)), UniqueRequestToken)
        self.payments.append(with_fee(Decimal(BonusAmount)))
        self.bonuses.append({"AssignmentId": AssignmentId, "BonusAmount": BonusAmount, "Reason": Reason})

    def ListBonusPayments(self, AssignmentId, **paging):
        return self.page(
            "BonusPayments", [each for each in self.bonuses if each["AssignmentId"] == AssignmentId], **paging
        )

    # The workers' side.

    def take_test(self, worker, labels):
        """Answer by the options' labels, and be scored by the key as MTurk would."""
        [(id, qualification)] = [
            (id, each) for id, each in self.qualifications.items() if each["key"] is not None
        ]
        score = 0
        for question, key, label in zip(qualification["test"], qualification["key"], labels, strict=True):
            assert question.findtext("{*}QuestionIdentifier") == key.findtext("{*}QuestionIdentifier")
            [chosen] = [
                each[0].text for each in question.iterfind(".//{*}Selection") if each[1].text == label
            ]
            score += sum(
                int(option[1].text) for option in key.iterfind("{*}AnswerOption") if option[0].text == chosen
            )
        self.granted[id, worker] = score

    def may_accept(self, worker, id):
        hit = self.hits[id]
        for each in self.types[hit["public"]["HITTypeId"]]["QualificationRequirements"]:
            value = self.granted.get((each["QualificationTypeId"], worker))
            if each["Comparator"] == "DoesNotExist" and value is not None:
                return False
            if (
                each["QualificationTypeId"] in self.qualifications
                and (value or 0) < each.get("IntegerValues", [0])[0]
            ):
                return False
        return self.GetHIT(id)["HIT"]["HITStatus"] == "Assignable" and all(
            each["WorkerId"] != worker for each in hit["taken"]
        )

    def accept(self, worker, id):
        assert self.may_accept(worker, id)
        assignment = {
            "AssignmentId": self.new_id("S"),
            "WorkerId": worker,
            "HITId": id,
            "AssignmentStatus": "Accepted",
        }
        self.assignments[assignment["AssignmentId"]] = assignment
        self.hits[id]["taken"].append(assignment)
        return assignment["AssignmentId"]

    def submit(self, id, fields, seconds=100):
        answers = "".join(
            f"<Answer><QuestionIdentifier>{escape(name)}</QuestionIdentifier><FreeText>{escape(str(value))}</FreeText></Answer>"
            for name, value in fields.items()
            if name != "assignmentId"
        )
        document = f'<QuestionFormAnswers xmlns="{ANSWERS}">{answers}</QuestionFormAnswers>'
        document = f'<?xml version="1.0" encoding="ASCII"?>{document}'
        document = document.encode("ascii", "xmlcharrefreplace").decode()
        parsed(document, "QuestionFormAnswers")
        assert self.assignments[id]["AssignmentStatus"] == "Accepted"
        self.assignments[id].update(
            AssignmentStatus="Submitted", Answer=document, AcceptTime=self.now - seconds, SubmitTime=self.now
        )

    def worker_page(self, request, body):
        address = urlsplit(request.path)
        _, kind, id = (address.path + "/").split("/")[:3]
        if address.path == "/mturk/externalSubmit":
            fields = {
                name: "|".join(values)
                for name, values in parse_qs(body.decode(), keep_blank_values=True).items()
            }
            self.submit(fields["assignmentId"], fields)
            return "<!doctype html><title>Done</title><p>HIT submitted"
        if kind == "frame":
            # Another site, and a sandbox that denies the page cookies and storage.
            inner = f"{self.url}/hit/{id}?{address.query}"
            frame = f'<iframe sandbox="allow-scripts allow-forms" width="900" height="700" src="{inner}">'
            return f"<!doctype html><title>Worker</title>{frame}</iframe>"
        return self.hits[id]["page"] if kind == "hit" else ""
