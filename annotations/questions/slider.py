"""A number on a continuous line, as in direct assessment."""

from collections.abc import Sequence
from typing import Literal, Self

from pydantic import Field, model_validator

from analysis.ratings import Kind
from annotations.questions.base import Answer, BadAnswer, Question, Subject


class Slider(Question):
    type_label = "Slider"
    kind = Kind.NUMBER
    script = "evalsite/slider.js"
    wording_fields = Question.wording_fields | {"low", "high"}

    type: Literal["slider"] = "slider"
    min: float = Field(0, ge=-1e9, le=1e9, title="Lowest value")
    max: float = Field(100, ge=-1e9, le=1e9, title="Highest value")
    step: float = Field(1, ge=1e-6, title="Step")
    low: str = Field("", max_length=1000, title="Label at the low end")
    high: str = Field("", max_length=1000, title="Label at the high end")
    better: Literal["higher", "lower"] = Field("higher", title="Which is better")

    @model_validator(mode="after")
    def _has_room(self) -> Self:
        if self.min + self.step > self.max:
            raise ValueError("max must be at least one step above min")
        return self

    def read(self, subjects: Sequence[Subject]) -> list[Answer] | None:
        entered = subjects[0].only_value()
        if not entered:
            return None
        try:
            number = float(entered)
        except ValueError:
            raise BadAnswer from None
        steps = (number - self.min) / self.step
        if not self.min <= number <= self.max or abs(steps - round(steps)) > 1e-6:
            raise BadAnswer
        return [int(number) if number.is_integer() else number]

    def possible_values(self, mentioned: Sequence[float | str]) -> list[float]:
        inside = [value for value in mentioned if isinstance(value, float) and self.min < value < self.max]
        return [self.min, self.max, *inside]

    @property
    def lower_is_better(self) -> bool:
        return self.better == "lower"

    @property
    def ends(self) -> tuple[float, float]:
        return self.min, self.max
