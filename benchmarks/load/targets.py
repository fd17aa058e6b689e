"""What Evalsite must reach."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from benchmarks.load.measuring import Measurement

Measurements = dict[tuple[str, str], Measurement]
"""By case and tool."""

TURKLE = ("turkle", "turkle-postgresql")


class Target(NamedTuple):
    title: str
    case: str
    rivals: tuple[str, ...]  # The fastest of those that ran counts.
    least: float | None  # None: shown for comparison only.
    rivals_case: str = ""
    of_import: bool = False
    only_an_aim: bool = False

    def ratio(self, measurements: Measurements) -> tuple[float, str] | None:
        """How many times as fast Evalsite is, and as which tool. None if either side did not run."""
        case = self.rivals_case or self.case
        ours = measurements.get((self.case, "evalsite"))
        theirs = {
            name: self._speed(measurements[case, name])
            for name in self.rivals
            if (case, name) in measurements
        }
        if not ours or not theirs:
            return None
        fastest = max(theirs, key=theirs.get)
        return self._speed(ours) / theirs[fastest] if theirs[fastest] else math.inf, fastest

    def _speed(self, measurement: Measurement) -> float:
        return 1 / measurement.import_seconds if self.of_import else measurement.rate


TARGETS = [
    Target("10,000 items: the faster of Turkle and Potato", "10k", (*TURKLE, "potato"), 5),
    Target("100,000 items: Pearmut", "100k", ("pearmut",), 2),
    Target("10,000 items: Pearmut", "10k", ("pearmut",), 1, only_an_aim=True),
    Target("1,000,000 items: its own rate at 10,000", "1m", ("evalsite",), 0.75, rivals_case="10k"),
    Target("90% done: its own rate at 10,000", "nearly-done", ("evalsite",), 0.75, rivals_case="10k"),
    Target("Import of 100,000 rows: Turkle", "import", TURKLE, 4, of_import=True),
    Target("Import of 100,000 items: Turkle, given them ten to a row", "100k", TURKLE, None, of_import=True),
    Target("10,000 items: Pearmut with fixed lists", "10k", ("pearmut-fixed",), None),
    Target("100,000 items: Pearmut with fixed lists", "100k", ("pearmut-fixed",), None),
]


def misses(measurements: Measurements) -> Iterator[str]:
    """Missed targets, and whatever makes a rate meaningless."""
    for target in TARGETS:
        found = target.ratio(measurements)
        if found and target.least and not target.only_an_aim and found[0] < target.least:
            yield target.title
    for (case, tool), measurement in measurements.items():
        if not (tally := measurement.tally):
            continue
        if tally.ran_out:
            yield f"{tool} ran out of tasks in {case}: raise --most-rate"
        if not tally.acknowledged:
            yield f"{tool} finished no task in {case}"
        if tool == "evalsite" and tally.failures:
            yield f"evalsite failed requests in {case}"
        if tool == "evalsite" and measurement.stored != measurement.acknowledged_in_all:
            yield f"evalsite did not store exactly what it acknowledged in {case}"
