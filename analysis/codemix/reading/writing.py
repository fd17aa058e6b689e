"""Saving pairs and trees, so that aligning and parsing are done once and can be corrected by hand."""

from collections.abc import Iterable
from pathlib import Path

from analysis.codemix.pair import Pair
from analysis.codemix.reading.brackets import format_brackets
from analysis.errors import InputError
from analysis.table_writer import replacing


def write_pairs(path: Path, pairs: Iterable[Pair]) -> None:
    """Write each pair on the line that its `source` names, leaving the lines between blank."""
    path = Path(path)
    check_pairs_name(path)
    lines: list[str] = []
    for pair in sorted(pairs, key=lambda pair: pair.source):
        cells = [
            " ".join(pair.first),
            " ".join(pair.second),
            " ".join(f"{first}-{second}" for first, second in pair.links),
            " ".join(pair.back_translation or ()),
            " | ".join(map(" ".join, pair.key_phrases or ())),
        ]
        lines += [""] * (pair.source - 1 - len(lines))
        lines.append("\t".join(cells).rstrip("\t"))
    _write_lines(path, lines)


def check_pairs_name(path: Path) -> None:
    """Refuse before aligning what `write_pairs` would refuse after it."""
    if Path(path).suffix.lower() not in (".tsv", ".txt"):
        raise InputError(f"{path}: pairs are written with tabs between the columns. End its name in .tsv.")


def write_trees(path: Path, pairs: Iterable[Pair]) -> None:
    """Write a bracketed tree on a line for each pair that has a parse."""
    _write_lines(Path(path), (format_brackets(pair.parse) for pair in pairs if pair.parse))


def _write_lines(path: Path, lines: Iterable[str]) -> None:
    with replacing(path) as draft:
        draft.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8", newline="\n")
