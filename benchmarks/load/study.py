"""The study that every tool is given."""

import csv
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

RATINGS_IN_A_TASK = 10
SYSTEMS = ("alpha", "beta")


@dataclass(frozen=True)
class Study:
    items: int
    raters: int
    raters_per_task: int
    tasks_needed: int  # The most that the warm-up and the measurement may use up.
    share_done: float = 0
    items_in_a_row: int = RATINGS_IN_A_TASK  # The peers make a task of each row of their file.

    @property
    def tasks(self) -> int:
        return self.items // RATINGS_IN_A_TASK

    def rows(self) -> Iterator[list[dict[str, str]]]:
        for first in range(0, self.items, self.items_in_a_row):
            yield [item(number) for number in range(first, first + self.items_in_a_row)]


def item(number: int) -> dict[str, str]:
    source, kind = divmod(number, len(SYSTEMS))
    text = f"This is sentence {source} of kind {kind}, about as long as one that people are asked to rate."
    return {"text": text, "system": SYSTEMS[kind], "source": f"src{source}"}


def write_csv(path: Path, header: Iterable[str], rows: Iterable[Iterable[str]]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(header)
        writer.writerows(rows)
