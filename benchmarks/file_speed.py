"""Time to write and read simulated ratings in each format, and to write their report.

python -m benchmarks.file_speed
"""

import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

from analysis import analyze, read_ratings, write_report, write_table

COLUMNS = ("rater", "system", "source", "score")
SIZES = {"csv": 1_000_000, "jsonl": 1_000_000, "xlsx": 100_000}


def rows(size: int, systems: int = 8) -> Iterator[tuple[str, str, int, int]]:
    """Three ratings of each item, from a crowd with a rater for every 100 ratings."""
    random = np.random.default_rng(0)
    raters = random.integers(size // 100, size=size).tolist()
    scores = random.integers(80, size=size).tolist()
    for number, (rater, score) in enumerate(zip(raters, scores, strict=True)):
        source, system = divmod(number // 3, systems)
        yield f"rater-{rater}", f"system-{system}", source, score + system


def seconds(work: Callable[[], object]) -> str:
    start = time.process_time()
    work()
    return f"{time.process_time() - start:.2f} s"


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for suffix, size in SIZES.items():
            path = folder / f"ratings.{suffix}"
            written = seconds(partial(write_table, path, COLUMNS, rows(size)))
            print(f"{size:,} ratings, {suffix}: write {written}, read {seconds(partial(read_ratings, path))}")
        write_table(folder / "small.csv", COLUMNS, rows(10_000, systems=17))
        report = partial(write_report, analyze(read_ratings(folder / "small.csv")), folder / "report")
        report()  # A worker imports matplotlib only once.
        page = seconds(partial(report, page_only=True))
        print(f"Report on one question and 17 systems: whole {seconds(report)}, page only {page}")


if __name__ == "__main__":
    main()
