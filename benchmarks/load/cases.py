"""The studies that are measured, and which tools meet each."""

import math
from typing import NamedTuple

from benchmarks.load.study import Study

FEWEST_OPEN_TASKS = 1000  # In 10,000 items, and in the last tenth of 100,000.


class Case(NamedTuple):
    title: str
    items: int
    share_done: float = 0
    evalsite_only: bool = False
    import_only: bool = False

    def study(self, raters: int, tasks_needed: int) -> Study:
        # Every case asks for the same number of ratings, so that their rates can be compared.
        raters_per_task = math.ceil(tasks_needed / FEWEST_OPEN_TASKS)
        if self.import_only:
            return Study(self.items, raters, raters_per_task, tasks_needed=0, items_in_a_row=1)
        return Study(self.items, raters, raters_per_task, tasks_needed, self.share_done)


CASES = {
    "10k": Case("10,000 items", 10_000),
    "100k": Case("100,000 items", 100_000),
    "1m": Case("1,000,000 items", 1_000_000, evalsite_only=True),
    "nearly-done": Case("100,000 items, 90% done", 100_000, share_done=0.9, evalsite_only=True),
    "import": Case("100,000 items, one a row", 100_000, import_only=True),
}
