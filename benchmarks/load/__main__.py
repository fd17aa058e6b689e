"""Drive Evalsite's rater pages over HTTP, beside Turkle, Potato and Pearmut in the same run.

    python -m benchmarks.load [--turkle PYTHON] [--potato PYTHON] [--pearmut PYTHON]

Each PYTHON is the interpreter of a virtual environment with that peer (and gunicorn, but for Pearmut).
A peer without one is skipped. Each tool's module says how it is run.

A task is claimed, shown and handed in with 10 ratings, and its time covers all of those requests. An import's
time is the whole command's. The exit status is 1 if a target is missed.
"""

import argparse
import signal
import sys
from pathlib import Path

from benchmarks.load import report
from benchmarks.load.browser import RequestFailed
from benchmarks.load.cases import CASES
from benchmarks.load.evalsite import Evalsite
from benchmarks.load.measuring import Entrant, measure
from benchmarks.load.pearmut import Pearmut, PearmutFixedLists
from benchmarks.load.potato import Potato
from benchmarks.load.processes import ToolFailed
from benchmarks.load.targets import misses
from benchmarks.load.turkle import Turkle

TOOLS = ["evalsite", "turkle", "turkle-postgresql", "potato", "pearmut", "pearmut-fixed"]


def interpreter(text: str) -> str:
    if not Path(text).is_file():
        raise argparse.ArgumentTypeError(f"there is no file {text}")
    return str(Path(text).absolute())  # Not resolved: its link leads out of the virtual environment.


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def read_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.load",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    for peer in ("turkle", "potato", "pearmut"):
        add(f"--{peer}", type=interpreter, metavar="PYTHON")
    add("--database-url", metavar="URL", help="run Evalsite on this PostgreSQL server, in scratch databases")
    add("--turkle-database-url", metavar="URL", help="run Turkle on PostgreSQL too (it needs psycopg2)")
    add("--tools", nargs="+", choices=TOOLS, help="default: all that can run")
    add("--cases", nargs="+", choices=CASES, default=list(CASES), help="default: all")
    add("--raters", type=positive, default=16, help="at once (default: 16, which the targets are for)")
    add("--seconds", type=positive, default=12, help="of each measurement (default: 12)")
    add("--warm-up", type=positive, default=2, help="seconds (default: 2)")
    add(
        "--most-rate",
        type=positive,
        default=400,
        help="tasks a second that a study must last for (default: 400)",
    )
    options = parser.parse_args()
    if absent := set(options.tools or ()) - set(available_entrants(options)):
        parser.error(f"no interpreter or database was given for {', '.join(sorted(absent))}")
    return options


def available_entrants(options: argparse.Namespace) -> dict[str, Entrant]:
    turkle_url = options.turkle_database_url
    entrants = {
        "evalsite": Entrant(Evalsite, sys.executable, options.database_url),
        "turkle": Entrant(Turkle, options.turkle),
        "turkle-postgresql": Entrant(Turkle, turkle_url and options.turkle, turkle_url),
        "potato": Entrant(Potato, options.potato),
        "pearmut": Entrant(Pearmut, options.pearmut),
        "pearmut-fixed": Entrant(PearmutFixedLists, options.pearmut),
    }
    return {name: entrant for name, entrant in entrants.items() if entrant.python}


def main() -> int:
    options = read_options()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that servers are stopped then too.
    entrants = available_entrants(options)
    tasks_needed = options.most_rate * (options.warm_up + options.seconds)
    studies = {name: CASES[name].study(options.raters, tasks_needed) for name in options.cases}
    print(f"Raters at once: {options.raters}; for each task: {studies[options.cases[0]].raters_per_task}.")
    print(f"Evalsite's database: {'PostgreSQL' if options.database_url else 'SQLite'}.\n")
    print(report.table_head(report.COLUMNS), flush=True)
    measurements, problems = {}, []
    for case, study in studies.items():
        seconds = 0 if CASES[case].import_only else options.seconds
        for tool in options.tools or entrants:
            if CASES[case].evalsite_only and tool != "evalsite":
                continue
            try:
                measurements[case, tool] = measure(entrants[tool], study, options.warm_up, seconds)
            except (ToolFailed, RequestFailed) as error:
                print(error, file=sys.stderr)
                problems.append(f"{tool} could not be measured in {case}")
            else:
                print(report.measurement_row(case, tool, measurements[case, tool]), flush=True)
    print(f"\n{report.target_table(measurements)}\n")
    problems += misses(measurements)
    print(f"Missed: {'; '.join(problems) or 'nothing that was measured'}.")
    return bool(problems)


if __name__ == "__main__":
    sys.exit(main())
