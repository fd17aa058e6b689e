"""Plots with one row per system: intervals, histograms and the grid of pairwise results."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum

from analysis.report import wording
from analysis.report.drawing import (
    BLUE,
    GRID,
    MUTED,
    ORANGE,
    WASH,
    WHITE,
    Dot,
    Drawing,
    Label,
    Point,
    Shapes,
    fitted,
    rectangle,
    text_width,
)
from analysis.results import Interval

_SMALL = 11.0


@dataclass(frozen=True)
class Estimate:
    name: str
    value: float
    interval: Interval | None
    aside: str = ""
    """Shown at the right of the row."""
    starts_group: bool = False


def interval_plot(
    rows: Sequence[Estimate], axis: str, width: float, *, aside: str = "", shares: bool = False
) -> Drawing:
    step = 28 if len(rows) <= 8 else 22 if len(rows) <= 30 else 16
    top = 22 if aside else 6
    bottom = top + step * len(rows)
    drawing = Drawing(width, bottom + 44)
    left = _names(drawing, [row.name for row in rows], top, step)
    right = width - 14 - (max(text_width(text, _SMALL) for text in (aside, *(row.aside for row in rows))))
    ends = [end for row in rows for end in (row.value, *(row.interval or ()))] + [0.0] * shares
    low, high = min(ends), max(ends)
    margin = 0.05 * (high - low) or 0.5
    low, high = low - margin, high + margin

    def x_of(value: float) -> float:
        return left + (value - low) / (high - low) * (right - left)

    ticks, digits = _ticks(low, high, most=min(10, max(4, int((right - left) / 50))))
    drawing.add(Shapes([[(x_of(tick), top), (x_of(tick), bottom)] for tick in ticks], stroke=GRID))
    for tick in ticks:
        text = (
            f"{wording.number(100 * tick, max(0, digits - 2))}%" if shares else wording.number(tick, digits)
        )
        drawing.add(Label(x_of(tick), bottom + 12, text, "middle", MUTED, _SMALL))
    axis = fitted(axis, width - 8, _SMALL)
    middle = min((left + right) / 2, width - 4 - text_width(axis, _SMALL) / 2)
    drawing.add(Label(middle, bottom + 32, axis, "middle", MUTED, _SMALL))
    if aside:
        drawing.add(Label(width - 2, 9, aside, "end", MUTED, _SMALL))
    for place, row in enumerate(rows):
        y = top + step * (place + 0.5)
        if row.starts_group and place:
            drawing.add(Shapes([[(0, y - step / 2), (width, y - step / 2)]], stroke=MUTED, width=0.7))
        if row.interval:
            drawing.add(Shapes([[(x_of(end), y) for end in row.interval]], stroke=BLUE, width=2))
        drawing.add(Dot(x_of(row.value), y, 4 if step > 16 else 3, BLUE))
        if row.aside:
            drawing.add(Label(width - 2, y, row.aside, "end", MUTED, _SMALL))
    return drawing


def _names(drawing: Drawing, names: Sequence[str], top: float, step: float) -> float:
    """Write the rows' names, and return the x at which the plot can start."""
    room = min(max(text_width(wording.printable(name)) for name in names), 0.42 * drawing.width)
    for place, name in enumerate(names):
        drawing.add(Label(room + 2, top + step * (place + 0.5), fitted(name, room), "end"))
    return room + 14


def _ticks(low: float, high: float, most: int) -> tuple[list[float], int]:
    """Round values between the ends, and the decimals that they need."""
    power = math.floor(math.log10((high - low) / most))
    step = next(size * 10.0**power for size in (1, 2, 5, 10) if (high - low) / (size * 10.0**power) <= most)
    ticks = [step * count for count in range(math.ceil(low / step), math.floor(high / step) + 1)]
    return ticks, max(0, -math.floor(math.log10(step) + 1e-9))


