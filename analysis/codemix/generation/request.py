"""What to generate. Its mistakes are found before any file is read."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from analysis.codemix.generation.methods import Method, methods_in, stricter_methods
from analysis.codemix.generation.settings import Script
from analysis.codemix.languages import language_pair
from analysis.errors import InputError

BALANCED_FEATURES = ("switch_points", "sl", "pfms", "acs1", "acs2")


@dataclass(frozen=True)
class Request:
    """The options of `evalsite generate`. Without `sample` or `overlaps`, sentences are counted."""

    languages: Sequence[str]
    methods: Sequence[str]
    sample: int | None = None
    overlaps: bool = False
    trees: Path | None = None
    parser: str | None = None
    translations: Path | None = None
    aligner: str | None = None
    save_pairs: Path | None = None
    dictionary: Path | None = None
    exclusive: bool = False
    switch_points: range | None = None
    total: int | None = None
    balance: Sequence[str] = ()
    own_acs_buckets: bool = False
    matrix: str | None = None
    postpositional: Sequence[str] | None = None
    seed: int = 0
    detokenize: bool = False
    script: Script | None = None

    def __post_init__(self) -> None:
        language_pair(self.languages)
        if self.balance and not self.total:
            raise InputError("--balance needs --total: how many sentences to spread over the buckets.")
        if self.total and not self.sample:
            raise InputError("--total needs --sample: the most sentences to take from one pair and method.")
        if self.overlaps and (len(self.names) < 2 or self.exclusive):
            raise InputError("--overlaps compares two or more methods in full, without --exclusive.")
        if "dict" in {method.family for method in self.methods_involved} and not self.dictionary:
            raise InputError("The method dict needs a dictionary. Name its file with --dictionary.")

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(name.strip().lower() for name in self.methods))

    @property
    def methods_involved(self) -> list[Method]:
        """Those asked for, and those whose sentences `exclusive` leaves out."""
        barring = [each for name in self.names for each in stricter_methods(name) if self.exclusive]
        return methods_in(*self.names, *barring)
