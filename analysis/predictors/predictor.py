"""A trained predictor, and the description of it that is saved as JSON."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field

from analysis.predictors.fine_tuning import FineTuning
from analysis.predictors.kernel import KernelMethod
from analysis.predictors.measures import Prior
from analysis.predictors.method import Fitted
from analysis.predictors.targets import Target

AnyMethod = Annotated[KernelMethod | FineTuning, Field(discriminator="name")]


class Description(BaseModel):
    text: str
    context: tuple[str, ...]
    target: Target
    method: AnyMethod
    prior: Prior
    seed: int
    evaluation: dict[str, Any] | None
    """The held-out measures, kept so that they travel with the predictor."""


@dataclass(frozen=True)
class Predictor:
    description: Description
    fitted: Fitted[Any]
    trained_on: NDArray[np.int64]
    """The fingerprints of the training rows."""
    folder: Path | None = None
    """Where it was loaded from."""
