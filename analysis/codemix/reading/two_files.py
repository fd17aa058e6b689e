"""Pairs from a file for each language: CoNLL-U, or a sentence on each line."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from analysis.codemix.pair import Skipped
from analysis.codemix.reading.conllu import Sentence, is_conllu, split_sentences
from analysis.codemix.reading.entries import TABLE_SUFFIXES, Entries, Entry
from analysis.errors import InputError
from analysis.text_files import text_lines


@dataclass(frozen=True)
class _Side:
    path: Path
    sentences: Sequence[str | Sentence]

    @property
    def size(self) -> str:
        unit = "line" if isinstance(self.sentences[0], str) else "sentence"
        return f"{self.path} has {len(self.sentences):,} {unit}{'s' * (len(self.sentences) != 1)}"

    @property
    def ids(self) -> list[str]:
        return ["" if isinstance(sentence, str) else sentence.sent_id for sentence in self.sentences]


def holds_conllu(path: Path) -> bool:
    suffix = path.suffix.lower()
    return suffix == ".conllu" or (suffix not in TABLE_SUFFIXES and is_conllu(text_lines(path)))


def read_two_files(path: Path, translations: Path) -> Entries:
    first, second = _read_side(path), _read_side(translations)
    found = Entries()
    partners = _partners(first, second, found.notes)
    for source, (sentence, partner) in enumerate(zip(first.sentences, partners, strict=True), 1):
        if partner is None:
            reason = f'no translation: {translations} has no sent_id "{first.ids[source - 1]}"'
            found.skipped.append(Skipped(source, reason))
            continue
        translation = second.sentences[partner]
        reading = path
        try:
            entry = Entry(source, sentence if isinstance(sentence, str) else " ".join(sentence.words()), "")
            reading = translations
            entry.second = translation if isinstance(translation, str) else " ".join(translation.surface())
        except InputError as error:
            found.skipped.append(Skipped(source, f"bad CoNLL-U: {reading}, {error}"))
            continue
        entry.first_conllu = None if isinstance(sentence, str) else sentence
        entry.second_is_tokenised = not isinstance(translation, str)
        if entry.first or entry.second:
            found.entries.append(entry)
    return found


def _read_side(path: Path) -> _Side:
    table_advice = "A table of pairs needs no --translations. Two files must be plain lines or CoNLL-U."
    if path.suffix.lower() in TABLE_SUFFIXES:
        raise InputError(f"{path}: this is a table. {table_advice}")
    lines = [line.strip() for line in text_lines(path)]
    while lines and not lines[-1]:
        lines.pop()
    side = _Side(path, list(split_sentences(lines)) if holds_conllu(path) else lines)
    if not side.sentences:
        raise InputError(f"{path}: the file has no sentences.")
    if side.sentences is lines and 2 * sum("\t" in line for line in lines) > sum(map(bool, lines)):
        raise InputError(f"{path}: the lines have several columns. {table_advice}")
    return side


def _partners(first: _Side, second: _Side, notes: list[str]) -> list[int | None]:
    """For each sentence, the place of its translation."""
    first_ids, second_ids = first.ids, second.ids
    if first_ids != second_ids and set(first_ids) & set(second_ids) - {""}:
        for side in (first, second):
            if repeated := [id_ for id_, count in Counter(side.ids).items() if id_ and count > 1]:
                raise InputError(
                    f'{side.path}: two sentences have the sent_id "{repeated[0]}". Give each its own.'
                )
        places = {id_: place for place, id_ in enumerate(second_ids) if id_}
        if unused := len(second_ids) - len(places.keys() & set(first_ids)):
            notes.append(f"{second.path}: left out {unused:,} whose sent_id is not in {first.path}.")
        return [places.get(id_) for id_ in first_ids]
    if len(first_ids) != len(second_ids):
        raise InputError(
            f"{first.size}, but {second.size}. Each sentence needs its translation at the same place in the "
            "other file: add or remove lines, or match two CoNLL-U files by sent_id."
        )
    if first_ids != second_ids and any(first_ids) and any(second_ids):
        notes.append("The two files share no sent_id, so their sentences were paired in order.")
    return list(range(len(first_ids)))
