"""Free text, such as a translation or a comment."""

from collections.abc import Sequence
from typing import Literal

from pydantic import Field

from annotations.questions.base import Answer, BadAnswer, Question, Subject


class Text(Question):
    type_label = "Free text"
    kind = None
    ordered = False

    type: Literal["text"] = "text"
    max_length: int = Field(5000, ge=1, le=20_000, title="Most characters")

    def read(self, subjects: Sequence[Subject]) -> list[Answer] | None:
        # Browsers count a line break as one character but send two. PostgreSQL cannot store NUL.
        entered = subjects[0].only_value().replace("\r\n", "\n").replace("\0", "")
        if len(entered) > self.max_length:
            raise BadAnswer("answer_too_long")
        return [entered] if entered else None
