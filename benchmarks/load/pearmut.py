"""Pearmut's application under uvicorn, which is all that `pearmut run` starts.

That command always listens on every interface, so uvicorn is called directly, without its request log.
A campaign takes one rating of each task, so raters who finish one move on to a copy of it.
"""

import json
import math
import time

from benchmarks.load.browser import HOST
from benchmarks.load.study import RATINGS_IN_A_TASK
from benchmarks.load.tool import NoTaskLeft, Rater, Tool

MODEL = "system"


class PearmutRater(Rater):
    async def arrive(self) -> None:
        self.identity = {"campaign_id": f"copy{self.turn}", "user_id": f"rater{self.seat}"}

    async def do_task(self, scores: list[int]) -> None:
        task = json.loads((await self.browser.post_json("/get-next-item", self.identity)).body)
        if task["status"] != "ok":
            raise NoTaskLeft
        now = time.time()
        clicks = [
            {"time": now, "action": "score", "index": place, "model": MODEL, "value": score}
            for place, score in enumerate(scores)
        ]
        payload = {
            "annotation": [{MODEL: {"score": score, "error_spans": []}} for score in scores],
            "actions": [{"time": now, "action": "load"}, *clicks, {"time": now, "action": "submit"}],
            "item": task["payload"],
        }
        answer = self.identity | {"item_i": task["info"]["item_i"], "payload": payload}
        await self.browser.post_json("/log-response", answer)
        self.acknowledged += 1


class Pearmut(Tool):
    """Raters draw tasks from one pool, as in the other tools."""

    package = "pearmut"
    rater = PearmutRater
    assignment = "single-stream"

    @property
    def turns(self) -> int:
        return max(1, math.ceil(self.study.tasks_needed / self.study.tasks))

    def load(self) -> float:
        self.environment["PEARMUT_ROOT"] = str(self.folder)
        users = [f"rater{seat}" for seat in range(self.study.raters)]
        info = {"assignment": self.assignment, "protocol": "DA", "users": users}
        data = self._arranged([[{"tgt": {MODEL: each["text"]}} for each in row] for row in self.study.rows()])
        files = [f"copy{turn}.json" for turn in range(self.turns)]
        for name in files:
            campaign = {"campaign_id": name.removesuffix(".json"), "info": info, "data": data}
            (self.folder / name).write_text(json.dumps(campaign))
        seconds = self.timed(self.script("pearmut"), "add", files[0])
        if files[1:]:
            self.run(self.script("pearmut"), "add", *files[1:])
        return seconds

    def start(self) -> None:
        options = ["--host", HOST, "--port", self.port, "--no-access-log"]
        self.serve("-m", "uvicorn", "pearmut.app:app", *options, ready_path="/")

    def stored_tasks(self) -> int:
        logs = (self.folder / "data" / "annotations").glob("*.jsonl")
        entries = (json.loads(line) for log in logs for line in log.read_text().splitlines())
        return sum(len(entry["annotation"]) == RATINGS_IN_A_TASK for entry in entries)

    def _arranged(self, tasks: list) -> list:
        return tasks


class PearmutFixedLists(Pearmut):
    """Each rater's tasks are fixed beforehand, so nothing is claimed, and a no-show's tasks stay undone."""

    assignment = "task-based"

    @property
    def turns(self) -> int:
        return 2 * super().turns  # It may well pass the rate that studies are sized for.

    def _arranged(self, tasks: list) -> list:
        return [tasks[seat :: self.study.raters] for seat in range(self.study.raters)]
