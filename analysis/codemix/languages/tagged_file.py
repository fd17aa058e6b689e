"""Reading a file with a tag for each token: a token and its tag on each line, sentences set apart."""

from dataclasses import dataclass
from pathlib import Path
from sys import intern

from analysis.errors import InputError
from analysis.table_formats import read_text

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
    for number, line in enumerate(read_text(Path(path), str(path)).split("\n"), 1):
        cells = [cell for cell in map(str.strip, line.split("\t")) if cell]
        if not cells:
            sentences.append([])
            tags.append([])
        elif not (len(cells) == 1 and line.lstrip().startswith("# ")):
            cells = cells if len(cells) > 1 else cells[0].split()
            if len(cells) == 1:
                raise InputError(f'{path}, line {number}: "{cells[0][:40]}" has no tag. {_LAYOUT}')
            sentences[-1].append(intern(cells[0]))
            tags[-1].append(intern(cells[1]))
    if not any(sentences):
        raise InputError(f"{path}: there are no tagged tokens. {_LAYOUT}")
    return TaggedText(list(filter(None, sentences)), list(filter(None, tags)))
