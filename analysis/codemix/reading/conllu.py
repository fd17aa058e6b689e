"""The CoNLL-U format of Universal Dependencies."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from analysis.codemix.pair import Parse
from analysis.codemix.reading.dependencies import Word, parse_dependencies
from analysis.errors import InputError

_COLUMNS = 10
_UP_TO_RELATION = 8
_ID = re.compile(r"([0-9]{1,6})(?:([-.])([0-9]{1,6}))?")
_SENT_ID = re.compile(r"#\s*sent_id\s*[=\s]\s*(\S.*)")


@dataclass
class Sentence:
    """One sentence's lines. Its methods raise InputError with the line and the cause, but not the file."""

    sent_id: str = ""
    lines: list[tuple[int, str]] = field(default_factory=list)

    def words(self) -> tuple[str, ...]:
        """The words that the tree is built on: "de el"."""
        return tuple(part for _, cells in self._word_rows() for part in cells[1].split())

    def surface(self) -> tuple[str, ...]:
        """The tokens as people write them: "del"."""
        self._word_rows()
        tokens: list[str] = []
        covered = 0
        for _, id_, cells in self._rows():
            if id_[2] != "." and int(id_[1]) > covered:
                tokens += cells[1].split()
                covered = int(id_[3] or id_[1])
        return tuple(tokens)

    def parse(self) -> Parse:
        rows = self._word_rows()
        words = []
        for number, (_, form, _, upos, xpos, features, head, relation, *_) in rows:
            if not re.fullmatch("[0-9]{1,6}", head) or int(head) > len(rows):
                raise InputError(f'line {number}: the head "{head}" is not a number from 0 to {len(rows)}')
            words.append(Word(form, upos, xpos, features, int(head) - 1 if int(head) else None, relation))
        try:
            return parse_dependencies(words)
        except InputError as error:
            raise InputError(f"line {rows[0][0]}: {error}") from None

    def _word_rows(self) -> list[tuple[int, list[str]]]:
        rows = [(number, cells) for number, id_, cells in self._rows() if not id_[2]]
        for expected, (number, cells) in enumerate(rows, 1):
            if int(cells[0]) != expected:
                raise InputError(f"line {number}: expected word {expected}, not word {cells[0]}")
        if not rows:
            raise InputError(f"line {self.lines[0][0]}: the sentence has no words")
        return rows

    def _rows(self) -> Iterator[tuple[int, re.Match[str], list[str]]]:
        for number, line in self.lines:
            cells = _cells(line)
            if not _UP_TO_RELATION <= len(cells) <= _COLUMNS:
                raise InputError(f"line {number}: expected {_COLUMNS} columns with tabs, not {len(cells)}")
            if not (id_ := _ID.fullmatch(cells[0])):
                raise InputError(f'line {number}: "{cells[0][:40]}" is not the number of a word')
            if not cells[1]:
                raise InputError(f"line {number}: the word is blank")
            yield number, id_, cells


def parse_conllu(text: str) -> Parse:
    """Read one sentence.

    Raises:
        InputError: With the line and the cause. The caller adds the file.
    """
    sentences = list(split_sentences(text.split("\n")))
    if len(sentences) != 1:
        raise InputError(f"expected one CoNLL-U sentence, not {len(sentences):,}")
    return sentences[0].parse()


def split_sentences(lines: Iterable[str]) -> Iterator[Sentence]:
    """A sentence ends at a blank line or, where that was lost, where the next one's numbers begin."""
    sentence, has_words = Sentence(), False
    for number, line in enumerate(map(str.strip, lines), 1):
        id_ = line.split(maxsplit=1)[0] if line else ""
        named = _SENT_ID.fullmatch(line)
        if sentence.lines and (not line or named or (has_words and id_.partition("-")[0] == "1")):
            yield sentence
            sentence, has_words = Sentence(), False
        if named:
            sentence.sent_id = named[1]
        elif line and not line.startswith("#"):
            sentence.lines.append((number, line))
            has_words = has_words or id_.isdecimal()
    if sentence.lines:
        yield sentence


def is_conllu(lines: Iterable[str]) -> bool:
    """Judge by the first few lines, since one of them may be damaged."""
    opening = (line.strip() for line, _ in zip(lines, range(100), strict=False))
    rows = [_cells(line) for line in opening if line and not line.startswith("#")]
    fitting = sum(
        _UP_TO_RELATION <= len(row) <= _COLUMNS
        and bool(_ID.fullmatch(row[0]))
        and (row[6] == "_" or row[6].isdecimal())
        for row in rows
    )
    return 2 * fitting > len(rows)


def _cells(line: str) -> list[str]:
    return [cell.strip() for cell in line.split("\t")] if "\t" in line else line.split()
