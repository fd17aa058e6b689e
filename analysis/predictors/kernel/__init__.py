"""The default method: a Gaussian process on n-grams, overlap with the context and frozen language models."""

from pathlib import Path
from typing import Literal

from pydantic import field_validator

from analysis.predictors import defaults
from analysis.predictors.kernel.inputs import Inputs, Reader
from analysis.predictors.kernel.model import KernelModel
from analysis.predictors.method import Method
from analysis.predictors.targets import Target
from analysis.reading.sheet import Codes, Floats


class KernelMethod(Method[Inputs]):
    """With both models None, it needs neither torch nor a download."""

    name: Literal["kernel"] = "kernel"
    model: str | None = defaults.ENCODER
    """Embeds the sentence and its context."""
    scorer: str | None = defaults.SCORER
    """Gives the sentence's acceptability."""

    @field_validator("model", "scorer")
    @classmethod
    def _found_from_anywhere(cls, name: str | None) -> str | None:
        """A saved predictor refers to its models by name, and may be used from another working folder."""
        return str(Path(name).resolve()) if name and Path(name).is_dir() else name

    def reader(self, saved: Path | None = None) -> Reader:
        return Reader(self.model, self.scorer)

    def fit(self, inputs: Inputs, values: Floats, groups: Codes, target: Target, seed: int) -> KernelModel:
        return KernelModel.fit(inputs, values, groups, target, seed)

    def load(self, folder: Path, target: Target) -> KernelModel:
        return KernelModel.load(folder, target)
