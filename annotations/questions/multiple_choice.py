"""Any number of several categories."""

from collections.abc import Sequence
from typing import Literal

from pydantic import Field

from analysis.ratings import Kind
from annotations.fields import Options
from annotations.questions.base import Answer, BadAnswer, Question, Subject


class MultipleChoice(Question):
    type_label = "Multiple choice"
    kind = Kind.LABELS
    ordered = False
    repeats_field = True
    wording_fields = Question.wording_fields | {"options"}

    type: Literal["multiple_choice"] = "multiple_choice"
    options: Options = Field(title="Options", description="One per line: a label, or value = label.")

    def read(self, subjects: Sequence[Subject]) -> list[Answer] | None:
        chosen = set(subjects[0].values())
        if not chosen <= self.options.keys():
            raise BadAnswer
        if not chosen and self.required:
            return None
        # Where ticking nothing is allowed, it is the answer "none of these".
        return [[value for value in self.options if value in chosen]]

    def possible_values(self, mentioned: Sequence[float | str]) -> list[list[str]]:
        return [[value] for value in self.options]

    def describe(self, answer: Answer) -> str:
        return ", ".join(answer) or "none"
