"""Finding the sheet that holds a workbook's table, and its cells as text."""

import os
import pickle
import signal
import subprocess
import sys
import zipfile
from collections.abc import Generator
from contextlib import closing, suppress
from itertools import chain
from pathlib import Path
from typing import IO, Any

from analysis.cells import cell_text
from analysis.errors import InputError
from analysis.table_limits import SAMPLE_ROWS, oversized_sheet, require_sheet_fits, workbook_memory
from analysis.text_files import opened

_LOADER = Path(__file__).with_name("loader.py")
_OUT_OF_ROOM = ("MemoryError", "limit exceeded", "overflow")
"""How the loader words it."""


def main_sheet(path: Path, name: str) -> tuple[list[list[str]], tuple[str, ...]]:
    """Return the first visible sheet that is about as full as any, and a note if others were passed over."""
    with opened(path, name) as file:
        sheets = _sheets(file, name)
    samples = {title: rows[:SAMPLE_ROWS] for title, rows in sheets.items()}
    filled = {title: sum(bool(cell) for row in rows for cell in row) for title, rows in samples.items()}
    main = next((title for title in sheets if 2 * filled[title] >= max(filled.values())), None)
    if main is None:
        return [], ()
    others = [title for title in sheets if title != main and filled[title]]
    for title in others:
        if _possible_headers(samples[title]) & _possible_headers(samples[main]):
            raise InputError(
                f'{name}: the sheets "{main}" and "{title}" start with the same row. '
                "Put all the rows in one sheet, or save the sheet you want as its own file."
            )
    listed = ", ".join(f'"{title}"' for title in others)
    return sheets[main], (f'Read the sheet "{main}", not {listed}.',) if others else ()


def _possible_headers(rows: list[list[str]]) -> set[tuple[str, ...]]:
    """The first row, and the first of the widest, which a title may stand above."""
    filled = [cells for row in rows if (cells := tuple(filter(None, row)))]
    return {filled[0], max(filled, key=len)}


def _sheets(file: IO[bytes], name: str) -> dict[str, list[list[str]]]:
    sheets: dict[str, list[list[str]]] = {}
    cells = characters = 0
    with closing(_loaded(file, name)) as messages:
        for message in messages:
            if isinstance(message, tuple):
                title, height, width = message
                cells += height * width
                require_sheet_fits(name, height, cells)
                rows = sheets[title] = []
                continue
            batch = [[cell if type(cell) is str else cell_text(cell) for cell in row] for row in message]
            characters += sum(map(len, chain.from_iterable(batch)))
            require_sheet_fits(name, height, cells, characters)
            rows += batch
    return sheets


def _loaded(file: IO[bytes], name: str) -> Generator[Any, None, None]:
    try:
        memory = workbook_memory(file, name)
    except (zipfile.BadZipFile, NotImplementedError, UnicodeDecodeError) as error:
        raise _unreadable(name, str(error)) from None
    os.lseek(file.fileno(), 0, os.SEEK_SET)  # The loader shares the position, but not the buffer.
    command = [sys.executable, "-P", str(_LOADER), str(memory)]
    with subprocess.Popen(command, stdin=file, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as loader:
        assert loader.stdout and loader.stderr
        with suppress(EOFError, pickle.UnpicklingError):  # The exit status says if that was the end.
            while not isinstance(message := pickle.load(loader.stdout), str):
                yield message
            if any(words in message for words in _OUT_OF_ROOM):
                raise oversized_sheet(name)
            raise _unreadable(name, message)
        complaint = loader.stderr.read().decode(errors="replace").strip()
    if loader.returncode in (-signal.SIGABRT, -signal.SIGKILL):
        raise oversized_sheet(name)
    if loader.returncode:
        raise _unreadable(name, complaint.rpartition("\n")[2])


def _unreadable(name: str, cause: str) -> InputError:
    return InputError(
        f"{name}: not a readable workbook ({cause}). "
        "If it opens in a spreadsheet, save it again as xlsx, without a password."
    )
