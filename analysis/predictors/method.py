"""What a way of predicting must offer. Reading is apart from fitting, so that every fold shares it."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import Generic, Protocol, Self, TypeVar

from pydantic import BaseModel, ConfigDict

from analysis.predictors.sentences import Sentences
from analysis.predictors.targets import Target
from analysis.reading.sheet import Codes, Floats
from analysis.row_notes import RowNotes


class Rows(Protocol):
    def take(self, places: Codes) -> Self: ...


Inputs = TypeVar("Inputs", bound=Rows)
Accepted = TypeVar("Accepted", contravariant=True)


class Fitted(Protocol[Accepted]):
    def predict(self, inputs: Accepted) -> Floats: ...

    def save(self, folder: Path) -> None: ...


class Method(BaseModel, ABC, Generic[Inputs]):
    """The fields are the method's settings, and are saved with the predictor."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    @abstractmethod
    def reader(self, saved: Path | None = None) -> Callable[[Sentences, RowNotes], Inputs]:
        """Load what turns rows into inputs, each by itself. `saved` is the predictor's folder."""

    @abstractmethod
    def fit(self, inputs: Inputs, values: Floats, groups: Codes, target: Target, seed: int) -> Fitted[Inputs]:
        """Learn from these rows alone. Any part held out for tuning takes whole groups."""

    @abstractmethod
    def load(self, folder: Path, target: Target) -> Fitted[Inputs]: ...
