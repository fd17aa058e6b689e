"""The texts of a set in order. Each item's answer is its rank, and 1 is best."""

from collections.abc import Sequence
from typing import Literal

from pydantic import Field

from analysis.ratings import Kind
from annotations.questions.base import Answer, BadAnswer, Question, Subject, one_of


class Ranking(Question):
    type_label = "Ranking"
    kind = Kind.RANK
    compares = True

    type: Literal["ranking"] = "ranking"
    ties: bool = Field(False, title="Allow two texts to share a rank")

    def read(self, subjects: Sequence[Subject]) -> list[Answer] | None:
        entered = [subject.only_value() for subject in subjects]
        if not any(entered):
            return None
        if not all(entered):
            raise BadAnswer("answer_missing")
        allowed = {str(rank): rank for rank in range(1, len(subjects) + 1)}
        ranks = [one_of(rank, allowed) for rank in entered]
        if not self.ties and len(set(ranks)) < len(ranks):
            raise BadAnswer("rank_once")
        return ranks

    def merit(self, answer: Answer) -> float:
        return float(-answer)

    def describe(self, answer: Answer) -> str:
        return f"rank {answer}"
