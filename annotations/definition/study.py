"""The shape of a study definition. Rules that span sections are in `checks`."""

import re
from collections.abc import Mapping
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, Union

from pydantic import Discriminator, Field, Tag, model_validator

from analysis.ratings import Kind
from annotations.definition.recruiting import MTurkSettings, PanelSettings, Pay, ProlificSettings
from annotations.definition.saving import Checking, StopEarly
from annotations.definition.scoring import Scoring
from annotations.definition.wording import Wording
from annotations.fields import (
    ConditionText,
    Line,
    OneOrMore,
    Options,
    Paragraphs,
    Section,
    Texts,
    condition,
)
from annotations.questions import QUESTION_TYPES
from annotations.questions.base import Answer, Question

SLUG_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9_-]*$"
DEFAULT_SET_SIZE = 4
MARKED = re.compile(r"\*\*(.+?)\*\*")
"""What a test question's text highlights."""
RIGHT_TO_LEFT = frozenset({"ar", "ckb", "dv", "fa", "he", "ks", "ps", "sd", "ug", "ur", "yi"})


def _question_type(question: Any) -> str | None:
    if isinstance(question, dict):
        return str(question.get("type", "scale"))
    return getattr(question, "type", None)


if TYPE_CHECKING:
    AnyQuestion = Question
else:
    AnyQuestion = Annotated[
        Union[tuple(Annotated[question, Tag(name)] for name, question in QUESTION_TYPES.items())],  # noqa: UP007
        Discriminator(
            _question_type,
            custom_error_type="question_type",
            custom_error_message=f"a question needs a name and a prompt, and its type must be one of: "
            f"{', '.join(QUESTION_TYPES)}",
        ),
    ]


class Items(Section):
    file: OneOrMore = Field(min_length=1, max_length=1000, title="Files")
    text: Line | None = Field(None, title="Text to rate", description="What raters judge.")
    system: Line | None = Field(None, title="System", description="What made each text. Never shown.")
    source: Line | None = Field(None, title="Source", description="The input that several texts share.")
    id: Line | None = Field(None, title="Item id", description="Without one, items are numbered.")
    context: OneOrMore = Field([], max_length=20, title="Also show")
    headings: dict[Line, Line] = Field(
        {},
        max_length=20,
        title="Headings",
        description="What raters read above a column, in place of its name.",
    )
    repeats: Literal["auto", "once", "each"] = Field(
        "auto",
        title="Rows that repeat a text, system and source",
        json_schema_extra={
            "x-labels": ["One item, if the file has a column of raters", "One item", "Separate items"]
        },
    )

    @model_validator(mode="after")
    def _headings_are_for_shown_columns(self) -> Self:
        if unshown := [name for name in self.headings if name not in self.context]:
            raise ValueError(f"{unshown[0]} has a heading, but is not listed under context")
        return self

    @property
    def context_headings(self) -> list[str]:
        return [self.headings.get(name, name) for name in self.context]


class Control(Section):
    name: Line = Field(max_length=60, title="Name", description="Raters never see it.")
    kind: Literal["file", "repeat", "degraded"] = Field("file", title="Kind")
    per_task: int = Field(1, ge=1, le=50, title="How many in each task")
    file: Line | None = Field(None, title="File")
    expect: ConditionText = Field(
        "",
        title="Expected answer",
        description="A condition, such as “fluency < 3”. Blank means that it is only reported.",
    )
    attention_check: bool = Field(
        False,
        title="It is an attention check",
        description="Its text tells raters what to answer. Prolific allows a rejection for no other control.",
    )
    question: Line | None = Field(None, title="Question to compare")
    tolerance: float | None = Field(
        None,
        ge=0,
        title="Largest difference allowed",
        description="Between a repeat and its original. Blank means that it is only reported.",
    )

    @model_validator(mode="after")
    def _fields_suit_the_kind(self) -> Self:
        if self.kind == "file" and not self.file:
            raise ValueError("a control needs a file, unless its kind is repeat or degraded")
        for name in ("file", "expect", "attention_check", "question", "tolerance"):
            is_set = getattr(self, name) != Control.model_fields[name].default
            if is_set and name not in CONTROL_FIELDS[self.kind]:
                raise ValueError(f"{name} does not apply to a control of kind {self.kind}")
        return self


CONTROL_FIELDS = {
    "file": ("file", "expect", "attention_check"),
    "repeat": ("question", "tolerance"),
    "degraded": ("question",),
}


class TaskSettings(Section):
    items: int = Field(
        8, ge=1, le=200, title="Items in a task", description="Controls come on top. A compared set is one."
    )
    ratings: int = Field(3, ge=1, le=10_000, title="Raters for each task")
    expected_minutes: float = Field(2, gt=0, le=600, title="Minutes that a task takes")
    lease_minutes: float = Field(
        30, gt=0, le=43_200, title="Minutes before an unfinished task goes to someone else"
    )
    set_size: int | None = Field(
        None, ge=2, le=10, title="Texts compared at once", description="For ranking and best–worst."
    )


