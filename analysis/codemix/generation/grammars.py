"""Which arrangements each theory allows.

A theory judges a stretch of an arrangement by a small verdict, which holds all that the rest of the sentence
needs to know of it. An empty verdict means that no sentence can contain the stretch.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

from analysis.codemix.generation.shape import NEITHER, Edge, Spelling
from analysis.codemix.pair import WordClass

Verdict = frozenset[Any]
ByLanguage = tuple[bool, bool]
CONTENT = frozenset({WordClass.LEX})
SWITCHABLE_PHRASES = frozenset(
    "NP NX PP ADJP ADVP QP PRN PRT FRAG INTJ RRC UCP WHNP WHPP WHADJP WHADVP".split()  # noqa: SIM905
)


@dataclass(frozen=True)
class Grammar:
    """Allows every arrangement."""

    def unit(self, classes: frozenset[WordClass], spellings: tuple[Spelling, ...]) -> Verdict:
        return frozenset({True})

    def in_order_of(self, verdict: Verdict, language: int) -> Verdict:
        """The stretch is one part of a reordering that follows this language."""
        return verdict

    def join(self, left: Verdict, right: Verdict, neighbours: ByLanguage) -> Verdict:
        """`neighbours` says in which sentences the left stretch ends where the right one begins."""
        return left & right

    def reordered(self, verdict: Verdict, opens: ByLanguage, closes: ByLanguage) -> Verdict:
        """A reordering is complete. In which sentences its first part opens it, and its last closes it."""
        return verdict

    def phrase(self, verdict: Verdict, labels: frozenset[str]) -> Verdict:
        return verdict

    def accepts(self, verdict: Verdict) -> bool:
        return bool(verdict)


class _Reading(NamedTuple):
    frame: int
    """The language of all its slots, or neither if they differ."""
    first: Edge
    last: Edge


@dataclass(frozen=True)
class Equivalence(Grammar):
    """Poplack's (1980) Equivalence Constraint. A verdict is the set of ways to read the stretch."""

    lexical_substitution: bool = False

    def unit(self, classes: frozenset[WordClass], spellings: tuple[Spelling, ...]) -> Verdict:
        substitutes = self.lexical_substitution and classes == CONTENT
        return frozenset(
            _Reading(one.frame, one.first, one.last)
            for one in spellings
            if substitutes or one.frame == one.core
        )

    def in_order_of(self, verdict: Verdict, language: int) -> Verdict:
        """No part may be wholly in the other language."""
        return frozenset(reading for reading in verdict if reading.frame != 3 - language)

    def join(self, left: Verdict, right: Verdict, neighbours: ByLanguage) -> Verdict:
        return frozenset(
            _Reading(a.frame if a.frame == b.frame else NEITHER, a.first, b.last)
            for a in left
            for b in right
            if _well_formed(a.last, b.first, neighbours)
        )

    def reordered(self, verdict: Verdict, opens: ByLanguage, closes: ByLanguage) -> Verdict:
        return frozenset(
            _Reading(one.frame, _within(one.first, opens), _within(one.last, closes)) for one in verdict
        )


def _well_formed(last: Edge, first: Edge, neighbours: ByLanguage) -> bool:
    """Two neighbours of one language must be neighbours in that language's sentence."""
    if last.language != first.language or last.language == NEITHER:
        return True
    return last.outermost and first.outermost and neighbours[last.language - 1]


def _within(edge: Edge, outermost: ByLanguage) -> Edge:
    return Edge(edge.language, edge.outermost and outermost[edge.language - 1])


class _Role(NamedTuple):
    language: int
    unmixed: bool
    """The stretch is this language's own text, and not merely allowed with it as the matrix."""


@dataclass(frozen=True)
class Matrix(Grammar):
    """Myers-Scotton's (1993) Matrix Language model. A verdict is the roles that the stretch can play."""

    freed: frozenset[WordClass] = frozenset()
    nesting: bool = False
    matrices: tuple[int, ...] = (1, 2)

    def unit(self, classes: frozenset[WordClass], spellings: tuple[Spelling, ...]) -> Verdict:
        switchable = classes <= CONTENT | self.freed
        own = {_Role(one.frame, True) for one in spellings if one.frame == one.core and not self.nesting}
        return frozenset(
            own | {_Role(one.frame, False) for one in spellings if switchable or one.frame == one.core}
        )

    def in_order_of(self, verdict: Verdict, language: int) -> Verdict:
        return frozenset(role for role in verdict if role.language == language)

    def phrase(self, verdict: Verdict, labels: frozenset[str]) -> Verdict:
        """A phrase may be an island of the other language. With nesting, the island may be mixed itself."""
        if labels & SWITCHABLE_PHRASES or ("VP" in labels and WordClass.V in self.freed):
            return verdict | {
                _Role(3 - role.language, False) for role in verdict if role.unmixed or self.nesting
            }
        return verdict

    def accepts(self, verdict: Verdict) -> bool:
        return any(_Role(language, False) in verdict for language in self.matrices)


@dataclass(frozen=True)
class Aligned(Grammar):
    """Any unit may be switched, in one language's order. A verdict is the set of such languages."""

    def unit(self, classes: frozenset[WordClass], spellings: tuple[Spelling, ...]) -> Verdict:
        return frozenset(one.frame for one in spellings)

    def in_order_of(self, verdict: Verdict, language: int) -> Verdict:
        return verdict & {language}
