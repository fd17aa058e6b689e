"""One sentence pair, and the sentences that each method makes of it."""

from collections.abc import Callable, Sequence

from analysis.codemix.generation.forest import Entry, Forest, either
from analysis.codemix.generation.heuristics import dictionary_shape, parallel_shape
from analysis.codemix.generation.judge import judge_of
from analysis.codemix.generation.methods import Family, Method, selection
from analysis.codemix.generation.repeats import may_repeat
from analysis.codemix.generation.sentences import MIXED, Count, Sentences
from analysis.codemix.generation.settings import Script, Settings
from analysis.codemix.generation.shape import Part, Words, slot_of, words_of
from analysis.codemix.generation.substitution import phrase_aligned, word_aligned
from analysis.codemix.generation.tree import shared_tree
from analysis.codemix.generation.units import Unit, units_of
from analysis.codemix.languages.romanisation import as_typed
from analysis.codemix.pair import MOST_TOKENS, Pair
from analysis.errors import InputError
from analysis.transliteration import to_itrans

_SPELLERS: dict[Script, Callable[[str], str]] = {"original": str, "typed": as_typed, "itrans": to_itrans}


class Unusable(InputError):
    """A method cannot use this pair. The message is "kind: detail"."""


class Mixer:
    def __init__(self, pair: Pair, settings: Settings) -> None:
        self.pair, self.settings = pair, settings
        self._matrices = (settings.languages.index(settings.matrix) + 1,) if settings.matrix else (1, 2)
        self._shapes: dict[tuple[Family, Script], tuple[Part, bool]] = {}
        self._forests: dict[tuple[Script, tuple[Method, ...]], Forest] = {}

    def sentences(self, method: str, without: Sequence[str] = ()) -> Sentences:
        """The sentences that a method allows, less those that any of `without` does.

        A method is a name, or names joined by `|` (either) or `&` (both).

        Raises:
            Unusable: If the pair lacks the links or the parse that one of the methods needs.
        """
        wanted = selection(method, self._matrices)
        unwanted = [selection(each, self._matrices) for each in without]
        if any(len(groups) > 1 for groups in unwanted):
            raise InputError("Sentences can be left out by method, or by methods joined with |, but not &.")
        family = wanted[0][0].family
        script = self.settings.script or ("typed" if family in ("wac", "pac") else "original")
        barring = [one for (group,) in unwanted for one in group]
        by_family: dict[Family, list[Method]] = {}
        for one in dict.fromkeys((*(one for group in wanted for one in group), *barring)):
            by_family.setdefault(one.family, []).append(one)
        forests = {each: self._forest(tuple(methods), script) for each, methods in by_family.items()}

        def allowed(groups: Sequence[Sequence[Method]], barred: Sequence[Method] = ()) -> Entry:
            of = groups[0][0].family
            return either(
                entry
                for allowing, entry in forests[of].roots
                if all(any(one.grammar in allowing for one in group) for group in groups)
                and not any(one.family == of and one.grammar in allowing for one in barred)
            )

        repeats = self._shapes[family, script][1]
        # Where arrangements and sentences correspond, the family's own verdicts settle everything.
        unsettled = [one for one in barring if repeats or one.family != family]
        groups = ([one for one in unsettled if one.family == each] for each in by_family)
        return Sentences(
            forests[family],
            allowed(wanted[:1] if repeats else wanted, barring),
            [allowed([group]) for group in wanted[1:] if repeats],
            either(allowed([group]) for group in groups if group),
            plain=not (repeats or unsettled),
        )

    def overlap(self, a: str, b: str, switch_points: range = MIXED) -> tuple[Count, Count, Count]:
        """How many sentences only `a` allows, both do, and only `b` does."""
        sizes = {method: self.sentences(method).count(switch_points) for method in (a, b)}
        # What is shared is counted in the smaller set, where an estimate would be better.
        smaller, larger = sorted((a, b), key=lambda method: ("&" not in method, sizes[method]))
        outside = self.sentences(smaller, [larger]).count(switch_points)
        exact = outside.exact and all(size.exact for size in sizes.values())
        both = max(0, min(sizes[smaller].value - outside.value, sizes[larger].value))
        return Count(sizes[a].value - both, exact), Count(both, exact), Count(sizes[b].value - both, exact)

    def _forest(self, methods: tuple[Method, ...], script: Script) -> Forest:
        if (script, methods) not in self._forests:
            self._check(methods)
            key = methods[0].family, script
            if key not in self._shapes:
                shape = self._shape(key[0], _SPELLERS[script])
                self._shapes[key] = shape, may_repeat(shape)
            judge = judge_of(tuple(method.grammar for method in methods))
            self._forests[script, methods] = Forest(self._shapes[key][0], judge)
        return self._forests[script, methods]

    def _check(self, methods: Sequence[Method]) -> None:
        pair = self.pair
        for tokens in (pair.first, pair.second):
            if not 0 < len(tokens) <= MOST_TOKENS or not all(map(str.strip, tokens)):
                raise Unusable(
                    f"wrong length: a sentence needs 1 to {MOST_TOKENS} tokens, none of them blank"
                )
        if any(method.needs_links for method in methods):
            if not pair.links:
                raise Unusable(pair.link_problem or "no links")
            if not all(0 <= i < len(pair.first) and 0 <= j < len(pair.second) for i, j in pair.links):
                raise Unusable("link out of range")
        if pair.parse and len(pair.parse.kinds) != len(pair.first):
            raise Unusable("parse of other words")
        if pair.parse is None and any(method.needs_parse for method in methods):
            raise Unusable(pair.parse_problem or "no parse")

    def _shape(self, family: Family, spell: Callable[[str], str]) -> Part:
        pair = self.pair

        def spell_token(token: str) -> str:
            return spell(token) or token

        if family == "dict":
            return dictionary_shape((pair.first, pair.second), self.settings.dictionaries, spell_token)
        sides: list[list[Words]] = [
            words_of(map(spell_token, pair.first), 1),
            words_of(map(spell_token, pair.second), 2),
        ]
        if family == "parallel":
            return parallel_shape(sides)
        units: list[Unit] = units_of(sides, pair.links, self.settings.leans_back)
        if family == "tree":
            return shared_tree(units, pair.parse)
        assert pair.parse
        if family == "wac":
            return slot_of([word_aligned(units, pair.parse)])
        return slot_of([phrase_aligned(units, pair.parse, pair.key_phrases)])
