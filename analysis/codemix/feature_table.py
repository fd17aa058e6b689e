"""Adding the features of code-mixing to a table of sentences."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from analysis.codemix.buckets import Buckets
from analysis.codemix.features import Features, mixing_features, pair_features, recompute_acs_buckets
from analysis.codemix.languages import OTHER, WordTagger, language_pair
from analysis.codemix.links import LinkError, parse_links
from analysis.errors import InputError
from analysis.reading.sheet import Sheet
from analysis.tables import find_column

TAGS = "languages"

_CHUNK_ROWS = 10_000


@dataclass(frozen=True)
class PairColumns:
    """Where a table has the sentence pair that each row was made from."""

    first: str
    second: str
    links: str | None = None
    back_translation: str | None = None


@dataclass
class Totals:
    sentences: int = 0
    mixed: int = 0
    """Sentences with a switch point."""
    cmi: float = 0.0
    tokens: Counter[str] = field(default_factory=Counter)

    def add(self, tags: Sequence[str], features: Features) -> None:
        self.sentences += bool(tags)
        self.mixed += features["switch_points"] > 0
        self.cmi += features["cmi"]
        self.tokens.update(tags)


class FeatureTable:
    """A table checked and ready to measure. `rows` does the work, a part at a time, for `summary`.

    A row that has tags in a column `languages`, as a generated sentence does, keeps them.

    Args:
        table: From `read_table`.
        text: The column of sentences. A token is whatever stands between spaces.
        languages: Two language codes.
        pair: Adds SL, and with its links and back-translation ACS1, ACS2 and PFMS.
        recompute_buckets: Make the ACS buckets from this table's pairs instead of using the paper's.
        name: What messages call the table.

    Raises:
        InputError: If a column is missing or in the way, or a row's tags or links do not fit its text.
    """

    def __init__(
        self,
        table: pd.DataFrame,
        text: str,
        languages: Sequence[str],
        *,
        pair: PairColumns | None = None,
        recompute_buckets: bool = False,
        name: str = "the table",
    ) -> None:
        self.languages = language_pair(languages)
        self._sheet = sheet = Sheet(table, name, notes=list(table.attrs.get("notes", ())))
        self.notes = sheet.notes
        self.totals = Totals()
        self._texts = self._column(text, "--text")
        if not any(self._texts):
            raise sheet.error(f'"{text}" has no sentences.')
        if blank := self._texts.count(""):
            self.notes.append(f'"{text}" is blank in {blank:,} of the rows, whose features are blank too.')
        own_column = find_column(table, TAGS)
        self._own_tags = self._checked_tags(own_column) if own_column else [""] * len(table)
        self.already_tagged = sum(map(bool, self._own_tags))
        self.untagged = len(table) - blank - self.already_tagged

        self._pair_names = _pair_names(pair) if pair else []
        self._pairs, distinct_pairs = self._measured_pairs(pair) if pair else ([{}] * len(table), [])
        if recompute_buckets and not (pair and pair.links):
            raise InputError("--recompute-buckets is for ACS1 and ACS2, so it needs --pair and --links.")
        self.acs_buckets: dict[str, Buckets] = (
            recompute_acs_buckets(distinct_pairs) if recompute_buckets else {}
        )

        self._mixing_names = list(mixing_features([], self.languages))
        self.added = [TAGS, *self._mixing_names, *self._pair_names]
        self._places = self._claim_places(measured_before=own_column is not None)

    def rows(
        self, tagger: WordTagger | None, on_tagged: Callable[[int], None] | None = None
    ) -> Iterator[list[object]]:
        """Yield the cells of each row, for `columns`. A tagger is needed unless `untagged` is 0."""
        frame = self._sheet.frame
        blanks = [None] * (len(self.columns) - frame.shape[1])
        tags_by_row = chain.from_iterable(self._tags(tagger, on_tagged))
        cells_by_row = frame.astype(object).itertuples(index=False, name=None)
        for cells, tags, pair in zip(cells_by_row, tags_by_row, self._pairs, strict=True):
            features = mixing_features(tags, self.languages)
            self.totals.add(tags, features)
            values = [" ".join(tags), *features.values()] if tags else [None] * (1 + len(features))
            row = [*cells, *blanks]
            for place, value in zip(self._places, [*values, *map(pair.get, self._pair_names)], strict=True):
                row[place] = value
            yield row

    def summary(self) -> dict[str, Any]:
        """What `rows` found."""
        totals = self.totals
        absent = [
            f"No word was tagged {language}. Check the code; text outside its usual script needs --tagged."
            for language in self.languages
            if self.untagged and not totals.tokens[language]
        ]
        return {
            "columns": self.added,
            "sentences": totals.sentences,
            "already_tagged": self.already_tagged,
            "tokens": {tag: totals.tokens[tag] for tag in (*self.languages, OTHER)},
            "mixed": totals.mixed,
            "mean_cmi": totals.cmi / totals.sentences,
            "buckets": {name: list(buckets.labels) for name, buckets in self.acs_buckets.items()},
            "notes": [*self.notes, *absent],
        }

    def _tags(
        self, tagger: WordTagger | None, on_tagged: Callable[[int], None] | None
    ) -> Iterator[list[list[str]]]:
        # Whoever watches the progress has a slow tagger, and wants to see it move.
        size = _CHUNK_ROWS // 50 if on_tagged else _CHUNK_ROWS
        for start in range(0, len(self._texts), size):
            tags = [own.split() for own in self._own_tags[start : start + size]]
            untagged = {
                row: text.split()
                for row, text in enumerate(self._texts[start : start + size])
                if text and not tags[row]
            }
            if untagged:
                if tagger is None:
                    raise ValueError("Some rows have no tags, so a tagger is needed.")
                for row, found in zip(untagged, tagger.tag(list(untagged.values())), strict=True):
                    tags[row] = found
                if on_tagged:
                    on_tagged(len(untagged))
            yield tags

    def _column(self, name: str | None, option: str) -> list[str]:
        if name is None:
            return [""] * len(self._sheet)
        cells = self._sheet.cells(self._sheet.require(name, option))
        return list(map([*cells.values, ""].__getitem__, cells.codes.tolist()))

    def _checked_tags(self, column: str) -> list[str]:
        own = self._column(column, "the tags")
        allowed = {*self.languages, OTHER}
        advice = "Correct it, or rename the column to have the words tagged afresh."
        self._sheet.refuse(
            column,
            np.array([not allowed.issuperset(tags.split()) for tags in own]),
            f"has a tag that is not {', '.join(self.languages)} or {OTHER}. {advice}",
        )
        pairs = zip(own, self._texts, strict=True)
        self._sheet.refuse(
            column,
            np.array([len(tags.split()) not in (0, len(text.split())) for tags, text in pairs]),
            f"does not have one tag for each token of the sentence. {advice}",
        )
        return own

    def _measured_pairs(self, pair: PairColumns) -> tuple[list[Features], list[Features]]:
        """Each row's features, and those of each distinct pair. Rows with the same pair share theirs."""
        keys = zip(
            self._column(pair.first, "--pair"),
            self._column(pair.second, "--pair"),
            self._column(pair.links, "--links"),
            self._column(pair.back_translation, "--back-translation"),
            strict=True,
        )
        measured: dict[tuple[str, str, str, str], Features] = {}
        by_row = []
        for number, key in zip(self._sheet.frame.index, keys, strict=True):
            if key not in measured and key[0] and key[1]:
                first, second = key[0].split(), key[1].split()
                try:
                    links = parse_links(key[2], len(first), len(second))
                except LinkError as error:
                    place = f'{self._sheet.name}, row {number}, column "{pair.links}"'
                    raise InputError(f"{place}: {error}.") from None
                measured[key] = pair_features(first, second, links, key[3].split())
            by_row.append(measured.get(key, {}))
        return by_row, list(measured.values())

    def _claim_places(self, measured_before: bool) -> list[int]:
        """Set `columns`, and return where each added one goes."""
        self.columns = self._sheet.columns
        taken = {name: column for name in self.added if (column := find_column(self._sheet.frame, name))}
        if renewed := [column for name, column in taken.items() if name != TAGS]:
            if not measured_before:
                raise self._sheet.error(
                    f'there is a column "{renewed[0]}" already. Rename it, so that it is not overwritten.'
                )
            self.notes.append(f"Measured again: {', '.join(renewed)}.")
        self.columns += [name for name in self.added if name not in taken]
        return [self.columns.index(taken.get(name, name)) for name in self.added]


def _pair_names(pair: PairColumns) -> list[str]:
    measures = ["sl", *["acs1", "acs2"] * bool(pair.links), *["pfms"] * bool(pair.back_translation)]
    return [name for measure in measures for name in (measure, f"{measure}_bucket")]
