"""Acceptability scores from language models (Lau et al. 2020). torch is imported when a model is loaded."""

from analysis.acceptability.measures import MEASURES
from analysis.acceptability.scorer import Scorer

__all__ = ["MEASURES", "Scorer"]
