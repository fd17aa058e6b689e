"""What is stored. The rules that change it are in `annotations.domain`."""

from annotations.models.accounts import ApiToken, Attempt, Membership, OneTimeLink
from annotations.models.collection import (
    Assignment,
    Decision,
    ProblemReport,
    Rater,
    Rating,
    new_secret,
    rater_name,
)
from annotations.models.money import Campaign, Entry, Hit, Submission
from annotations.models.scores import ComputedScore
from annotations.models.studies import DroppedItem, Item, Revision, Study, StudyFile, Task
from annotations.models.work import Job, Results

__all__ = [
    "ApiToken",
    "Assignment",
    "Attempt",
    "Campaign",
    "ComputedScore",
    "Decision",
    "DroppedItem",
    "Entry",
    "Hit",
    "Item",
    "Job",
    "Membership",
    "OneTimeLink",
    "ProblemReport",
    "Rater",
    "Rating",
    "Results",
    "Revision",
    "Study",
    "StudyFile",
    "Submission",
    "Task",
    "new_secret",
    "rater_name",
]
