"""Which figures a question gets, and their captions."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from analysis.ratings import Kind
from analysis.report import wording
from analysis.report.drawing import Drawing
from analysis.report.hasse import hasse_diagram, is_transitive
from analysis.report.plots import Estimate, Verdict, histograms, interval_plot, pairwise_grid
from analysis.report.question_tables import distribution
from analysis.results import QuestionResult
from analysis.settings import Settings

_MOST_ROWS = 100
_MOST_IN_HASSE = 30
_MOST_OPTION_ROWS = 48


@dataclass(frozen=True)
class Figure:
    """`name` is the figure's part of a file name; `draw` takes the width to aim for, in pixels."""

    name: str
    title: str
    caption: str
    draw: Callable[[float], Drawing]


def question_figures(result: QuestionResult, settings: Settings) -> dict[str, Figure]:
    makers = (_systems, _options, _hasse, _pairwise, _distribution)
    return {figure.name: figure for make in makers if (figure := make(result, settings))}


def _only(shown: int, total: int) -> str:
    return f" Only the first {shown} of {total:,} are drawn." if total > shown else ""


def _systems(result: QuestionResult, settings: Settings) -> Figure | None:
    group_of = {name: group for group, names in enumerate(result.components) for name in names}
    systems = sorted(result.systems, key=lambda row: group_of.get(row.system, len(group_of)))
    rows: list[Estimate] = []
    for row in systems:
        if row.score is not None:
            starts_group = bool(rows) and group_of.get(rows[-1].name) != group_of.get(row.system)
            rank = wording.rank_range(row.rank)
            rows.append(Estimate(row.system, row.score, row.interval, rank, starts_group))
    if len(rows) < 2 or not result.method:
        return None
    caption = (
        f"Each {wording.compared(settings)}'s score with its {wording.level(settings)} interval; further "
        "right is better. Two intervals can overlap although the difference is significant."
    )
    caption += " Scores cannot be compared across a line." * any(row.starts_group for row in rows)
    draw = partial(interval_plot, rows[:_MOST_ROWS], f"Score ({result.method.unit})", aside="Rank")
    return Figure("systems", "Scores", caption + _only(_MOST_ROWS, len(rows)), draw)


def _options(result: QuestionResult, settings: Settings) -> Figure | None:
    if not result.options:
        return None
    by_system = 1 < len(result.systems) <= _MOST_OPTION_ROWS / len(result.options)
    rows = [
        Estimate(
            f"{option.option} · {share.system}" if by_system else option.option,
            share.value,
            share.interval,
            starts_group=by_system and not place,
        )
        for option in result.options
        for place, share in enumerate(option.systems if by_system and option.systems else (option.overall,))
    ]
    spans = result.kind is Kind.SPANS
    axis = "Errors per item" if spans else "Share of answers"
    caption = f"{axis}, with {wording.level(settings)} intervals.{_only(_MOST_ROWS, len(rows))}"
    return Figure("options", axis, caption, partial(interval_plot, rows[:_MOST_ROWS], axis, shares=not spans))


def _verdicts(result: QuestionResult) -> dict[tuple[str, str], Verdict]:
    verdicts = {}
    for pair in result.comparisons:
        if pair.significant:
            a, b = (pair.a, pair.b) if (pair.difference or 0) >= 0 else (pair.b, pair.a)
            verdicts[a, b], verdicts[b, a] = Verdict.BETTER, Verdict.WORSE
        else:
            verdict = Verdict.UNTESTED if pair.p is None else Verdict.UNDECIDED
            verdicts[pair.a, pair.b] = verdicts[pair.b, pair.a] = verdict
    return verdicts


def _hasse(result: QuestionResult, settings: Settings) -> Figure | None:
    if all(pair.p is None for pair in result.comparisons):
        return None
    names = [row.system for row in result.systems][:_MOST_IN_HASSE]
    better = (pair for pair, verdict in _verdicts(result).items() if verdict is Verdict.BETTER)
    wins = {pair for pair in better if set(pair) <= set(names)}
    noun = wording.compared(settings)
    caption = f"A {noun} is significantly better than those it reaches by going down the lines."
    if not is_transitive(names, wins):
        caption = (
            f"A line down from a {noun} leads to one that is significantly worse. Not every longer path does."
        )
    caption += " Those in one box have the same wins and losses."
    if not wins:
        caption = "No difference among these is significant, so they share one box."
    caption += _only(_MOST_IN_HASSE, len(result.systems))
    return Figure("hasse", "Hasse diagram", caption, partial(hasse_diagram, names, wins))


def _pairwise(result: QuestionResult, settings: Settings) -> Figure | None:
    if all(pair.p is None for pair in result.comparisons):
        return None
    names = [row.system for row in result.systems]
    caption = (
        f"Each row's {wording.compared(settings)} against each column's. Columns are numbered like the rows."
    )
    draw = partial(pairwise_grid, names[:_MOST_ROWS], _verdicts(result))
    return Figure("pairwise", "Pairwise results", caption + _only(_MOST_ROWS, len(names)), draw)


def _distribution(result: QuestionResult, settings: Settings) -> Figure | None:
    rows = distribution(result)
    if not rows or result.kind in (Kind.LABEL, Kind.LABELS, Kind.PREFERENCE):
        return None
    whose = f"each {wording.compared(settings)}'s" if len(rows) > 1 else "the"
    what = "number of errors" if result.kind is Kind.SPANS else "answer"
    caption = f"The share of {whose} ratings with each {what}.{_only(_MOST_ROWS, len(rows))}"
    return Figure(
        "distribution", "Distribution", caption, partial(histograms, rows[:_MOST_ROWS], result.bins)
    )
