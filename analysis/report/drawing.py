"""A few shapes, written as SVG or PDF.

Figures are laid out here and not on matplotlib's axes because the page needs each at two widths, with
text that the browser sets in any script, and the worker redraws them all as ratings arrive.
"""

import unicodedata
from dataclasses import dataclass, field
from html import escape
from typing import Literal

from analysis.report.wording import printable

Point = tuple[float, float]
Anchor = Literal["start", "middle", "end"]

INK = "#1c2430"
MUTED = "#566173"
GRID = "#dfe3ea"
WASH = "#eef1f6"
BLUE = "#2456c4"
PALE_BLUE = "#e6edfc"
ORANGE = "#c2570c"
WHITE = "#ffffff"
TEXT_SIZE = 12.0


@dataclass(frozen=True)
class Shapes:
    """Any number of outlines in one style, so that a large grid is one element."""

    outlines: list[list[Point]]
    fill: str | None = None
    stroke: str | None = None
    width: float = 1.0


@dataclass(frozen=True)
class Dot:
    x: float
    y: float
    radius: float
    fill: str


@dataclass(frozen=True)
class Label:
    """Text centred vertically on y. Upright text reads from the bottom to the top."""

    x: float
    y: float
    text: str
    anchor: Anchor = "start"
    color: str = INK
    size: float = TEXT_SIZE
    upright: bool = False

    @property
    def baseline(self) -> Point:
        return (self.x + 0.35 * self.size, self.y) if self.upright else (self.x, self.y + 0.35 * self.size)


@dataclass
class Drawing:
    """In CSS pixels, with y running down. Later marks cover earlier ones."""

    width: float
    height: float
    marks: list[Shapes | Dot | Label] = field(default_factory=list)

    def add(self, *marks: Shapes | Dot | Label) -> None:
        self.marks += marks

    def svg(self, description: str) -> str:
        width, height = round(self.width), round(self.height)
        size = f'width="{width}" height="{height}"'
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 {width} {height}" '
            f'role="img" aria-label="{escape(printable(description))}" '
            'font-family="system-ui, Helvetica, Arial, sans-serif" stroke-linejoin="round">'
            f'<rect {size} fill="{WHITE}"/>{"".join(map(_svg_element, self.marks))}</svg>'
        )


def _svg_element(mark: Shapes | Dot | Label) -> str:
    if isinstance(mark, Dot):
        return f'<circle cx="{mark.x:.1f}" cy="{mark.y:.1f}" r="{mark.radius:g}" fill="{mark.fill}"/>'
    if isinstance(mark, Label):
        x, y = mark.baseline
        turn = f' transform="rotate(-90 {x:.1f} {y:.1f})"' if mark.upright else ""
        return (
            f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{mark.anchor}" font-size="{mark.size:g}" '
            f'fill="{mark.color}"{turn}>{escape(printable(mark.text))}</text>'
        )
    path = "".join(
        "M" + " ".join(f"{round(x, 1):g} {round(y, 1):g}" for x, y in outline) for outline in mark.outlines
    )
    stroke = f' stroke="{mark.stroke}" stroke-width="{mark.width:g}"' if mark.stroke else ""
    return f'<path d="{path}" fill="{mark.fill or "none"}"{stroke}/>'


def rectangle(x: float, y: float, width: float, height: float) -> list[Point]:
    return [(x, y), (x + width, y), (x + width, y + height), (x, y + height), (x, y)]


def text_width(text: str, size: float = TEXT_SIZE) -> float:
    """A generous estimate, as the reader's font is unknown."""
    return size * sum(map(_ems, text))


def _ems(character: str) -> float:
    if unicodedata.combining(character):
        return 0.0
    if character in "mwMW%@…" or unicodedata.east_asian_width(character) in "WF":
        return 1.0
    if character in " iljtfrI.,:;'|!-()[]":
        return 0.37
    return 0.75 if character.isupper() else 0.64


def fitted(text: str, width: float, size: float = TEXT_SIZE) -> str:
    """Shorten in the middle, since systems' names often differ only at the end."""
    text = printable(text)
    shortened, kept = text, min(len(text), int(width))
    while kept > 2 and text_width(shortened, size) > width + 0.01:
        kept -= 1
        shortened = f"{text[: kept - kept // 2]}…{text[-(kept // 2) :]}"
    return shortened
