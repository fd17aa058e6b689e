"""A sitting: the tasks that one participant from Prolific or a panel does before they get their code."""

from django.utils import timezone

from annotations.domain import ledger
from annotations.domain.marketplace import markets
from annotations.domain.submissions import handed_in
from annotations.models import Assignment, Campaign, Entry, Rater, Study, Submission


def sitting_of(rater: Rater | None) -> Submission | None:
    return rater.submissions.order_by("pk").last() if rater and rater.market_id else None


def has_room(study: Study, sitting: Submission) -> bool:
    """Whether the participant may take another task. A pause stops only new arrivals."""
    if sitting.status != Submission.Status.WORKING or sitting.ending or study.state == "complete":
        return False
    if _pays_by_task(study) and not affordable(study.campaign):
        return False
    return handed_in(sitting).count() < study.campaign.sitting_tasks


def _pays_by_task(study: Study) -> bool:
    return bool(study.market) and markets()[study.market].pays_by_task


def affordable(campaign: Campaign) -> bool:
    campaign.refresh_from_db(fields=["cap", "reserved"])
    return campaign.reserved + campaign.place_cost <= ledger.cap_of(campaign)


def charge_for(study: Study, assignment: Assignment) -> None:
    """In a locked study, after `has_room`. An abandoned task stays counted, as it may yet be handed in."""
    if _pays_by_task(study):
        campaign = study.campaign
        key, cost = f"assignment:{assignment.pk}", campaign.place_cost
        ledger.record(
            campaign, key, "hand out", reserve=cost, submission=assignment.submission, state=Entry.State.DONE
        )
        campaign.save(update_fields=["reserved"])


def end(sitting: Submission, ending: Submission.Ending) -> None:
    """Note that the participant has been given their way out. The first ending stands."""
    Submission.objects.filter(pk=sitting.pk, ending="").update(ending=ending, ended_at=timezone.now())
    sitting.refresh_from_db()


def after_hand_in(study: Study, assignment: Assignment) -> None:
    """In a locked study, square a task that arrives after its sitting was settled."""
    sitting = Submission.objects.get(assignments=assignment)
    if sitting.status in (Submission.Status.RETURNED, Submission.Status.REJECTED):
        Assignment.objects.filter(pk=assignment.pk).update(ruling=Assignment.Ruling.EXCLUDE)
    elif _pays_by_task(study) and sitting.status != Submission.Status.WORKING:
        campaign = Campaign.objects.get(study=study)
        sitting.cost += campaign.place_cost
        if sitting.status == Submission.Status.PAID:
            sitting.earned += campaign.reward
            ledger.book(
                campaign, campaign.entries.get(key=f"assignment:{assignment.pk}"), paid=campaign.place_cost
            )
            campaign.save(update_fields=["paid"])
        sitting.save(update_fields=["cost", "earned"])
