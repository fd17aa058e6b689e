"""The `evalsite` command. Only the chosen command is imported, so that start-up stays quick."""

import argparse
import atexit
import gc
import importlib
import io
import os
import sys

from analysis.errors import InputError

COMMANDS = {
    "demo": "serve an example study and its report",
    "serve": "run the web server and the worker",
    "worker": "run only the worker",
    "study": "create, inspect and export studies",
    "plan": "work out a study's size and cost",
    "analyze": "analyse a ratings file or a study",
    "publish": "recruit raters at a marketplace",
    "crowd": "follow, review and pay a published study's raters",
    "rater": "export or erase one rater's data",
    "score": "score sentences with a language model",
    "train": "fit a predictor of ratings",
    "predict": "predict ratings with a trained predictor",
    "generate": "make code-mixed sentences from parallel text",
    "features": "measure code-mixed text",
    "user": "create researcher accounts and sign-in links",
    "backup": "write everything to one file, also while serving",
    "restore": "restore a backup, into SQLite or PostgreSQL",
}
DJANGO_COMMANDS = ("check", "dbshell", "makemigrations", "migrate", "shell", "showmigrations", "spectacular")


def main(argv: list[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    # Loading and unloading pandas or Django otherwise spends a fifth of its time looking for garbage.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "evalsite.settings")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # The C locale has no α, and JSON is UTF-8.
    try:
        if argv and argv[0] in DJANGO_COMMANDS:
            from django.core.management import execute_from_command_line

            execute_from_command_line(["evalsite", *argv])
        else:
            args = parser_for(argv[0] if argv else None).parse_args(argv or ["--help"])
            args.run(args)
    except InputError as error:
        print(f"evalsite: {error}", file=sys.stderr)
        return 1
    except BrokenPipeError:
        return 1
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        print(f"evalsite: {place}{error.strerror or error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


class _Version(argparse.Action):
    """argparse's own action wants the version up front, and looking it up doubles the time of --help."""

    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version

        print(f"evalsite {version('evalsite')}")
        parser.exit()


def parser_for(chosen: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="evalsite",
        description="Human evaluation of generated text.",
        epilog=f"Django's own commands also work: {', '.join(DJANGO_COMMANDS)}.",
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=f"{summary.capitalize()}.")
        if name == chosen:
            module = importlib.import_module(f"evalsite.commands.{name}")
            command.set_defaults(run=module.run)
            module.add_arguments(command)
    return parser
