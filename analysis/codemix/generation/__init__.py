"""Code-mixed sentences from a sentence and its translation, counted and sampled without listing them."""

from analysis.codemix.generation.mixer import Mixer, Unusable
from analysis.codemix.generation.sentences import ANY, MIXED, Count, Sentences
from analysis.codemix.generation.settings import Settings

__all__ = ["ANY", "MIXED", "Count", "Mixer", "Sentences", "Settings", "Unusable"]
