"""The results as Markdown tables."""

from benchmarks.load.cases import CASES
from benchmarks.load.measuring import Measurement
from benchmarks.load.targets import TARGETS, Measurements

COLUMNS = [
    "Study",
    "Tool",
    "Import, s",
    "Tasks a second",
    "Median task, ms",
    "95th percentile, ms",
    "Requests a task",
    "Server's cores",
    "Failed requests",
    "Stored / acknowledged",
]


def table_head(columns: list[str]) -> str:
    return _line(columns) + "\n|" + "---|" * len(columns)


def measurement_row(case: str, tool: str, measurement: Measurement) -> str:
    cells = [CASES[case].title, f"{tool} {measurement.version}", f"{measurement.import_seconds:.1f}"]
    if tally := measurement.tally:
        cells += [
            f"{measurement.rate:.1f}" + " (ran out)" * tally.ran_out,
            _milliseconds(tally.task_seconds, 0.5),
            _milliseconds(tally.task_seconds, 0.95),
            f"{tally.requests / max(tally.acknowledged, 1):.1f}",
            f"{measurement.server_seconds / tally.seconds:.1f}",
            ", ".join(f"{count} ({cause})" for cause, count in tally.failures.most_common()) or "0",
            f"{measurement.stored:,} / {measurement.acknowledged_in_all:,}",
        ]
    return _line(cells + [""] * (len(COLUMNS) - len(cells)))


def target_table(measurements: Measurements) -> str:
    lines = [table_head(["Evalsite's speed against", "Ratio", "Target", "Outcome"])]
    for target in TARGETS:
        wanted = f"{target.least:g}×" + " (an aim)" * target.only_an_aim if target.least else "none"
        if found := target.ratio(measurements):
            ratio, rival = found
            outcome = "" if target.least is None else "met" if ratio >= target.least else "missed"
            lines.append(_line([target.title, f"{ratio:.2f}× {rival}", wanted, outcome]))
        elif target.least:
            lines.append(_line([target.title, "", wanted, "not measured"]))
    return "\n".join(lines)


def _milliseconds(seconds: list[float], quantile: float) -> str:
    return f"{1000 * sorted(seconds)[int(quantile * len(seconds))]:,.0f}" if seconds else ""


def _line(cells: list[str]) -> str:
    return f"| {' | '.join(cells)} |"
