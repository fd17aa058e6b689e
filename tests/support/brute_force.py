"""The code-mixing models by their definitions: every sentence is listed. Only for a few words."""

from itertools import pairwise, product
from typing import NamedTuple

ISLANDS = {"NP", "PP", "ADJP", "ADVP"}


class Token(NamedTuple):
    text: str
    tag: int
    position: int


class Unit(NamedTuple):
    texts: dict
    classes: set
    ranks: tuple


class Node(NamedTuple):
    children: list
    labels: set
    ranks: tuple


def cores(links):
    boxes = [({i}, {j}) for i, j in links]
    while touching := [(a, b) for a in boxes for b in boxes if a is not b and (a[0] & b[0] or a[1] & b[1])]:
        a, b = touching[0]
        merged = tuple(set(range(min(x | y), max(x | y) + 1)) for x, y in zip(a, b, strict=True))
        boxes = [box for box in boxes if box is not a and box is not b] + [merged]
    return sorted(boxes, key=lambda box: min(box[0]))


def units(pair, leans_back):
    """For pairs without punctuation."""
    sentences, boxes = (pair.first, pair.second), cores(pair.links)
    owned = [(set(first), set(second)) for first, second in boxes]
    for side, tokens in enumerate(sentences):
        owner = {at: number for number, box in enumerate(boxes) for at in box[side]}
        for at in set(range(len(tokens))) - set(owner):
            later, earlier = (
                sorted(p for p in owner if p > at),
                sorted((p for p in owner if p < at), reverse=True),
            )
            owned[owner[(earlier + later if leans_back[side] else later + earlier)[0]]][side].add(at)
    made = []
    for box, own in zip(boxes, owned, strict=True):
        shared = {sentences[0][at] for at in own[0]} & {sentences[1][at] for at in own[1]}
        texts = {}
        for frame, core in product((0, 1), repeat=2):
            places = [(frame, at) for at in sorted(own[frame]) if at < min(box[frame])]
            places += [(core, at) for at in sorted(box[core])]
            places += [(frame, at) for at in sorted(own[frame]) if at > max(box[frame])]
            texts[frame + 1, core + 1] = tuple(
                Token(sentences[side][at], 0 if sentences[side][at] in shared else side + 1, at)
                for side, at in places
            )
        made.append(
            Unit(texts, {str(pair.parse.kinds[at].word_class) for at in box[0]}, (min(box[0]), min(box[1])))
        )
    return made, boxes


def tree(pair, leans_back):
    leaves, boxes = units(pair, leans_back)
    second_order = sorted(range(len(leaves)), key=lambda number: leaves[number].ranks[1])
    phrases = {}
    for start, stop, label in pair.parse.spans:
        words = set(range(start, stop))
        touched = frozenset(number for number, box in enumerate(boxes) if box[0] & words)
        ranks = sorted(map(second_order.index, touched))
        if touched and all(boxes[n][0] <= words for n in touched) and ranks[-1] - ranks[0] < len(ranks):
            phrases.setdefault(touched, set()).add(label)

    def node(members, labels):
        inner = [each for each in phrases if each < members]
        widest = [each for each in inner if not any(each < other for other in inner)]
        children = [node(each, phrases[each]) for each in widest]
        children += [leaves[number] for number in members - set().union(*widest)]
        return Node(children, labels, tuple(min(child.ranks[side] for child in children) for side in (0, 1)))

    return node(frozenset(range(len(leaves))), set()), leaves


def ordered(children, language):
    return sorted(children, key=lambda child: child.ranks[language - 1])


def concatenations(choices):
    return {sum(parts, ()) for parts in product(*choices)}


def matrix(part, language, freed, nesting):
    if isinstance(part, Unit):
        switchable = part.classes <= {"LEX", *freed}
        return {
            part.texts[language, language],
            part.texts[language, 3 - language if switchable else language],
        }
    found = concatenations(
        matrix(child, language, freed, nesting) for child in ordered(part.children, language)
    )
    if part.labels & (ISLANDS | ({"VP"} if "V" in freed else set())):
        other = 3 - language
        inside = (matrix(child, other, freed, nesting) for child in ordered(part.children, other))
        found |= concatenations(inside) if nesting else {unmixed(part, other)}
    return found


def unmixed(part, language):
    if isinstance(part, Unit):
        return part.texts[language, language]
    return sum((unmixed(child, language) for child in ordered(part.children, language)), ())


def equivalence(part, substitution):
    """Pairs of tokens and the slot languages among them."""
    if isinstance(part, Unit):
        free = substitution and part.classes == {"LEX"}
        return {(text, frozenset({f})) for (f, c), text in part.texts.items() if f == c or free}
    first, second = ordered(part.children, 1), ordered(part.children, 2)
    cuts = [p for p in range(len(first) + 1) if {c.ranks for c in first[:p]} == {c.ranks for c in second[:p]}]
    blocks = []
    for start, stop in pairwise(cuts):
        block = set()
        for language, order in ((1, first[start:stop]), (2, second[start:stop])):
            options = [equivalence(child, substitution) for child in order]
            block |= joins(
                [[one for one in each if len(order) == 1 or language in one[1]] for each in options]
            )
        blocks.append(block)
    return joins(blocks)


def joins(choices):
    return {
        (sum((text for text, _ in parts), ()), frozenset().union(*(slots for _, slots in parts)))
        for parts in product(*choices)
    }


def well_formed(tokens):
    return all(a.tag != b.tag or not a.tag or a.position + 1 == b.position for a, b in pairwise(tokens))


def by_dictionary(pair, dictionary):
    inverse = {t: [w for w in dictionary if t in dictionary[w]] for ts in dictionary.values() for t in ts}
    found = set()
    for side, (tokens, entries) in enumerate(((pair.first, dictionary), (pair.second, inverse)), 1):
        found |= concatenations(
            [(Token(t, 0 if t in entries.get(t, ()) else side, 0),)]
            + [(Token(other, 3 - side, 0),) for other in entries.get(t, ()) if other != t]
            for t in tokens
        )
    return found


def by_position(pair):
    size = min(len(pair.first), len(pair.second))
    slots = [
        [
            [t for at, t in enumerate(tokens) if at * size // len(tokens) == slot]
            for tokens in (pair.first, pair.second)
        ]
        for slot in range(size)
    ]
    return concatenations(
        [
            tuple(Token(t, 0 if t in slot[0] and t in slot[1] else side + 1, 0) for t in slot[side])
            for side in (0, 1)
        ]
        for slot in slots
    )


def sentences(pair, method, leans_back, dictionary):
    """Each sentence that the method allows, with its fewest switch points."""
    root, leaves = tree(pair, leans_back)
    base, *relaxations = method.upper().split("+")
    if base == "EC":
        found = {text for text, _ in equivalence(root, bool(relaxations)) if well_formed(text)}
    elif base == "ML":
        found = set().union(*(matrix(root, x, relaxations, "NST" in relaxations) for x in (1, 2)))
    elif base == "ALIGNED":
        found = set().union(
            *(concatenations([u.texts[x, 1], u.texts[x, 2]] for u in ordered(leaves, x)) for x in (1, 2))
        )
    else:
        found = by_dictionary(pair, dictionary) if base == "DICT" else by_position(pair)
    fewest = {}
    for tokens in found:
        text, tags = " ".join(token.text for token in tokens), [token.tag for token in tokens if token.tag]
        fewest[text] = min(fewest.get(text, 99), sum(a != b for a, b in pairwise(tags)))
    return fewest
