"""Processor time to write and read simulated ratings in each format, and to write their report.

python -m benchmarks.file_speed [--sizes 1000 100000 1000000] [--formats csv tsv jsonl xlsx]
"""

import argparse
import os
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from analysis import analyze, read_ratings, write_report, write_table

COLUMNS = ("rater", "system", "source", "score")


def rows(size: int, systems: int = 8) -> list[tuple[str, str, int, int]]:
    """Three ratings of each item, from a crowd with a rater for every 100 ratings."""
    random = np.random.default_rng(0)
    raters = random.integers(size // 100, size=size).tolist()
    scores = random.integers(80, size=size).tolist()
    items = (divmod(number // 3, systems) for number in range(size))
    return [
        (f"rater-{rater}", f"system-{system}", source, score + system)
        for rater, score, (source, system) in zip(raters, scores, items, strict=True)
    ]


def seconds(work: Callable[[], object]) -> str:
    """With the time of child processes, since one reads workbooks."""
    start = sum(os.times()[:4])
    work()
    return f"{sum(os.times()[:4]) - start:.2f} s"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", nargs="+", type=int, default=[1_000, 100_000, 1_000_000])
    parser.add_argument("--formats", nargs="+", default=["csv", "tsv", "jsonl", "xlsx"])
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for size in args.sizes:
            ratings = rows(size)
            for suffix in args.formats:
                path = folder / f"ratings.{suffix}"
                written = seconds(partial(write_table, path, COLUMNS, ratings))
                read = seconds(partial(read_ratings, path))
                print(f"{size:,} ratings, {suffix}: write {written}, read {read}", flush=True)
        write_table(folder / "small.csv", COLUMNS, rows(10_000, systems=17))
        report = partial(write_report, analyze(read_ratings(folder / "small.csv")), folder / "report")
        report()  # A worker imports matplotlib only once.
        page = seconds(partial(report, page_only=True))
        print(f"Report on one question and 17 systems: whole {seconds(report)}, page only {page}")


if __name__ == "__main__":
    main()
