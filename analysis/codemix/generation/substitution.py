"""WAC and PAC (Srivastava and Singh 2021): the second sentence, with words or phrases of the first put in."""

from collections.abc import Iterator, Sequence

from analysis.codemix.generation.shape import Words, joined
from analysis.codemix.generation.tree import covered_units
from analysis.codemix.generation.units import Unit
from analysis.codemix.pair import Parse, key_of

_LONGEST_PHRASE = 3


def word_aligned(units: Sequence[Unit], parse: Parse) -> Words:
    """Every noun and adjective is swapped."""
    return joined(
        unit.spelled(2, 1 if all(parse.kinds[at].is_nominal for at in unit.core) else 2)
        for unit in sorted(units, key=lambda unit: unit.rank)
    )


def phrase_aligned(units: Sequence[Unit], parse: Parse, key_phrases: Sequence[Sequence[str]] | None) -> Words:
    """Key phrases are swapped, longest first and then leftmost."""
    by_rank = sorted(units, key=lambda unit: unit.rank)
    spelled = [unit.spelled(2, 2) for unit in by_rank]
    taken: set[int] = set()
    for start, stop in sorted(_phrases(parse, key_phrases), key=lambda span: (span[0] - span[1], span[0])):
        covered = covered_units(units, start, stop)
        if not covered or taken.intersection(covered):
            continue
        inside = units[covered.start : covered.stop]
        if (inside[0].core.start, inside[-1].core.stop) == (start, stop):
            taken.update(covered)
            whole = joined(unit.spelled(1, 1) for unit in inside)
            phrase = tuple(word for word in whole if start <= word.position < stop)
            first = min(unit.rank for unit in inside)
            last = first + len(inside) - 1
            swapped = by_rank[first].halves[1].before + phrase + by_rank[last].halves[1].after
            spelled[first : last + 1] = [swapped, *[()] * (last - first)]
    return joined(spelled)


def _phrases(parse: Parse, key_phrases: Sequence[Sequence[str]] | None) -> Iterator[tuple[int, int]]:
    """Without key phrases: any short stretch that begins and ends with a noun or adjective."""
    keys = list(map(key_of, parse.words))
    for start, kind in enumerate(parse.kinds):
        for phrase in key_phrases or ():
            if phrase and keys[start : start + len(phrase)] == list(map(key_of, phrase)):
                yield start, start + len(phrase)
        if key_phrases is None and kind.is_nominal:
            ends = enumerate(parse.kinds[start : start + _LONGEST_PHRASE], start + 1)
            yield from ((start, stop) for stop, last in ends if last.is_nominal)
