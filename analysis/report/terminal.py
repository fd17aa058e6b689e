"""The analysis as tables in a terminal."""

from collections import defaultdict
from itertools import pairwise, zip_longest

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from analysis.report import wording
from analysis.report.findings import findings, overall
from analysis.report.overall_tables import agreement_table, doubtful_table, reliability_table
from analysis.report.question_tables import (
    comparisons_table,
    distribution_table,
    losses_table,
    metrics_table,
    options_table,
    pair_counts_table,
    share_differences_table,
    systems_table,
)
from analysis.report.table import Table
from analysis.report.wording import counted, printable
from analysis.results import Analysis, QuestionResult

_MOST_PAIRS = 28
_MOST_ROWS = 100
_MOST_RATERS = 10
_WRAPPED_WIDTH = 30
_MARKS = (
    "≻ is better than the next, ≈ no different and ? not comparable. Pair counts are not a test, and can "
    "run in circles (≺)."
)


def print_analysis(analysis: Analysis, *, notice: str | None = None, console: Console | None = None) -> None:
    """Print the tables, then the conclusion, which stays on the screen."""
    printer = Printer(console or Console())
    printer.line("Columns: " + ", ".join(f"{role} = {column}" for role, column in analysis.columns.items()))
    printer.line("Questions: " + (", ".join(analysis.questions) or "none"))
    for note in analysis.notes:
        printer.line(note)
    results = list(analysis.questions.values())
    common = [
        note for result in results[:1] for note in result.notes if all(note in r.notes for r in results)
    ]
    for note in common:
        printer.line(note)
    if results and not any(result.systems for result in results):
        printer.line("--system or --by names a column to compare, and --out writes each item's scores.")
    for result in results:
        _print_question(printer, analysis, result, said=common)
    _print_agreement(printer, analysis)
    if analysis.doubtful:
        printer.heading("Raters")
        printer.table(doubtful_table(analysis.raters), _MOST_RATERS)
    printer.heading("Conclusion")
    if notice:
        printer.line(notice, "bold yellow")
    for found in findings(analysis):
        printer.line(" ".join((found.headline, *found.details)), lead=f"{wording.heading(found.question)}: ")
        for caution in found.cautions:
            printer.line(f"! {caution}", "yellow")
    for sentence in overall(analysis):
        printer.line(sentence)


def _print_question(printer: "Printer", analysis: Analysis, result: QuestionResult, said: list[str]) -> None:
    settings = analysis.settings
    printer.heading(result.name)
    sizes = ((result.ratings, "rating"), (result.items, "item"), (result.raters, "rater"))
    printer.line(", ".join(counted(*size) for size in sizes))
    systems = systems_table(result, settings)
    printer.table(systems.without("mean_interval") if result.method else systems)
    if not result.systems and not result.options:
        printer.table(distribution_table(result, settings))
    printer.table(options_table(result, settings))
    printer.table(share_differences_table(result, settings), _MOST_PAIRS)
    pairs = result.comparisons
    if len(pairs) > _MOST_PAIRS:
        neighbours = set(pairwise(row.system for row in result.systems))
        pairs = tuple(pair for pair in pairs if (pair.a, pair.b) in neighbours)
        printer.console.print()
        printer.line(
            f"Of {len(result.comparisons):,} pairs, these are neighbours; --json and --out give all."
        )
    printer.table(comparisons_table(pairs, settings))
    printer.table(pair_counts_table(result, pairs))
    printer.table(metrics_table(result, settings))
    printer.table(losses_table(analysis, result.name))
    orders = {"Order by the test: ": result.order, "Order by pair counts: ": result.pair_order}
    lines = [(order, lead) for lead, order in orders.items() if order and len(result.systems) > 1]
    if lines and _MARKS not in printer.explained:
        printer.explained.add(_MARKS)
        lines.append((_MARKS, ""))
    lines += [(note, "") for note in (*result.notes, *result.estimated) if note not in said]
    if lines:
        printer.console.print()
    for text, lead in lines:
        printer.line(text, "dim" * (text == _MARKS), lead=lead)


def _print_agreement(printer: "Printer", analysis: Analysis) -> None:
    meanings = defaultdict(list)
    for name, result in analysis.questions.items():
        if result.agreement.note:
            meanings[result.agreement.note].append(name)
    if meanings:
        printer.heading("Agreement")
    for note, names in meanings.items():
        printer.line(note, lead=f"{wording.listed(names)}: " * (len(analysis.questions) > 1))
    printer.table(agreement_table(analysis))
    printer.table(reliability_table(analysis))


class Printer:
    """Everything goes through `Text`, so that brackets in a name are never read as markup."""

    def __init__(self, console: Console) -> None:
        self.console = console
        self.explained: set[str] = set()

    def text(self, text: str, style: str = "") -> Text:
        return Text(printable(text), style)

    def line(self, text: str, style: str = "", lead: str = "") -> None:
        line = Text.assemble(self.text(lead, "bold"), " " * bool(lead), self.text(text, style))
        self.console.print(line, soft_wrap=not self.console.is_terminal)

    def heading(self, text: str) -> None:
        self.console.print()
        self.console.rule(self.text(text, "bold"), align="left", style="dim")

    def table(self, table: Table, most: int = _MOST_ROWS) -> None:
        if not table:
            return
        note = "" if table.note in self.explained else table.note
        self.explained.add(table.note)
        if len(table.rows) > most:
            note += f" These are {most} of {len(table.rows):,} rows; --json and --out give all."
        titles, *rows = self._laid_out(table.head(most))
        self.console.print()
        self.line(table.title, "bold")
        # Overflowing a narrow terminal is better than cutting digits off.
        self.console.out(titles, style="bold", highlight=False)
        self.console.out("\n".join(rows), highlight=False)
        if note:
            self.line(note, "dim")

    def _laid_out(self, table: Table) -> list[str]:
        """Return the titles, a rule and the rows. rich's own tables take longer than a small analysis."""
        rows = [table.titles, *table.shown()]
        widths = [max(map(cell_len, cells)) for cells in zip(*rows, strict=True)]
        is_text = [column.style.is_text for column in table.columns]
        if long := [place for place, width in enumerate(widths) if is_text[place] and width > _WRAPPED_WIDTH]:
            spare = (
                self.console.width + 2 - sum(2 + w * (place not in long) for place, w in enumerate(widths))
            )
            for place in long:
                widths[place] = min(widths[place], max(_WRAPPED_WIDTH, spare // len(long)))

        def padded(cell: str, width: int, left: bool) -> str:
            space = " " * (width - cell_len(cell))
            return cell + space if left else space + cell

        lines = [
            "  ".join(map(padded, line, widths, is_text)).rstrip()
            for row in rows
            for line in zip_longest(*map(self._wrapped, row, widths), fillvalue="")
        ]
        return [lines[0], "─" * (sum(widths) + 2 * len(widths) - 2), *lines[1:]]

    def _wrapped(self, cell: str, width: int) -> list[str]:
        if cell_len(cell) <= width:
            return [cell]
        return [line.plain.rstrip() for line in Text(cell).wrap(self.console, width, overflow="fold")]
