"""Reading parallel text, and completing it with tokens, trees and links."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from analysis.codemix.languages import language_pair
from analysis.codemix.languages.codes import check_order
from analysis.codemix.pair import MOST_TOKENS, Pair, Skipped, WordClass
from analysis.codemix.reading.aligning import DEFAULT_ALIGNER, align_pairs
from analysis.codemix.reading.entries import Entries, Entry
from analysis.codemix.reading.given_links import check_convention, with_links
from analysis.codemix.reading.pair_table import read_pair_table
from analysis.codemix.reading.spacy_parser import parse_pairs
from analysis.codemix.reading.tokens import lacks_word_breaks, tokenise
from analysis.codemix.reading.trees import Tree, conllu_tree, find_trees
from analysis.codemix.reading.two_files import holds_conllu, read_two_files
from analysis.errors import InputError

_ENOUGH_TO_JUDGE_A_FILE = 3


@dataclass
class PairFile:
    pairs: list[Pair] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    """The pairs that no method can use."""
    notes: list[str] = field(default_factory=list)


def read_pairs(
    path: Path,
    languages: Sequence[str],
    *,
    trees: Path | None = None,
    translations: Path | None = None,
    parser: str | None = None,
    aligner: str | None = None,
    need_links: bool = True,
    need_parse: bool = True,
) -> PairFile:
    """Read sentence pairs. A fault in one pair is recorded with it, and the others are still read.

    Args:
        path: A table of sentence, translation and links; or, with `translations`, plain lines or CoNLL-U.
        languages: The codes of the first sentence's language and of the translation's.
        trees: Bracketed trees or CoNLL-U, for the first sentences.
        translations: Plain lines or CoNLL-U.
        parser: A spaCy pipeline's name or folder, to use in place of `trees`.
        aligner: The multilingual encoder that aligns a file without links.
        need_links: If false, nothing is aligned.
        need_parse: If false, the parser is not run and trees may be lacking.

    Raises:
        InputError: For a mistake that concerns a whole file.
    """
    path, languages = Path(path), language_pair(languages)
    if trees and parser:
        raise InputError("--trees and --parser both say where the trees come from. Give one of them.")
    found = _read_entries(path, translations, languages)
    entries = found.entries
    if need_parse and not (trees or parser or holds_conllu(path)):
        raise InputError(
            f"{path}: these methods need a parse of each {languages[0]} sentence. Give bracketed trees or "
            "CoNLL-U with --trees, or name a spaCy pipeline, as in --parser en_core_web_sm."
        )
    own_trees: Sequence[Tree | None]
    if trees:
        own_trees = find_trees(Path(trees), [entry.first for entry in entries])
    else:
        own_trees = [
            conllu_tree(e.first_conllu, path) if e.first_conllu and not parser else None for e in entries
        ]

    has_links = any(entry.links for entry in entries)
    result = PairFile(skipped=found.skipped, notes=found.notes)
    written_links = []
    for entry, tree in zip(entries, own_trees, strict=True):
        pair = _pair(entry, tree, has_links)
        if reason := _unusable(pair):
            result.skipped.append(Skipped(pair.source, reason))
        else:
            result.pairs.append(with_links(pair, entry.links) if has_links else pair)
            written_links.append(entry.links)
    result.skipped.sort(key=lambda skipped: skipped.source)
    result.notes += _notes_on_tokens(entries, has_links)
    if not result.pairs:
        return result

    sides = (pair.first for pair in result.pairs), (pair.second for pair in result.pairs)
    check_order(languages, sides, str(path))
    if need_links:
        check_convention(result.pairs, written_links, path)
    if need_parse:
        if parser:
            result.pairs = parse_pairs(result.pairs, parser, languages[0], result.notes)
        result.notes += _check_parses(result.pairs, str(trees or parser or path), languages[0])
    if need_links and not has_links:
        result.pairs = align_pairs(result.pairs, languages, aligner or DEFAULT_ALIGNER)
        result.notes.append(f"The input has no links, so {aligner or DEFAULT_ALIGNER} aligned the words.")
    elif need_links and aligner:
        result.notes.append(f"{path} has links of its own, so {aligner} was not used.")
    return result


def _read_entries(path: Path, translations: Path | None, languages: Sequence[str]) -> Entries:
    if translations:
        return read_two_files(path, Path(translations))
    if holds_conllu(path):
        raise InputError(f"{path}: CoNLL-U holds one language. Name the other's file with --translations.")
    return read_pair_table(path, languages)


def _pair(entry: Entry, tree: Tree | None, has_links: bool) -> Pair:
    """Links count the tokens as they are written, so text that has links is only split at its spaces."""
    first, second = tuple(entry.first.split()), tuple(entry.second.split())
    if not has_links:
        if not entry.first_conllu:
            first = (tree and tree.tokens_of(entry.first)) or tokenise(entry.first)
        if not entry.second_is_tokenised:
            second = tokenise(entry.second)
    parse, parse_problem = tree.for_tokens(first) if tree else (None, "")
    phrases = (tokenise(phrase, first) for phrase in re.split(r"[|;]", entry.key_phrases))
    return Pair(
        first,
        second,
        parse=parse,
        back_translation=tokenise(entry.back_translation, first) or None,
        key_phrases=tuple(filter(None, phrases)) or None,
        source=entry.source,
        parse_problem=parse_problem,
    )


def _unusable(pair: Pair) -> str:
    for side, tokens in (("sentence", pair.first), ("translation", pair.second)):
        if not tokens:
            return f"empty side: the {side} is blank"
        if len(tokens) > MOST_TOKENS:
            return f"too long: the {side} has {len(tokens):,} tokens, and the limit is {MOST_TOKENS}"
    return ""


def _notes_on_tokens(entries: Sequence[Entry], has_links: bool) -> list[str]:
    if has_links:
        doubtful = [e.source for e in entries if re.search(r"\S[\xa0\u202f]\S", f"{e.first} {e.second}")]
        note = "no-break spaces, which split tokens here. Check that the links count them so"
    else:
        doubtful = [e.source for e in entries if lacks_word_breaks(e.first) or lacks_word_breaks(e.second)]
        note = "a script without spaces. For whole words, put spaces between them with a segmenter first"
    return [f"{len(doubtful):,} of the pairs, from line {doubtful[0]} on, have {note}."] if doubtful else []


def _check_parses(pairs: Sequence[Pair], origin: str, language: str) -> list[str]:
    parses = [pair.parse for pair in pairs if pair.parse]
    if not parses and len(pairs) >= _ENOUGH_TO_JUDGE_A_FILE:
        raise InputError(
            f"{origin}: no tree fits its sentence. Give trees of the {language} sentences with the same "
            f"tokens, or use --parser. For pair {pairs[0].source}, {pairs[0].parse_problem}."
        )
    if parses and all(kind.word_class is not WordClass.LEX for parse in parses for kind in parse.kinds):
        return [f"{origin} has no content words. Tags must be the Penn Treebank's or universal ones."]
    return []
