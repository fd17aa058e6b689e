"""Giving each sentence its tree from a file. Trees are found by their words, so none can slip."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from analysis.codemix.pair import MOST_TOKENS, Parse, key_of
from analysis.codemix.reading.brackets import parse_brackets, split_by_depth, split_by_margin
from analysis.codemix.reading.conllu import Sentence, split_sentences
from analysis.codemix.reading.two_files import holds_conllu
from analysis.errors import InputError
from analysis.text_files import text_lines

_QUOTES = re.compile(r"``|''|[\"“”„«»`'‘’]")


@dataclass(frozen=True)
class Tree:
    place: str
    parse: Parse | None = None
    problem: str = ""
    spellings: tuple[str, ...] = ()

    def for_tokens(self, tokens: Sequence[str]) -> tuple[Parse | None, str]:
        """The parse, spelled with these tokens, or else why it cannot be theirs."""
        if self.parse is None:
            return None, self.problem
        words = self.parse.words
        for position, (word, token) in enumerate(zip(words, tokens, strict=False), 1):
            if word != token and _spelling(word) != _spelling(token):
                detail = f'word {position} is "{word}" in the tree, but "{token}" in the sentence'
                return None, f"tree has other words: {self.place}: {detail}"
        if len(words) != len(tokens):
            detail = f"the tree has {len(words)} words, but the sentence has {len(tokens)}"
            return None, f"tree has other words: {self.place}: {detail}"
        return replace(self.parse, words=tuple(tokens)), ""

    def tokens_of(self, text: str) -> tuple[str, ...] | None:
        """Split the text as the tree does, if it is this tree's text."""
        if self.parse is None or _spelling(text) not in self.spellings:
            return None
        rest = "".join(text.split())
        tokens = []
        for word in self.parse.words:
            lengths = (len(word), *range(1, len(word) + 3))
            length = next((n for n in lengths if _spelling(rest[:n]) == _spelling(word)), None)
            if length is None:
                return self.parse.words  # The text has "del" where the tree has "de el".
            tokens.append(rest[:length])
            rest = rest[length:]
        return tuple(tokens)


def find_trees(path: Path, sentences: Sequence[str]) -> list[Tree]:
    """Return a tree for each sentence: its own, or one whose problem explains why there is none."""
    lines = list(text_lines(path))
    spellings = list(map(_spelling, sentences))
    if holds_conllu(path):
        trees = [conllu_tree(sentence, path) for sentence in split_sentences(lines)]
        return _assign(trees, spellings, path)
    # Counting brackets fails after a damaged tree, and margins fail in a file without indentation.
    readings: list[tuple[int, list[Tree]]] = []
    for split in (split_by_depth, split_by_margin):
        trees = [_bracketed_tree(text, f"{path}, line {line}") for line, text in split("".join(lines))]
        assigned = _assign(trees, spellings, path)
        fitting = sum(own in tree.spellings for own, tree in zip(spellings, assigned, strict=True))
        readings.append((fitting, assigned))
        if fitting == len(sentences):
            break
    return max(reversed(readings), key=lambda reading: reading[0])[1]


def conllu_tree(sentence: Sentence, path: Path) -> Tree:
    place = f"{path}, line {sentence.lines[0][0]}"
    spellings: tuple[str, ...] = ()
    try:
        words = sentence.words()
        spellings = (_spelling("".join(words)), _spelling("".join(sentence.surface())))
        if len(words) > MOST_TOKENS:
            return Tree(place, None, f"bad tree: {place}: it has over {MOST_TOKENS} words", spellings)
        return Tree(place, sentence.parse(), "", spellings)
    except InputError as error:
        return Tree(place, None, f"bad tree: {path}, {error}", spellings)


def _bracketed_tree(text: str, place: str) -> Tree:
    try:
        parse = parse_brackets(text)
    except InputError as error:
        return Tree(place, problem=f"bad tree: {place}: {error}")
    return Tree(place, parse, spellings=(_spelling("".join(parse.words)),))


def _assign(trees: list[Tree], spellings: list[str], path: Path) -> list[Tree]:
    if not trees:
        raise InputError(f'{path}: found no trees. Give CoNLL-U, or brackets as in "(NP (DT a) (NN track))".')
    places = defaultdict(list)
    for place, tree in enumerate(trees):
        for spelling in set(tree.spellings):
            places[spelling].append(place)
    wanted = {place for spelling in set(spellings) for place in places.get(spelling, ())}
    assigned = []
    upcoming = 0
    for spelling in spellings:
        if own := places.get(spelling):
            # A repeated sentence takes its next tree, or its last one again.
            place = own[min(bisect_left(own, upcoming), len(own) - 1)]
            assigned.append(trees[place])
            upcoming = max(upcoming, place + 1)
        elif upcoming < len(trees) and upcoming not in wanted:
            assigned.append(trees[upcoming])
            upcoming += 1
        else:
            assigned.append(Tree(str(path), problem=f"no tree: none in {path} has this sentence's words"))
    return assigned


def _spelling(text: str) -> str:
    """What a parser leaves alone: it changes spaces and quotation marks, and may change case."""
    return key_of("".join(_QUOTES.sub('"', text).split()))
