"""The sections of a definition that say what raters are paid, and whom each marketplace recruits."""

import re
from decimal import Decimal
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

from annotations.fields import Line, OneOrMore, Section

_ADDRESS = r"^(https?://\S+)?$"


def _joined(values: Any) -> Any:
    return ", ".join(map(str, values)) if isinstance(values, list) else values


def _locales(locales: list[str]) -> list[str]:
    for locale in locales:
        if not re.fullmatch(r"[A-Za-z]{2}(-[A-Za-z]{2})?", locale):
            raise ValueError(f"{locale} is not a country such as US, or a state such as US-CA")
    return locales


class Pay(Section):
    reward: Decimal = Field(Decimal(0), ge=0, le=10_000, decimal_places=2, title="Reward for a task")
    currency: str = Field("USD", pattern=r"^[A-Z]{3}$", title="Currency", description="Such as USD or GBP.")
    cap: Decimal | None = Field(
        None,
        ge=0,
        le=10**7,
        decimal_places=2,
        title="Spending cap",
        description="With fees, replacements and bonuses. Blank means 1.5 times the quote.",
    )
    tasks_per_sitting: int = Field(
        5,
        ge=1,
        le=1000,
        title="Tasks in a sitting",
        description="What one Prolific or panel participant does.",
    )
    review_hours: float = Field(
        0,
        ge=0,
        le=480,
        title="Hours to hold back pay for failed controls",
        description="Time for you to look at such work. After it, the work is paid like any other.",
    )


class MTurkSettings(Section):
    approval_rate: int = Field(97, ge=0, le=100, title="Lowest approval rate, in percent")
    approved_hits: int = Field(200, ge=0, le=10**6, title="Fewest approved HITs")
    locales: Annotated[OneOrMore, AfterValidator(_locales)] = Field(
        [],
        max_length=30,
        title="Countries",
        description="One per line, such as US or US-CA. Blank means any.",
    )
    keywords: str = Field("rating, language", max_length=1000, title="Keywords")


class ProlificSettings(Section):
    filters: dict[Line, Annotated[Line, BeforeValidator(_joined)]] = Field(
        {},
        title="Filters",
        description="One per line, with Prolific's ids: fluent-languages = 19, 60 or age = 18..65",
    )
    screen_out_reward: Decimal | None = Field(
        None,
        gt=0,
        le=10_000,
        decimal_places=2,
        title="Reward for failing the test",
        description="Only for workspaces with Prolific's screen-out feature. Blank pays a whole sitting.",
    )


class PanelSettings(Section):
    id_parameter: str = Field(
        "id", pattern=r"^[\w.-]+$", max_length=60, title="Link parameter that holds the rater's id"
    )
    code: str = Field("", max_length=200, title="Completion code", description="Blank makes one up.")
    redirect: str = Field(
        "",
        pattern=_ADDRESS,
        max_length=2000,
        title="Address to finish at",
        description="Instead of a code. {id} stands for the rater's id.",
    )
    screen_out_code: str = Field("", max_length=200, title="Code for failing the test")
    screen_out_redirect: str = Field(
        "", pattern=_ADDRESS, max_length=2000, title="Address after failing the test"
    )
