"""Bracketed trees in the style of the Penn Treebank. Nothing here recurses, so any depth can be read."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from analysis.codemix.pair import Parse, Span, WordKind
from analysis.codemix.reading.word_kinds import penn_tag, tag_kind
from analysis.errors import InputError

_PIECE = re.compile(r"[()]|[^\s()]+")
_BRACKET_OR_BLANK_LINE = re.compile(r"[()]|\n[^\S\n]*(?=\n)")
_COMMENT = re.compile(r"^[^\S\n]*(?:#|\*x\*|;;)[^()\n]*$", re.MULTILINE)
_OPENING_LINE = re.compile(r"^([^\S\n]*)\(", re.MULTILINE)
_FUNCTION_TAGS = re.compile(r"(?<=\w)[-=|]\w.*")
_WRAPPERS = ("", "ROOT", "TOP", "S1")
_ESCAPES = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}", "\\/": "/"}
_ESCAPE = re.compile("|".join(map(re.escape, _ESCAPES)))


@dataclass
class _OpenNode:
    start: int
    label: str = ""
    word: str = ""
    has_children: bool = False


def parse_brackets(text: str) -> Parse:
    """Read one tree, such as `(S (NP (PRP It)) (VP (VBZ works)))`.

    Raises:
        InputError: With the cause. The caller adds the file and the place.
    """
    words: list[str] = []
    kinds: list[WordKind] = []
    spans: set[Span] = set()
    open_nodes: list[_OpenNode] = []
    for position, piece in enumerate(_PIECE.findall(text)):
        if not open_nodes and (position or piece != "("):
            raise InputError(f'"{piece[:40]}" stands outside the tree, or a "(" is missing')
        node = open_nodes[-1] if open_nodes else _OpenNode(0)
        if piece == ")":
            open_nodes.pop()
            label = _FUNCTION_TAGS.sub("", node.label)
            if node.word and node.label != "-NONE-":
                words.append(_ESCAPE.sub(lambda found: _ESCAPES[found[0]], node.word))
                kinds.append(tag_kind(label))
            elif node.label and not node.word and not node.has_children:
                raise InputError(f'"({node.label[:40]})" needs a tag and a word, as in "(NN track)"')
            elif len(words) > node.start and label not in _WRAPPERS:
                spans.add(Span(node.start, len(words), label))
        elif node.word or (node.has_children and piece != "("):
            stray = node.word if piece == "(" else piece
            raise InputError(f'"{stray[:40]}" needs a tag and brackets of its own, as in "(NN track)"')
        elif piece == "(":
            node.has_children = True
            open_nodes.append(_OpenNode(len(words)))
        elif node.label:
            node.word = piece
        else:
            node.label = piece
    if open_nodes:
        raise InputError(f'the tree lacks {len(open_nodes):,} closing ")"')
    if not words:
        raise InputError("the tree has no words")
    return Parse(tuple(words), tuple(kinds), outermost_first(spans))


def outermost_first(spans: set[Span]) -> tuple[Span, ...]:
    return tuple(sorted(spans, key=lambda span: (span.start, -span.stop, span.label)))


def format_brackets(parse: Parse) -> str:
    """One line that `parse_brackets` reads back. A tag stands for the word's kind: NN is any nominal."""
    leaves = [
        f"({penn_tag(kind)} {word.replace('(', '-LRB-').replace(')', '-RRB-')})"
        for word, kind in zip(parse.words, parse.kinds, strict=True)
    ]
    for start, stop, label in reversed(outermost_first(set(parse.spans))):
        leaves[start] = f"({label} {leaves[start]}"
        leaves[stop - 1] += ")"
    return f"(ROOT {' '.join(leaves)})"


def split_by_depth(text: str) -> Iterator[tuple[int, str]]:
    """Yield each tree with its line: one starts where all brackets are closed, or after a blank line."""
    text = _COMMENT.sub("", text)
    starts, depth = [], 0
    for found in _BRACKET_OR_BLANK_LINE.finditer(text):
        if found[0] == "(" and not depth:
            starts.append(found.start())
        depth = {"(": depth + 1, ")": max(depth - 1, 0)}.get(found[0], 0)
    return _cut(text, starts)


def split_by_margin(text: str) -> Iterator[tuple[int, str]]:
    """Yield each tree with its line: one starts on each unindented line, even after unclosed brackets."""
    text = _COMMENT.sub("", text)
    openings = list(_OPENING_LINE.finditer(text))
    margin = len(openings[0][1]) if openings else 0
    return _cut(text, [found.start() for found in openings if len(found[1]) <= margin])


def _cut(text: str, starts: list[int]) -> Iterator[tuple[int, str]]:
    line = 1 + text.count("\n", 0, starts[0] if starts else 0)
    for start, stop in pairwise([*starts, len(text)]):
        # What follows the last bracket, such as a parser's "FAILED", is not this tree's fault.
        yield line, text[start : text.rfind(")", start, stop) + 1 or stop]
        line += text.count("\n", start, stop)
