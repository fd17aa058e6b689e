"""The two heuristics that use neither links nor a parse."""

from collections.abc import Callable, Mapping, Sequence

from analysis.codemix.generation.shape import (
    NEITHER,
    Part,
    Phrase,
    Reordering,
    Words,
    joined,
    keys_of,
    neutral_where_shared,
    slot_of,
    words_of,
)
from analysis.codemix.pair import key_of


def dictionary_shape(
    sentences: Sequence[Sequence[str]],
    dictionaries: Sequence[Mapping[str, Sequence[str]]],
    spell: Callable[[str], str],
) -> Part:
    """Either sentence, with any of its tokens replaced by one of its translations."""
    orders = []
    for side, (tokens, dictionary) in enumerate(zip(sentences, dictionaries, strict=True), 1):
        slots = []
        for token, own in zip(tokens, words_of(map(spell, tokens), side), strict=True):
            translations = list(
                filter(None, words_of(map(spell, dictionary.get(key_of(token), ())), 3 - side))
            )
            if keys_of(own) in map(keys_of, translations):
                own = tuple(word._replace(language=NEITHER) for word in own)
            slots.append(slot_of([own, *translations]))
        orders.append(tuple(slots))
    return Reordering((orders[0], orders[1]))


def parallel_shape(sides: Sequence[list[Words]]) -> Part:
    """Both sentences cut into as many even slots as the shorter has tokens."""
    size = min(map(len, sides))
    slots: list[tuple[list[Words], list[Words]]] = [([], []) for _ in range(size)]
    for side, tokens in enumerate(sides):
        for position, token in enumerate(tokens):
            slots[position * size // len(tokens)][side].append(token)
    return Phrase(tuple(slot_of(map(joined, neutral_where_shared(*slot))) for slot in slots))
