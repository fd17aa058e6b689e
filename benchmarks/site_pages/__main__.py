"""Time every page and API route, and the changes that they make, on studies of several shapes.

    python -m benchmarks.site_pages [--shapes usual tenfold large wide]

Times are the processor's, in milliseconds, with the number of queries in brackets. The targets, from `usual`
to `large`: no page needs more queries, and none takes more than three times as long. Whole files and changes
are left out of that, as they must grow with what they hold.
"""

import argparse
import os
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

MOST_SLOWDOWN = 3
WHOLE_FILES = (
    ".zip",
    ".csv",
    "bundle/",
    "payment-sheet/",
    "report/files/",
    "/file/",
    "exports/<int:job_id>/",
)


def timed(action):
    from django.db import connection

    queries = []

    def count(execute, *arguments):
        queries.append(None)
        return execute(*arguments)

    with connection.execute_wrapper(count):
        started = time.process_time()
        response = action()
        milliseconds = 1000 * (time.process_time() - started)
    assert getattr(response, "status_code", 200) < 400, response.content
    return milliseconds, len(queries)


def measure(folder, shape):
    """Yields each name with its time and its number of queries."""
    from django.test import Client

    from annotations.domain.accounts import create_user, new_api_token
    from benchmarks.site_pages.requests import changes, reads
    from benchmarks.site_pages.studies import simulated_study

    owner = create_user(shape)
    client = Client(HTTP_HOST="localhost", HTTP_AUTHORIZATION=f"Token {new_api_token(owner)}")
    client.force_login(owner)
    study = simulated_study(folder, owner, shape)
    for name, url in reads(study, owner).items():
        # A first visit compiles templates and sets a cookie.
        if (status := client.get(url, follow=True).status_code) != 405:
            assert status == 200, (url, status)
            visits = 1 if name.endswith(WHOLE_FILES) else 7
            runs = [timed(lambda url=url: client.get(url, follow=True).getvalue()) for _ in range(visits)]
            yield name, (statistics.median(run[0] for run in runs), runs[-1][1])
    for name, change in changes(client, study, folder):
        yield f"* {name}", timed(change)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--shapes", nargs="+", default=["usual", "tenfold", "large", "wide"])
    shapes, results = parser.parse_args().shapes, defaultdict(dict)
    with tempfile.TemporaryDirectory() as folder:
        os.environ["EVALSITE_HOME"] = folder
        from evalsite.bootstrap import start_django

        start_django()
        for shape in shapes:
            for name, result in measure(Path(folder), shape):
                results[name][shape] = result
    print(f"{'* is a change':56}" + "".join(f"{shape:>15}" for shape in shapes))
    for name, row in results.items():
        print(f"{name:56}" + "".join(f"{taken:9.1f} {f'({queries})':>5}" for taken, queries in row.values()))
    pages = {
        name: (row["large"][0] / row["usual"][0], row["large"][1] > row["usual"][1])
        for name, row in results.items()
        if row.keys() >= {"usual", "large"} and not name.endswith(WHOLE_FILES) and not name.startswith("*")
    }
    missed = [name for name, (ratio, more_queries) in pages.items() if ratio > MOST_SLOWDOWN or more_queries]
    if pages:
        print(f"\nWorst ratio: {max(pages.values())[0]:.1f}. Over a target: {', '.join(missed) or 'none'}.")
    return bool(missed)


if __name__ == "__main__":
    sys.exit(main())
