"""Everything that is stored about one rater, for when they ask for it."""

import json
from datetime import datetime
from typing import Any

from django.db.models import F, Q

from annotations.domain.browse import rater_named
from annotations.domain.standing import describe_standing
from annotations.domain.studies import definition_at
from annotations.models import Assignment, Entry, Rater, Study


def rater_known_as(study: Study, name: str) -> Rater:
    """By marketplace id, invited name or pseudonym."""
    by_id = study.raters.filter(Q(market_id=name) | Q(invited_as=name)).first() if name else None
    return by_id or rater_named(study, name)


def personal_data(study: Study, rater: Rater) -> dict[str, Any]:
    """It leaves out their link's secret, and which texts were controls or came from which system."""
    agreed = rater.consent_wording
    entries = Entry.objects.filter(submission__rater=rater).order_by("pk")
    submissions = rater.submissions.order_by("pk")
    return {
        "study": study.title,
        "rater": rater.name,
        "invited_as": rater.invited_as,
        "marketplace_id": rater.market_id,
        "standing": describe_standing(rater, study),
        "started_at": rater.started_at,
        "consent": None if agreed is None else definition_at(study, agreed).consent,
        "test_attempts": rater.attempts,
        "analysis": rater.evidence,
        "assignments": [
            _assignment(each) for each in rater.assignments.select_related("task").order_by("pk")
        ],
        "problem_reports": list(rater.problems.order_by("pk").values("created_at", "text")),
        "decisions": list(
            rater.decisions.order_by("pk").values("created_at", "action", "assignment", "reason")
        ),
        "currency": study.definition.pay.currency,
        "submissions": list(
            submissions.values(
                "remote_id", "status", "started_at", "ended_at", "raw", earned_cents=F("earned")
            )
        ),
        "ledger": list(entries.values("created_at", "action", "state", "params", "note")),
    }


def _assignment(assignment: Assignment) -> dict[str, Any]:
    return {
        "assignment": assignment.pk,
        "task": assignment.task.number,
        "status": assignment.status,
        "started_at": assignment.started_at,
        "submitted_at": assignment.submitted_at,
        "ratings": list(assignment.ratings.order_by("position").values("answers", text=F("item__text"))),
    }


def personal_data_file(study: Study, rater: Rater) -> bytes:
    text = json.dumps(personal_data(study, rater), ensure_ascii=False, indent=2, default=datetime.isoformat)
    return f"{text}\n".encode()