class QualificationQuestion(Section):
    text: Paragraphs = Field("", title="Sentence", description="Put **two stars** around a word to mark it.")
    prompt: Line = Field(title="Prompt")
    options: Options = Field(title="Options", description="One per line.")
    answer: OneOrMore = Field(min_length=1, title="Right answer", description="If several are, one per line.")

    @model_validator(mode="after")
    def _answer_is_an_option(self) -> Self:
        for answer in self.answer:
            if answer not in self.options and answer not in self.options.values():
                raise ValueError(f"the answer “{answer}” is not one of the options")
        return self

    def is_right(self, value: str) -> bool:
        labels = [answer for answer in self.answer if answer not in self.options]
        return value in self.answer or self.options[value] in labels


class Qualification(Section):
    pass_mark: float = Field(
        0.8, ge=0, le=1, title="Pass mark", description="The share of right answers, from 0 to 1."
    )
    attempts: int = Field(1, ge=1, le=100, title="Attempts allowed")
    questions: list[QualificationQuestion] = Field([], max_length=200)


class PracticeItem(Section):
    text: Texts = Field(
        min_length=1, max_length=10, title="Text", description="For a comparison, one text per line."
    )
    context: dict[Line, str] = Field({}, title="Also show", description="One per line: heading = text")
    expect: ConditionText = Field(
        "", title="Expected answer", description="A condition on the (first) text, such as “fluency > 3”."
    )
    feedback: Paragraphs = Field(min_length=1, title="Feedback")


class StudyDefinition(Section):
    title: Line = Field(max_length=200, title="Title")
    slug: str = Field(
        pattern=SLUG_PATTERN,
        max_length=60,
        title="Name in links",
        description="Letters, digits and hyphens.",
    )
    instructions: Paragraphs = Field("", title="Instructions", description="Markdown works: **bold**, lists.")
    consent: Paragraphs = Field(
        "", title="Consent", description="Raters must agree to this before they start. Blank asks nothing."
    )
    language: str = Field(
        "en",
        pattern=r"^[a-z]{2,3}(-[A-Za-z0-9]{2,8})*$",
        max_length=35,
        title="Language of the rater pages",
        description="A code such as en, es, hi or ar. It also sets the direction of writing.",
    )
    access: Literal["link", "invitation"] = Field(
        "link",
        title="Who may rate",
        description="Anyone with the study's link, or only people with a personal invitation.",
    )
    items: Items
    questions: list[AnyQuestion] = Field(min_length=1, max_length=50)
    controls: list[Control] = Field([], max_length=20)
    scoring: Scoring = Scoring()
    task: TaskSettings = TaskSettings()
    qualification: Qualification = Qualification()
    practice: list[PracticeItem] = Field([], max_length=20)
    wording: Wording = Wording()
    pay: Pay = Pay()
    mturk: MTurkSettings = MTurkSettings()
    prolific: ProlificSettings = ProlificSettings()
    panel: PanelSettings = PanelSettings()
    stop_early: StopEarly | None = None
    checking: Checking = Checking()
    seed: int = Field(1, ge=0, lt=2**32, title="Seed", description="The same seed gives the same tasks.")

    @cached_property
    def question(self) -> dict[str, Question]:
        return {question.name: question for question in self.questions}

    @cached_property
    def control(self) -> dict[str, Control]:
        return {control.name: control for control in self.controls}

    @property
    def files(self) -> list[str]:
        names = [*self.items.file, *(each.file for each in self.controls), self.scoring.unigrams]
        return list(dict.fromkeys(filter(None, names)))

    @property
    def set_size(self) -> int:
        """How many items are shown together: 1 unless a question compares them."""
        if not any(question.compares for question in self.questions):
            return 1
        exact = (question.exact_set_size for question in self.questions if question.exact_set_size)
        return self.task.set_size or next(exact, DEFAULT_SET_SIZE)

    @property
    def direction(self) -> str:
        language, *rest = self.language.split("-")
        return "rtl" if (language in RIGHT_TO_LEFT or "Arab" in rest) and "Latn" not in rest else "ltr"

    @property
    def deciding_questions(self) -> list[Question]:
        """Those whose comparisons a study that stops early has to settle."""
        scales = [each for each in self.questions if each.kind == Kind.NUMBER and not each.first_tasks]
        if self.stop_early and self.stop_early.questions:
            return [each for each in scales if each.name in self.stop_early.questions]
        conditions = filter(None, (text for each in self.questions for text in (each.keep_if, each.show_if)))
        filters = {name for text in conditions for name in condition(text).names}
        return [each for each in scales if each.name not in filters] or scales

    def questions_for(self, task_number: int) -> list[Question]:
        return [each for each in self.questions if not each.first_tasks or task_number <= each.first_tasks]

    def compared_question(self, control: Control) -> Question | None:
        """The question on which a repeat or a degraded copy is compared with its original."""
        if control.question:
            return self.question.get(control.question)
        return next((each for each in self.questions if each.ordered and not each.first_tasks), None)

    def meets(self, text: str, answers: Mapping[str, Answer]) -> bool:
        """Whether one item's answers meet a condition."""
        parsed = condition(text)
        return parsed.holds(
            {
                name: self.question[name].for_conditions(answers[name])
                for name in parsed.names
                if name in answers
            }
        )

    def to_data(self) -> dict[str, Any]:
        return self.model_dump(mode="json")


@lru_cache(maxsize=256)
def stored_definition(text: str) -> StudyDefinition:
    """Parse a definition that was checked when it was stored."""
    return StudyDefinition.model_validate_json(text)
