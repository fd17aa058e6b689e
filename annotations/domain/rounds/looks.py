"""The worker's part: at the end of a round, test what is open, and release the next round or stop."""

import copy
from collections.abc import Iterator
from typing import TYPE_CHECKING

from django.db.models import Count, Max

from annotations.domain.export import ratings_frame
from annotations.domain.locking import locked
from annotations.domain.marketplace import make_sync_due
from annotations.domain.offers import leases_to_wait_for, next_task
from annotations.domain.rounds.releasing import allocating, awaits_look, fill_round, is_running
from annotations.models import Assignment, Rating, Study

if TYPE_CHECKING:
    from analysis.results import Comparison

MOST_PAIRS_KEPT = 50


def studies_due_a_look() -> Iterator[Study]:
    """Those whose round is over, or that have come to a halt in another way since they were last seen."""
    for study in Study.objects.filter(rounds__has_key="due").exclude(mode=Study.Mode.CLOSED):
        if awaits_look(study):
            yield study
        elif study.rounds.get("seen") != study.changes:
            busy = next_task(study, None) or leases_to_wait_for(study, None).exists()
            if not (is_running(study) and busy):
                yield study


def look(study: Study) -> None:
    """Safe to run at any time: it tests only when the rule allows a look."""
    with locked(study):
        # Not a time: a marketplace's work is stored long after it was handed in.
        newest, changes = Rating.objects.aggregate(newest=Max("pk", default=0))["newest"], study.changes
    if not is_running(study) and _valid_up_to(study, study.rounds["last_rating"]) == study.rounds["valid"]:
        with locked(study):  # The decision stands. Work that came later is kept, but not tested.
            study.rounds = study.rounds | {"seen": changes}
        return
    valid = _valid_up_to(study, newest)
    with locked(study), allocating(study) as (rounds, stock):
        done = rounds.finished_rounds(valid, stock)
    questions = [] if done is None else _comparisons(study, done, newest)
    with locked(study):
        places = study.place_count
        with allocating(study) as (rounds, stock):
            if done is not None:
                rounds.decide(done, questions, valid, stock)
                study.rounds = study.rounds | {
                    "last_rating": newest,
                    "valid": valid,
                    **_tally([pair for comparisons in questions for pair in comparisons]),
                }
                changes, study.changes = changes + 1, study.changes + 1
            fill_round(study, rounds, stock, valid)
        study.rounds = study.rounds | {"seen": changes}
        if study.place_count != places or not is_running(study):
            make_sync_due(study)


def _valid_up_to(study: Study, newest: int) -> dict[str, int]:
    assignments = study.assignments.filter(status=Assignment.Status.VALID)
    ratings = Rating.objects.filter(assignment__in=assignments, item__control="", pk__lte=newest)
    return dict(ratings.values_list("item__system").annotate(Count("pk")))


def _comparisons(study: Study, done: dict[str, int], newest: int) -> list[tuple["Comparison", ...]]:
    """The verdicts that the report will show once this look is recorded: both read the same table."""
    from analysis.pipeline import rank_systems
    from analysis.reading import ratings_from_table

    looked = copy.copy(study)
    allocation = study.rounds["allocation"] | {"done": done}
    looked.rounds = study.rounds | {"allocation": allocation, "last_rating": newest}
    ratings = ratings_from_table(ratings_frame(looked), name=f"study {study.slug}")
    deciding = {question.name for question in study.definition.deciding_questions}
    return [rank_systems(ratings, each).comparisons for each in ratings.questions if each.name in deciding]


def _tally(comparisons: list["Comparison"]) -> dict[str, object]:
    undecided = [pair for pair in comparisons if not (pair.significant or pair.negligible)]
    return {
        "different": sum(pair.significant for pair in comparisons),
        "negligible": sum(pair.negligible and not pair.significant for pair in comparisons),
        "pairs": [[pair.a, pair.b, pair.difference, pair.interval] for pair in undecided[:MOST_PAIRS_KEPT]],
    }
