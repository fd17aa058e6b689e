"""What a report holds, in reading order, with a safe file name for each question."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

from analysis.report.figures import Figure, question_figures
from analysis.report.overall_tables import overall_tables
from analysis.report.question_tables import question_tables
from analysis.report.table import Table
from analysis.results import Analysis, QuestionResult

MOST_ROWS = 200
"""The longest table in the page and in LaTeX. CSV files are never cut."""


@dataclass(frozen=True)
class Section:
    slug: str
    result: QuestionResult
    tables: dict[str, Table]
    figures: dict[str, Figure]


@dataclass(frozen=True)
class Contents:
    analysis: Analysis
    title: str
    notice: str | None
    command: str | None
    sections: list[Section]
    tables: dict[str, Table]


def gather(analysis: Analysis, title: str | None, notice: str | None, command: str | None) -> Contents:
    sections = [
        Section(slug, result, question_tables(analysis, name), question_figures(result, analysis.settings))
        for slug, (name, result) in zip(slugs(analysis.questions), analysis.questions.items(), strict=True)
    ]
    return Contents(
        analysis, title or "Human evaluation", notice, command, sections, overall_tables(analysis)
    )


def slugs(names: Iterable[str]) -> list[str]:
    """Distinct names of lower-case ASCII letters, digits and underscores, safe on any disk and in LaTeX."""
    taken: list[str] = []
    for number, name in enumerate(names, 1):
        unaccented = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
        slug = re.sub(r"[^a-z0-9]+", "_", unaccented.lower())[:40].strip("_") or f"question_{number}"
        while slug in taken:
            slug += f"_{number}"
        taken.append(slug)
    return taken
