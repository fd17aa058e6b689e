"""A drawing as a PDF, through matplotlib."""

import warnings
from functools import cache
from pathlib import Path
from typing import Literal

import matplotlib
from matplotlib.backends.backend_pdf import FigureCanvasPdf
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, fontManager
from matplotlib.patches import Circle, PathPatch
from matplotlib.path import Path as Outline
from matplotlib.text import Text
from matplotlib.transforms import Affine2D

from analysis.report.drawing import Anchor, Dot, Drawing, Label
from analysis.report.wording import printable

_POINTS_PER_PIXEL = 0.75
_ALIGNMENTS: dict[Anchor, Literal["left", "center", "right"]] = {
    "start": "left",
    "middle": "center",
    "end": "right",
}
_OTHER_SCRIPTS = (
    *("Noto Sans CJK SC", "Noto Sans CJK JP", "Noto Sans Devanagari", "Noto Sans Bengali", "Noto Sans Tamil"),
    *("Noto Sans Thai", "Arial Unicode MS", "Microsoft YaHei", "Malgun Gothic", "Nirmala UI"),
)


def write_pdf(drawing: Drawing, path: Path) -> None:
    figure = Figure(figsize=(drawing.width / 96, drawing.height / 96))
    pixels = Affine2D().scale(1 / drawing.width, -1 / drawing.height).translate(0, 1) + figure.transFigure
    for order, mark in enumerate(drawing.marks):
        artist: Text | Circle | PathPatch
        if isinstance(mark, Label):
            artist = Text(
                *mark.baseline,
                printable(mark.text),
                color=mark.color,
                fontproperties=_font(mark.size, mark.text.isascii()),
                horizontalalignment=_ALIGNMENTS[mark.anchor],
                rotation=90 if mark.upright else 0,
                rotation_mode="anchor",
                parse_math=False,
                usetex=False,
            )
        elif isinstance(mark, Dot):
            artist = Circle((mark.x, mark.y), mark.radius, facecolor=mark.fill, linewidth=0)
        elif mark.outlines:
            points = [point for outline in mark.outlines for point in outline]
            moves = [
                Outline.LINETO if n else Outline.MOVETO for line in mark.outlines for n in range(len(line))
            ]
            artist = PathPatch(
                Outline(points, moves),
                facecolor=mark.fill or "none",
                edgecolor=mark.stroke or "none",
                linewidth=mark.width * _POINTS_PER_PIXEL,
                joinstyle="round",
            )
        else:
            continue
        artist.set_transform(pixels)
        artist.set_zorder(order)
        figure.add_artist(artist)
    # Publishers refuse matplotlib's default Type 3 fonts.
    with matplotlib.rc_context({"pdf.fonttype": 42}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        FigureCanvasPdf(figure).print_figure(path, format="pdf", metadata={"CreationDate": None})


@cache
def _font(size: float, ascii_only: bool) -> FontProperties:
    installed = {font.name for font in fontManager.ttflist}
    fallbacks = [] if ascii_only else [family for family in _OTHER_SCRIPTS if family in installed]
    return FontProperties(family=["DejaVu Sans", *fallbacks], size=size * _POINTS_PER_PIXEL)
