"""Processor time and peak memory of `evalsite analyze --json --out` on simulated ratings.

    python -m benchmarks.analyze_scaling [--only WORD]

Exits with 1 if 1,000,000 ratings take more than 12 times as long as 100,000, or 2 GB or more.
"""

import argparse
import json
import multiprocessing
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.simulated import TASK_ITEMS, TYPICAL, World, layout, on_scale

MOST_GROWTH, MOST_BYTES = 12, 2e9
SIZES = (100_000, 1_000_000)
SHAPES = {
    "Sparse crowd, 1–5": ("1–5", {}),
    "Sparse crowd, 0–100": ("0–100", {}),
    "Sparse crowd, scattered, continuous": ("continuous", {"shape": "scattered"}),
    "Five raters of everything, 1–5": ("1–5", {"raters": 5, "per_item": 5}),
    "Five raters of everything, 0–100": ("0–100", {"raters": 5, "per_item": 5}),
    "Five raters of everything, continuous": ("continuous", {"raters": 5, "per_item": 5}),
    "Sparse crowd, 200 systems, 0–100": ("0–100", {"systems": 200}),
}


def write_ratings(path: Path, size: int, scale: str, design: dict[str, object]) -> None:
    """A sparse crowd has a rater for every 50 ratings. One rater in twenty is a straight-liner."""
    random = np.random.default_rng(1)
    design = {"systems": 8, "raters": size // 50, "per_item": 3, **design}
    world = World(layout(random, tasks=-(-size // (TASK_ITEMS * design["per_item"])), **design), TYPICAL)
    score = on_scale(world.rate(random, np.linspace(-0.5, 0.5, design["systems"])), scale)
    table = world.table.assign(score=np.where(world.table["rater"] % 20 == 19, 3, score))
    for column in ("rater", "item", "system", "source"):
        table[column] = f"{column}-" + table[column].astype(str)
    table.sample(frac=1, random_state=1).to_csv(path, index=False)


def measure(folder: Path, size: int, scale: str, design: dict[str, object]) -> tuple[float, float]:
    """Return the command's processor seconds, which depend little on other load, and peak bytes."""
    ratings, output = folder / "ratings.csv", folder / "output.json"
    # In a process of its own, because a child's peak memory starts from its parent's.
    writer = multiprocessing.Process(target=write_ratings, args=(ratings, size, scale, design))
    writer.start()
    writer.join()
    command = [
        Path(sys.executable).with_name("evalsite"),
        "analyze",
        ratings,
        "--json",
        "--out",
        folder / "report",
    ]
    with output.open("w") as stdout:
        _, status, usage = os.wait4(
            subprocess.Popen(command, stdout=stdout, stderr=subprocess.DEVNULL).pid, 0
        )
    if status or json.loads(output.read_text())["questions"]["score"]["ratings"] < size:
        raise SystemExit(f"`evalsite analyze` failed on {size:,} ratings.")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="run the shapes whose name has this in it")
    only = parser.parse_args().only
    print("| Shape | 100,000 | 1,000,000 | Growth | Peak memory |\n|---|---|---|---|---|")
    passed = True
    for name, (scale, design) in SHAPES.items():
        if only in name:
            with tempfile.TemporaryDirectory() as folder:
                (small, _), (large, peak) = (measure(Path(folder), size, scale, design) for size in SIZES)
            print(
                f"| {name} | {small:.1f} s | {large:.1f} s | {large / small:.1f}× | {peak / 1e9:.2f} GB |",
                flush=True,
            )
            passed &= large / small <= MOST_GROWTH and peak < MOST_BYTES
    return 0 if passed else 1


if __name__ == "__main__":
    raise SystemExit(main())
