"""Which language models score a study's items, and how the scores choose the items to rate."""

import re
from pathlib import PurePath
from typing import Literal, Self, get_args

from pydantic import Field, ValidationInfo, field_validator, model_validator

from annotations.definition.errors import suggestion
from annotations.fields import ConditionText, Line, OneOrMore, Section, condition

Measure = Literal["lp", "mean_lp", "pen_lp", "norm_lp", "slor"]
NUMBERS = ("tokens", *get_args(Measure))
"""What a model says about a text."""
RECIPE_FIELDS = ("text", "context", "unigrams", "languages", "transliterate", "precision")
"""With the model, these decide the scores."""
SELECTION_FIELDS = (
    *("measure", "best_of_each", "keep_if", "best"),
    *("sample", "strata", "equal", "unit", "unscored"),
)


def model_label(model: str) -> str:
    """`gpt2` for `openai-community/gpt2`. It also keeps a folder's place out of exports."""
    return re.sub(r"[^\w.-]+", "-", PurePath(model).name)


def score_column(name: str, model: str) -> str:
    return f"{name}@{model_label(model)}"


class Scoring(Section):
    model: OneOrMore = Field(
        [],
        max_length=10,
        title="Models",
        description="One per line, as named on the Hugging Face hub: openai-community/gpt2. "
        "Blank scores nothing.",
    )
    text: Line | None = Field(None, title="Column to score")
    context: Line | None = Field(None, title="Context", description="The model reads it before each text.")
    unigrams: Line | None = Field(None, title="Unigram file")
    languages: OneOrMore = Field(
        [],
        max_length=10,
        title="Languages of the texts",
        description="One code per line, such as en or es. NormLP and SLOR use their word frequencies.",
    )
    transliterate: bool = Field(False, title="Turn Devanagari into Latin letters first")
    precision: Literal["exact", "fast"] = Field(
        "exact", title="Arithmetic", description="Fast rounds more, where the processor supports it."
    )

    keep_if: ConditionText = Field(
        "",
        title="Keep if",
        description="A condition such as: slor > 0 and tokens < 40. For a later model, write slor@its-name.",
    )
    measure: Measure = Field(
        "slor",
        title="Measure",
        description="The first model's. It orders the items for the settings below.",
        json_schema_extra={"x-labels": ["LP", "MeanLP", "PenLP", "NormLP", "SLOR"]},
    )
    best_of_each: int | None = Field(
        None,
        ge=1,
        le=10**9,
        title="Best of each",
        description="Keep so many of a system's texts for a source.",
    )
    best: float | None = Field(
        None, gt=0, le=10**9, title="Keep the best", description="A number of items, or a share such as 0.25."
    )
    sample: int | None = Field(
        None, ge=1, le=10**9, title="Sample", description="Draw so many items, evenly from the strata."
    )
    strata: int = Field(
        1, ge=1, le=100, title="Strata", description="Bands from the lowest scores to the highest."
    )
    equal: Literal["count", "width"] = Field(
        "count", title="Strata of equal", description="Equal width draws more of the rare, extreme scores."
    )
    unit: Literal["auto", "source", "item"] = Field(
        "auto",
        title="Keep or drop by",
        description="Whole sources go by their mean score, so every system keeps the same inputs. "
        "Auto does that wherever systems or texts are compared.",
    )
    unscored: Literal["keep", "drop"] = Field(
        "keep", title="Items without a score", description="Such as a text that is too long for the model."
    )

    @field_validator("model")
    @classmethod
    def _labels_differ(cls, models: list[str]) -> list[str]:
        labels = [model_label(model).casefold() for model in models]
        for model, label in zip(models, labels, strict=True):
            if not label.strip(".-"):
                raise ValueError(f"“{model}” does not end in a name")
            if labels.count(label) > 1:
                raise ValueError(f"two models are called {label}, so their columns would be too")
        return models

    @field_validator("keep_if")
    @classmethod
    def _compares_scores_with_numbers(cls, text: str, info: ValidationInfo) -> str:
        models = info.data.get("model")
        if not text or not models:
            return text
        known = [*NUMBERS, *(score_column(name, model) for model in models for name in NUMBERS)]
        for part in (part for clause in condition(text).clauses for part in clause):
            if part.name not in known:
                meant = suggestion(part.name, known) or f". There are: {', '.join(NUMBERS)}"
                raise ValueError(f"there is no score named {part.name}{meant}")
            if isinstance(part.value, str):
                raise ValueError(f"{part.name} is a number, but “{part.value}” is not")
        return text

    @field_validator("best")
    @classmethod
    def _is_a_share_or_a_count(cls, best: float | None) -> float | None:
        if best and best > 1 and best != int(best):
            raise ValueError("give a whole number of items, or a share below 1")
        return best

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if self.selects and not self.model:
            raise ValueError("choosing items by their scores needs a model")
        if self.strata > (self.sample or 1):
            raise ValueError("strata need a sample, of at least one item for each")
        return self

    @property
    def selects(self) -> bool:
        """Whether the tasks have to wait for the scores."""
        return bool(self.keep_if or self.best_of_each or self.best or self.sample or self.unscored == "drop")

    @property
    def columns(self) -> list[str]:
        """The keys of an item's scores, as exports name them."""
        scores = [score_column(name, model) for model in self.model for name in (*NUMBERS, "problem")]
        return scores + ([self.column("stratum")] if self.strata > 1 else [])

    def column(self, name: str) -> str:
        """A name without a model means the first model's."""
        return name if "@" in name else score_column(name, self.model[0])

    def best_count(self, items: int) -> int:
        if self.best is None:
            return items
        return min(max(round(self.best * items if self.best < 1 else self.best), 1), items)

    def keeps_scores_of(self, earlier: "Scoring") -> bool:
        """Whether the scores made under earlier settings are still right: at most, models were added."""
        return not earlier.model or (
            self.model[: len(earlier.model)] == earlier.model
            and all(getattr(self, name) == getattr(earlier, name) for name in RECIPE_FIELDS)
        )

    def describe_selection(self) -> str:
        steps = []
        if self.best_of_each:
            steps.append(f"each system's best {self.best_of_each:,} for a source by {self.measure}")
        if self.keep_if:
            steps.append(f"those with {self.keep_if}")
        if self.best:
            amount = f"{self.best * 100:g}%" if self.best < 1 else f"{self.best:,.0f}"
            steps.append(f"the best {amount} by {self.measure}")
        if self.sample:
            strata = f" from {self.strata} strata of {self.measure}" * (self.strata > 1)
            steps.append(f"a sample of {self.sample:,}{strata}")
        return ", then ".join(steps) or "those with a score"
