"""A drawing as a PDF, through matplotlib."""

import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Literal

import matplotlib
from fontTools import subset  # type: ignore[import-untyped]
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
_LATIN = frozenset(map(chr, range(0x20, 0x180))) | frozenset("−–…")


@contextmanager
def latin_font() -> Iterator[Path]:
    """Give a small copy of DejaVu Sans. Embedding from the whole font takes nine tenths of a PDF's time."""
    options = subset.Options(drop_tables=["FFTM", "GDEF", "GPOS", "GSUB", "MATH"], hinting=False)
    subsetter = subset.Subsetter(options)
    subsetter.populate(text="".join(_LATIN))
    whole = Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSans.ttf")
    with tempfile.TemporaryDirectory() as folder, subset.load_font(whole, options) as font:
        subsetter.subset(font)
        font.save(path := Path(folder, whole.name))
        yield path


def write_pdf(drawing: Drawing, path: Path, latin: Path | None = None) -> None:
    """`latin` is from `latin_font`, and is worth having for more than one drawing."""
    figure = Figure(figsize=(drawing.width / 96, drawing.height / 96))
    pixels = Affine2D().scale(1 / drawing.width, -1 / drawing.height).translate(0, 1) + figure.transFigure
    for order, mark in enumerate(drawing.marks):
        artist: Text | Circle | PathPatch
        if isinstance(mark, Label):
            artist = Text(
                *mark.baseline,
                printable(mark.text),
                color=mark.color,
                fontproperties=_font(mark, latin),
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


def _font(label: Label, latin: Path | None) -> FontProperties:
    size = label.size * _POINTS_PER_PIXEL
    if _LATIN.issuperset(label.text):
        return FontProperties(family=["DejaVu Sans"], fname=latin, size=size)
    return FontProperties(family=["DejaVu Sans", *_fallbacks()], size=size)


@cache
def _fallbacks() -> list[str]:
    installed = {font.name for font in fontManager.ttflist}
    return [family for family in _OTHER_SCRIPTS if family in installed]
