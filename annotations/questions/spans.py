"""Errors marked in the text, each with a category.

The page sends one line per error, such as `3-5 grammar`: word numbers from 1, then the category.
What is stored is character offsets, which do not depend on how the text was split.
"""

import re
from collections.abc import Sequence
from typing import Literal

from pydantic import Field

from analysis.ratings import Kind
from annotations.fields import Labels
from annotations.questions.base import Answer, BadAnswer, Question, Subject, one_of
from annotations.words import words_of

_LINE = re.compile(r"(\d{1,6})(?:\s*[-–]\s*(\d{1,6}))?\s+(.+)")


class Spans(Question):
    type_label = "Error spans"
    kind = Kind.SPANS
    shows_text = True
    script = "evalsite/spans.js"
    wording_fields = Question.wording_fields | {"categories"}

    type: Literal["spans"] = "spans"
    categories: Labels = Field(title="Kinds of error", description="One per line: a label, or value = label.")

    def words(self, text: str) -> list[re.Match[str]]:
        return words_of(text)

    def read(self, subjects: Sequence[Subject]) -> list[Answer] | None:
        subject = subjects[0]
        lines = [line.strip() for line in subject.only_value().splitlines() if line.strip()]
        no_errors = bool(subject.value("-none"))
        if lines and no_errors:
            raise BadAnswer
        if not lines:
            return [[]] if no_errors else None
        words = self.words(subject.text)
        spans = sorted({self._span(line, words) for line in lines})
        return [
            [
                {"start": start, "end": end, "category": category, "text": subject.text[start:end]}
                for start, end, category in spans
            ]
        ]

    def cell(self, answer: Answer) -> object:
        # PostgreSQL keeps an object's keys in an order of its own.
        return super().cell(
            [{key: span[key] for key in ("start", "end", "category", "text")} for span in answer]
        )

    def _span(self, line: str, words: list[re.Match[str]]) -> tuple[int, int, str]:
        match = _LINE.fullmatch(line)
        if not match:
            raise BadAnswer
        first, last = int(match[1]), int(match[2] or match[1])
        if not 1 <= first <= last <= len(words):
            raise BadAnswer
        names = {label: value for value, label in self.categories.items()}
        category = one_of(match[3], names | {value: value for value in self.categories})
        return words[first - 1].start(), words[last - 1].end(), category

    def merit(self, answer: Answer) -> float:
        return -len(answer)

    def for_conditions(self, answer: Answer) -> int:
        return len(answer)

    def describe(self, answer: Answer) -> str:
        return "; ".join(f"“{span['text']}” ({span['category']})" for span in answer) or "no errors"
