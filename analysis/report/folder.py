"""The report's files."""

import json
from collections.abc import Iterable
from pathlib import Path

from analysis.report import latex, wording
from analysis.report.contents import MOST_ROWS, Contents, gather
from analysis.report.findings import conclusion
from analysis.report.methods import methods_paragraph
from analysis.report.page import render_page
from analysis.report.table import Table
from analysis.results import Analysis
from analysis.table_writer import replacing, write_table

_FIGURE_WIDTH = 600
_CSV_ONLY = ("distribution", "raters-by-question")
_MANIFEST = ".evalsite-files"


def write_report(
    analysis: Analysis,
    folder: Path | str,
    *,
    title: str | None = None,
    notice: str | None = None,
    command: str | None = None,
    page_only: bool = False,
) -> Path:
    """Write the report into a folder and return the path of `report.html`.

    Beside the page go `results.json`, `methods.txt`, `methods.tex`, `report.tex`, `figures/` (SVG and PDF)
    and `tables/` (CSV and LaTeX). Each file is replaced whole, so the page can be served meanwhile.
    Files of an earlier report in the folder that this one lacks are removed; no other file is touched.

    Args:
        notice: A banner, such as "These ratings are simulated".
        command: The command line that reproduces the analysis.
        page_only: Write just `report.html` and `results.json`, which is several times quicker.
    """
    contents = gather(analysis, title, notice, command)
    files = _Files(Path(folder))
    if not page_only:
        _write_for_papers(files, contents)
    files.write("results.json", json.dumps(analysis.to_dict(), ensure_ascii=False, allow_nan=False) + "\n")
    page = files.write("report.html", render_page(contents))
    files.remove_stale()
    return page


class _Files:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.names: set[str] = set()

    def path(self, name: str) -> Path:
        self.names.add(name)
        return self.folder / name

    def write(self, name: str, text: str) -> Path:
        path = self.path(name)
        with replacing(path) as draft:
            draft.write_text(text, encoding="utf-8")
        return path

    def remove_stale(self) -> None:
        """An old figure left beside new tables could end up in a paper."""
        manifest = self.folder / _MANIFEST
        stale = set(manifest.read_text(encoding="utf-8").split()) - self.names if manifest.exists() else set()
        for path in (*self.folder.glob("*"), *self.folder.glob("figures/*"), *self.folder.glob("tables/*")):
            if path.relative_to(self.folder).as_posix() in stale:
                path.unlink(missing_ok=True)
        self.write(_MANIFEST, "\n".join(sorted(self.names)) + "\n")


def _write_for_papers(files: _Files, contents: Contents) -> None:
    methods = methods_paragraph(contents.analysis)
    files.write("methods.txt", f"{methods}\n")
    files.write("methods.tex", latex.paragraph(methods))
    body = [rf"\textbf{{{latex.escape(contents.notice)}}}\par"] if contents.notice else []
    body += [rf"{latex.escape(sentence)}\par" for sentence in conclusion(contents.analysis)]
    body += [r"\subsection*{Methods}", r"\input{methods}"]
    floats = _write_figures(files, contents)
    for section in contents.sections:
        name = section.result.name
        body += [r"\clearpage", rf"\subsection*{{{latex.escape(wording.heading(name))}}}"]
        tables = _write_tables(files, section.tables.values(), f"{section.slug}-", f" for {name}")
        body += [*tables[:1], *floats[section.slug], *tables[1:]]  # The pairs' tables can run for pages.
    body += [r"\clearpage", *_write_tables(files, contents.tables.values(), "", "")]
    files.write("report.tex", latex.document(contents.title, body))
    if (items := contents.analysis.items) is not None and len(items):
        items = items.round(6).reset_index().astype(object)
        rows = items.where(items.notna(), None).itertuples(index=False, name=None)
        write_table(files.path("tables/items.csv"), list(items.columns), rows)


def _write_tables(files: _Files, tables: Iterable[Table], prefix: str, subject: str) -> list[str]:
    inputs = []
    for table in tables:
        name = prefix + table.name
        write_table(files.path(f"tables/{name}.csv"), table.csv_columns(), table.csv_rows())
        if table.name not in _CSV_ONLY:
            source = latex.table_source(table.head(MOST_ROWS), table.title + subject, name)
            files.write(f"tables/{name}.tex", source)
            inputs.append(rf"\input{{tables/{name}}}")
    return inputs


def _write_figures(files: _Files, contents: Contents) -> dict[str, list[str]]:
    """Return the LaTeX that shows each section's figures."""
    floats: dict[str, list[str]] = {section.slug: [] for section in contents.sections}
    if not any(section.figures for section in contents.sections):
        return floats
    from analysis.report.pdf import latin_font, write_pdf  # matplotlib takes half a second to import.

    with latin_font() as latin:
        for section in contents.sections:
            for figure in section.figures.values():
                name = f"figures/{section.slug}-{figure.name}"
                drawing = figure.draw(_FIGURE_WIDTH)
                caption = f"{figure.title} for {section.result.name}. {figure.caption}"
                files.write(f"{name}.svg", drawing.svg(caption))
                with replacing(files.path(f"{name}.pdf")) as draft:
                    write_pdf(drawing, draft, latin)
                floats[section.slug].append(latex.figure_source(f"{name}.pdf", caption))
    return floats
