"""Parsing with a spaCy pipeline that the user names."""

from collections.abc import Sequence
from dataclasses import replace
from importlib.util import find_spec
from typing import TYPE_CHECKING

from analysis.codemix.pair import Pair
from analysis.codemix.reading.dependencies import Word, parse_dependencies
from analysis.errors import InputError
from analysis.progress import progress

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc, Token

_UNUSED_COMPONENTS = ["ner", "lemmatizer", "senter", "sentencizer"]
_NO_PARTICULAR_LANGUAGE = ("xx", "mul")


def parse_pairs(pairs: Sequence[Pair], name: str, language: str, notes: list[str]) -> list[Pair]:
    """Parse each first sentence as one sentence, with the tokens that it has."""
    pipeline = _load(name)
    if pipeline.lang not in (language.partition("-")[0].lower(), *_NO_PARTICULAR_LANGUAGE):
        notes.append(f'The parser {name} is for "{pipeline.lang}", but the first language is "{language}".')
    parsed = []
    documents = pipeline.pipe((_one_sentence(pipeline, pair.first) for pair in pairs), batch_size=64)
    with progress("Parsing", len(pairs)) as advance:
        for pair, document in zip(pairs, documents, strict=True):
            is_tagged = document.has_annotation("POS") or document.has_annotation("TAG")
            if not (is_tagged and document.has_annotation("DEP")):
                raise InputError(
                    f"{name}: this spaCy pipeline does not both tag and parse. "
                    "Name one that does, such as en_core_web_sm."
                )
            if tuple(token.text for token in document) == pair.first:
                parsed.append(replace(pair, parse=parse_dependencies(list(map(_word, document)))))
            else:
                problem = f"tree has other words: {name} merged or split the sentence's tokens"
                parsed.append(replace(pair, parse_problem=problem))
            advance(1)
    return parsed


def _load(name: str) -> "Language":
    if not find_spec("spacy"):
        raise InputError(
            f"The parser {name} needs spaCy. Install Evalsite with its parse extra: "
            'pip install ".[parse]" in a clone, or pip install spacy'
        )
    import spacy

    try:
        return spacy.load(name, exclude=_UNUSED_COMPONENTS)
    # spaCy imports any installed package of that name, and calls its `load`.
    except (OSError, ValueError, ImportError, AttributeError, TypeError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise InputError(
            f"{name}: no spaCy pipeline could be loaded by this name or from this folder. "
            f'Install one, as in "python -m spacy download en_core_web_sm". {cause}'
        ) from None


def _one_sentence(pipeline: "Language", tokens: Sequence[str]) -> "Doc":
    from spacy.tokens import Doc

    return Doc(pipeline.vocab, words=list(tokens), sent_starts=[True, *[False] * (len(tokens) - 1)])


def _word(token: "Token") -> Word:
    head = None if token.head.i == token.i else token.head.i
    return Word(token.text, token.pos_, token.tag_, str(token.morph), head, token.dep_)
