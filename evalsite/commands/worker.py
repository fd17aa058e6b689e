"""`evalsite worker`: the workers and their periodic jobs, without a web server."""

import argparse

from evalsite.bootstrap import with_database


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It is set up by the environment alone."""


@with_database
def run(args: argparse.Namespace) -> None:
    from evalsite.server import work

    work(lambda: print("The worker is running (Ctrl-C stops it)", flush=True))
