"""Acceptability scores from language models (Lau et al. 2020). torch is imported when a model is loaded."""

from analysis.acceptability.scorer import Scorer
from analysis.measure_names import MEASURES

__all__ = ["MEASURES", "Scorer"]
