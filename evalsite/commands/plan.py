"""`evalsite plan`: how large a study must be, and what it costs."""

import argparse
from dataclasses import asdict, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING

from evalsite.commands.output import add_json_option, print_json

if TYPE_CHECKING:
    from analysis.planning.pilot import Pilot

_VARIANCES = ("source", "item", "taste", "residual")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    pilot = parser.add_mutually_exclusive_group()
    pilot.add_argument(
        "file", nargs="?", type=Path, metavar="PILOT", help="a pilot's ratings (default: typical variances)"
    )
    pilot.add_argument("--study", metavar="SLUG", help="a stored study as the pilot")
    add_json_option(parser)
    parser.add_argument(
        "--out", type=Path, metavar="FILE", help="write the power curve: a table, .svg or .pdf"
    )

    goal = parser.add_argument_group("what to find")
    goal.add_argument("--systems", type=int, metavar="N", help="default: the pilot's, or 2")
    goal.add_argument("--difference", type=float, metavar="Z", help="in z units (default: 0.2)")
    goal.add_argument("--power", type=float, metavar="P", help="default: 0.8")
    goal.add_argument("--level", type=float, metavar="P", help="confidence level (default: 0.95)")
    goal.add_argument("--budget", type=float, metavar="MONEY", help="also say what this much can find")

    design = parser.add_argument_group("the design")
    design.add_argument(
        "--raters", type=int, metavar="N", help="default: enough that their tastes matter little"
    )
    design.add_argument("--sources", type=int, metavar="N", help="also say what this many can find")
    design.add_argument("--ratings", type=int, metavar="N", help="of each item (default: 3)")
    design.add_argument("--task-items", type=int, metavar="N", help="default: 8")
    design.add_argument("--controls", type=int, metavar="N", help="in each task (default: 2)")
    design.add_argument("--reward", type=float, metavar="MONEY", help="for one task (default: 0.25)")
    design.add_argument(
        "--fee", type=float, metavar="SHARE", help="the marketplace's, such as 0.33 (default: 0)"
    )
    design.add_argument(
        "--unpaired", action="store_false", dest="paired", default=None, help="systems share no sources"
    )

    stated = parser.add_argument_group(
        "variances", "In z units. They replace the typical ones or the pilot's."
    )
    for name in _VARIANCES:
        stated.add_argument(f"--{name}-variance", type=float, metavar="V")

    columns = parser.add_argument_group("the pilot's columns", "Usual headers are found without these.")
    for name in ("rater", "item", "system", "source", "score"):
        columns.add_argument(f"--{name}", metavar="COL")
    columns.add_argument("--keep", action="append", metavar="RULE", help='such as "understandability > 1"')
    columns.add_argument("--abstain", action="append", metavar="VALUE", help="a value that means no answer")


def run(args: argparse.Namespace) -> None:
    from analysis.planning import TYPICAL, Wish, plan

    pilot = _pilot(args) if args.file or args.study else None
    given = {field.name: value for field in fields(Wish) if (value := getattr(args, field.name)) is not None}
    stated = {name: value for name in _VARIANCES if (value := getattr(args, f"{name}_variance")) is not None}
    wish = replace(Wish(systems=pilot.systems, paired=pilot.paired) if pilot else Wish(), **given)
    result = plan(wish, replace(pilot.variances if pilot else TYPICAL, **stated))
    notes = pilot.notes if pilot else ()
    if args.out:
        from analysis.planning.curve import write_curve

        write_curve(args.out, result)
    if args.json:
        print_json(asdict(result) | {"notes": notes})
        return

    from rich.console import Console

    from analysis.planning.tables import plan_sentences, plan_tables
    from analysis.report.terminal import Printer

    printer = Printer(Console())
    origin = f"the pilot's {pilot.question}" if pilot else "typical ratings"
    shown = ", ".join(f"{name} {value:.3f}" for name, value in asdict(result.variances).items())
    printer.line(f"Variances, from {origin}{' and your options' * bool(stated)}: {shown}.")
    for table in plan_tables(result):
        printer.table(table)
    printer.heading("Plan")
    for sentence in (*plan_sentences(result), *notes):
        printer.line(sentence)


def _pilot(args: argparse.Namespace) -> "Pilot":
    from analysis.planning import pilot_variances
    from evalsite.commands.ratings_input import read_input

    options = {name: getattr(args, name) for name in ("rater", "item", "system", "source", "keep", "abstain")}
    return pilot_variances(read_input(args, options | {"score": args.score and [args.score]})[0])
