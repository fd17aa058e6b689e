"""Many pairs through several methods, as rows of a table. A pair that cannot be used is noted and passed."""

import random
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations, islice, pairwise
from statistics import fmean
from typing import Any

from analysis.codemix import buckets
from analysis.codemix.features import Features, mixing_features, pair_features, recompute_acs_buckets
from analysis.codemix.generation.display import detokenized, tags_of, with_whole_words
from analysis.codemix.generation.methods import methods_in, stricter_methods
from analysis.codemix.generation.mixer import Mixer, Unusable
from analysis.codemix.generation.sentences import ANY, MIXED, Sentences
from analysis.codemix.generation.settings import Settings
from analysis.codemix.generation.shape import Words
from analysis.codemix.generation.units import cores
from analysis.codemix.pair import Pair

Row = dict[str, Any]
SWITCH_BUCKETS = {
    label: range(int(low) + 1, int(min(high + 1, ANY.stop)))
    for label, (low, high) in zip(
        buckets.SWITCH_POINTS.labels, pairwise(buckets.SWITCH_POINTS.edges), strict=True
    )
}
NOTHING_MIXED = "no sentence: the method allows none that is asked for"


@dataclass
class Run:
    """Rows for `evalsite generate`.

    Attributes:
        exclusive: Keep only what a relaxation adds to its model, and what a heuristic adds to all the models.
        switch_points: How many a sentence may have.
        detokenize: Print sentences as people write them, not as tokens.
        own_acs_buckets: Set the buckets of ACS by these pairs, not as Pratapa and Choudhury did.
        advance: Called with 1 after each pair.
        passed_over: Why a pair gave nothing, by its source and the method.
    """

    pairs: Sequence[Pair]
    methods: Sequence[str]
    settings: Settings
    exclusive: bool = False
    switch_points: range = MIXED
    detokenize: bool = False
    own_acs_buckets: bool = False
    seed: int = 0
    advance: Callable[[int], None] = lambda steps: None
    passed_over: dict[tuple[int, str], str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        methods_in(*self.methods)
        self.features = {pair.source: _pair_row(pair) for pair in self.pairs}
        first, second = (f"text_{code}" for code in self.settings.languages)
        self._originals = {
            pair.source: {first: " ".join(pair.first), second: " ".join(pair.second)} for pair in self.pairs
        }
        if self.own_acs_buckets:
            recompute_acs_buckets(list(self.features.values()))

    @property
    def pair_columns(self) -> list[str]:
        """Features that no pair has, such as PFMS without back-translations, are left out."""
        names = next(iter(self.features.values()), {})
        measured = {
            name for row in self.features.values() for name, value in row.items() if value is not None
        }
        return [name for name in names if name.removesuffix("_bucket") in measured]

    @property
    def count_columns(self) -> list[str]:
        return [
            "source",
            "system",
            "count",
            "exact",
            *map(_bucket_column, SWITCH_BUCKETS),
            *self.pair_columns,
        ]

    @property
    def item_columns(self) -> list[str]:
        mixing = mixing_features([], self.settings.languages)
        originals = [f"text_{code}" for code in self.settings.languages]
        return ["source", "system", "text", "languages", *mixing, *self.pair_columns, *originals]

    def counts(self) -> Iterator[Row]:
        for mixer, method, sentences in self._each():
            total = sentences.count(self.switch_points)
            by_bucket = {
                _bucket_column(label): sentences.count(each).value for label, each in self.buckets().items()
            }
            row = {"source": mixer.pair.source, "system": method, "count": total.value, "exact": total.exact}
            yield row | by_bucket | self.features[mixer.pair.source]

    def samples(self, size: int) -> Iterator[Row]:
        """Up to `size` sentences for each pair and method."""
        for mixer, method, sentences in self._each():
            rows = list(islice(self.items(mixer, method, sentences, self.switch_points), size))
            if not rows:
                self.passed_over[mixer.pair.source, method] = NOTHING_MIXED
            yield from rows

    def overlaps(self) -> list[Row]:
        """For each two methods, the mean shares of their union that one alone and both allow."""
        rivals = list(combinations(self.methods, 2))
        shares: dict[tuple[str, str], list[list[float]]] = {both: [] for both in rivals}
        estimated: Counter[tuple[str, str]] = Counter()
        for mixer in self._mixers():
            usable = {method for method in self.methods if self.sentences(mixer, method)}
            for a, b in filter(usable.issuperset, rivals):
                found = mixer.overlap(a, b, self.switch_points)
                if union := sum(part.value for part in found):
                    shares[a, b].append([part.value / union for part in found])
                    estimated[a, b] += not all(part.exact for part in found)
        return [
            {"a": a, "b": b, "pairs": len(shares[a, b]), "estimated": estimated[a, b]}
            | dict(
                zip(("only_a", "both", "only_b"), map(fmean, zip(*shares[a, b], strict=True)), strict=False)
            )
            for a, b in rivals
        ]

    def buckets(self) -> dict[str, range]:
        """The buckets of switch points, cut to the numbers that are asked for."""
        asked = self.switch_points
        cut = {
            label: range(max(each.start, asked.start), min(each.stop, asked.stop))
            for label, each in SWITCH_BUCKETS.items()
        }
        return {label: each for label, each in cut.items() if each}

    def mixer(self, pair: Pair) -> Mixer:
        return Mixer(with_whole_words(pair) if self.detokenize else pair, self.settings)

    def sentences(self, mixer: Mixer, method: str) -> Sentences | None:
        try:
            return mixer.sentences(method, stricter_methods(method) if self.exclusive else ())
        except Unusable as reason:
            self.passed_over[mixer.pair.source, method] = str(reason)
            return None

    def items(self, mixer: Mixer, method: str, sentences: Sentences, switch_points: range) -> Iterator[Row]:
        """Each pair and method has its own random stream, so adding another changes no sample."""
        pair = mixer.pair
        chance = random.Random(f"{self.seed} {pair.source} {method} {switch_points.start}")
        about_pair = self.features[pair.source] | self._originals[pair.source]
        shown = set()
        for words in sentences.shuffled(chance, switch_points):
            row = self._described(words, pair)
            # Detokenizing can make two sentences one, or hide a switch inside a word.
            if row["text"] not in shown and row["switch_points"] in switch_points:
                shown.add(row["text"])
                yield {"source": pair.source, "system": method} | row | about_pair

    def _described(self, words: Words, pair: Pair) -> Row:
        languages = self.settings.languages
        shown = detokenized(words, pair, languages) if self.detokenize else words
        tags = tags_of(shown, languages)
        return {"text": " ".join(word.text for word in shown), "languages": " ".join(tags)} | mixing_features(
            tags, languages
        )

    def _mixers(self) -> Iterator[Mixer]:
        for pair in self.pairs:
            yield self.mixer(pair)
            self.advance(1)

    def _each(self) -> Iterable[tuple[Mixer, str, Sentences]]:
        for mixer in self._mixers():
            for method in self.methods:
                if sentences := self.sentences(mixer, method):
                    yield mixer, method, sentences


def _pair_row(pair: Pair) -> Features:
    largest = max((max(map(len, core)) for core in cores(pair.links)), default=None)
    return pair_features(pair.first, pair.second, pair.links, pair.back_translation) | {
        "largest_core": largest
    }


def _bucket_column(label: str) -> str:
    return "count_sp_" + label.replace("–", "_").replace("+", "_or_more")
