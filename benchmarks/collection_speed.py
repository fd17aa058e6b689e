"""Time a study's whole path through the real command, server and worker.

    python -m benchmarks.collection_speed [--items 10000 100000]

Simulated raters claim and hand in tasks of 10 ratings over HTTP, from this same machine, for some seconds.
"""

import argparse
import re
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlencode, urlsplit

from tests.support.server import Installation
from tests.support.studies import item_rows, write_study

SECONDS = 10


def rate(address, deadline):
    """One rater's tasks until the deadline: start, read the task, hand it in, read the thanks."""
    connection, headers = HTTPConnection(urlsplit(address).netloc), {}

    def request(form=None):
        kind = {"Content-Type": "application/x-www-form-urlencoded"}
        connection.request(
            "GET" if form is None else "POST", "/s/study/", urlencode(form or {}), headers | kind
        )
        reply = connection.getresponse()
        assert reply.status < 400, reply.status
        if cookie := reply.getheader("Set-Cookie"):
            headers["Cookie"] = cookie.split(";")[0]
        return reply.read().decode()

    request()
    done = 0
    while time.monotonic() < deadline:
        request({})
        token = re.search(r'name="assignment" value="([^"]+)"', request())
        if not token:
            break
        request(
            {"assignment": token[1]}
            | {f"{position}-quality": 1 + (position + done) % 5 for position in range(1, 11)}
        )
        request()
        done += 1
    return done


def timed(run, *arguments):
    started = time.perf_counter()
    run(*arguments)
    return time.perf_counter() - started


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--items", type=int, nargs="+", default=[10_000, 100_000])

    for items in parser.parse_args().items:
        with tempfile.TemporaryDirectory() as folder:
            evalsite = Installation(folder)
            evalsite.json("user", "create", "owner")
            path = write_study(Path(folder), rows=item_rows(items // 2), task={"items": 10, "ratings": 3})
            print(
                f"{items:,} items: study create takes {timed(evalsite.json, 'study', 'create', path):.1f} s"
            )
            with evalsite.serving():
                time.sleep(3)  # The worker is still starting.
                for raters in (1, 16):
                    started = time.monotonic()
                    with ThreadPoolExecutor(raters) as pool:
                        done = sum(pool.map(rate, [evalsite.url] * raters, [started + SECONDS] * raters))
                    print(f"  {raters} at once: {done / (time.monotonic() - started):.0f} tasks a second")


if __name__ == "__main__":
    main()
