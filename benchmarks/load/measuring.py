"""One tool on one study: import, start, warm up, measure, and check what was stored."""

import asyncio
import tempfile
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from benchmarks.load.crowd import Crowd, Tally
from benchmarks.load.postgresql import scratch_database
from benchmarks.load.study import Study
from benchmarks.load.tool import Tool


class Entrant(NamedTuple):
    tool: type[Tool]
    python: str
    database_url: str | None = None


@dataclass
class Measurement:
    version: str
    import_seconds: float
    tally: Tally | None = None
    server_seconds: float = 0  # Of processor time.
    acknowledged_in_all: int = 0  # With the warm-up's.
    stored: int = 0

    @property
    def rate(self) -> float:
        return self.tally.acknowledged / self.tally.seconds


def measure(entrant: Entrant, study: Study, warm_up: float, seconds: float) -> Measurement:
    """With no seconds, only the import is timed."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="load-")))
        database_url = entrant.database_url and stack.enter_context(scratch_database(entrant.database_url))
        tool = stack.enter_context(entrant.tool(entrant.python, folder, study, database_url))
        measurement = Measurement(tool.version(), tool.load())
        if seconds:
            tool.start()
            asyncio.run(_drive(tool, measurement, warm_up, seconds))
            tool.close()  # What counts is what outlives the server.
            measurement.stored = tool.stored_tasks()
        return measurement


async def _drive(tool: Tool, measurement: Measurement, warm_up: float, seconds: float) -> None:
    crowd = Crowd(tool)
    try:
        await crowd.arrive()
        first = await crowd.work(warm_up)
        tool.server.wait_until_idle()
        tool.before_measuring()
        used_before = tool.server.processor_seconds()
        measurement.tally = await crowd.work(seconds)
        measurement.server_seconds = tool.server.processor_seconds() - used_before
        measurement.tally.ran_out |= first.ran_out
        measurement.acknowledged_in_all = first.acknowledged + measurement.tally.acknowledged
    finally:
        crowd.leave()
