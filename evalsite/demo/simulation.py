"""Simulated raters for the example study. They go through the same domain functions as people do."""

from datetime import timedelta
from random import Random

from django.db.models import F

from annotations.domain.assignments import claim, submit
from annotations.domain.qualification import Attempt, record_attempt
from annotations.domain.raters import start
from annotations.models import Assignment, Item, Rater, Study, new_secret

# Invented for the demonstration: not findings about these ways of mixing.
_NATURALNESS = {"phrase-switch": 4.2, "noun-swap": 3.9, "word-swap": 2.4, "scrambled": 1.4}
_RATERS = 10
_CARELESS_RATER = 4


def rate_by_simulation(study: Study) -> None:
    random = Random(0)
    items = {item.number: item for item in study.items.all()}
    quality = {
        number: random.gauss(_NATURALNESS.get(item.system, 4.5), 0.4) for number, item in items.items()
    }
    leniency = {_qualified_rater(study): random.gauss(0, 0.35) for _ in range(_RATERS)}
    while claimed := [assignment for rater in leniency if (assignment := claim(study, rater))]:
        for assignment in claimed:
            careless = assignment.rater.number == _CARELESS_RATER
            form = {}
            numbers = (number for _, panel in assignment.layout for number in panel)
            for position, number in enumerate(numbers, start=1):
                felt = random.gauss(quality[number] + leniency[assignment.rater], 0.6)
                understood, natural = (3, 3) if careless else _answers(items[number], felt)
                form[f"{position}-understandability"] = [str(understood)]
                form[f"{position}-naturalness"] = [str(natural)]
                form[f"{position}-translation"] = ["(simulated)"]
            spent = timedelta(seconds=random.uniform(8, 12) if careless else random.uniform(70, 140))
            Assignment.objects.filter(pk=assignment.pk).update(started_at=F("started_at") - spent)
            submit(study, assignment, form)


def _qualified_rater(study: Study) -> Rater:
    rater = start(study, None, new_secret(), agreed=True)
    assert rater
    test = study.definition.qualification
    record_attempt(
        study, rater, Attempt(test, [question.answer[0] for question in test.questions]), "1", study.wording
    )
    return rater


def _answers(item: Item, felt: float) -> tuple[int, int]:
    if item.expect:
        return 1, 0
    understood = 1 if felt < 0.9 else 2 if felt < 2.3 else 3
    return understood, min(max(round(felt), 1), 5)
