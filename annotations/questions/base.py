"""What every question type provides."""

import json
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from pydantic import Field

from analysis.ratings import Kind
from annotations.fields import ConditionText, Line, Section

Answer = Any
"""One item's answer to one question, as stored: any JSON value."""

Form = Mapping[str, Sequence[str]]
"""What a rater sent: each field's values."""


class BadAnswer(Exception):
    """An answer that the question does not allow. `notice` names the wording that says so."""

    def __init__(self, notice: str = "answer_invalid") -> None:
        self.notice = notice


@dataclass(frozen=True)
class Subject:
    """One item as a question sees it: its form field and what the rater typed or chose there."""

    position: int
    field: str
    letter: str
    text: str
    form: Form

    def values(self, suffix: str = "") -> list[str]:
        return [value.strip() for value in self.form.get(self.field + suffix, ()) if value.strip()]

    def value(self, suffix: str = "") -> str:
        return next(iter(self.values(suffix)), "")

    def only_value(self, suffix: str = "") -> str:
        if len(self.values(suffix)) > 1:
            raise BadAnswer
        return self.value(suffix)


class Question(Section):
    """A question type is one subclass in this package and `templates/questions/<type>.html`."""

    type_label: ClassVar[str]
    kind: ClassVar[Kind | None]
    """How the answers are analysed; None if they are only exported."""
    compares: ClassVar[bool] = False
    """Whether it is asked once about a set of items, and not about each item."""
    ordered: ClassVar[bool] = True
    """Whether one answer can be better than another."""
    exact_set_size: ClassVar[int | None] = None
    repeats_field: ClassVar[bool] = False
    """Whether its form field can have several values, which are then its `options`."""
    shows_text: ClassVar[bool] = False
    """Whether its template prints the rated text. If not, it is rendered once for all tasks."""
    script: ClassVar[str | None] = None
    """A static file that improves the page where JavaScript runs."""
    wording_fields: ClassVar[frozenset[str]] = frozenset({"prompt", "hint"})
    """Fields that may change once there are ratings. Of a mapping, only the labels may."""

    type: str
    name: str = Field(
        pattern=r"^[^\W\d]\w*$",
        max_length=60,
        title="Name",
        description="The column in exports. Letters, digits and underscores; raters never see it.",
    )
    prompt: Line = Field(title="Prompt")
    hint: str = Field("", max_length=2000, title="Hint", description="Smaller text under the prompt.")
    required: bool = Field(True, title="Raters must answer")
    show_if: ConditionText = Field(
        "", title="Ask only if", description="A condition on earlier answers, such as “fluency < 3”."
    )
    keep_if: ConditionText = Field(
        "",
        title="Analyse only if",
        description="A condition. Other answers are stored, but left out of the results.",
    )
    first_tasks: int | None = Field(
        None, ge=1, le=10**9, title="Ask only in the first tasks", description="How many. Blank means all."
    )

    @abstractmethod
    def read(self, subjects: Sequence[Subject]) -> Sequence[Answer] | None:
        """Return one answer per subject, or None if unanswered. Raise BadAnswer otherwise."""

    @property
    def lower_is_better(self) -> bool:
        return False

    def possible_values(self, mentioned: Sequence[float | str]) -> Sequence[object] | None:
        """Answers enough to tell whether a condition that mentions these values can be met. None for any."""
        return None

    def abstains(self, answer: Answer) -> bool:
        return False

    @property
    def allows_abstention(self) -> bool:
        return False

    def merit(self, answer: Answer) -> float:
        """The answer of an ordered question as a number, where higher is better."""
        return float(-answer if self.lower_is_better else answer)

    @property
    def ends(self) -> tuple[float, float] | None:
        """The lowest and the highest answer, where there are such."""
        return None

    def for_conditions(self, answer: Answer) -> object:
        return answer

    def cell(self, answer: Answer) -> object:
        """The answer as one cell of the ratings table."""
        return json.dumps(answer, ensure_ascii=False) if isinstance(answer, list) else answer

    def describe(self, answer: Answer) -> str:
        """The answer as a researcher reads it on the site."""
        return str(answer)


def one_of(entered: str, allowed: Mapping[str, Answer]) -> Answer:
    if entered not in allowed:
        raise BadAnswer
    return allowed[entered]
