"""The tree that both sentences share: the first one's phrases, where the second keeps them together."""

from collections import defaultdict
from collections.abc import Sequence

from analysis.codemix.generation.shape import Part, Phrase, Place, Reordering, Slot
from analysis.codemix.generation.units import Unit
from analysis.codemix.pair import Parse, WordClass


def shared_tree(units: Sequence[Unit], parse: Parse | None) -> Phrase:
    """Without a parse the tree is flat. The root has no label, so it is never switched whole."""
    phrases = _projected(units, parse) if parse else {}
    stops_from: dict[int, list[int]] = defaultdict(list)
    for start, stop in sorted(phrases.keys() - {(0, len(units))}):
        stops_from[start].append(stop)

    def phrase(start: int, stop: int, labels: frozenset[str]) -> Phrase:
        children: list[Part] = []
        while start < stop:
            if stops_from[start]:
                end = stops_from[start].pop()
                children.append(phrase(start, end, frozenset(phrases[start, end])))
            else:
                end, unit = start + 1, units[start]
                place = Place((start, unit.rank), (end, unit.rank + 1))
                children.append(Slot(unit.options(), _classes(unit, parse), place))
            start = end
        return Phrase(tuple(_blocks(children)), labels, _around(children))

    return phrase(0, len(units), frozenset())


def _classes(unit: Unit, parse: Parse | None) -> frozenset[WordClass]:
    kinds = parse.kinds[unit.core.start : unit.core.stop] if parse else ()
    return frozenset([kind.word_class for kind in kinds if not kind.is_punctuation] or [WordClass.FIX])


def covered_units(units: Sequence[Unit], start: int, stop: int) -> range | None:
    """The units of some tokens of the first sentence, unless those cut a core or are apart in the second."""
    touched = [at for at, unit in enumerate(units) if unit.core.start < stop and start < unit.core.stop]
    if not touched or units[touched[0]].core.start < start or units[touched[-1]].core.stop > stop:
        return None
    ranks = [units[at].rank for at in touched]
    return range(touched[0], touched[-1] + 1) if max(ranks) - min(ranks) + 1 == len(ranks) else None


def _projected(units: Sequence[Unit], parse: Parse) -> dict[tuple[int, int], set[str]]:
    phrases = defaultdict(set)
    for start, stop, label in parse.spans:
        if covered := covered_units(units, start, stop):
            phrases[covered.start, covered.stop].add(label)
    return phrases


def _blocks(children: list[Part]) -> list[Part]:
    """Cut wherever the children so far are the same in both languages."""
    second_order = sorted(children, key=lambda child: child.place.starts[1])
    blocks: list[Part] = []
    start = reach = 0
    for stop, (child, rival) in enumerate(zip(children, second_order, strict=True), 1):
        reach = max(reach, child.place.stops[1])
        if reach == rival.place.stops[1]:
            orders = tuple(children[start:stop]), tuple(second_order[start:stop])
            blocks.append(child if stop == start + 1 else Reordering(orders, _around(orders[0])))
            start = stop
    return blocks


def _around(parts: Sequence[Part]) -> Place:
    starts = parts[0].place.starts[0], min(part.place.starts[1] for part in parts)
    return Place(starts, (parts[-1].place.stops[0], max(part.place.stops[1] for part in parts)))
