"""Send 500 raters at once through a study while it is analysed, and check every count.

    python -m benchmarks.crowd [--raters 500] [--tasks 500] [--databases sqlite postgresql]

Two web processes, two workers, the database and the raters all share this machine. Raters never pause.
"""

import argparse
import statistics
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from tests.support.deployment import DATABASES, deployment
from tests.support.rush import Rush, miscounted_tasks, stored_notes, write_rush_study
from tests.support.server import current_results, wait_for


def measure(folder, database, raters, tasks):
    """Print the figures, and return whether everything held."""
    with deployment(folder, database, EVALSITE_LOG="info") as site:
        token = site.json("user", "create", "ana")["token"]
        site.start_worker()
        site.start_worker()
        site.json("study", "create", write_rush_study(folder, tasks))
        site.start_web()
        wait_for(lambda: site.health("?strict") == 200)
        started = time.perf_counter()
        with Rush(site.port, raters) as rush:
            wait_for(lambda: rush.finished, 1800)
        seconds, analyses = time.perf_counter() - started, site.log.count("(results of study): done")
        with site.api(token) as api:
            analysed = current_results(api, "study")["questions"]["quality"]["ratings"]
        rows = site.export("study")
    miscounted = miscounted_tasks(rows, tasks)
    once_each = stored_notes(rows) == dict.fromkeys(rush.acknowledged, 1)
    waits = statistics.quantiles(rush.seconds, n=100)
    print(
        f"{database}: {raters} raters handed in {len(rush.acknowledged):,} tasks in {seconds:.0f} s\n"
        f"  requests: {len(rush.seconds):,}, failed: {dict(Counter(rush.failures)) or 0}\n"
        f"  wait: median {waits[49]:.2f} s, 99th percentile {waits[98]:.2f} s, "
        f"longest {max(rush.seconds):.2f} s\n"
        f"  tasks over or under their count: {miscounted}; each submission stored once: {once_each}\n"
        f"  analyses finished meanwhile: {analyses}; the last covers {analysed:,} of {len(rows):,} ratings",
        flush=True,
    )
    return once_each and not rush.failures and not miscounted and analysed == len(rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--raters", type=int, default=500)
    parser.add_argument("--tasks", type=int, default=500)
    parser.add_argument("--databases", nargs="+", choices=DATABASES, default=DATABASES)
    args = parser.parse_args()
    held = []
    for database in args.databases:
        with tempfile.TemporaryDirectory() as folder:
            held.append(measure(Path(folder), database, args.raters, args.tasks))
    sys.exit(0 if all(held) else 1)


if __name__ == "__main__":
    main()
