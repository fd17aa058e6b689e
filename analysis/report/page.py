"""The report as one HTML page, without scripts or anything to load."""

from functools import cache
from typing import TYPE_CHECKING

from markupsafe import Markup

from analysis.report import wording
from analysis.report.contents import MOST_ROWS, Contents
from analysis.report.figures import Figure
from analysis.report.findings import findings, overall
from analysis.report.methods import methods_paragraph

if TYPE_CHECKING:
    from jinja2 import Template

_PHONE_WIDTH = 330
_SHRINKS_TO = 0.7
"""A drawing that would have to be smaller than this to fit scrolls instead."""


def render_page(contents: Contents) -> str:
    analysis = contents.analysis
    return _template().render(
        vars(contents),
        findings=findings(analysis),
        overall=overall(analysis),
        methods=methods_paragraph(analysis),
        settings=analysis.settings,
    )


def _drawn(figure: Figure, question: str, width: int) -> Markup:
    """A second drawing for phones keeps the text readable, where shrinking the first would not."""
    wide, narrow = figure.draw(width), figure.draw(_PHONE_WIDTH)
    versions = {"any": wide} if wide.width == narrow.width else {"wide": wide, "narrow": narrow}
    description = f"{figure.title} for {question}. The tables in this section give the same figures."
    return Markup().join(
        Markup('<div class="drawing {}" style="min-width:{:.0f}px">{}</div>').format(
            screen, drawing.width * _SHRINKS_TO, Markup(drawing.svg(description))
        )
        for screen, drawing in versions.items()
    )


def _printable(value: object) -> object:
    return wording.printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


@cache
def _template() -> "Template":
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader("analysis.report", "."),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_printable,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(wording=wording, drawn=_drawn, most_rows=MOST_ROWS)
    return environment.get_template("report.html")