def histograms(rows: Sequence[tuple[str, Sequence[int]]], bins: Sequence[str], width: float) -> Drawing:
    """Each row's bars are shares of its own ratings, on one scale for all rows."""
    step = 150 if len(rows) == 1 else 60 if len(rows) <= 5 else 26 if len(rows) <= 30 else 16
    bottom = 4 + step * len(rows)
    drawing = Drawing(width, bottom)
    left = _names(drawing, [name for name, _ in rows], 4 + 0.2 * step, step) if len(rows) > 1 else 2
    column = min(96, (width - 2 - left) / len(bins))
    drawing.width = width = left + column * len(bins) + 2
    shares = [[count / sum(counts) for count in counts] for _, counts in rows]
    with_figures = len(rows) <= 5 and column >= 32
    tallest = (step - (20 if with_figures else 4)) / max(map(max, shares))
    bars: list[list[Point]] = []
    for place, row in enumerate(shares, 1):
        base = 4 + step * place
        drawing.add(Shapes([[(left, base), (width - 2, base)]], stroke=GRID))
        for position, share in enumerate(row):
            height = max(share * tallest, 0.8)
            if share:
                bars.append(
                    rectangle(left + column * (position + 0.08), base - height, 0.84 * column, height)
                )
            if share and with_figures:
                x = left + column * (position + 0.5)
                drawing.add(Label(x, base - height - 8, wording.percent(share), "middle", MUTED, _SMALL))
    drawing.add(Shapes(bars, fill=BLUE))
    longest = min(max(text_width(label, _SMALL) for label in bins), 110)
    upright = longest > column - 3
    every = math.ceil(13 / column) if upright else 1
    for position in range(0, len(bins), every):
        x, text = left + column * (position + 0.5), fitted(bins[position], 110, _SMALL)
        y = bottom + (6 if upright else 12)
        drawing.add(Label(x, y, text, "end" if upright else "middle", MUTED, _SMALL, upright))
    drawing.height += longest + 10 if upright else 24
    return drawing


class Verdict(Enum):
    BETTER = "Row is better"
    WORSE = "Row is worse"
    UNDECIDED = "No significant difference"
    UNTESTED = "Cannot be compared"


def pairwise_grid(names: Sequence[str], verdicts: Mapping[tuple[str, str], Verdict], width: float) -> Drawing:
    """Columns are the rows again, by number. Arrows repeat the colours, for readers who see none."""
    count = len(names)
    room = min(max(text_width(wording.printable(name)) for name in names), 0.36 * width)
    left = room + text_width(str(count), _SMALL) + 16
    cell = max(11.0, min(34.0, (width - left - 2) // count))
    size = min(12.0, cell - 1)
    top = 22
    drawing = Drawing(max(left + cell * count + 2, 190), top + cell * count + 8)
    for place, name in enumerate(names):
        middle = cell * (place + 0.5)
        number = str(place + 1)
        upright = text_width(str(count), size - 1) > cell - 1
        drawing.add(
            Label(room + 2, top + middle, fitted(name, room, size), "end", size=size),
            Label(left - 5, top + middle, number, "end", MUTED, size - 1),
            Label(
                left + middle,
                top - (3 if upright else 9),
                number,
                "start" if upright else "middle",
                MUTED,
                size - 1,
                upright,
            ),
        )
    corners: dict[Verdict, list[Point]] = {verdict: [] for verdict in Verdict}
    for row, a in enumerate(names):
        for column, b in enumerate(names):
            if a != b:
                corners[verdicts[a, b]].append((left + cell * column, top + cell * row))
    for verdict, points in corners.items():
        if points:
            drawing.add(*_cells(verdict, points, cell - 1))
            y = drawing.height + 2
            drawing.add(
                *_cells(verdict, [(2, y)], 13), Label(21, y + 6.5, verdict.value, color=MUTED, size=_SMALL)
            )
            drawing.height += 19
    return drawing


def _cells(verdict: Verdict, corners: list[Point], size: float) -> list[Shapes]:
    def scaled(outline: Sequence[Point]) -> list[list[Point]]:
        return [[(x + size * across, y + size * down) for across, down in outline] for x, y in corners]

    square = rectangle(0, 0, 1, 1)
    drawn: dict[Verdict, Callable[[], list[Shapes]]] = {
        Verdict.BETTER: lambda: [
            Shapes(scaled(square), BLUE),
            Shapes(scaled([(0.3, 0.66), (0.5, 0.32), (0.7, 0.66)]), WHITE),
        ],
        Verdict.WORSE: lambda: [
            Shapes(scaled(square), "#fbe3cf"),
            Shapes(scaled([(0.3, 0.34), (0.5, 0.68), (0.7, 0.34)]), ORANGE),
        ],
        Verdict.UNDECIDED: lambda: [Shapes(scaled(square), WASH)],
        Verdict.UNTESTED: lambda: [
            Shapes(scaled([(0.3, 0.3), (0.7, 0.7)]) + scaled([(0.3, 0.7), (0.7, 0.3)]), stroke=MUTED)
        ],
    }
    return drawn[verdict]()
