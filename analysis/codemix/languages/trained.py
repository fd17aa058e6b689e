"""Tagging learnt from a tagged file, in two steps: each word alone, then the word in its sentence."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression

from analysis.codemix.languages.base import Languages, Sentences
from analysis.codemix.languages.batches import NEITHER, Batch, batches
from analysis.codemix.languages.chain import context_log_odds
from analysis.codemix.languages.evidence import WordLists
from analysis.codemix.languages.labels import TagMeanings
from analysis.codemix.languages.spelling import Indices
from analysis.codemix.languages.tagged_file import TaggedText
from analysis.codemix.languages.word_clues import NUMBER, WordClues
from analysis.errors import InputError
from analysis.reading.sheet import Floats, Mask

_FOLDS = 4
_LONGEST_IN_ONE_FOLD = 200
# With fewer words of a language than this, the second step learns less than the plain chain knows.
_WORDS_FOR_CONTEXT = 150
# Leaving out a real word can hide two switch points, so a name must be 9 times as likely.
_NAME_LOG_ODDS = np.log(9)
_BEYOND_DOUBT = 5
# Beside so short a file, a word list weighs as much as this many tagged words.
_WORTH_OF_LIST = 5000


@dataclass(frozen=True)
class _Words:
    """The running tokens of a batch that may have a language."""

    clues: WordClues
    positions: Indices
    rows: Indices
    """Of `clues`."""
    sentences: Indices
    forms: Indices
    """Numbered from 2: 0 is a form that the tagged file lacks, and 1 the edge of a sentence."""

    def beside(self, values: NDArray[Any], offset: int, edge: int = 0) -> NDArray[Any]:
        places = np.arange(len(values)) + offset
        within = np.clip(places, 0, len(values) - 1)
        return np.where((places == within) & (self.sentences[within] == self.sentences), values[within], edge)

    def phrases(self) -> list[Indices]:
        """A number for the word, for it with each neighbour, and for each neighbour."""
        neighbours = [self.beside(self.forms, offset, edge=1) for offset in (-1, 1)]
        return [self.forms, *(self.forms << 32 | neighbour for neighbour in neighbours), *neighbours]


class _WordModel:
    """Logistic regression on a word's letters and frequencies."""

    def __init__(self, words: _Words, answers: Mask, used: Mask) -> None:
        cases, counts = np.unique(2 * words.rows[used] + answers[used], return_counts=True)
        matrix = words.clues.matrix[cases // 2]
        columns = np.unique(matrix.indices)
        self._weights, self._intercept = np.zeros(matrix.shape[1]), 0.0
        if len(set(cases % 2)) == 2:
            model = LogisticRegression(C=2, solver="newton-cg", tol=1e-4)
            model.fit(matrix[:, columns], cases % 2, sample_weight=counts)
            self._weights[columns], self._intercept = model.coef_[0], model.intercept_[0]

    def log_odds(self, words: _Words) -> Floats:
        return np.asarray(words.clues.matrix @ self._weights + self._intercept)[words.rows]


class _Memory:
    """The first step: the word model, and how the file tagged the same word, pairs and neighbours."""

    def __init__(self, words: _Words, in_first: Mask, used: Mask) -> None:
        self._model = _WordModel(words, in_first, used)
        self._tallies = []
        for phrases in words.phrases():
            numbers, distinct = pd.factorize(phrases[used])
            # The last row stays empty, for phrases that were never seen.
            counts = np.bincount(2 * numbers + in_first[used], minlength=2 * len(distinct) + 2)
            self._tallies.append((pd.Index(distinct), counts.reshape(-1, 2)))

    def recall(self, words: _Words) -> Floats:
        """Columns: the model's log odds, then the log odds and the novelty of each phrase."""
        columns = [self._model.log_odds(words)]
        for (index, counts), phrases in zip(self._tallies, words.phrases(), strict=True):
            second, first = counts[index.get_indexer(pd.Index(phrases))].T
            columns += [np.log((first + 0.3) / (second + 0.3)), 1 / (1 + first + second)]
        return np.column_stack(columns)

    def pooled_log_odds(self, words: _Words) -> Floats:
        """From the word lists' frequencies, updated by the file's counts."""
        index, counts = self._tallies[0]
        listed = words.clues.evidence.log_probabilities[words.rows, ::-1] + np.log(_WORTH_OF_LIST)
        with np.errstate(divide="ignore"):
            seen = np.log(counts[index.get_indexer(pd.Index(words.forms))])
        second, first = (np.logaddexp(listed, seen) - np.log(counts.sum(axis=0) + _WORTH_OF_LIST)).T
        return np.asarray(first - second)


class _ContextModel:
    """The second step: a linear model, joined by boosted trees wherever it is in doubt."""

    def __init__(self, words: _Words, in_first: Mask, used: Mask) -> None:
        # Each sentence is recalled by a memory that never saw it, as new text will be.
        depths = np.arange(len(words.rows)) - np.searchsorted(words.sentences, words.sentences)
        folds = (words.sentences + depths // _LONGEST_IN_ONE_FOLD) % _FOLDS
        recalled = [
            _Memory(words, in_first, used & (folds != fold)).recall(words)[folds == fold]
            for fold in range(_FOLDS)
        ]
        in_order = np.concatenate(recalled)[np.argsort(np.argsort(folds, kind="stable"))]
        clues, answers = _context_clues(words, in_order)[used], in_first[used]
        self._linear = LogisticRegression(solver="newton-cholesky").fit(clues, answers)
        self._trees = HistGradientBoostingClassifier(
            max_iter=80,
            max_leaf_nodes=15,
            max_features=0.3,
            l2_regularization=5,
            early_stopping=False,
            random_state=0,
        ).fit(clues, answers)

    def log_odds(self, words: _Words, recalled: Floats) -> Floats:
        clues = _context_clues(words, recalled)
        log_odds: Floats = self._linear.decision_function(clues)
        if (doubtful := np.abs(log_odds) < _BEYOND_DOUBT).any():
            log_odds[doubtful] += self._trees.decision_function(clues[doubtful])
        return log_odds


def _context_clues(words: _Words, recalled: Floats) -> Floats:
    own = recalled[:, 0]
    lean = np.tanh(own / 2)
    sentences = words.sentences
    rest = (np.bincount(sentences, lean)[sentences] - lean) / (np.bincount(sentences)[sentences] + 1)
    before, after = context_log_odds(own, words.positions, sentences)
    return np.column_stack(
        [
            recalled,
            before,
            after,
            np.tanh((before + own + after) / 2),
            rest,
            np.add(*context_log_odds(words.clues.evidence.log_odds[words.rows], words.positions, sentences)),
            *(words.beside(lean, offset) for offset in (-2, -1, 1, 2)),
            words.clues.measures[words.rows],
        ]
    )


class TrainedTagger:
    """Follows the file's conventions: numbers, for one, get a language only if most have one there."""

    def __init__(
        self, languages: Languages, text: TaggedText, name: str, stated: Mapping[str, str] | None = None
    ) -> None:
        self._lists = WordLists(languages)
        tags = Counter(tag for sentence in text.tags for tag in sentence)
        meanings = TagMeanings(name, tags, text, self._lists, stated)
        self.description = f"{name} ({meanings})"
        side_of = {tag: meanings.side(tag) for tag in tags}
        sides = np.array([side_of[tag] for sentence in text.tags for tag in sentence])

        batch = Batch(text.sentences)
        clues = WordClues(batch.distinct, self._lists)
        spoken = pd.Series(sides != NEITHER).groupby(clues.kinds[batch.tokens]).mean()
        self._kinds = [
            str(kind) for kind, share in spoken.items() if share > (0.5 if kind in (NUMBER, "") else 0.1)
        ]
        if NUMBER in self._kinds:
            self.description += ", which gives numbers a language too"
        self._forms = {form: number for number, form in enumerate(dict.fromkeys(clues.forms), 2)}
        words = self._words(batch, clues)
        sides = sides[words.positions]
        with_letters = sides[clues.evidence.scripts[words.rows] != ""]
        if absent := [language for side, language in enumerate(languages) if side not in with_letters]:
            raise InputError(f"{name}: there are no words in {absent[0]} to learn from ({meanings}).")
        self._names = _WordModel(words, sides == NEITHER, np.full(len(sides), True))
        self._memory = _Memory(words, sides == 0, sides != NEITHER)
        enough = np.bincount(sides, minlength=2)[:2].min() >= _WORDS_FOR_CONTEXT
        self._context = _ContextModel(words, sides == 0, sides != NEITHER) if enough else None

    def tag(self, sentences: Sentences) -> list[list[str]]:
        languages = self._lists.languages
        return [tags for batch in batches(sentences) for tags in batch.tags(self._sides(batch), languages)]

    def _words(self, batch: Batch, clues: WordClues) -> _Words:
        positions = np.flatnonzero(np.isin(clues.kinds, self._kinds)[batch.tokens])
        rows = batch.tokens[positions]
        forms = np.array([self._forms.get(form, 0) for form in clues.forms], dtype=np.intp)
        return _Words(clues, positions, rows, batch.sentences[positions], forms[rows])

    def _sides(self, batch: Batch) -> Indices:
        if not batch.distinct:
            return batch.tokens
        clues = WordClues(batch.distinct, self._lists)
        # The word lists decide for a script that the file lacks.
        evidence = clues.evidence
        sides = np.where(evidence.in_either, evidence.log_odds < 0, NEITHER)[batch.tokens]
        words = self._words(batch, clues)
        if len(words.rows):
            is_name = self._names.log_odds(words) > _NAME_LOG_ODDS
            sides[words.positions] = np.where(is_name, NEITHER, self._log_odds(words) < 0)
        return sides

    def _log_odds(self, words: _Words) -> Floats:
        recalled = self._memory.recall(words)
        if self._context:
            return self._context.log_odds(words, recalled)
        listed = words.clues.evidence.in_both[words.rows]
        own = np.where(listed, self._memory.pooled_log_odds(words), recalled[:, 0] + recalled[:, 1])
        before, after = context_log_odds(own, words.positions, words.sentences)
        return np.asarray(before + own + after)
