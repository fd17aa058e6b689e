"""A page of texts and questions, and what a rater entered on it.

Tasks, practice and previews all use it. It is given only what a rater may see, so a page made from it
cannot show an item's system, its id, or whether it is a control.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count
from string import ascii_uppercase
from typing import Protocol

from annotations.definition.study import StudyDefinition
from annotations.questions.base import Answer, BadAnswer, Form, Question, Subject


class HasText(Protocol):
    @property
    def text(self) -> str: ...

    @property
    def context(self) -> Sequence[str]: ...


@dataclass(frozen=True)
class Shown:
    text: str
    context: tuple[tuple[str, str], ...] = ()
    """Headings and their texts."""


def shown(definition: StudyDefinition, item: HasText) -> Shown:
    pairs = zip(definition.items.context_headings, item.context, strict=True)
    return Shown(item.text, tuple((heading, text) for heading, text in pairs if text))


@dataclass
class Block:
    """One question, asked about one item or about a set."""

    question: Question
    subjects: list[Subject]
    error: str = ""
    """The name of the wording that says what is wrong."""


@dataclass
class SheetPanel:
    items: Sequence[Shown]
    subjects: list[Subject]
    blocks: list[Block]
    answers: list[dict[str, Answer]] = field(default_factory=list)
    """For each item, once the sheet is read."""

    @property
    def shared_context(self) -> list[tuple[str, str]]:
        return [pair for pair in self.items[0].context if all(pair in item.context for item in self.items)]


class Sheet:
    def __init__(
        self,
        definition: StudyDefinition,
        questions: Sequence[Question],
        panels: Sequence[Sequence[Shown]],
        form: Form | None = None,
    ) -> None:
        self.definition = definition
        self.questions = questions
        self.panels: list[SheetPanel] = []
        first_position = 1
        for items in panels:
            self.panels.append(self._panel(items, first_position, form or {}))
            first_position += len(items)
        if form is not None:
            for panel in self.panels:
                self._read(panel)

    @property
    def has_errors(self) -> bool:
        return any(block.error for panel in self.panels for block in panel.blocks)

    @property
    def scripts(self) -> list[str]:
        return sorted({question.script for question in self.questions if question.script})

    def _panel(self, items: Sequence[Shown], first_position: int, form: Form) -> SheetPanel:
        def subjects(suffix: str) -> list[Subject]:
            return [
                Subject(position, f"{position}{suffix}", letter, item.text, form)
                for position, letter, item in zip(count(first_position), ascii_uppercase, items)
            ]

        blocks = []
        for question in self.questions:
            asked = subjects(f"-{question.name}")
            blocks += (
                [Block(question, asked)] if question.compares else [Block(question, [one]) for one in asked]
            )
        return SheetPanel(items, subjects(""), blocks)

    def _read(self, panel: SheetPanel) -> None:
        panel.answers = [{} for _ in panel.items]
        for block in panel.blocks:
            question = block.question
            about = [
                panel.answers[subject.position - panel.subjects[0].position] for subject in block.subjects
            ]
            if question.show_if and not any(self.definition.meets(question.show_if, each) for each in about):
                continue
            try:
                given = question.read(block.subjects)
            except BadAnswer as error:
                block.error = error.notice
                continue
            if given is None:
                block.error = "answer_missing" if question.required else ""
                continue
            for answers, answer in zip(about, given, strict=True):
                answers[question.name] = answer


def practice_sheet(definition: StudyDefinition, form: Form | None = None) -> Sheet:
    panels = [
        [Shown(text, tuple(each.context.items())) for text in each.text] for each in definition.practice
    ]
    return Sheet(definition, [each for each in definition.questions if not each.first_tasks], panels, form)


def practice_verdicts(sheet: Sheet) -> list[bool | None]:
    """For each practice item, whether the answers were as expected. None where nothing was."""
    return [
        sheet.definition.meets(practice.expect, panel.answers[0]) if practice.expect else None
        for practice, panel in zip(sheet.definition.practice, sheet.panels, strict=True)
    ]
