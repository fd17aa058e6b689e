"""Reading a file with a tag for each token: a token and its tag on each line, sentences set apart."""

from dataclasses import dataclass
from pathlib import Path
from sys import intern

from analysis.errors import InputError
from analysis.text_files import text_lines

_MOST_TAGS = 100
_LAYOUT = "Each line needs a token, a tab and its tag, with a blank line between sentences."


@dataclass(frozen=True)
class TaggedText:
    sentences: list[list[str]]
    tags: list[list[str]]


def read_tagged(path: Path) -> TaggedText:
    """Columns after the second are ignored, and so are comments, which begin with `#` and a space.

    Raises:
        InputError: If a token has no tag, or there are no tokens.
    """
    sentences: list[list[str]] = [[]]
    tags: list[list[str]] = [[]]
    for number, line in enumerate(text_lines(Path(path)), 1):
        cells = [cell.strip() for cell in line.split("\t")]
        if not any(cells):
            sentences.append([])
            tags.append([])
            continue
        if not any(cells[1:]):
            if cells[0].startswith("# "):
                continue
            cells = cells[0].split()
        if len(cells) == 1 or not cells[1]:
            raise InputError(f'{path}, line {number}: "{cells[0][:40]}" has no tag. {_LAYOUT}')
        token, tag = cells[:2]
        if tag[0] == tag[-1] == '"':  # As R writes a table. A token alone may well be a quotation mark.
            token, tag = token[1:-1], tag[1:-1]
        if token:  # Some corpora tag a stray space.
            sentences[-1].append(intern(token))
            tags[-1].append(intern(tag))
    if not any(sentences):
        raise InputError(f"{path}: there are no tagged tokens. {_LAYOUT}")
    if (distinct := len(set().union(*tags))) > _MOST_TAGS:
        raise InputError(f"{path}: the second column has {distinct:,} values, too many for tags. {_LAYOUT}")
    return TaggedText(list(filter(None, sentences)), list(filter(None, tags)))
