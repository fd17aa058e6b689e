"""The exported table's own column names, which questions and item columns must not take."""

from analysis.ratings import STOP_COLUMNS, Kind
from annotations.questions.base import Question

IDS = ("rater", "assignment", "task", "item", "position")
TIMING = ("wording", "started_at", "submitted_at", "seconds")
MARKS = ("left_out", "reason", "control", "control_kind", "control_passed")
_RESERVED = frozenset(
    (*IDS, "marketplace_id", "set", "text", "system", "source", *TIMING, *MARKS, *STOP_COLUMNS)
)
_SUFFIXES = ("_raw", "_left_out", "_kind")


def is_reserved(name: str) -> bool:
    return name.casefold() in _RESERVED or name.casefold().endswith("_raw")


def question_columns(question: Question) -> list[str]:
    """Every column name that a question may need."""
    return [question.name, *(question.name + suffix for suffix in _SUFFIXES)]


def kind_label(question: Question) -> str | None:
    """What `<question>_kind` says, so that an export analyses rightly with no options."""
    if question.lower_is_better:
        return "lower_is_better"
    return None if question.kind in (None, Kind.NUMBER) else str(question.kind)
