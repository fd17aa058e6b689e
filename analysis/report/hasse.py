"""The Hasse diagram of the significant differences between systems."""

from collections import defaultdict
from collections.abc import Sequence, Set
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import fmean

from analysis.report.drawing import (
    BLUE,
    MUTED,
    PALE_BLUE,
    Drawing,
    Label,
    Point,
    Shapes,
    fitted,
    rectangle,
    text_width,
)

Group = tuple[str, ...]
Wins = Set[tuple[str, str]]
"""Pairs whose first system is significantly better than the second."""

_LINE_HEIGHT = 16
_WIDEST_NAME = 190


def hasse_edges(names: Sequence[str], wins: Wins) -> tuple[list[Group], list[tuple[Group, Group]]]:
    """Group the systems that have the same wins and losses, and keep the wins that no two others imply.

    `names` runs best first, and the groups keep that order.
    """
    alike: dict[tuple[int, ...], list[str]] = defaultdict(list)
    for name in names:
        alike[tuple(((name, other) in wins) - ((other, name) in wins) for other in names)].append(name)
    groups = list(map(tuple, alike.values()))
    beaten = {a: [b for b in groups if (a[0], b[0]) in wins] for a in groups}
    edges = [
        (a, b) for a in groups for b in beaten[a] if not any(b in beaten[between] for between in beaten[a])
    ]
    return groups, edges


def is_transitive(names: Sequence[str], wins: Wins) -> bool:
    return all((a, c) in wins for a, b in wins for c in names if (b, c) in wins)


@dataclass(eq=False)
class _Node:
    """A box of systems, or with no names a place kept free for an edge that passes through its layer."""

    names: Group = ()
    x: float = 0.0
    above: list["_Node"] = field(default_factory=list)
    below: list["_Node"] = field(default_factory=list)

    @property
    def width(self) -> float:
        return max(map(text_width, self.names)) + 16 if self.names else 0

    @property
    def height(self) -> float:
        return _LINE_HEIGHT * len(self.names) + 10


def hasse_diagram(names: Sequence[str], wins: Wins, width: float) -> Drawing:
    """`width` only decides how far apart the boxes are: the drawing is as wide as they need."""
    layers = _layers(*hasse_edges(names, wins))
    gap = max(10, min(44, *((width - 8 - _span(layer, 0)) / len(layer) for layer in layers)))
    width = max(_span(layer, gap) for layer in layers) + 8
    _untangle(layers, width, gap)
    drawing = Drawing(width, 4)
    bands: dict[_Node, tuple[float, float]] = {}
    for layer in layers:
        tallest = max(node.height for node in layer)
        bands |= dict.fromkeys(layer, (drawing.height, drawing.height + tallest))
        leaving = sum(len(node.below) for node in layer)
        drawing.height += tallest + (min(110, 30 + 4 * leaving) if leaving else 4)

    edges = []
    for node, (top, bottom) in bands.items():
        for lower in node.below:
            start, end = (node.x, bottom), (lower.x, bands[lower][0])
            edges.append([(node.x, (top + bottom) / 2), *_curve(start, end), (lower.x, fmean(bands[lower]))])
    drawing.add(Shapes(edges, stroke=MUTED, width=1.1))
    for node, band in bands.items():
        if node.names:
            top = fmean(band) - node.height / 2
            box = rectangle(node.x - node.width / 2, top, node.width, node.height)
            drawing.add(Shapes([box], PALE_BLUE, BLUE))
            for line, name in enumerate(node.names):
                drawing.add(Label(node.x, top + 5 + _LINE_HEIGHT * (line + 0.5), name, "middle"))
    return drawing


def _layers(groups: list[Group], edges: list[tuple[Group, Group]]) -> list[list[_Node]]:
    depth = dict.fromkeys(groups, 0)
    for _ in groups:
        for a, b in edges:
            depth[b] = max(depth[b], depth[a] + 1)
    nodes = {group: _Node(tuple(fitted(name, _WIDEST_NAME) for name in group)) for group in groups}
    layers = [[nodes[g] for g in groups if depth[g] == level] for level in range(max(depth.values()) + 1)]
    for a, b in edges:
        chain = [nodes[a]]
        for level in range(depth[a] + 1, depth[b]):
            chain.append(_Node())
            layers[level].append(chain[-1])
        for upper, lower in pairwise([*chain, nodes[b]]):
            upper.below.append(lower)
            lower.above.append(upper)
    return layers


def _span(layer: list[_Node], gap: float) -> float:
    return sum(node.width + gap for node in layer) - gap


def _untangle(layers: list[list[_Node]], width: float, gap: float) -> None:
    """Sugiyama's barycentre rule: put each node near the mean of its neighbours, down and up a few times."""

    def place(layer: list[_Node]) -> None:
        x = (width - _span(layer, gap)) / 2
        for node in layer:
            node.x = x + node.width / 2
            x += node.width + gap

    for layer in layers:
        place(layer)
    for downwards in (True, False, True, False, True):
        for layer in layers if downwards else reversed(layers):
            pull = {
                node: fmean(o.x for o in (node.above if downwards else node.below) or [node])
                for node in layer
            }
            layer.sort(key=pull.__getitem__)
            place(layer)


def _curve(start: Point, end: Point) -> list[Point]:
    """A cubic Bézier curve that leaves and arrives vertically."""
    steps = [step / 12 for step in range(13)]
    return [
        (
            start[0] + (end[0] - start[0]) * t * t * (3 - 2 * t),
            start[1] + (end[1] - start[1]) * (1.5 * t * (1 - t) + t**3),
        )
        for t in steps
    ]
