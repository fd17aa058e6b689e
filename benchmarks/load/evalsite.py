"""Evalsite, as plain `evalsite serve`, with its worker analysing while the raters work.

With BETWEEN_ANALYSES=1, a nearly done study is measured while the worker rests.
"""

import json
import os
import re
from pathlib import Path

from benchmarks.load.browser import RequestFailed
from benchmarks.load.study import RATINGS_IN_A_TASK, item, write_csv
from benchmarks.load.tool import NoTaskLeft, Rater, Tool
from tests.support.studies import QUALITY

LINK = "/s/study/"
REPOSITORY = Path(__file__).resolve().parents[2]
_TOKEN = re.compile(rb'name="assignment" value="([^"]+)"')


class EvalsiteRater(Rater):
    async def arrive(self) -> None:
        self.token = (await self.browser.get(LINK)).find(_TOKEN)

    async def do_task(self, scores: list[int]) -> None:
        browser = self.browser
        token, self.token = self.token, None
        # Unless the last page already was a task, press its button for one.
        token = token or (await browser.follow(await browser.post_form(LINK, {}))).find(_TOKEN)
        if token is None:
            raise NoTaskLeft
        answers = {f"{position}-quality": score for position, score in enumerate(scores, start=1)}
        reply = await browser.post_form(LINK, {"assignment": token} | answers)
        if not reply.location:
            raise RequestFailed("answers refused")
        self.acknowledged += 1
        self.token = (await browser.follow(reply)).find(_TOKEN)


class Evalsite(Tool):
    package = "evalsite"
    rater = EvalsiteRater

    def load(self) -> float:
        self.environment |= {"EVALSITE_HOME": str(self.folder / "home"), "PYTHONPATH": str(REPOSITORY)}
        if self.database_url:
            self.environment["DATABASE_URL"] = self.database_url
        write_csv(self.folder / "items.csv", item(0), (item(n).values() for n in range(self.study.items)))
        definition = {
            "title": "Load",
            "slug": "study",
            "items": {"file": "items.csv"},
            "questions": [QUALITY],
            "task": {"items": RATINGS_IN_A_TASK, "ratings": self.study.raters_per_task},
        }
        (self.folder / "study.yaml").write_text(json.dumps(definition))
        self.run(self.script("evalsite"), "user", "create", "owner", "--json")
        seconds = self.timed(self.script("evalsite"), "study", "create", "study.yaml")
        if self.study.share_done:
            self._in_database("fill", self.study.share_done)
        return seconds

    def start(self) -> None:
        self.serve(self.script("evalsite"), "serve", "--port", self.port, ready_path=LINK)

    def before_measuring(self) -> None:
        # Otherwise the worker's rest after one analysis could last the whole measurement.
        if not os.environ.get("BETWEEN_ANALYSES"):
            self._in_database("make-analysis-due")

    def stored_tasks(self) -> int:
        return int(self._in_database("count"))

    def _in_database(self, *arguments: object) -> str:
        return self.run("-m", "benchmarks.load.evalsite_rows", *arguments)
