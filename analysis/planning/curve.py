"""The power curve of a plan."""

from pathlib import Path

from analysis.planning.plans import Plan
from analysis.planning.tables import curve_table
from analysis.report.drawing import BLUE, GRID, MUTED, ORANGE, Dot, Drawing, Label, Point, Shapes
from analysis.table_writer import replacing, write_table

DESCRIPTION = "Power against the number of sources"
_LEFT, _TOP, _PLOT_HEIGHT = 48, 12, 200


def draw_curve(plan: Plan, width: float = 560) -> Drawing:
    right, bottom, most = width - 28, _TOP + _PLOT_HEIGHT, plan.curve[-1].sources

    def at(sources: float, power: float) -> Point:
        return _LEFT + sources / most * (right - _LEFT), bottom - power * _PLOT_HEIGHT

    drawing = Drawing(width, bottom + 48)
    for power in (0, 0.25, 0.5, 0.75, 1):
        drawing.add(Shapes([[at(0, power), at(most, power)]], stroke=GRID))
        drawing.add(Label(_LEFT - 6, at(0, power)[1], f"{power:.0%}", "end", MUTED))
    drawing.add(Shapes([[at(0, plan.wish.power), at(most, plan.wish.power)]], stroke=ORANGE))
    points = [at(size.sources, size.power) for size in plan.curve]
    drawing.add(Shapes([points], stroke=BLUE, width=2), *(Dot(x, y, 3.5, BLUE) for x, y in points))
    for size in plan.curve[1::2]:
        drawing.add(Label(at(size.sources, 0)[0], bottom + 14, f"{size.sources:,}", "middle", MUTED))
    drawing.add(Label((_LEFT + right) / 2, bottom + 36, "Sources", "middle"))
    return drawing


def write_curve(path: Path, plan: Plan) -> None:
    """As a picture or as a table, by the file's extension."""
    suffix = path.suffix.lower()
    if suffix not in (".svg", ".pdf"):
        table = curve_table(plan)
        write_table(path, table.csv_columns(), table.csv_rows())
        return
    with replacing(path) as draft:
        if suffix == ".svg":
            draft.write_text(draw_curve(plan).svg(DESCRIPTION), encoding="utf-8")
        else:
            from analysis.report.pdf import write_pdf

            write_pdf(draw_curve(plan), draft)
