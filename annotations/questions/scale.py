"""A few numbered levels, each with a label."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from analysis.cells import cell_number
from analysis.ratings import Kind
from annotations.questions.base import Answer, Question, Subject, one_of


def _numbered(options: Any) -> Any:
    """A list of numbers stands for those levels; a list of labels is numbered from 1."""
    if not isinstance(options, list):
        return options
    if all(str(option).removeprefix("-").isdecimal() for option in options):
        return dict.fromkeys(map(str, options), "")
    if all(cell_number(str(option)) is not None for option in options):
        raise ValueError("a scale's levels are whole numbers. For other steps, use a slider")
    return dict(enumerate(options, start=1))


Level = Annotated[int, Field(ge=-(10**6), le=10**6)]


class Scale(Question):
    type_label = "Scale"
    kind = Kind.NUMBER
    wording_fields = Question.wording_fields | {"options"}

    type: Literal["scale"] = "scale"
    options: Annotated[dict[Level, str], BeforeValidator(_numbered)] = Field(
        min_length=2,
        max_length=101,
        title="Levels",
        description="One per line, such as: 1 = Very bad. A level between two labels can be just its number.",
    )
    abstain: int | None = Field(
        None, title="Level that means “no answer”", description="It is left out of the results."
    )
    better: Literal["higher", "lower"] = Field("higher", title="Which is better")

    @field_validator("options")
    @classmethod
    def _a_number_is_no_label(cls, options: dict[int, str]) -> dict[int, str]:
        return {level: "" if label == str(level) else label for level, label in options.items()}

    @model_validator(mode="after")
    def _abstain_is_a_level(self) -> Self:
        if self.abstain is not None and self.abstain not in self.options:
            raise ValueError(f"abstain is {self.abstain}, which is not one of the options")
        return self

    def read(self, subjects: Sequence[Subject]) -> list[Answer] | None:
        entered = subjects[0].only_value()
        return [one_of(entered, {str(level): level for level in self.options})] if entered else None

    @property
    def lower_is_better(self) -> bool:
        return self.better == "lower"

    def possible_values(self, mentioned: Sequence[float | str]) -> list[int]:
        return list(self.options)

    @property
    def ends(self) -> tuple[float, float]:
        levels = self.options.keys() - {self.abstain}
        return min(levels), max(levels)

    @property
    def labels_only_its_ends(self) -> bool:
        return self.abstain is None and len(self.options) > 2 and not any(list(self.options.values())[1:-1])

    @property
    def allows_abstention(self) -> bool:
        return self.abstain is not None

    def abstains(self, answer: Answer) -> bool:
        return bool(answer == self.abstain)
