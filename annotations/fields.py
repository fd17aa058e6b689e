"""Building blocks of the definition. Titles and descriptions double as the designer's labels and hints."""

from functools import lru_cache
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from analysis.conditions import parse_condition


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        str_strip_whitespace=True,
        coerce_numbers_to_str=True,
        allow_inf_nan=False,
        str_max_length=50_000,
    )


condition = lru_cache(maxsize=1024)(parse_condition)


def _parses(text: str) -> str:
    if text:
        condition(text)
    return text


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str | int | float) else value


def _labelled(value: Any) -> Any:
    """A list of options is short for options whose stored value is their label."""
    if not isinstance(value, list):
        return value
    if len({str(label) for label in value}) < len(value):
        raise ValueError("two options are the same")
    return {str(label): label for label in value}


Line = Annotated[str, Field(min_length=1, max_length=1000)]
Paragraphs = Annotated[str, Field(json_schema_extra={"format": "multiline"})]
ConditionText = Annotated[str, Field(max_length=1000), AfterValidator(_parses)]
OneOrMore = Annotated[list[Line], BeforeValidator(_as_list)]
Texts = Annotated[list[Annotated[str, Field(min_length=1)]], BeforeValidator(_as_list)]
Labels = Annotated[dict[Line, Line], Field(min_length=1, max_length=100), BeforeValidator(_labelled)]
Options = Annotated[dict[Line, Line], Field(min_length=2, max_length=100), BeforeValidator(_labelled)]
