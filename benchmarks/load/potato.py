"""Potato under gunicorn with one worker and eight threads, as its own deployment command runs it.

A page holds ten texts and a grid to rate them in. Only the three requests that a task cannot do without are
made. A browser makes some twenty more, for highlights, click tracking and saving as it goes.
"""

import json
import re
import secrets
import time

from benchmarks.load.browser import HOST, RequestFailed
from benchmarks.load.study import RATINGS_IN_A_TASK
from benchmarks.load.tool import NoTaskLeft, Rater, Tool

_INSTANCE = re.compile(rb'name="instance_id" type="hidden" value="([^"]+)"')
# Without this, which its pages send, the reply to "next" is a whole page that nobody reads.
_NAVIGATION = "X-Potato-Navigation: 1"


class PotatoRater(Rater):
    async def arrive(self) -> None:
        account = {"email": self.name, "pass": secrets.token_hex(8)}
        await self.browser.follow(await self.browser.post_form("/register", account))
        self.saved = set()

    async def do_task(self, scores: list[int]) -> None:
        browser = self.browser
        instance = (await browser.follow(await browser.get("/annotate"))).find(_INSTANCE)
        if instance is None:
            raise NoTaskLeft
        answers = {f"quality:text{place}": str(score) for place, score in enumerate(scores, start=1)}
        saving = {"instance_id": instance, "annotations": answers, "span_annotations": []}
        if json.loads((await browser.post_json("/updateinstance", saving)).body).get("status") != "success":
            raise RequestFailed("answers refused")
        self.saved.add(instance)  # After a failed "next", the same task comes again.
        self.acknowledged = len(self.saved)
        await browser.post_json(
            "/annotate", {"action": "next_instance", "instance_id": instance}, _NAVIGATION
        )


class Potato(Tool):
    package = "potato-annotation"
    rater = PotatoRater

    def load(self) -> float:
        """It has no import command, and reads its items whenever it starts."""
        with (self.folder / "items.jsonl").open("w") as file:
            for number, row in enumerate(self.study.rows()):
                print(json.dumps({"id": str(number), "text": [each["text"] for each in row]}), file=file)
        (self.folder / "config.yaml").write_text(json.dumps(self._configuration()))
        options = ["--bind", f"{HOST}:{self.port}", "--workers", 1, "--threads", 8, "--timeout", 180]
        started = time.perf_counter()
        self.serve(
            "-m", "gunicorn", *options, "potato.flask_server:create_app('config.yaml')", ready_path="/"
        )
        return time.perf_counter() - started

    def start(self) -> None:
        """Loading started it."""

    def stored_tasks(self) -> int:
        states = (json.loads(path.read_text()) for path in self.folder.glob("output/*/user_state.json"))
        return sum(
            len(answers) == RATINGS_IN_A_TASK
            for state in states
            for answers in state["instance_id_to_label_to_value"].values()
        )

    def _configuration(self) -> dict:
        grid = {
            "annotation_type": "multirate",
            "name": "quality",
            "description": "How good?",
            "options": [f"text{place + 1}" for place in range(self.study.items_in_a_row)],
            "labels": list("12345"),
        }
        return {
            "annotation_task_name": "Load",
            "host": HOST,
            "secret_key": secrets.token_hex(32),
            "task_dir": ".",
            "output_annotation_dir": "output",
            "data_files": ["items.jsonl"],
            "item_properties": {"id_key": "id", "text_key": "text"},
            "list_as_text": {"text_list_prefix_type": "number"},
            "num_annotators_per_item": self.study.raters_per_task,
            "user_config": {"allow_all_users": True},
            "annotation_schemes": [grid],
        }
