"""python -m benchmarks.stopping [savings] [misjudged] [errors] [giving_up] [replay] [plan] [--effort 1]

Every part is seeded, and drives the product's own allocation and test. `--effort` scales the studies.
"""

import argparse
import os
from concurrent.futures import ProcessPoolExecutor

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

from benchmarks.stopping.errors import errors, giving_up
from benchmarks.stopping.replay import replay
from benchmarks.stopping.savings import misjudged, savings
from benchmarks.stopping.sizes import plan

PARTS = {part.__name__: part for part in (savings, misjudged, errors, giving_up, replay, plan)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS))
    parser.add_argument("--effort", type=float, default=1)
    parser.add_argument("--processes", type=int)
    args = parser.parse_args()
    with ProcessPoolExecutor(args.processes) as pool:
        missed = [name for name in args.parts if not PARTS[name](pool, args.effort)]
    raise SystemExit(f"Missed: {', '.join(missed)}" if missed else 0)
