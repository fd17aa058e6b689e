"""The analysis as tables in a terminal."""

from itertools import pairwise

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table as RichTable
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
    systems_table,
)
from analysis.report.table import Table
from analysis.report.wording import counted, printable
from analysis.results import Analysis, QuestionResult

_MOST_PAIRS = 28
_MOST_ROWS = 100
_MOST_RATERS = 10
_WRAPPED_WIDTH = 30


def print_analysis(analysis: Analysis, *, notice: str | None = None, console: Console | None = None) -> None:
    """Print the tables, then the conclusion, which stays on the screen."""
    printer = Printer(console or Console())
    printer.line("Columns: " + ", ".join(f"{role} = {column}" for role, column in analysis.columns.items()))
    printer.line("Questions: " + (", ".join(analysis.questions) or "none"))
    for note in analysis.notes:
        printer.line(note)
    for result in analysis.questions.values():
        _print_question(printer, analysis, result)
    if tables := [table for table in (agreement_table(analysis), reliability_table(analysis)) if table]:
        printer.heading("Agreement")
        for table in tables:
            printer.table(table)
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


def _print_question(printer: "Printer", analysis: Analysis, result: QuestionResult) -> None:
    settings = analysis.settings
    printer.heading(result.name)
    sizes = ((result.ratings, "rating"), (result.items, "item"), (result.raters, "rater"))
    printer.line(", ".join(counted(*size) for size in sizes))
    systems = systems_table(result, settings)
    printer.table(systems.without("mean_interval") if result.method else systems)
    if not result.systems and not result.options:
        printer.table(distribution_table(result, settings))
    printer.table(options_table(result, settings))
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
    printer.console.print()
    if len(result.systems) > 1:
        for lead, order in (
            ("Order by the test: ", result.order),
            ("Order by pair counts: ", result.pair_order),
        ):
            if order:
                printer.line(order, lead=lead)
    for note in (result.agreement.note, *result.notes, *(f"Estimated: {each}" for each in result.estimated)):
        if note:
            printer.line(note)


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
        rows = [[self.text(cell) for cell in row] for row in table.head(most).shown()]
        shown = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
        needed = 0
        for place, column in enumerate(table.columns):
            title = self.text(column.title)
            widest = max(cell_len(cell.plain) for cell in (title, *(row[place] for row in rows)))
            wraps = column.style.is_text and widest > _WRAPPED_WIDTH
            needed += 2 + (_WRAPPED_WIDTH if wraps else widest)
            shown.add_column(
                title, justify="left" if column.style.is_text else "right", no_wrap=not wraps, overflow="fold"
            )
        for row in rows:
            shown.add_row(*row)
        # Overflowing a narrow terminal is better than cutting digits off.
        if needed > self.console.width:
            shown.width = needed
        self.console.print()
        self.line(table.title, "bold")
        self.console.print(shown, crop=False)
        if note:
            self.line(note, "dim")
