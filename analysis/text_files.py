"""The one place where a user's file is opened and its bytes become text."""

import io
import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO, Any

from webencodings import iter_decode

from analysis.errors import InputError, cause_of

_BLOCK_BYTES = 2**16


@contextmanager
def opened(path: Path, name: str | None = None) -> Iterator[IO[bytes]]:
    """Here and below, `name` is what messages call the file."""
    try:
        with path.open("rb") as file:
            yield file
    except OSError as error:
        raise InputError(f"{name or path}: {cause_of(error)}.") from None


def decoded(blocks: Iterable[bytes], name: str) -> Iterator[str]:
    """Decode UTF-8 or, behind its byte-order mark, UTF-16. Every line ends in a line feed.

    Code pages are refused: nothing in a file says which one it uses, and the wrong one garbles it silently.
    """
    line_ends = io.IncrementalNewlineDecoder(None, translate=True)
    line = 1
    try:
        for text in map(line_ends.decode, iter_decode(blocks, "utf-8", errors="strict")[0]):
            line += text.count("\n")
            yield text
    except UnicodeDecodeError as error:
        before = error.object[: error.start]
        line += before.count(b"\n") or before.count(b"\r")
        raise InputError(
            f"{name}, line {line}: the text is not UTF-8. Save the file again with that encoding; "
            'in Excel, choose "CSV UTF-8" or xlsx.'
        ) from None
    yield line_ends.decode("", final=True)


def text_blocks(path: Path, name: str | None = None) -> Iterator[str]:
    with opened(path, name) as file:
        yield from decoded(iter(partial(file.read, _BLOCK_BYTES), b""), name or str(path))


def text_lines(path: Path, name: str | None = None) -> Iterator[str]:
    """The lines of a file of any size, with their ends."""
    # Files that were joined end to end still have their byte-order marks.
    pieces = (f"\n{text}".replace("\n\ufeff", "\n")[1:] for text in _whole_lines(text_blocks(path, name)))
    return chain.from_iterable(map(io.StringIO, pieces))


def _whole_lines(blocks: Iterable[str]) -> Iterator[str]:
    begun: list[str] = []
    for block in blocks:
        lines, end, rest = block.rpartition("\n")
        if end:
            yield "".join([*begun, lines, end])
            begun.clear()
        begun.append(rest)
    yield "".join(begun)


def read_json(path: Path, name: str | None = None) -> Any:
    return parse_json("".join(text_blocks(path, name)), name or str(path))


def parse_json(text: str, name: str, first_line: int = 1, advice: str = "") -> Any:
    try:
        value = json.loads(text)
        if "\\ud" in text or "\\uD" in text:
            json.dumps(value, ensure_ascii=False).encode()
    except json.JSONDecodeError as error:
        place = f"line {first_line + error.lineno - 1}, character {error.colno}"
        raise InputError(f"{name}, {place}: not valid JSON ({error.msg}). {advice}".strip()) from None
    except UnicodeEncodeError:
        raise InputError(f"{name}, line {first_line}: a \\u escape is only half of a character.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name}, line {first_line}: not valid JSON ({error}).") from None
    return value
