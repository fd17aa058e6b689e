"""`evalsite serve`: the web server, the worker and its periodic jobs."""

import argparse

from evalsite.bootstrap import with_database


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_address(parser)
    parser.add_argument(
        "--processes", type=int, metavar="N", help="web processes (default: one a core, up to 4)"
    )
    parser.add_argument("--no-worker", action="store_true", help="if `evalsite worker` runs by itself")


def add_address(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--host", default="127.0.0.1", help="the address to listen on (default: loopback)")
    parser.add_argument(
        "--port", type=int, default=8000, metavar="N", help="default: 8000; 0 picks a free one"
    )


@with_database
def run(args: argparse.Namespace) -> None:
    from django.conf import settings

    from annotations.domain.accounts import first_user
    from annotations.domain.addresses import sign_in_link, site_address
    from evalsite.server import serve

    def announce() -> None:
        user = first_user()
        print(f"Evalsite is at {site_address()}/ (Ctrl-C stops it)")
        print(f"Its data is in {settings.HOME} (EVALSITE_HOME)")
        print(f"Sign in as {user.username}, once: {sign_in_link(user)}", flush=True)

    serve(args.host, args.port, announce, processes=args.processes, worker=not args.no_worker)
