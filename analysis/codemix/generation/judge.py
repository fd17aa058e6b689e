"""Several theories judging at once, with every judgment remembered: the same few recur in every sentence.

A state is the number of a set of verdicts, and 0 where no theory allows the stretch.
"""

from collections.abc import Callable
from functools import cache, lru_cache
from itertools import count, pairwise
from typing import Any, NamedTuple

from analysis.codemix.generation.grammars import ByLanguage, Grammar, Verdict
from analysis.codemix.generation.shape import NEITHER, Option, Spelling
from analysis.codemix.pair import WordClass


class _State(NamedTuple):
    verdicts: tuple[Verdict, ...]
    first_language: int
    last_language: int


class Judge:
    def __init__(self, grammars: tuple[Grammar, ...]) -> None:
        self.grammars = grammars
        self._numbers: dict[_State, int] = {}
        self._states: dict[int, _State] = {}
        self._unused = count(1)
        self._unit = cache(self._judge_unit)
        self.join = cache(self._judge_join)
        self.revise = cache(self._revise)
        self.allowing = cache(self._allowing)

    def option(self, option: Option, classes: frozenset[WordClass]) -> tuple[int, int]:
        """The state of one option of a slot, and the switch points inside it."""
        spoken = [word.language for word in option.words if word.language] or [NEITHER]
        switches = sum(a != b for a, b in pairwise(spoken)) if len(spoken) > 1 else 0
        return self._unit(classes, option.spellings, spoken[0], spoken[-1]), switches

    def _judge_unit(
        self, classes: frozenset[WordClass], spellings: tuple[Spelling, ...], first: int, last: int
    ) -> int:
        return self._number(tuple(grammar.unit(classes, spellings) for grammar in self.grammars), first, last)

    def _judge_join(self, left: int, right: int, neighbours: ByLanguage) -> tuple[int, bool]:
        """The state of two stretches side by side, and whether the language changes between them."""
        a, b = self._states[left], self._states[right]
        sides = zip(self.grammars, a.verdicts, b.verdicts, strict=True)
        verdicts = tuple(grammar.join(one, two, neighbours) for grammar, one, two in sides)
        state = self._number(
            verdicts, a.first_language or b.first_language, b.last_language or a.last_language
        )
        return state, {a.last_language, b.first_language} == {1, 2}

    def _revise(self, number: int, step: str, *details: Any) -> int:
        """The state after a step, which is the name of a method of `Grammar`."""
        state = self._states[number]
        steps: list[Callable[..., Verdict]] = [getattr(grammar, step) for grammar in self.grammars]
        verdicts = tuple(
            apply(verdict, *details) for apply, verdict in zip(steps, state.verdicts, strict=True)
        )
        return self._number(verdicts, state.first_language, state.last_language)

    def _allowing(self, number: int) -> frozenset[Grammar]:
        """The theories that accept a whole sentence in this state."""
        verdicts = zip(self.grammars, self._states[number].verdicts, strict=True)
        return frozenset(grammar for grammar, verdict in verdicts if grammar.accepts(verdict))

    def _number(self, verdicts: tuple[Verdict, ...], first: int, last: int) -> int:
        if not any(verdicts):
            return 0
        state = _State(verdicts, first, last)
        number = self._numbers.setdefault(state, next(self._unused))
        self._states[number] = state
        return number


@lru_cache(maxsize=64)
def judge_of(grammars: tuple[Grammar, ...]) -> Judge:
    return Judge(grammars)
