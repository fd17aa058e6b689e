"""Which of two texts is better. The winner's answer is 1, the loser's 0, and a tie gives both 0.5."""

from collections.abc import Sequence
from typing import Literal

from pydantic import Field

from analysis.ratings import Kind
from annotations.questions.base import Answer, Question, Subject, one_of


class Pairwise(Question):
    type_label = "Pairwise preference"
    kind = Kind.PREFERENCE
    compares = True
    exact_set_size = 2

    type: Literal["pairwise"] = "pairwise"
    ties: bool = Field(True, title="Allow “about the same”")

    @property
    def outcomes(self) -> dict[str, list[float]]:
        tie = {"tie": [0.5, 0.5]} if self.ties else {}
        return {"A": [1, 0], **tie, "B": [0, 1]}

    def read(self, subjects: Sequence[Subject]) -> list[Answer] | None:
        entered = subjects[0].only_value()
        return list(one_of(entered, self.outcomes)) if entered else None

    def possible_values(self, mentioned: Sequence[float | str]) -> list[float]:
        return [first for first, _ in self.outcomes.values()]

    def describe(self, answer: Answer) -> str:
        return {1: "preferred", 0: "not preferred"}.get(answer, "tie")
