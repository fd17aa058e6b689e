"""The best and the worst text of a set. Their answers are 1 and -1, and the others' 0."""

from collections.abc import Sequence
from typing import Literal

from analysis.ratings import Kind
from annotations.questions.base import Answer, BadAnswer, Question, Subject, one_of


class BestWorst(Question):
    type_label = "Best–worst"
    kind = Kind.BEST_WORST
    compares = True

    type: Literal["best_worst"] = "best_worst"

    def read(self, subjects: Sequence[Subject]) -> list[Answer] | None:
        entered = [subjects[0].only_value(suffix) for suffix in ("-best", "-worst")]
        if not any(entered):
            return None
        if not all(entered):
            raise BadAnswer("answer_missing")
        places = {subject.letter: place for place, subject in enumerate(subjects)}
        best, worst = (one_of(letter, places) for letter in entered)
        if best == worst:
            raise BadAnswer("best_is_worst")
        return [(place == best) - (place == worst) for place in places.values()]

    def possible_values(self, mentioned: Sequence[float | str]) -> list[int]:
        return [-1, 0, 1]

    def describe(self, answer: Answer) -> str:
        return {1: "best", -1: "worst"}.get(answer, "neither")
