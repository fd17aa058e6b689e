"""Phrases from a dependency parse, with the relations of Universal Dependencies or of spaCy's English."""

from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from analysis.codemix.pair import Parse, Span
from analysis.codemix.reading.brackets import outermost_first
from analysis.codemix.reading.word_kinds import dependency_kind
from analysis.errors import InputError

_SUBJECTS = ("nsubj", "csubj", "nsubjpass", "csubjpass", "expl")
_RANKS = {
    "case": 2,
    "cop": 3,
    **dict.fromkeys(_SUBJECTS, 4),
    **dict.fromkeys(("mark", "cc", "conj", "parataxis"), 5),
}
_MAKE_A_CLAUSE = {*_SUBJECTS, "cop", "mark", "parataxis"}
_HEAD_NO_PHRASE = {"case", "mark", "cc", "det", "aux", "auxpass", "cop", "fixed", "punct"}
_HEADS = {
    # Universal tags, then the first letters of Penn tags, for a parser that gives only those.
    "NP": "NOUN PROPN PRON NUM SYM NN PR CD",
    "VP": "VERB AUX VB MD",
    "ADJP": "ADJ JJ",
    "ADVP": "ADV RB",
    "PP": "ADP IN",
    "INTJ": "INTJ UH",
}
_PHRASE_OF = {tag: label for label, tags in _HEADS.items() for tag in tags.split()}


class Word(NamedTuple):
    form: str
    upos: str
    xpos: str
    features: str
    head: int | None
    """Counted from 0. A root has none."""
    relation: str


def parse_dependencies(words: Sequence[Word]) -> Parse:
    """Give each head up to five phrases, adding its modifiers, preposition, copula, subject and the rest.

    A form with a space in it becomes several words, since every other format splits it there.

    Raises:
        InputError: If the heads form a cycle.
    """
    roots = [place for place, word in enumerate(words) if word.head is None]
    if not roots:
        raise InputError("no word has the head 0, so the heads form a cycle")
    heads = [roots[0] if word.head is None else word.head for word in words]
    relations = [word.relation.partition(":")[0].lower() for word in words]
    for extra in roots[1:]:
        relations[extra] = "parataxis"
    tree = _Tree(heads, roots[0])
    tree.make_projective()

    pieces = [word.form.split() for word in words]
    starts = [0, *accumulate(map(len, pieces))]
    spans = {
        Span(starts[start], starts[stop], label)
        for place, word in enumerate(words)
        if relations[place] not in _HEAD_NO_PHRASE
        for start, stop, label in _phrases(place, word, tree, relations)
    }
    kinds = (
        dependency_kind(word.upos, word.xpos, word.relation) for word in words for _ in word.form.split()
    )
    return Parse(tuple(piece for form in pieces for piece in form), tuple(kinds), outermost_first(spans))


class _Tree:
    def __init__(self, heads: list[int], root: int) -> None:
        self.heads = heads
        self.dependents: list[set[int]] = [set() for _ in heads]
        for place, head in enumerate(heads):
            if place != root:
                self.dependents[head].add(place)
        downwards = [root]
        for place in downwards:
            downwards += self.dependents[place]
        if len(downwards) < len(heads):
            stranded = min(set(range(len(heads))).difference(downwards))
            raise InputError(f"the heads above word {stranded + 1} form a cycle")
        self._below = [1 << place for place in range(len(heads))]
        """Each subtree, with a bit for each of its words."""
        for place in reversed(downwards):
            self._below[heads[place]] |= self._below[place]

    def make_projective(self) -> None:
        """Lift the shortest crossing arc until none is left (Nivre and Nilsson 2005)."""
        crossing = set(filter(self._crosses, range(len(self.heads))))
        while crossing:
            lifted = min(crossing, key=lambda place: (abs(place - self.heads[place]), place))
            head = self.heads[lifted]
            self.heads[lifted] = self.heads[head]
            self.dependents[head].remove(lifted)
            self.dependents[self.heads[head]].add(lifted)
            self._below[head] &= ~self._below[lifted]
            crossing.remove(lifted)
            crossing.update(filter(self._crosses, [lifted, *self.dependents[head]]))

    def extent(self, place: int) -> tuple[int, int]:
        below = self._below[place]
        return (below & -below).bit_length() - 1, below.bit_length()

    def _crosses(self, place: int) -> bool:
        left, right = sorted((place, self.heads[place]))
        return bool(((1 << right) - (1 << left)) & ~self._below[self.heads[place]])


def _phrases(place: int, word: Word, tree: _Tree, relations: list[str]) -> Iterator[Span]:
    dependents = sorted(other for other in tree.dependents[place] if relations[other] != "punct")
    # Each side ends with the dependent nearest to the head.
    left = [other for other in dependents if other < place]
    right = [other for other in reversed(dependents) if other > place]
    is_clause = any(relations[other] in _MAKE_A_CLAUSE for other in dependents)
    label = _PHRASE_OF.get(word.upos if word.upos not in ("", "_") else word.xpos[:2], "X")
    if _is_plain_pronoun(word):
        yield Span(place, place + 1, "NP")
    start, stop = place, place + 1
    layers = [label, "PP", "VP", "S", "S" if is_clause else None]
    for rank, own_label in enumerate(layers[:4] if relations[place] == "conj" else layers, 1):
        before = start, stop
        while left and _RANKS.get(relations[left[-1]], 1) <= rank:
            start = tree.extent(left.pop())[0]
        while right and _RANKS.get(relations[right[-1]], 1) <= rank:
            stop = tree.extent(right.pop())[1]
        if (start, stop) != before:
            label = own_label or label
            yield Span(start, stop, label)


def _is_plain_pronoun(word: Word) -> bool:
    possessive = "Poss=Yes" in word.features or word.xpos.endswith("$") or word.relation.endswith("poss")
    return (word.upos == "PRON" or word.xpos == "PRP") and not possessive
