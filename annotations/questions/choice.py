"""One of several categories."""

from collections.abc import Sequence
from typing import Literal

from pydantic import Field

from analysis.ratings import Kind
from annotations.fields import Options
from annotations.questions.base import Answer, Question, Subject, one_of


class Choice(Question):
    type_label = "Single choice"
    kind = Kind.LABEL
    ordered = False
    wording_fields = Question.wording_fields | {"options"}

    type: Literal["choice"] = "choice"
    options: Options = Field(title="Options", description="One per line: a label, or value = label.")

    def read(self, subjects: Sequence[Subject]) -> list[Answer] | None:
        entered = subjects[0].only_value()
        return [one_of(entered, {value: value for value in self.options})] if entered else None

    def possible_values(self, mentioned: Sequence[float | str]) -> list[str]:
        return list(self.options)
